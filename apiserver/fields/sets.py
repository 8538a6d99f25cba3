"""Sets of fields, in the form in which managedFields stores them.

A set is a tree. A step is `f:NAME` into a map, `k:{...}` to the list item with those keys, or `v:VALUE`
to an item of a set. A leaf is a member; a node with children is a member only if it has the child `.`.
None is the empty set. No function here changes its arguments.
"""

from collections.abc import Iterable, Iterator
from typing import Any

import orjson

from ..codec.limits import extended

Fields = dict[str, Any]
SELF = "."


def is_member(node: Fields | None) -> bool:
    return node is not None and (not node or SELF in node)


def _explicit(node: Fields) -> Fields:
    return node or {SELF: {}}


def _tidy(node: Fields) -> Fields | None:
    return None if not node else {} if len(node) == 1 and SELF in node else node


def union(left: Fields | None, right: Fields | None) -> Fields | None:
    if left is None or right is None or left == right:
        return right if left is None else left
    merged = dict(_explicit(left))
    for step, child in _explicit(right).items():
        merged[step] = union(merged.get(step), child)
    return merged


def union_of(sets: Iterable[Fields | None]) -> Fields | None:
    """Joins them by halves. One by one, it would copy the growing result for each."""
    match list(sets):
        case []:
            return None
        case [only]:
            return only
        case several:
            return union(union_of(several[::2]), union_of(several[1::2]))


def difference(left: Fields | None, right: Fields | None) -> Fields | None:
    if left is None or right is None:
        return left
    left, right = _explicit(left), _explicit(right)
    if not (common := left.keys() & right.keys()):
        return _tidy(left)
    rest = dict(left)
    for step in common:
        if step == SELF or (child := difference(left[step], right[step])) is None:
            del rest[step]
        else:
            rest[step] = child
    return _tidy(rest)


def intersection(left: Fields | None, right: Fields | None) -> Fields | None:
    return difference(left, difference(left, right))


def without_subtrees(fields: Fields | None, unwanted: Fields) -> Fields | None:
    """Drops each leaf of `unwanted` with all that is below it."""
    if not fields:
        return None
    rest = dict(fields)
    for step in fields.keys() & unwanted.keys():
        if unwanted[step] and (child := without_subtrees(fields[step], unwanted[step])) is not None:
            rest[step] = child
        else:
            del rest[step]
    return _tidy(rest)


def is_well_formed(fields: Any) -> bool:
    return isinstance(fields, dict) and all(
        (step == SELF and child == {}) or (_is_step(step) and is_well_formed(child)) for step, child in fields.items()
    )


def _is_step(step: str) -> bool:
    try:
        return step[:2] == "f:" or isinstance(orjson.loads(step[2:]), {"k:": dict, "v:": object, "i:": int}[step[:2]])
    except (KeyError, orjson.JSONDecodeError):
        return False


def paths(fields: Fields | None, prefix: str = "") -> Iterator[str]:
    """The members as people read them: `.spec.containers[name="web"].image`."""
    for step, child in sorted((fields or {}).items()):
        if step != SELF:
            path = extended(prefix, spell(step))
            if is_member(child):
                yield path
            yield from paths(child, path)


def spell(step: str) -> str:
    if step.startswith("k:"):
        keys = orjson.loads(step[2:]).items()
        return "[" + ",".join(f"{name}={orjson.dumps(value).decode()}" for name, value in keys) + "]"
    return f".{step[2:]}" if step.startswith("f:") else f"[={step[2:]}]"
