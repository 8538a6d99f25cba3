"""x-kubernetes-validations: applies a schema's CEL rules to a custom resource."""

import base64
import contextlib
import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import Any

from minik8s.api import cel
from minik8s.api.formats import parse_loose_duration
from minik8s.api.objects import Object

from ..registry.invalid import Errors, FieldError, duplicate, forbidden, invalid, required
from .structure import (
    ABSENT,
    LIST_TYPE,
    RULES,
    Part,
    all_schemas,
    parts_with_old,
    schema_of_entry,
    schema_of_items,
    subschemas,
)
from .values import NO_FIELD

_LONGEST_MESSAGE = 5 * 1024
_BY_FORMAT: dict[str, Callable[[str], Any]] = {
    "date-time": lambda text: datetime.fromisoformat(text.upper()),
    "date": lambda text: datetime.fromisoformat(text).replace(tzinfo=UTC),
    "duration": lambda text: timedelta(seconds=parse_loose_duration(text)),
    "byte": base64.b64decode,
}

expression = lru_cache(maxsize=4096)(cel.Expression)


class _StopError(Exception):
    """No further rules are run."""


class Rules:
    """The rules of one schema. Only the parts of a value that have rules are visited."""

    def __init__(self, root: Object) -> None:
        self._root = root
        self._have_rules: set[int] = set()
        """The identities of the schemas that have rules, in themselves or below."""
        for _, schema in reversed(list(all_schemas(root))):
            if RULES in schema or any(id(child) in self._have_rules for _, child in subschemas(schema)):
                self._have_rules.add(id(schema))

    def check(self, obj: Object, old: Any) -> Errors:
        with contextlib.suppress(_StopError):
            yield from self._check(("", obj, old, self._root, ""), cel.Budget())

    def check_defaults(self, path: str) -> Errors:
        budget = cel.Budget()
        with contextlib.suppress(_StopError):
            for here, schema in all_schemas(self._root, path):
                if "default" in schema:
                    yield from self._check(("", schema["default"], ABSENT, schema, f"{here}.default"), budget)

    def _check(self, whole: Part, budget: cel.Budget, is_converted: bool = False, is_unchanged: bool = False) -> Errors:
        """What has not changed is held only to the rules that compare it with its past."""
        _, value, old, schema, path = whole
        if value is None:
            return
        if RULES in schema and not is_converted:
            value, old, is_converted = as_cel(value, schema), as_cel(old, schema), True
        is_unchanged = is_unchanged or value == old
        for rule in schema.get(RULES, ()):
            if (variables := _variables(rule, value, old)) and ("oldSelf" in variables or not is_unchanged):
                yield from _apply(rule, variables, schema.get("type", ""), path or NO_FIELD, budget)
        for step, child, was, child_schema, child_path in parts_with_old(value, old, schema, path):
            if id(child_schema) in self._have_rules:
                is_entry = isinstance(step, str) and step not in schema.get("properties", ())
                part = step, child, was, child_schema, f"{path}[{step}]" if is_entry else child_path
                yield from self._check(part, budget, is_converted, is_unchanged)


def as_cel(value: Any, schema: Object) -> Any:
    """The value as CEL sees it: with doubles, timestamps, durations and sets, and without null properties."""
    if isinstance(value, dict):
        properties = schema.get("properties", ())
        kept = ((name, item) for name, item in value.items() if item is not None or name not in properties)
        return {name: as_cel(item, schema_of_entry(schema, name) or {}) for name, item in kept}
    if isinstance(value, list):
        items = schema_of_items(schema) or {}
        converted = [as_cel(item, items) for item in value]
        return cel.Unordered(converted) if schema.get(LIST_TYPE) in ("set", "map") else converted
    if isinstance(value, str) and (convert := _BY_FORMAT.get(schema.get("format", ""))):
        with contextlib.suppress(ValueError, OverflowError):
            return convert(value)
    return float(value) if type(value) is int and schema.get("type") == "number" else value


def _variables(rule: Object, value: Any, old: Any) -> Object | None:
    """None for a rule that needs a past which the value lacks."""
    has_past = old is not ABSENT and old is not None
    if "oldSelf" not in expression(rule["rule"]).names:
        return {"self": value}
    if rule.get("optionalOldSelf"):
        return {"self": value, "oldSelf": cel.Optional(True, old) if has_past else cel.Optional()}
    return {"self": value, "oldSelf": old} if has_past else None


def _apply(rule: Object, variables: Object, type_: str, path: str, budget: cel.Budget) -> Errors:
    name = (rule.get("message") or rule["rule"]).strip()
    try:
        if expression(rule["rule"]).evaluate(variables, budget) is not True:
            plain_message = name if "message" in rule else f"failed rule: {name}"
            yield _failure(rule, path, type_, _computed_message(rule, variables, budget) or plain_message)
    except cel.EvaluationError as error:
        mismatch = f"'{error}': call arguments did not match a supported operator, function or macro signature for"
        why = mismatch if str(error) == cel.NO_OVERLOAD else f"{error} evaluating"
        yield invalid(path, type_, f"{why} rule: {name}")
    except cel.BudgetError as error:
        why = "no further validation rules will be run due to call cost exceeds limit"
        yield invalid(path, type_, f"'{error}': {why} for rule: {name}")
        raise _StopError from None


def _computed_message(rule: Object, variables: Object, budget: cel.Budget) -> str | None:
    if "messageExpression" in rule:
        with contextlib.suppress(cel.EvaluationError):
            message = expression(rule["messageExpression"]).evaluate(variables, budget)
            if isinstance(message, str) and len(message) <= _LONGEST_MESSAGE and "\n" not in message.strip():
                return message.strip()
    return None


def _failure(rule: Object, path: str, type_: str, message: str) -> FieldError:
    if below := rule.get("fieldPath"):
        path = (path.removeprefix(NO_FIELD) + re.sub(r"\['([^']*)'\]", r"[\1]", below)).removeprefix(".")
    match rule.get("reason"):
        case "FieldValueDuplicate":
            return duplicate(path, type_)
        case "FieldValueForbidden":
            return forbidden(path, message)
        case "FieldValueRequired":
            return required(path, message)
    return invalid(path, type_, message)
