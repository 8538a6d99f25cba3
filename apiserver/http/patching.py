"""PATCH: works out the object that a patch or an applied configuration leads to."""

from typing import Any

from minik8s.api.errors import ApiError, bad_request
from minik8s.api.objects import Object

from ..codec.json_body import parse_json
from ..fields.apply import ambiguities, apply
from ..fields.managers import Manager, entries_of, record_update
from ..patch.json_patch import json_patch
from ..patch.merge import merge_patch
from ..patch.strategic import strategic_merge
from ..registry.call import Call
from ..registry.invalid import invalid, refuse_if_invalid
from ..registry.schemas import Schema
from ..registry.subresources import Facet
from ..registry.writes import place
from ..schema.decoder import DecodeError
from .bodies import content_type, decode_object, parse_json_or_yaml, unsupported_media_type
from .request import Request

JSON_PATCH, MERGE_PATCH = "application/json-patch+json", "application/merge-patch+json"
STRATEGIC_PATCH, APPLY_PATCH = "application/strategic-merge-patch+json", "application/apply-patch+yaml"


def patch_types(schema: Schema) -> list[str]:
    return [JSON_PATCH, MERGE_PATCH, APPLY_PATCH, *([STRATEGIC_PATCH] if schema.type_name else [])]


def check_patch_type(request: Request, schema: Schema) -> None:
    if content_type(request) not in (accepted := patch_types(schema)):
        raise unsupported_media_type(*accepted)


def patched(request: Request, schema: Schema, current: Object) -> Object:
    try:
        patch, duplicates = parse_json(request.body)
    except ValueError as error:
        raise bad_request(f"error decoding patch: {error}") from None
    media_type, current = content_type(request), schema.header | current
    result: Any
    if media_type == JSON_PATCH:
        result = json_patch(current, patch)
    elif not isinstance(patch, dict):
        raise bad_request("error decoding patch: a merge patch must be an object")
    else:
        result = (
            merge_patch(current, patch) if media_type == MERGE_PATCH else strategic_merge(current, patch, schema.shape)
        )
    try:
        if not isinstance(result, dict):
            raise DecodeError("the result is not an object")
        return decode_object(request, schema, result, duplicates)
    except DecodeError as error:
        refuse_if_invalid("", "", "", [invalid("patch", request.body.decode(), str(error))])
        raise


def applied(request: Request, call: Call, facet: Facet, old: Object | None) -> Object:
    """The whole object after a server-side apply, with its managedFields."""
    schema, time = call.kind.schema, call.registry.timestamp()
    config = _configuration(request, call, facet.schema(call.kind))
    if facet.schema(call.kind) is not schema:
        config = facet.absorb(config, {})
    live, ignored = old or schema.zero, call.kind.ignored_fields(call.subresource)
    if old and not entries_of(old):
        live = old | {"metadata": dict(old["metadata"])}
        record_update(
            schema.zero, live, schema.shape, Manager("before-first-apply", "Update", schema.api_version), ignored, time
        )
    manager = Manager(call.manager, "Apply", schema.api_version, call.subresource)
    result = apply(live, config, schema.shape, manager, ignored, time, force=request.flag("force"))
    result["metadata"].setdefault("name", call.name)
    try:
        obj = schema.decode(schema.header | result)[0]
    except DecodeError as error:
        raise bad_request(f"the applied object cannot be handled as a {schema.kind}: {error}") from None
    place(call, obj)
    return obj


def _configuration(request: Request, call: Call, schema: Schema) -> Object:
    try:
        config, duplicates = parse_json_or_yaml(request.body)
    except ValueError as error:
        raise bad_request(f"error decoding YAML: {error}") from None
    if not isinstance(config, dict):
        raise bad_request("error decoding YAML: the body is not an object")
    if (config.get("apiVersion"), config.get("kind")) != (schema.api_version, schema.kind):
        sent = f"{config.get('apiVersion', '')}, Kind={config.get('kind', '')}"
        raise bad_request(f"invalid object type: {sent}; expected {schema.api_version}, Kind={schema.kind}")
    try:
        problems = [f".{path}: field not declared in schema" for path in schema.decode(config)[1]]
        problems += ambiguities(config, schema.shape)
    except DecodeError as error:
        problems = [str(error)]
    if problems:
        # The real server answers these with a 500, and clients look for the message.
        target = f"{call.key}; {schema.group}/{schema.version}, Kind={schema.kind}"
        listed = problems[0] if len(problems) == 1 else "errors:\n  " + "\n  ".join(problems[:100])
        raise ApiError(500, "", f"failed to create typed patch object ({target}): {listed}")
    if duplicates and request.query.get("fieldValidation") != "Ignore":
        complaint = f'error strict decoding YAML: duplicate field "{duplicates[0]}"'
        if request.query.get("fieldValidation") == "Strict":
            raise bad_request(complaint)
        call.warn(complaint)
    config["metadata"] = config.get("metadata") or {}
    if config["metadata"].get("managedFields") is not None:
        raise bad_request("metadata.managedFields must be nil")
    config["metadata"].setdefault("name", call.name)
    return config
