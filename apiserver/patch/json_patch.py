"""JSON patch (RFC 6902): a list of operations on paths."""

import re
from typing import Any

import jsonpatch
import orjson
from jsonpointer import EndOfList, JsonPointer, JsonPointerException

from minik8s.api.errors import ApiError, bad_request, too_large
from minik8s.api.objects import Object, clone

from ..codec.limits import LARGEST_BODY, MOST_PATCH_OPERATIONS, check_nesting, too_deep

_NEGATIVE_INDEX = re.compile("-[1-9][0-9]*")
_REFUSALS = (
    jsonpatch.JsonPatchException,
    JsonPointerException,
    LookupError,
    TypeError,
    AttributeError,
    ValueError,
    RecursionError,
)


def json_patch(target: Object, operations: Any) -> Any:
    """Leaves the target as it is."""
    if not isinstance(operations, list) or not all(isinstance(operation, dict) for operation in operations):
        raise bad_request("error decoding patch: a JSON patch must be a list of operations")
    if len(operations) > MOST_PATCH_OPERATIONS:
        allowed = f"The allowed maximum operations in a JSON patch is {MOST_PATCH_OPERATIONS}"
        raise too_large(f"{allowed}, got {len(operations)}")
    document = _Document(clone(target))
    for index, operation in enumerate(operations):
        try:
            document.apply(operation)
        except orjson.JSONEncodeError:
            raise too_deep() from None
        except _REFUSALS:
            what = f"operation {index} ({operation.get('op')} {operation.get('path')})"[:300]
            message = f"the server rejected our request due to an error in our request: {what} does not apply"
            raise ApiError(422, "Invalid", message, {}) from None
    check_nesting(document.root)
    return document.root


class _Document:
    """Applies operations as the real server does, which in two ways is kinder than the RFC."""

    def __init__(self, root: Any) -> None:
        self.root, self._copied = root, 0

    def apply(self, operation: Object) -> None:
        verb = operation["op"]
        if verb in ("copy", "move"):
            verb, operation = "add", operation | {"value": self._take(operation["from"], keep=verb == "copy")}
        pointer = self._pointer(operation["path"], inserts=verb == "add")
        if verb in ("test", "replace") and self._is_missing_key(pointer):  # it equals null, and may be replaced
            if verb == "replace":
                verb = "add"
            elif operation.get("value") is None:
                return
        self.root = jsonpatch.apply_patch(self.root, [operation | {"op": verb, "path": pointer.path}], in_place=True)

    def _take(self, path: str, *, keep: bool) -> Any:
        if isinstance(value := self._pointer(path).resolve(self.root), EndOfList):
            raise IndexError(path)
        # Each copy can double the object, so a few dozen could fill any memory. The library copies for a move too.
        self._copied += len(text := orjson.dumps(value))
        if self._copied > LARGEST_BODY:
            raise too_large(f"the patch copies or moves more than {LARGEST_BODY} bytes")
        if not keep:
            self.apply({"op": "remove", "path": path})
        return orjson.loads(text)

    def _pointer(self, path: str, *, inserts: bool = False) -> JsonPointer:
        """An index may count from the end of its list: -1 is the last item or, for an insertion, the place after it."""
        pointer, holder = JsonPointer(path), self.root
        for depth, step in enumerate(pointer.parts):
            is_last = depth == len(pointer.parts) - 1
            if isinstance(holder, list) and _NEGATIVE_INDEX.fullmatch(step):
                pointer.parts[depth] = str(len(holder) + int(step) + (1 if inserts and is_last else 0))
            if not is_last:
                holder = pointer.walk(holder, pointer.parts[depth])
        return pointer

    def _is_missing_key(self, pointer: JsonPointer) -> bool:
        parent, key = pointer.to_last(self.root)
        return isinstance(parent, dict) and key is not None and key not in parent
