"""Checks a custom resource against its OpenAPI schema."""

from collections.abc import Callable
from typing import Any

from minik8s.api.formats import FORMATS, has_match
from minik8s.api.names import dns_1035_label, path_segment
from minik8s.api.objects import Object

from ..registry.invalid import (
    Errors,
    FieldError,
    duplicate,
    invalid,
    required,
    show,
    too_long,
    too_many,
    type_invalid,
    unsupported,
)
from ..registry.metadata import validate_new_metadata
from .structure import (
    ABSENT,
    EMBEDDED,
    INT_OR_STRING,
    LIST_TYPE,
    canonical_json,
    is_same,
    item_identity,
    join,
    parts_with_old,
)

NO_FIELD = "<nil>"
_BOUNDS = (("minimum", "exclusiveMinimum", 1, "greater than"), ("maximum", "exclusiveMaximum", -1, "less than"))
_TYPES = {bool: "boolean", int: "integer", float: "number", str: "string", list: "array", dict: "object"}


def validate_value(value: Any, schema: Object, path: str = "", old: Any = ABSENT) -> Errors:
    """A part that has not changed is not checked again, so a stricter schema does not freeze old objects."""
    if old is not ABSENT and is_same(value, old):
        return
    actual = _TYPES.get(type(value), "null")
    if actual != schema.get("type"):
        yield from _type(actual, schema, path)
    if "enum" in schema and not any(is_same(value, option) for option in schema["enum"]):
        yield unsupported(path, value, [o if isinstance(o, str) else show(o) for o in schema["enum"]])
    if check := _CHECKS.get(actual):
        yield from check(value, schema, path)
    if value is not None and not _COMBINATORS.isdisjoint(schema):
        yield from _combinations(value, schema, path)
    if actual in ("object", "array"):
        for _, child, was, child_schema, child_path in parts_with_old(value, old, schema, path):
            yield from validate_value(child, child_schema, child_path, was)


def _type(actual: str, schema: Object, path: str) -> Errors:
    wanted = ["integer", "string"] if schema.get(INT_OR_STRING) else [schema["type"]] if "type" in schema else []
    is_allowed = (actual, wanted) == ("integer", ["number"]) or (actual == "null" and schema.get("nullable"))
    if wanted and actual not in wanted and not is_allowed:
        yield type_invalid(path, actual, f'{path} in body must be of type {",".join(wanted)}: "{actual}"')


def _string(value: str, schema: Object, path: str) -> Errors:
    if len(value) > schema.get("maxLength", len(value)):
        yield too_long(path, schema["maxLength"])
    elif len(value) < schema.get("minLength", 0):
        yield invalid(path, value, f"{path} in body should be at least {schema['minLength']} chars long")
    elif "pattern" in schema and not has_match(schema["pattern"], value):
        yield invalid(path, value, f"{path} in body should match '{schema['pattern']}'")
    if (is_valid := FORMATS.get(schema.get("format", "").replace("-", ""))) and not is_valid(value):
        yield type_invalid(path, value, f"{path} in body must be of type {schema['format']}: {show(value)}")


def _number(value: float, schema: Object, path: str) -> Errors:
    for bound, exclusive, sign, words in _BOUNDS:
        if (edge := schema.get(bound)) is not None and sign * value <= sign * edge:
            if schema.get(exclusive):
                yield invalid(path, value, f"{path} in body should be {words} {edge}")
            elif value != edge:
                yield invalid(path, value, f"{path} in body should be {words} or equal to {edge}")
    if (step := schema.get("multipleOf")) and min(value % step, step - value % step) > abs(step) * 1e-9:
        yield invalid(path, value, f"{path} in body should be a multiple of {step}")


def _size(count: int, schema: Object, path: str, what: str) -> Errors:
    if count < schema.get(f"min{what}", 0):
        yield invalid(path, count, f"{path} in body should have at least {schema[f'min{what}']} {what.lower()}")
    if count > schema.get(f"max{what}", count):
        yield too_many(path, count, schema[f"max{what}"])


def _array(value: list[Any], schema: Object, path: str) -> Errors:
    yield from _size(len(value), schema, path, "Items")
    if schema.get(LIST_TYPE) in ("map", "set"):
        seen: dict[bytes, int] = {}
        for index, identity in enumerate(item_identity(item, schema) for item in value):
            key = canonical_json(identity)
            seen[key] = seen.get(key, 0) + 1
            if seen[key] == 2:
                yield duplicate(f"{path}[{index}]", identity)


def _object(value: Object, schema: Object, path: str) -> Errors:
    yield from _size(len(value), schema, path, "Properties")
    yield from (required(join(path, name)) for name in schema.get("required", ()) if name not in value)
    if schema.get("additionalProperties") is False:
        yield from (invalid(path, name, f"{path}.{name} in body is a forbidden property") for name in value)
    if schema.get(EMBEDDED) and path:  # the registry checks the root's own
        yield from _embedded(value, path)


def _embedded(obj: Object, path: str) -> Errors:
    for name in ("apiVersion", "kind"):
        if name not in obj:
            yield required(f"{path}.{name}")
        elif not obj[name]:
            yield invalid(f"{path}.{name}", "", "must not be empty")
    if (api_version := obj.get("apiVersion", "")).count("/") > 1:
        yield invalid(f"{path}.apiVersion", api_version, f"unexpected GroupVersion string: {api_version}")
    if obj.get("kind"):
        yield from validate_kind(f"{path}.kind", obj["kind"])
    for error in validate_new_metadata({"name": "any"} | obj.get("metadata", {}), path_segment):
        yield error._replace(field=f"{path}.{error.field}")


def validate_kind(path: str, kind: str) -> Errors:
    if complaints := dns_1035_label(kind.lower()):
        yield invalid(path, kind, f"may have mixed case, but should otherwise match: {','.join(complaints)}")


def _combinations(value: Any, schema: Object, path: str) -> Errors:
    def outcomes(keyword: str) -> list[list[FieldError]]:
        return [list(validate_value(value, option, path)) for option in schema.get(keyword, ())]

    def failed(demand: str) -> FieldError:
        return invalid(NO_FIELD, "", f'"{path}" must {demand}')

    if (tried := outcomes("anyOf")) and all(tried):
        yield failed("validate at least one schema (anyOf)")
        yield from min(tried, key=len)
    if (tried := outcomes("oneOf")) and (valid := tried.count([])) != 1:
        found = f"{valid} valid alternatives" if valid else "none valid"
        yield failed(f"validate one and only one schema (oneOf). Found {found}")
        yield from min(tried, key=len)
    if any(tried := outcomes("allOf")):
        yield failed("validate all the schemas (allOf)" + (". None validated" if all(tried) else ""))
        yield from (error for errors in tried for error in errors)
    if "not" in schema and not any(validate_value(value, schema["not"], path)):
        yield failed("not validate the schema (not)")


_COMBINATORS = {"anyOf", "oneOf", "allOf", "not"}
_CHECKS: dict[str, Callable[[Any, Object, str], Errors]] = {
    "string": _string,
    "integer": _number,
    "number": _number,
    "array": _array,
    "object": _object,
}
