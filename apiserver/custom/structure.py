"""Walks a value beside its schema: prunes it, gives it its defaults, and tells how it merges."""

import copy
from collections.abc import Iterator
from typing import Any

from minik8s.api.objects import Object

from ..schema.decoder import decode
from ..schema.shape import ANY, SCALAR, Shape, shape_of

PRESERVE, EMBEDDED = "x-kubernetes-preserve-unknown-fields", "x-kubernetes-embedded-resource"
INT_OR_STRING, RULES = "x-kubernetes-int-or-string", "x-kubernetes-validations"
LIST_TYPE, LIST_KEYS, MAP_TYPE = "x-kubernetes-list-type", "x-kubernetes-list-map-keys", "x-kubernetes-map-type"
ABSENT: Any = object()
ANYTHING: Object = {PRESERVE: True, "nullable": True}


def schema_of_entry(schema: Object, name: str) -> Object | None:
    """The schema of one entry of a map, if it has one."""
    if name in schema.get("properties", ()):
        return schema["properties"][name]  # type: ignore[no-any-return]
    others = schema.get("additionalProperties")
    return others if isinstance(others, dict) else ANYTHING if others else None


def schema_of_items(schema: Object) -> Object | None:
    return items if isinstance(items := schema.get("items"), dict) else None


def subschemas(schema: Object, path: str = "") -> Iterator[tuple[str, Object]]:
    """The schemas of a value's parts, each with its path in the definition."""
    for name, child in schema.get("properties", {}).items():
        yield f"{path}.properties[{name}]", child
    for keyword in ("additionalProperties", "items"):
        if isinstance(schema.get(keyword), dict):
            yield f"{path}.{keyword}", schema[keyword]


def join(path: str, name: str) -> str:
    return f"{path}.{name}" if path else name


def normalize(value: Any, schema: Object, unknown: list[str], path: str = "", preserve: bool = False) -> Any:
    """A copy without unknown fields and nulls, and with the defaults. The unknown fields are noted in `unknown`."""
    preserve = preserve or schema.get(PRESERVE, False)
    if isinstance(value, list):
        items = schema_of_items(schema) or {}
        filled = (items.get("default") if item is None and not items.get("nullable") else item for item in value)
        return [normalize(item, items, unknown, f"{path}[{index}]", preserve) for index, item in enumerate(filled)]
    if not isinstance(value, dict):
        return int(value) if type(value) is float and value.is_integer() and abs(value) < 2**63 else value
    result = {}
    for name, child in value.items():
        if schema.get(EMBEDDED) and name in ("apiVersion", "kind", "metadata"):
            result[name] = _metadata(child, unknown, join(path, name)) if name == "metadata" else child
        elif (child_schema := schema_of_entry(schema, name)) is None:
            if preserve:
                result[name] = copy.deepcopy(child)
            else:
                unknown.append(join(path, name))
        elif child is not None or child_schema.get("nullable"):
            result[name] = normalize(child, child_schema, unknown, join(path, name))
        elif "default" in child_schema:
            result[name] = normalize(child_schema["default"], child_schema, [])
    for name, child_schema in schema.get("properties", {}).items():
        if name not in result and "default" in child_schema:
            result[name] = normalize(child_schema["default"], child_schema, [])
    return result


def _metadata(value: Any, unknown: list[str], path: str) -> Object:
    """Metadata follows the built-in rules, whatever the schema says."""
    holder, dropped = decode("core.v1.ConfigMap", {"metadata": value})
    unknown += (path + field.removeprefix("metadata") for field in dropped)
    return holder["metadata"]  # type: ignore[no-any-return]


def item_identity(item: Any, schema: Object) -> Any:
    """What no two items of a list of type `map` or `set` may share."""
    if schema.get(LIST_TYPE) == "map" and isinstance(item, dict):
        return {key: item[key] for key in schema.get(LIST_KEYS, ()) if key in item}
    return item


def parts_with_old(value: Any, old: Any, schema: Object, path: str) -> Iterator[tuple[Any, Any, Any, Object, str]]:
    """For each part of a value that has a schema: its key or index, itself, what it was, its schema, its path.

    Items of a list have a past only if the list has keys.
    """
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
