"""How a value merges: the part of a schema that patches and managedFields need."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from .table import Field, is_struct, type_named


@dataclass(slots=True, eq=False)
class Shape:
    form: Literal["scalar", "map", "list", "any"]
    """A struct is a map with `fields`. A value of form `any` has whichever shape its content has."""
    atomic: bool = False
    """Whether it is owned and replaced as a whole."""
    fields: dict[str, "Shape"] = field(default_factory=dict)
    element: "Shape | None" = None
    """The shape of a list's items, or of those entries of a map that are not `fields`."""
    keys: Sequence[str] = ()
    """The fields that identify an item of a list. A list that is neither atomic nor keyed is a set."""
    key_defaults: Mapping[str, Any] = field(default_factory=dict)
    patch_strategy: str = ""
    merge_key: str = ""

    def child(self, name: str) -> "Shape":
        return self.fields.get(name) or self.element or ANY


SCALAR = Shape("scalar", atomic=True)
ANY = Shape("any")
"""Content with no schema: its maps merge key by key, and its lists are atomic."""

_structs: dict[str, Shape] = {}


def shape_of(name: str) -> Shape:
    """The shape of a built-in struct."""
    if name not in _structs:
        struct = type_named(name)
        shape = _structs[name] = Shape("map", struct.atomic)  # stored first, since a type may contain itself
        shape.fields.update((f.name, _shape_of_field(f)) for f in struct.fields)
        if struct.kinds:
            shape.fields.update(apiVersion=SCALAR, kind=SCALAR)
    return _structs[name]


def _shape_of_field(declared: Field) -> Shape:
    shape = _shape_of_spelling(declared.type)
    if shape.form == "list":
        shape.patch_strategy, shape.merge_key = declared.patch_strategy, declared.merge_key
        merges = declared.list_type in ("map", "set") or (not declared.list_type and "merge" in declared.patch_strategy)
        shape.atomic = not merges
        shape.keys = sorted(declared.list_keys) or ([declared.merge_key] if merges and declared.merge_key else [])
        if shape.keys:
            shape.key_defaults = {
                f.name: f.default or {"string": "", "int32": 0}[f.type]
                for f in type_named(declared.type[2:]).fields
                if f.name in shape.keys and (f.default or (not f.omit_empty and f.type in ("string", "int32")))
            }
    elif shape.form == "map" and (declared.map_type or declared.patch_strategy):
        atomic = declared.map_type == "atomic" if declared.map_type else shape.atomic
        return Shape("map", atomic, shape.fields, shape.element, patch_strategy=declared.patch_strategy)
    return shape


def _shape_of_spelling(spelling: str) -> Shape:
    spelling = spelling.removeprefix("*")
    if spelling.startswith("[]"):
        return Shape("list", atomic=True, element=_shape_of_spelling(spelling[2:]))
    if spelling.startswith("{}"):
        return Shape("map", element=_shape_of_spelling(spelling[2:]))
    if is_struct(spelling):
        return shape_of(spelling)
    return SCALAR


def unknown_fields(value: Any, shape: Shape, path: str = "") -> list[str]:
    """The paths in `value` that its schema does not have."""
    found = []
    if isinstance(value, dict) and shape.form == "map":
        for name, child in value.items():
            child_path = f"{path}.{name}" if path else name
            if child_shape := shape.fields.get(name) or shape.element:
                found += unknown_fields(child, child_shape, child_path)
            else:
                found.append(child_path)
    elif isinstance(value, list) and shape.form == "list":
        for index, item in enumerate(value):
            found += unknown_fields(item, shape.element or ANY, f"{path}[{index}]")
    return found
