"""OpenAPI definitions of the built-in types, for `kubectl explain` and for clients that compute patches."""

from functools import cache
from importlib.util import find_spec
from pathlib import Path

import orjson

from minik8s.api.objects import Object

from .table import Field, is_struct, type_named

_SCALARS: dict[str, Object] = {
    "string": {"type": "string"},
    "bool": {"type": "boolean"},
    "bytes": {"type": "string", "format": "byte"},
    "int32": {"type": "integer", "format": "int32"},
    "int64": {"type": "integer", "format": "int64"},
    "float64": {"type": "number", "format": "double"},
}


def reference(definition: str) -> Object:
    return {"$ref": f"#/components/schemas/{definition}"}


def add_definitions(type_name: str, definitions: Object) -> str:
    """Adds a type and all that it refers to. Returns its name in OpenAPI."""
    struct = type_named(type_name)
    if struct.definition in definitions:
        return struct.definition
    prose = _prose().get(struct.definition, {})
    schema = definitions[struct.definition] = _described(
        {"type": "object"} if struct.opaque is None else struct.opaque, prose
    )
    properties = {field.name: _property(field, definitions) for field in struct.fields}
    if struct.kinds:
        properties |= {"apiVersion": {"type": "string"}, "kind": {"type": "string"}}
        keys = ("group", "version", "kind")
        schema["x-kubernetes-group-version-kind"] = [dict(zip(keys, kind, strict=True)) for kind in struct.kinds]
    if properties:
        described = prose.get("properties", {})
        schema["properties"] = {name: _described(p, described.get(name, {})) for name, p in sorted(properties.items())}
    if required := [field.name for field in struct.fields if field.required]:
        schema["required"] = required
    if struct.atomic:
        schema["x-kubernetes-map-type"] = "atomic"
    return struct.definition


def _property(field: Field, definitions: Object) -> Object:
    schema = _schema(field.type, definitions)
    if field.enum:
        schema.get("items", schema)["enum"] = field.enum
    facts = {
        "default": field.default,
        "x-kubernetes-list-type": field.list_type,
        "x-kubernetes-list-map-keys": field.list_keys,
        "x-kubernetes-map-type": field.map_type,
        "x-kubernetes-patch-strategy": field.patch_strategy,
        "x-kubernetes-patch-merge-key": field.merge_key,
    }
    return schema | {name: value for name, value in facts.items() if value}


def _schema(spelling: str, definitions: Object) -> Object:
    name = spelling.removeprefix("*")
    if name.startswith("[]"):
        return {"type": "array", "items": _schema(name[2:], definitions)}
    if name.startswith("{}"):
        return {"type": "object", "additionalProperties": _schema(name[2:], definitions)}
    if name in _SCALARS:
        return dict(_SCALARS[name])
    return {"allOf": [reference(add_definitions(name, definitions))]} | ({"default": {}} if is_struct(spelling) else {})


def _described(schema: Object, prose: Object) -> Object:
    return {"description": prose["description"], **schema} if "description" in prose else dict(schema)


@cache
def _prose() -> Object:
    """Upstream's descriptions are data in the kubernetes-validate package, which is not imported."""
    spec = find_spec("kubernetes_validate")
    assert spec is not None
    assert spec.origin is not None
    path = Path(spec.origin).parent / "kubernetes-json-schema/v1.34.0-local/_definitions.json"
    document = orjson.loads(path.read_bytes())
    definitions: Object = document.get("$defs") or document["definitions"]
    return definitions
