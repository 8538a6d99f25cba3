"""The OpenAPI v3 document of one group and version."""

import hashlib
from collections.abc import Iterator
from functools import lru_cache

import orjson

from minik8s import KUBERNETES_VERSION
from minik8s.api.objects import Object

from ..registry.kind import Kind
from ..registry.schemas import Schema
from ..registry.subresources import Action
from ..schema.openapi import add_definitions, reference
from ..schema.table import type_of_kind
from .patching import patch_types

_WRITE = {"dryRun": "string", "fieldManager": "string", "fieldValidation": "string"}
_LIST = {"labelSelector": "string", "fieldSelector": "string", "limit": "integer", "continue": "string"}
_LIST |= {"resourceVersion": "string", "resourceVersionMatch": "string", "timeoutSeconds": "integer"}
_WATCH = {"watch": "boolean", "allowWatchBookmarks": "boolean", "sendInitialEvents": "boolean"}
_DELETE = {"dryRun": "string", "gracePeriodSeconds": "integer", "propagationPolicy": "string"}
# For each verb: its method, upstream's name for the action, and its query parameters.
_OPERATIONS = {
    "list": ("get", "list", _LIST | _WATCH),
    "create": ("post", "post", _WRITE),
    "deletecollection": ("delete", "deletecollection", _LIST | _DELETE),
    "get": ("get", "get", {}),
    "update": ("put", "put", _WRITE),
    "patch": ("patch", "patch", _WRITE | {"force": "boolean"}),
    "delete": ("delete", "delete", _DELETE),
}


@lru_cache(maxsize=64)
def document(kinds: tuple[Kind, ...]) -> tuple[bytes, str]:
    """The document, and its hash."""
    paths: dict[str, Object] = {}
    definitions: Object = {}
    for kind in kinds:
        for path, verb, schema in _endpoints(kind):
            names = [step[1:-1] for step in path.split("/") if step.startswith("{")]
            parameters = [{"name": n, "in": "path", "required": True, "schema": {"type": "string"}} for n in names]
            operations = paths.setdefault(path, {"parameters": parameters})
            operations[_OPERATIONS[verb][0]] = _operation(kind, verb, schema, definitions)
    info = {"title": "Kubernetes", "version": KUBERNETES_VERSION}
    body = orjson.dumps({"openapi": "3.0.0", "info": info, "paths": paths, "components": {"schemas": definitions}})
    return body, hashlib.sha512(body).hexdigest().upper()


def _endpoints(kind: Kind) -> Iterator[tuple[str, str, Schema]]:
    for name, handler in kind.subresources.items():
        schema = handler.schema if isinstance(handler, Action) else handler.schema(kind)
        for verb in (verb for verb in _OPERATIONS if verb in kind.verbs[name]):
            whole_collection = not name and verb in ("list", "create", "deletecollection")
            path = kind.resource.path("{namespace}", "" if whole_collection else "{name}", name)
            yield path.replace("%7B", "{").replace("%7D", "}"), verb, schema
            if verb == "list" and kind.resource.namespaced:
                yield kind.resource.path(), verb, schema


def _operation(kind: Kind, verb: str, schema: Schema, definitions: Object) -> Object:
    _, action, query = _OPERATIONS[verb]
    body = reply = reference(schema.describe(definitions))
    if verb == "list":
        reply = _list_schema(kind, body, definitions)
    elif verb.startswith("delete"):
        reply = reference(add_definitions("meta.v1.Status", definitions))
    operation: Object = {
        "parameters": [{"name": name, "in": "query", "schema": {"type": type_}} for name, type_ in query.items()],
        "responses": {"200": {"description": "OK", "content": {"application/json": {"schema": reply}}}},
        "x-kubernetes-action": action,
        "x-kubernetes-group-version-kind": {"group": schema.group, "version": schema.version, "kind": schema.kind},
    }
    if verb == "patch":
        patch = {"schema": reference(add_definitions("Patch", definitions))}
        operation["requestBody"] = {"content": dict.fromkeys(patch_types(kind.schema), patch), "required": True}
    elif verb in ("create", "update"):
        operation["requestBody"] = {"content": {"*/*": {"schema": body}}, "required": True}
    return operation


def _list_schema(kind: Kind, item: Object, definitions: Object) -> Object:
    if builtin := type_of_kind(*kind.resource[:2], kind.list_kind):
        return reference(add_definitions(builtin, definitions))
    metadata = reference(add_definitions("meta.v1.ListMeta", definitions))
    return {"type": "object", "properties": {"metadata": metadata, "items": {"type": "array", "items": item}}}
