"""Walks a value beside its schema: prunes it, gives it its defaults, and tells how it merges."""

import copy
import re
from collections.abc import Iterator
from typing import Any

import orjson

from minik8s.api.errors import too_large
from minik8s.api.objects import Object

from ..codec.limits import LARGEST_OBJECT
from ..registry.invalid import invalid
from ..schema.decoder import DecodeError, decode
from ..schema.shape import ANY, SCALAR, Shape, shape_of

PRESERVE, EMBEDDED = "x-kubernetes-preserve-unknown-fields", "x-kubernetes-embedded-resource"
INT_OR_STRING, RULES = "x-kubernetes-int-or-string", "x-kubernetes-validations"
LIST_TYPE, LIST_KEYS, MAP_TYPE = "x-kubernetes-list-type", "x-kubernetes-list-map-keys", "x-kubernetes-map-type"
_PATH_STEP = r"\.([^.\[\]]+)|\['((?:\\.|[^'\\])*)'\]"
ABSENT: Any = object()
_NO_SCHEMA: Object = {"nullable": True}


def schema_of_entry(schema: Object, name: str) -> Object | None:
    """The schema of one entry of a map, if it has one."""
    if name in schema.get("properties", ()):
        return schema["properties"][name]  # type: ignore[no-any-return]
    others = schema.get("additionalProperties")
    return _NO_SCHEMA if isinstance(others, bool) else others


def schema_of_items(schema: Object) -> Object | None:
    return items if isinstance(items := schema.get("items"), dict) else None


def schema_at(schema: Object, json_path: str) -> Object | None:
    """The schema of the field at a path such as `.a['b.c']`, if there is such a field."""
    if not re.fullmatch(f"(?:{_PATH_STEP})+", json_path):
        return None
    for plain, quoted in re.findall(_PATH_STEP, json_path):
        if (child := schema_of_entry(schema, plain or re.sub(r"\\(.)", r"\1", quoted))) is None:
            return None
        schema = child
    return schema


def subschemas(schema: Object, path: str = "") -> Iterator[tuple[str, Object]]:
    """The schemas of a value's parts, each with its path in the definition."""
    for name, child in schema.get("properties", {}).items():
        yield f"{path}.properties[{name}]", child
    for keyword in ("additionalProperties", "items"):
        if isinstance(schema.get(keyword), dict):
            yield f"{path}.{keyword}", schema[keyword]


def all_schemas(root: Object, path: str = "") -> Iterator[tuple[str, Object]]:
    pending = [(path, root)]
    while pending:
        path, schema = pending.pop()
        yield path, schema
        pending += subschemas(schema, path)


def has_rules(schema: Object) -> bool:
    return any(RULES in part for _, part in all_schemas(schema))


def join(path: str, name: str) -> str:
    return f"{path}.{name}" if path else name


class Normalizer:
    """Copies a value without its unknown fields and nulls, and with its defaults."""

    def __init__(self, *, with_defaults: bool = True) -> None:
        self.unknown: list[str] = []
        """The paths of the fields that were dropped."""
        self._with_defaults, self._room = with_defaults, LARGEST_OBJECT

    def copy(self, value: Any, schema: Object, path: str = "", preserve: bool = False) -> Any:
        if isinstance(value, str):
            return value
        if value is None and not schema.get("nullable") and self._has_default(schema):
            return self._default(schema, path)
        preserve = preserve or schema.get(PRESERVE, False)
        if isinstance(value, dict):
            return self._object(value, schema, path, preserve)
        if isinstance(value, list):
            items = schema_of_items(schema) or {}
            return [self.copy(item, items, f"{path}[{index}]", preserve) for index, item in enumerate(value)]
        if type(value) is float and value.is_integer() and abs(value) < 2**63:
            return int(value)
        return float(value) if type(value) is int and value >= 2**63 else value  # as Go reads it

    def _object(self, value: Object, schema: Object, path: str, preserve: bool) -> Object:
        result = {}
        for name, child in value.items():
            if schema.get(EMBEDDED) and name in ("apiVersion", "kind", "metadata"):
                result[name] = self._common_field(name, child, join(path, name))
            elif (child_schema := schema_of_entry(schema, name)) is None:
                if preserve:
                    result[name] = copy.deepcopy(child)
                else:
                    self.unknown.append(join(path, name))
            elif child is not None or child_schema.get("nullable") or self._has_default(child_schema):
                result[name] = self.copy(child, child_schema, join(path, name))
        for name, child_schema in schema.get("properties", {}).items():
            if "default" in child_schema and name not in result and self._with_defaults:
                result[name] = self._default(child_schema, join(path, name))
        return result

    def _common_field(self, name: str, value: Any, path: str) -> Any:
        """What every object has follows the built-in rules, whatever the schema says."""
        if name != "metadata":
            if not isinstance(value, str):
                raise DecodeError(str(invalid(path, value, "must be a string")))
            return value
        holder, dropped = decode("core.v1.ConfigMap", {"metadata": value})
        self.unknown += (path + field.removeprefix("metadata") for field in dropped)
        return holder["metadata"]

    def _has_default(self, schema: Object) -> bool:
        return schema.get("default") is not None and self._with_defaults

    def _default(self, schema: Object, path: str) -> Any:
        # Defaults within defaults multiply, so a small schema could fill the memory.
        self._room -= len(orjson.dumps(schema["default"])) + len('"a":,')
        if self._room < 0:
            raise too_large(f"limit is {LARGEST_OBJECT}")
        return self.copy(schema["default"], schema, path)


def is_same(value: Any, old: Any) -> bool:
    """Unlike in Python, `true` is not `1`."""
    return bool(value == old) and canonical_json(value) == canonical_json(old)


def canonical_json(value: Any) -> bytes:
    return orjson.dumps(value, option=orjson.OPT_SORT_KEYS)


def item_identity(item: Any, schema: Object) -> Any:
    """What no two items of a list of type `map` or `set` may share."""
    if schema.get(LIST_TYPE) == "map" and isinstance(item, dict):
        return {key: item[key] for key in schema.get(LIST_KEYS, ()) if key in item}
    return item


Part = tuple[Any, Any, Any, Object, str]
"""Its key or index, its value, what that was, its schema, and its path."""


def parts_with_old(value: Any, old: Any, schema: Object, path: str) -> Iterator[Part]:
    """The parts of a value that have a schema. Items of a list have a past only if the list has keys."""
    if isinstance(value, dict):
        before = old if isinstance(old, dict) else {}
        for name, child in value.items():
            if (child_schema := schema_of_entry(schema, name)) is not None:
                yield name, child, before.get(name, ABSENT), child_schema, join(path, name)
    elif isinstance(value, list) and (items := schema_of_items(schema)) is not None:
        keyed = schema.get(LIST_TYPE) == "map" and isinstance(old, list)
        before = {repr(item_identity(item, schema)): item for item in old} if keyed else {}
        for index, item in enumerate(value):
            was = before.get(repr(item_identity(item, schema)), ABSENT) if before else ABSENT
            yield index, item, was, items, f"{path}[{index}]"


def shape_from(schema: Object) -> Shape:
    if schema.get("type") == "array":
        items = schema_of_items(schema) or {}
        keys, properties = sorted(schema.get(LIST_KEYS, ())), items.get("properties", {})
        defaults = {key: properties[key]["default"] for key in keys if "default" in properties.get(key, ())}
        return Shape("list", schema.get(LIST_TYPE, "atomic") == "atomic", {}, shape_from(items), keys, defaults)
    if schema.get("type") != "object":
        return ANY if schema.get(PRESERVE) and "type" not in schema else SCALAR
    fields = {name: shape_from(child) for name, child in schema.get("properties", {}).items()}
    if schema.get(EMBEDDED):
        fields |= {"apiVersion": SCALAR, "kind": SCALAR, "metadata": shape_of("meta.v1.ObjectMeta")}
    others = schema.get("additionalProperties")
    return Shape(
        "map", schema.get(MAP_TYPE) == "atomic", fields, shape_from(others) if isinstance(others, dict) else None
    )
