"""Strategic merge patch: a merge patch in which the schema says which lists merge, and by which key.

Directives are keys that begin with `$`. kubectl sends all of them.
"""

from collections.abc import Hashable, Sequence
from typing import Any

import orjson

from minik8s.api.errors import ApiError, bad_request, too_large
from minik8s.api.objects import Object

from ..codec.limits import LARGEST_BODY
from ..schema.shape import ANY, Shape

_ORDER, _REMOVE = "$setElementOrder/", "$deleteFromPrimitiveList/"
_DIRECTIVES = (_ORDER, _REMOVE, "$retainKeys", "$patch")


def strategic_merge(target: Object, patch: Object, shape: Shape) -> Object:
    """Changes neither argument."""
    directive = patch.get("$patch")
    if directive == "delete":
        return {}
    if directive not in (None, "replace"):
        raise bad_request(f"unknown patch type: {directive}")
    merged = {} if directive == "replace" else dict(target)
    if "$retainKeys" in patch:
        merged = _retained(merged, patch)
    for name, value in patch.items():
        if name.startswith(_REMOVE) and isinstance(items := merged.get(field := name.removeprefix(_REMOVE)), list):
            unwanted = {_identity(item, "") for item in _list(value)}
            merged[field] = [item for item in items if _identity(item, "") not in unwanted]
        elif value is None:
            merged.pop(name, None)
        elif not name.startswith(_DIRECTIVES):
            merged[name] = _merge_value(merged.get(name), value, shape.child(name))
    for name, order in patch.items():
        if name.startswith(_ORDER) and isinstance(items := merged.get(field := name.removeprefix(_ORDER)), list):
            original = target[field] if isinstance(target.get(field), list) else []
            merged[field] = _ordered(items, _list(order), original, shape.child(field).merge_key)
    return merged


def _retained(target: Object, patch: Object) -> Object:
    kept = {name for name in _list(patch["$retainKeys"]) if isinstance(name, str)}
    if any(
        value is not None and name not in kept and not name.startswith(_DIRECTIVES) for name, value in patch.items()
    ):
        raise bad_request("invalid patch format of retainKeys")
    return {name: value for name, value in target.items() if name in kept}


def _merge_value(old: Any, new: Any, shape: Shape) -> Any:
    if isinstance(new, dict):
        if not isinstance(old, dict) and new.get("$patch") == "delete":
            return None
        return strategic_merge(old if isinstance(old, dict) and shape.patch_strategy != "replace" else {}, new, shape)
    if not isinstance(new, list):
        return new
    if isinstance(old, list) and "merge" in shape.patch_strategy:
        return _merge_list(old, new, shape)
    return [_merge_value(None, item, shape.element or ANY) for item in new if _directive(item) is None]


def _merge_list(old: list[Any], patch: list[Any], shape: Shape) -> list[Any]:
    key = shape.merge_key
    changes = [item for item in patch if _directive(item) is None]
    if any(_directive(item) == "replace" for item in patch):
        return [_merge_value(None, item, shape.element or ANY) for item in changes]
    if unknown := [d for item in patch if (d := _directive(item)) not in (None, "delete")]:
        raise bad_request(f"unknown patch type: {unknown[0]}")
    deleted = {_identity(item, key) for item in patch if _directive(item) == "delete"}
    kept = [item for item in old if _identity(item, key) not in deleted]
    return _ordered(_with_changes(kept, changes, shape), changes, kept, key)


def _with_changes(items: list[Any], changes: list[Any], shape: Shape) -> list[Any]:
    """Each change goes into the first item with its key, or else to the end."""
    merged, positions = list(items), _positions(items, shape.merge_key)
    changed, merged_again = set(), 0
    for change in changes:
        position = positions.setdefault(_identity(change, shape.merge_key), len(merged))
        if position == len(merged):
            merged.append(None)
        elif position in changed:
            # A change costs as much as its item is large, so thousands to one large item would take hours.
            merged_again += len(orjson.dumps(merged[position]))
            if merged_again > LARGEST_BODY:
                raise too_large("the patch changes one large item of a list too many times")
        changed.add(position)
        merged[position] = _merge_value(merged[position], change, shape.element or ANY)
    return merged


def _positions(items: Sequence[Any], key: str) -> dict[Hashable, int]:
    """Where each identity first appears."""
    return {_identity(item, key): index for index, item in reversed(list(enumerate(items)))}


def _ordered(items: list[Any], order: Sequence[Any], original: Sequence[Any], key: str) -> list[Any]:
    """The items named in `order` come in that order. The others keep their old places among them."""
    wanted, before = _positions(order, key), _positions(original, key)
    named = sorted((item for item in items if _identity(item, key) in wanted), key=lambda i: wanted[_identity(i, key)])
    others = [item for item in reversed(items) if _identity(item, key) not in wanted]
    result = []
    for item in named:
        place = before.get(_identity(item, key), -1)
        while others and before.get(_identity(others[-1], key), len(original)) < place:
            result.append(others.pop())
        result.append(item)
    return result + others[::-1]


def _directive(item: Any) -> Any:
    return item.get("$patch") if isinstance(item, dict) else None


def _identity(item: Any, key: str) -> Hashable:
    if key and not (isinstance(item, dict) and key in item):
        shown = orjson.dumps(item).decode()[:200]
        raise ApiError(500, "", f"map: {shown} does not contain declared merge key: {key}")
    value = item[key] if key else item
    return orjson.dumps(value) if isinstance(value, dict | list) else value


def _list(value: Any) -> list[Any]:
    if not isinstance(value, list):
        raise bad_request("invalid patch format: the value of a directive must be a list")
    return value
