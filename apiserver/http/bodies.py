"""From the bytes of a request to a decoded object."""

from typing import Any

from minik8s.api.errors import ApiError, bad_request
from minik8s.api.objects import Object

from ..codec.json_body import parse_json
from ..codec.protobuf import parse_protobuf
from ..codec.yaml_body import parse_yaml
from ..registry.deletion import DeleteOptions
from ..registry.schemas import BuiltinSchema, Schema
from ..schema.decoder import DecodeError
from .request import Request

JSON, YAML, PROTOBUF = "application/json", "application/yaml", "application/vnd.kubernetes.protobuf"
MOST_COMPLAINTS = 100
_ALSO_ACCEPTED = {"Eviction": "policy/v1beta1"}
_DELETE_OPTIONS = BuiltinSchema("", "v1", "DeleteOptions")


def content_type(request: Request) -> str:
    return request.header(b"content-type").partition(";")[0].strip().lower()


def unsupported_media_type(*accepted: str) -> ApiError:
    message = f"the body of the request was in an unknown format - accepted media types include: {', '.join(accepted)}"
    return ApiError(415, "UnsupportedMediaType", message)


def parse_json_or_yaml(body: bytes) -> tuple[Any, list[str]]:
    """JSON is YAML too, but has a much faster parser."""
    try:
        return parse_json(body)
    except ValueError:
        return parse_yaml(body)


def _parse(request: Request, schema: Schema) -> tuple[Object, list[str]]:
    media_type = content_type(request) or JSON
    try:
        if media_type == PROTOBUF and schema.type_name:
            return parse_protobuf(request.body, schema.type_name), []
        if media_type not in (JSON, YAML):
            raise unsupported_media_type(JSON, YAML, *([PROTOBUF] if schema.type_name else []))
        value, duplicates = (parse_json if media_type == JSON else parse_json_or_yaml)(request.body)
        if not isinstance(value, dict):
            raise ValueError("the body is not an object")
    except ValueError as error:
        raise bad_request(f"the object provided is unrecognized (must be of type {schema.kind}): {error}") from None
    return value, duplicates


def read_object(request: Request, schema: Schema) -> Object:
    value, duplicates = _parse(request, schema)
    try:
        return decode_object(request, schema, value, duplicates)
    except DecodeError as error:
        sent = f'{value.get("kind") or schema.kind} in version "{schema.version}"'
        raise bad_request(f"{sent} cannot be handled as a {schema.kind}: {error}") from None


def decode_object(request: Request, schema: Schema, value: Object, duplicates: list[str]) -> Object:
    """Decodes, and treats unknown and repeated fields as `fieldValidation` says. Raises DecodeError."""
    if (api_version := value.get("apiVersion") or schema.api_version) not in (
        schema.api_version,
        _ALSO_ACCEPTED.get(schema.kind),
    ):
        expected = f"the expected API version ({schema.api_version})"
        raise bad_request(f"the API version in the data ({api_version}) does not match {expected}")
    if schema.type_name and (kind := value.get("kind") or schema.kind) != schema.kind:
        raise DecodeError(f'the kind "{kind}" does not belong at this URL')
    obj, unknown = schema.decode(value)
    if unknown or duplicates:
        complaints = [f'duplicate field "{path}"' for path in duplicates[:MOST_COMPLAINTS]]
        complaints += [f'unknown field "{path}"' for path in unknown[:MOST_COMPLAINTS]]
        if (mode := request.query.get("fieldValidation")) == "Strict":
            raise DecodeError(f"strict decoding error: {', '.join(complaints)}")
        if mode != "Ignore":
            request.warnings += complaints
    return obj


def read_delete_options(request: Request) -> DeleteOptions:
    """They come in the body or, without one, in the query."""
    query = request.query
    options: Object
    if request.body:
        options = _parse(request, _DELETE_OPTIONS)[0]
    else:
        options = {"propagationPolicy": query.get("propagationPolicy")}
        if "gracePeriodSeconds" in query:
            options["gracePeriodSeconds"] = whole_number(request, "gracePeriodSeconds")
        if "orphanDependents" in query:
            options["orphanDependents"] = request.flag("orphanDependents")
    if "dryRun" in query:
        options["dryRun"] = [query["dryRun"]]
    try:
        return DeleteOptions.of(_DELETE_OPTIONS.decode(options)[0])
    except DecodeError as error:
        raise bad_request(str(error)) from None


def whole_number(request: Request, name: str) -> int:
    text = request.query.get(name) or "0"
    if not (digits := text.removeprefix("-")).isascii() or not digits.isdecimal() or len(digits) > 18:
        raise bad_request(f'{name}: strconv.ParseInt: parsing "{text}": invalid syntax')
    return int(text)
