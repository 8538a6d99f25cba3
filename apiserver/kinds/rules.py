"""Validation rules that many kinds share. Each takes the path of the field that it checks."""

from collections.abc import Collection
from typing import Any

from minik8s.api.names import label_value, qualified_name
from minik8s.api.objects import Object

from ..registry.invalid import Errors, forbidden, invalid, required, unsupported
from ..registry.metadata import follows, validate_labels


def non_negative(path: str, value: int | None) -> Errors:
    if value is not None and value < 0:
        yield invalid(path, value, "must be greater than or equal to 0")


def one_of(path: str, value: Any, allowed: Collection[Any]) -> Errors:
    if value not in allowed:
        yield unsupported(path, value, allowed)


def immutable(path: str, value: Any, old: Any) -> Errors:
    if value != old:
        yield invalid(path, value, "field is immutable")


def port_number(path: str, port: int) -> Errors:
    if not 1 <= port <= 65535:
        yield invalid(path, port, "must be between 1 and 65535, inclusive")


def validate_label_selector(selector: Object | None, path: str) -> Errors:
    if not selector:
        return
    yield from validate_labels(selector.get("matchLabels", {}), f"{path}.matchLabels")
    for index, expression in enumerate(selector.get("matchExpressions", ())):
        here, operator, values = (
            f"{path}.matchExpressions[{index}]",
            expression["operator"],
            expression.get("values", ()),
        )
        if operator not in ("In", "NotIn", "Exists", "DoesNotExist"):
            yield invalid(f"{here}.operator", operator, "not a valid selector operator")
        elif operator in ("In", "NotIn") and not values:
            yield required(f"{here}.values", "must be specified when `operator` is 'In' or 'NotIn'")
        elif operator in ("Exists", "DoesNotExist") and values:
            yield forbidden(f"{here}.values", "may not be specified when `operator` is 'Exists' or 'DoesNotExist'")
        yield from follows(qualified_name, f"{here}.key", expression["key"])
        for position, value in enumerate(values):
            yield from follows(label_value, f"{here}.values[{position}]", value)
