"""JSON patch (RFC 6902): a list of operations on paths."""

from typing import Any

import jsonpatch
import jsonpointer
import orjson

from minik8s.api.errors import ApiError, bad_request, too_large
from minik8s.api.objects import Object, clone

from ..codec.limits import LARGEST_BODY, MOST_PATCH_OPERATIONS, check_nesting, too_deep


def json_patch(target: Object, operations: Any) -> Any:
    """Changes neither argument's meaning: the target is copied first."""
    if not isinstance(operations, list) or not all(isinstance(operation, dict) for operation in operations):
        raise bad_request("error decoding patch: a JSON patch must be a list of operations")
    if len(operations) > MOST_PATCH_OPERATIONS:
        allowed = f"The allowed maximum operations in a JSON patch is {MOST_PATCH_OPERATIONS}"
        raise too_large(f"{allowed}, got {len(operations)}")
    result, copied = clone(target), 0
    for index, operation in enumerate(operations):
        try:
            if operation.get("op") == "copy":
                # Each copy can double the object, so a few dozen could fill any memory.
                copied += len(orjson.dumps(jsonpointer.resolve_pointer(result, operation["from"])))
                if copied > LARGEST_BODY:
                    raise too_large(f"the copy operations of the patch add more than {LARGEST_BODY} bytes")
            result = _apply(result, operation)
        except orjson.JSONEncodeError:
            raise too_deep() from None
        except _REFUSALS:
            what = f"operation {index} ({operation.get('op')} {operation.get('path')})"[:300]
            message = f"the server rejected our request due to an error in our request: {what} does not apply"
            raise ApiError(422, "Invalid", message, {}) from None
    check_nesting(result)
    return result


def _apply(document: Any, operation: Object) -> Any:
    """The real server is kinder than the RFC to a missing key: it equals null, and `replace` may add it."""
    if operation.get("op") in ("test", "replace"):
        parent, key = jsonpointer.JsonPointer(operation["path"]).to_last(document)
        if isinstance(parent, dict) and key is not None and key not in parent:
            if operation["op"] == "replace":
                operation = operation | {"op": "add"}
            elif operation.get("value") is None:
                return document
    return jsonpatch.apply_patch(document, [operation], in_place=True)


_REFUSALS = (
    jsonpatch.JsonPatchException,
    jsonpointer.JsonPointerException,
    LookupError,
    TypeError,
    AttributeError,
    ValueError,
    RecursionError,
)
