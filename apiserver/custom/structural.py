"""Checks that a definition's schema is structural: that it says of every field what type it has."""

import re

from minik8s.api.expressions import expression
from minik8s.api.objects import Object

from ..registry.invalid import Errors, forbidden, invalid, required, unsupported
from ..schema.decoder import DecodeError
from .formats import compile_pattern
from .rules import spellings
from .structure import (
    EMBEDDED,
    INT_OR_STRING,
    LIST_KEYS,
    LIST_TYPE,
    MAP_TYPE,
    PRESERVE,
    RULES,
    normalize,
    schema_of_items,
    subschemas,
)
from .values import validate_value

_TYPES = ("array", "boolean", "integer", "number", "object", "string")
_UNSUPPORTED = ("$ref", "id", "additionalItems", "patternProperties", "definitions", "dependencies")
_STRUCTURE_ONLY = {
    "type": "empty",
    "description": "empty",
    "title": "empty",
    "default": "undefined",
    "nullable": "false",
}
_REASONS = ("FieldValueDuplicate", "FieldValueForbidden", "FieldValueInvalid", "FieldValueRequired")


def validate_schema(schema: Object, path: str) -> Errors:
    if "type" not in schema and not schema.get(PRESERVE):
        yield required(f"{path}.type", "must not be empty at the root")
    elif schema.get("type", "object") != "object":
        yield invalid(f"{path}.type", schema["type"], "must be object at the root")
    if schema.get("nullable"):
        yield forbidden(f"{path}.nullable", "nullable cannot be true at the root")
    if "additionalProperties" in schema:
        yield forbidden(f"{path}.additionalProperties", "must not be used at the root")
    metadata = schema.get("properties", {}).get("metadata", {})
    if metadata.keys() - {"type", "properties"} or metadata.get("properties", {}).keys() - {"name", "generateName"}:
        detail = "must not specify anything other than name and generateName, but metadata is implicitly specified"
        yield forbidden(f"{path}.properties[metadata]", detail)
    if errors := list(_structure(schema, path)):
        yield from errors
    else:  # the rest can only be checked against a sound schema
        yield from _defaults_and_rules(schema | {EMBEDDED: True}, path)


def _structure(schema: Object, path: str) -> Errors:
    yield from _keywords(schema, path)
    yield from _topology(schema, path)
    if schema.get("type") == "array" and "items" not in schema:
        yield required(f"{path}.items", "must be specified")
    if schema.get(EMBEDDED) and schema.get("type") != "object":
        detail = f"must be object if {EMBEDDED} is true"
        yield invalid(f"{path}.type", schema["type"], detail) if "type" in schema else required(f"{path}.type", detail)
    if schema.get(EMBEDDED) and not schema.get(PRESERVE) and "properties" not in schema:
        yield required(f"{path}.properties", f"must not be empty if {EMBEDDED} is true without {PRESERVE}")
    for child_path, child in subschemas(schema, path):
        if not ("type" in child or child.get(INT_OR_STRING) or child.get(PRESERVE) or child.get(EMBEDDED)):
            what = "array items" if child_path.endswith(".items") else "object fields"
            yield required(f"{child_path}.type", f"must not be empty for specified {what}")
        yield from _structure(child, child_path)
    yield from _combinators(schema, path, may_have_types=bool(schema.get(INT_OR_STRING)))


def _combinators(schema: Object, path: str, *, may_have_types: bool) -> Errors:
    """Inside anyOf and its kin a schema may only restrict values."""
    options = [
        (f"{path}.{k}[{i}]", option) for k in ("anyOf", "allOf", "oneOf") for i, option in enumerate(schema.get(k, ()))
    ]
    pending = options + ([(f"{path}.not", schema["not"])] if "not" in schema else [])
    while pending:
        here, option = pending.pop()
        yield from _keywords(option, here)
        for keyword, state in _STRUCTURE_ONLY.items():
            if keyword in option and not (keyword == "type" and may_have_types):
                yield forbidden(f"{here}.{keyword}", f"must be {state} to be structural")
        yield from _combinators(option, here, may_have_types=may_have_types)
        pending += subschemas(option, here)


def _keywords(schema: Object, path: str) -> Errors:
    if schema.get("type", "object") not in _TYPES:
        yield unsupported(f"{path}.type", schema["type"], _TYPES)
    yield from (
        forbidden(f"{path}.{keyword}", f"{keyword} is not supported") for keyword in _UNSUPPORTED if keyword in schema
    )
    if schema.get("uniqueItems"):
        yield forbidden(
            f"{path}.uniqueItems", "uniqueItems cannot be set to true since the runtime complexity becomes quadratic"
        )
    if "properties" in schema and schema.get("additionalProperties", True) is not True:
        yield forbidden(f"{path}.additionalProperties", "additionalProperties and properties are mutual exclusive")
    if "items" in schema and schema_of_items(schema) is None:
        yield forbidden(f"{path}.items", "items must be a schema object and not an array")
    if schema.get(PRESERVE) is False:
        yield invalid(f"{path}.{PRESERVE}", False, "must be true or undefined")
    try:
        compile_pattern(schema.get("pattern", ""))
    except ValueError as error:
        yield invalid(f"{path}.pattern", schema["pattern"], f"must be a valid regular expression, but isn't: {error}")


def _topology(schema: Object, path: str) -> Errors:
    for keyword, type_, allowed in (
        (LIST_TYPE, "array", ("atomic", "set", "map")),
        (MAP_TYPE, "object", ("atomic", "granular")),
    ):
        if keyword in schema and schema[keyword] not in allowed:
            yield unsupported(f"{path}.{keyword}", schema[keyword], allowed)
        if keyword in schema and schema.get("type") != type_:
            yield invalid(f"{path}.type", schema.get("type", ""), f"must be {type_} if {keyword} is specified")
    keys, items = schema.get(LIST_KEYS, ()), schema_of_items(schema) or {}
    if schema.get(LIST_TYPE) != "map":
        if keys:
            detail = f"must be map if {LIST_KEYS} is non-empty"
            yield (
                invalid(f"{path}.{LIST_TYPE}", schema[LIST_TYPE], detail)
                if LIST_TYPE in schema
                else required(f"{path}.{LIST_TYPE}", detail)
            )
        return
    if not keys:
        yield required(f"{path}.{LIST_KEYS}", f"must not be empty if {LIST_TYPE} is map")
    if items.get("type") != "object":
        yield invalid(
            f"{path}.items.type", items.get("type", ""), f"must be object if parent array's {LIST_TYPE} is map"
        )
    else:
        for key in keys:
            if key not in items.get("properties", ()):
                yield invalid(f"{path}.{LIST_KEYS}", keys, "entries must all be names of item properties")
            elif key not in items.get("required", ()) and "default" not in items["properties"][key]:
                detail = f"this property is in {LIST_KEYS}, so it must have a default or be a required property"
                yield required(f"{path}.items.properties[{key}].default", detail)


def _defaults_and_rules(schema: Object, path: str) -> Errors:
    if "default" in schema:
        yield from _default(schema, f"{path}.default")
    for index, rule in enumerate(schema.get(RULES, ())):
        here = f"{path}.{RULES}[{index}]"
        if rule.get("reason", "FieldValueInvalid") not in _REASONS:
            yield unsupported(f"{here}.reason", rule["reason"], _REASONS)
        if not rule["rule"].strip():
            yield required(f"{here}.rule", "rule is not specified")
        for field in (field for field in ("rule", "messageExpression") if rule.get(field, "").strip()):
            if problem := _compile(rule[field], schema):
                yield invalid(f"{here}.{field}", rule, f"compilation failed: {problem}")
    for child_path, child in subschemas(schema, path):
        yield from _defaults_and_rules(child, child_path)


def _default(schema: Object, path: str) -> Errors:
    unknown: list[str] = []
    try:
        normalize(schema["default"], schema, unknown)
    except DecodeError as error:
        yield invalid(path, schema["default"], str(error))
    if unknown:
        yield invalid(path, schema["default"], "must not have unknown fields")
    yield from validate_value(schema["default"], schema, path)


def _compile(source: str, schema: Object) -> str | None:
    """What is wrong with an expression: its syntax, or a field of `self` that the schema does not have."""
    try:
        code = expression(source).code
    except ValueError as error:
        return str(error).partition("': ")[2].splitlines()[0] if "': " in str(error) else str(error)
    for chain in re.findall(r"(?<![\w.])(?:self|oldSelf)((?:\.\w+\b(?!\s*\())+)", code):
        current = schema
        for name in chain.split(".")[1:]:
            if "properties" not in current or (current.get(EMBEDDED) and name in ("apiVersion", "kind", "metadata")):
                break
            known = {spelling: child for key, child in current["properties"].items() for spelling in spellings(key)}
            if name not in known:
                return f"ERROR: undefined field '{name}'"
            current = known[name]
    return None
