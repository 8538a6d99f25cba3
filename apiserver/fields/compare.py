"""Finds the fields that a value has, and those in which two values differ."""

from typing import Any

import orjson

from ..schema.shape import ANY, SCALAR, Shape
from .sets import SELF, Fields


def item_step(item: Any, shape: Shape) -> str:
    """What identifies an item in a list of this shape."""
    if shape.keys and isinstance(item, dict):
        known = shape.key_defaults
        keys = {key: item.get(key, known.get(key)) for key in shape.keys if key in item or key in known}
        return "k:" + orjson.dumps(keys).decode()
    return "v:" + orjson.dumps(item).decode()


def is_granular(value: Any, shape: Shape) -> bool:
    """Whether the parts of a value can have owners of their own."""
    return not shape.atomic and (type(value) is dict or (type(value) is list and shape.form == "list"))


def parts(value: Any, shape: Shape) -> dict[str, tuple[Any, Shape]]:
    """The parts of a granular value, by the step that leads to each."""
    if type(value) is dict:
        fields, other = shape.fields, shape.element or ANY
        return {f"f:{name}": (child, fields.get(name, other)) for name, child in value.items()}
    items: dict[str, tuple[Any, Shape]] = {}
    for item in value:
        # Items that share a key, such as two variables of one name, are owned together as one leaf.
        step = item_step(item, shape)
        items[step] = (hash(repr([items[step][0], item])), SCALAR) if step in items else (item, shape.element or ANY)
    return items


def all_fields(value: Any, shape: Shape) -> Fields:
    """The value itself and everything in it."""
    if not value or not is_granular(value, shape):
        return {}
    fields: Fields = {SELF: {}}
    for step, (child, child_shape) in parts(value, shape).items():
        fields[step] = {} if child_shape.atomic else all_fields(child, child_shape)
    return fields


def compare(old: Any, new: Any, shape: Shape) -> tuple[Fields | None, Fields | None]:
    """The fields that were added or changed, and those that were removed. The two values must differ."""
    old_is_granular, new_is_granular = is_granular(old, shape), is_granular(new, shape)
    if not old_is_granular and not new_is_granular:
        return {}, None
    before = parts(old, shape) if old_is_granular else {}
    after = parts(new, shape) if new_is_granular else {}
    changed: Fields = {}
    removed: Fields = {step: all_fields(*part) for step, part in before.items() if step not in after}
    for step, (child, child_shape) in after.items():
        if step not in before:
            changed[step] = {} if child_shape.atomic else all_fields(child, child_shape)
        elif (previous := before[step][0]) != child:
            changed_below, removed_below = compare(previous, child, child_shape)
            if changed_below is not None:
                changed[step] = changed_below
            if removed_below is not None:
                removed[step] = removed_below
    if old is not None and new is not None and type(old) is not type(new):
        return ({SELF: {}} | changed if changed else {}), removed or None
    return changed or None, removed or None


def applied_fields(value: Any, shape: Shape) -> Fields | None:
    """What an applier owns by sending a value: its leaves, list items and map entries, not the structs around them."""
    if not is_granular(value, shape) or value == {}:
        return {}
    fields: Fields = {}
    for step, (child, child_shape) in parts(value, shape).items():
        below = applied_fields(child, child_shape)
        if not is_named(step, shape):
            fields[step] = {SELF: {}} | below if below else {}
        elif below is not None:
            fields[step] = below
    return fields or None


def is_named(step: str, shape: Shape) -> bool:
    return step[0] == "f" and step[2:] in shape.fields
