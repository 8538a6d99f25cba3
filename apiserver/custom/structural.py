"""Checks that a definition's schema is structural: that it says of every field what type it has."""

from minik8s.api.formats import compile_pattern
from minik8s.api.objects import Object, dig

from ..kinds.rules import each
from ..registry.invalid import Errors, FieldError, forbidden, invalid, required, unsupported
from ..schema.decoder import DecodeError
from .structure import (
    EMBEDDED,
    INT_OR_STRING,
    LIST_KEYS,
    LIST_TYPE,
    MAP_TYPE,
    PRESERVE,
    RULES,
    Normalizer,
    all_schemas,
    has_rules,
    schema_of_items,
    subschemas,
)
from .values import validate_value

_TYPES = ("array", "boolean", "integer", "number", "object", "string")
_COMMON_FIELDS = {"apiVersion": "string", "kind": "string", "metadata": "object"}
_INT_OR_STRING = [{"type": "integer"}, {"type": "string"}]
_UNSUPPORTED = ("$ref", "$schema", "id", "additionalItems", "patternProperties", "definitions", "dependencies")
_STRUCTURE_ONLY = {
    **dict.fromkeys(("type", "description", "title", LIST_KEYS, RULES), "empty"),
    **dict.fromkeys(("default", "additionalProperties", LIST_TYPE, MAP_TYPE), "undefined"),
    **dict.fromkeys(("nullable", PRESERVE, EMBEDDED, INT_OR_STRING), "false"),
}
# What still means the same when `status` is written apart from the rest.
_AT_ROOT_WITH_STATUS = (
    *("description", "type", "format", "title", "maximum", "exclusiveMaximum", "minimum", "exclusiveMinimum"),
    *("maxLength", "minLength", "pattern", "maxItems", "minItems", "uniqueItems", "multipleOf", "required", "items"),
    *("properties", "externalDocs", "example", PRESERVE, RULES),
)


def validate_schema(schema: Object, path: str, *, has_status: bool) -> Errors:
    if has_status and (others := sorted(schema.keys() - _AT_ROOT_WITH_STATUS)):
        allowed = f"only [{' '.join(_AT_ROOT_WITH_STATUS)}] fields are allowed at the root of the schema"
        yield invalid(path, others, f"{allowed} if the status subresource is enabled")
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
    root = schema | {EMBEDDED: True}
    # Rules can be checked only against a sound schema, and defaults only against sound rules.
    yield from list(_structure(schema, path)) or list(_rules(root, path)) or _defaults(root, path)


def _structure(schema: Object, path: str) -> Errors:
    yield from _keywords(schema, path)
    yield from _topology(schema, path)
    if schema.get("type") == "array" and "items" not in schema:
        yield required(f"{path}.items", "must be specified")
    if schema.get(EMBEDDED) and schema.get("type") != "object":
        yield _missing_or_wrong(schema, path, "type", f"must be object if {EMBEDDED} is true")
    if schema.get(EMBEDDED) and not schema.get(PRESERVE) and "properties" not in schema:
        yield required(f"{path}.properties", f"must not be empty if {EMBEDDED} is true without {PRESERVE}")
    for name, type_ in _COMMON_FIELDS.items() if schema.get(EMBEDDED) else ():
        if (actual := dig(schema, "properties", name, "type", default=type_)) != type_:
            yield invalid(f"{path}.properties[{name}].type", actual, f"must be {type_}")
    if schema.get(INT_OR_STRING) and schema.get(PRESERVE):
        yield invalid(f"{path}.{PRESERVE}", True, f"must be false if {INT_OR_STRING} is true")
    for child_path, child in subschemas(schema, path):
        if not ("type" in child or child.get(INT_OR_STRING) or child.get(PRESERVE) or child.get(EMBEDDED)):
            what = "array items" if child_path.endswith(".items") else "object fields"
            yield required(f"{child_path}.type", f"must not be empty for specified {what}")
        yield from _structure(child, child_path)
    yield from _combinators(schema, path)


def _combinators(schema: Object, path: str) -> Errors:
    """Inside anyOf and its kin a schema may only restrict values."""
    pending = [(f"{path}.not", schema["not"])] if "not" in schema else []
    for keyword in ("anyOf", "allOf", "oneOf"):
        if (keyword, schema.get(keyword)) != ("anyOf", _INT_OR_STRING):
            pending += each(schema, keyword, path)
    while pending:
        here, option = pending.pop()
        yield from _keywords(option, here)
        for keyword, state in _STRUCTURE_ONLY.items():
            if keyword in option:
                yield forbidden(f"{here}.{keyword}", f"must be {state} to be structural")
        yield from _combinators(option, here)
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
        if "pattern" in schema:
            compile_pattern(schema["pattern"])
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
            yield _missing_or_wrong(schema, path, "type", f"must be {type_} if {keyword} is specified")
    list_type, items = schema.get(LIST_TYPE), schema_of_items(schema) or {}
    if LIST_KEYS in schema and list_type != "map":
        yield _missing_or_wrong(schema, path, LIST_TYPE, f"must be map if {LIST_KEYS} is non-empty")
    if list_type in ("set", "map") and items.get("nullable"):
        yield forbidden(f"{path}.items.nullable", f"cannot be nullable when {LIST_TYPE} is {list_type}")
    if list_type == "map":
        yield from _list_keys(schema.get(LIST_KEYS, []), items, path)
    elif list_type == "set":
        keyword, usual = (MAP_TYPE, None) if items.get("type") == "object" else (LIST_TYPE, "atomic")
        if items.get(keyword, usual) != "atomic":
            why = f"must be atomic as item of a list with {LIST_TYPE}=set"
            yield invalid(f"{path}.items.{keyword}", items.get(keyword), why)


def _missing_or_wrong(schema: Object, path: str, keyword: str, detail: str) -> FieldError:
    here = f"{path}.{keyword}"
    return invalid(here, schema[keyword], detail) if keyword in schema else required(here, detail)


def _list_keys(keys: list[str], items: Object, path: str) -> Errors:
    if not keys:
        yield required(f"{path}.{LIST_KEYS}", f"must not be empty if {LIST_TYPE} is map")
    if items.get("type") != "object":
        why = f"must be object if parent array's {LIST_TYPE} is map"
        yield invalid(f"{path}.items.type", items.get("type", ""), why)
        return
    if len(set(keys)) < len(keys):
        yield invalid(f"{path}.{LIST_KEYS}", keys, "must not contain duplicate entries")
    is_key = f"this property is in {LIST_KEYS}"
    for key in keys:
        here, field = f"{path}.items.properties[{key}]", items.get("properties", {}).get(key)
        if field is None:
            yield invalid(f"{path}.{LIST_KEYS}", keys, "entries must all be names of item properties")
            continue
        if field.get("type") in ("array", "object"):
            yield invalid(f"{here}.type", "object", f"must be a scalar type if parent array's {LIST_TYPE} is map")
        if key not in items.get("required", ()) and "default" not in field:
            yield required(f"{here}.default", f"{is_key}, so it must have a default or be a required property")
        if field.get("nullable"):
            yield forbidden(f"{here}.nullable", f"{is_key}, so it cannot be nullable")


def _rules(schema: Object, path: str, plain_list: str | None = None) -> Errors:
    if RULES in schema:
        from .rule_checks import validate_rules  # CEL is loaded with the first rule

        yield from validate_rules(schema, path, plain_list)
    if schema.get("type") == "array" and schema.get(LIST_TYPE) != "map":
        plain_list = plain_list or path
    for child_path, child in subschemas(schema, path):
        yield from _rules(child, child_path, plain_list)


def _defaults(root: Object, path: str) -> Errors:
    with_default = [(f"{here}.default", schema) for here, schema in all_schemas(root, path) if "default" in schema]
    if errors := [error for here, schema in with_default for error in _default(schema, here)]:
        yield from errors
    elif with_default and has_rules(root):
        from .rules import Rules

        yield from Rules(root).check_defaults(path)


def _default(schema: Object, path: str) -> Errors:
    normalizer = Normalizer(with_defaults=False)
    try:
        default = normalizer.copy(schema["default"], schema)
    except DecodeError as error:
        yield invalid(path, schema["default"], str(error))
        return
    if normalizer.unknown:
        yield invalid(path, schema["default"], "must not have unknown fields")
    yield from validate_value(default, schema, path)
