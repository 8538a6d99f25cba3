"""The columns of a custom resource in `kubectl get`."""

from typing import Any

from minik8s.api.formats import parses
from minik8s.api.objects import Object

from ..registry.columns import NAME, Column, since
from ..schema import scalars
from .jsonpath import first_at
from .structure import canonical_json

_AGE = {"name": "Age", "type": "date", "jsonPath": ".metadata.creationTimestamp"}


def columns_of(version: Object, header: Object) -> list[Column]:
    return [NAME, *(_column(declared, header) for declared in version.get("additionalPrinterColumns") or [_AGE])]


def _column(declared: Object, header: Object) -> Column:
    path, type_ = declared["jsonPath"], declared["type"]
    facts = {name: declared[name] for name in ("priority", "format", "description") if name in declared}
    return Column(declared["name"], lambda obj: _cell(first_at(header | obj, path), type_), type_, **facts)


def _cell(value: Any, type_: str) -> Any:
    """A value of another type than the column's leaves the cell empty."""
    match type_, value:
        case "string", str():
            return value
        case "string", _ if value is not None:
            return canonical_json(value).decode()
        case "date", str():
            return since(value) if not value or parses(scalars.time)(value) else "<invalid>"
        case _, bool():
            return value if type_ == "boolean" else None
        case "integer", int() | float():
            return int(value) if abs(value) < 2**63 else None
        case "number", int() | float():
            return value
    return None
