"""x-kubernetes-validations: CEL rules on a custom resource."""

import base64
import contextlib
import re
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from typing import Any

from minik8s.api.expressions import EvaluationError, expression, optional
from minik8s.api.objects import Object
from minik8s.api.times import parse_duration

from ..registry.invalid import Errors, FieldError, duplicate, forbidden, invalid, required
from .structure import ABSENT, RULES, parts_with_old, subschemas
from .values import NO_FIELD

_RESERVED = (
    "true false null in as break const continue else for function if import let loop package namespace return "
    "var void while"
)
_ESCAPES = {"__": "__underscores__", ".": "__dot__", "-": "__dash__", "/": "__slash__"}
_BY_FORMAT: dict[str, Callable[[str], Any]] = {
    "date-time": datetime.fromisoformat,
    "date": lambda text: datetime.fromisoformat(text).replace(tzinfo=UTC),
    "duration": lambda text: timedelta(seconds=parse_duration(text)),
    "byte": base64.b64decode,
}


def all_rules(schema: Object, path: str = "") -> Iterator[tuple[str, Object]]:
    """Every rule in a schema, with its path in the definition."""
    for index, rule in enumerate(schema.get(RULES, ())):
        yield f"{path}.{RULES}[{index}]", rule
    for child_path, child in subschemas(schema, path):
        yield from all_rules(child, child_path)


def spellings(name: str) -> list[str]:
    """How a rule may refer to a property."""
    if name in _RESERVED.split():
        return [f"__{name}__", name]
    return [name if name.isalnum() else re.sub(r"__|[./-]", lambda match: _ESCAPES[match[0]], name)]


def check_rules(value: Object, schema: Object, old: Any = ABSENT) -> Errors:
    return _check(_typed(value, schema), schema, "", old if old is ABSENT else _typed(old, schema))


def _typed(value: Any, schema: Object) -> Any:
    """The value as CEL sees it: with timestamps and durations, and with properties under names that can be written."""
    if isinstance(value, str) and (convert := _BY_FORMAT.get(schema.get("format", ""))):
        with contextlib.suppress(ValueError, OverflowError):
            return convert(value)
    if not isinstance(value, dict | list):
        return float(value) if type(value) is int and schema.get("type") == "number" else value
    typed: Any = value.copy()
    for step, child, _, child_schema, _ in parts_with_old(value, ABSENT, schema, ""):
        typed[step] = _typed(child, child_schema)
        if step in schema.get("properties", ()):
            if child is None:
                del typed[step]
            else:
                typed |= dict.fromkeys(spellings(step), typed[step])
    return typed


def _check(value: Any, schema: Object, path: str, old: Any) -> Errors:
    if value is None:
        return
    for rule in schema.get(RULES, ()):
        yield from _apply(rule, value, old, schema.get("type", ""), path or NO_FIELD)
    for step, child, was, child_schema, child_path in parts_with_old(value, old, schema, path):
        is_entry = isinstance(step, str) and step not in schema.get("properties", ())
        yield from _check(child, child_schema, f"{path}[{step}]" if is_entry else child_path, was)


def _apply(rule: Object, value: Any, old: Any, type_: str, path: str) -> Errors:
    check, variables, has_past = expression(rule["rule"]), {"self": value}, old is not ABSENT and old is not None
    if rule.get("optionalOldSelf"):
        variables["oldSelf"] = optional(old if has_past else None, present=has_past)
    elif check.is_transition and has_past:
        variables["oldSelf"] = old
    elif check.is_transition or (has_past and old == value):
        return
    name = (rule.get("message") or rule["rule"]).strip()
    try:
        if check.evaluate(variables) is True:
            return
    except EvaluationError as error:
        yield invalid(path, type_, f"{error} evaluating rule: {name}")
        return
    message = name if "message" in rule else f"failed rule: {name}"
    if "messageExpression" in rule:
        with contextlib.suppress(EvaluationError):
            computed = expression(rule["messageExpression"]).evaluate(variables)
            message = computed.strip() if isinstance(computed, str) and computed.strip() else message
    if below := rule.get("fieldPath"):
        path = (path.removeprefix(NO_FIELD) + re.sub(r"\['(.*?)'\]", r"[\1]", below)).removeprefix(".")
    yield _failure(rule.get("reason", ""), path, type_, message)


def _failure(reason: str, path: str, value: Any, message: str) -> FieldError:
    if reason == "FieldValueDuplicate":
        return duplicate(path, value)
    plain = {"FieldValueForbidden": forbidden, "FieldValueRequired": required}.get(reason)
    return plain(path, message) if plain else invalid(path, value, message)
