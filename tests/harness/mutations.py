"""Makes valid and invalid objects from the schema: each differs from a given one in one field."""

import copy
import random

from minik8s.apiserver.schema.table import is_struct, type_named, type_of_kind

REMOVED = object()
_STRINGS = ["", "abc", "Not Valid!", "a.b/c", "/abs/../path", "x" * 300, "10.0.0.1"]
_VALUES = {
    "string": _STRINGS,
    "bool": [True, False],
    "int32": [0, 1, -1, 101, 70000],
    "int64": [0, 1, -1, 700, 2**33],
    "float64": [0, 1.5, -1],
    "bytes": ["", "YWJj"],
    "Quantity": ["0", "100m", "1.5Gi", "-1", 2],
    "IntOrString": [0, 1, -1, 70000, "http", "50%", "150%", "Not Valid!"],
    "Time": ["2020-01-02T03:04:05+01:00"],
    "MicroTime": ["2020-01-02T03:04:05.000006Z"],
}
_MAP_KEYS = ["key", "Not Valid!", "cpu", "example.com/thing"]


def mutations(resource, obj, depth=2):
    """Yields (description, object). Every field of every struct in `obj` is removed, and set to telling values.

    A struct that `obj` lacks is added with one field set, `depth` levels down. The object's own metadata is left alone.
    """
    for path, value in _changes(type_of_kind(resource.group, resource.version, resource.kind), obj, (), depth):
        if path[0] != "metadata":
            shown = "removed" if value is REMOVED else f"= {value!r:.150}"
            yield f"{'.'.join(map(str, path))} {shown}", _with(obj, path, value)


def sample(cases, size, seed):
    """All cases when `size` is None."""
    cases = list(cases)
    return cases if size is None or size >= len(cases) else random.Random(seed).sample(cases, size)


def _changes(type_name, obj, path, depth):
    for field in type_named(type_name).fields:
        here, spelling, present = (*path, field.name), field.type.removeprefix("*"), obj.get(field.name)
        if present is not None:
            yield here, REMOVED
        element = spelling.lstrip("[]{}")
        for value in _values(spelling, field.enum, 0 if present and is_struct(element) else depth):
            yield here, value
        if present and spelling.startswith("[]"):
            yield here, [*present, present[0]]
        if present and is_struct(spelling):
            yield from _changes(spelling, present, here, depth)
        elif present and is_struct(element):
            for step, item in enumerate(present) if isinstance(present, list) else present.items():
                yield from _changes(element, item, (*here, step), depth)


def _values(spelling, enum, depth):
    if spelling.startswith("[]"):
        return [[], *([value] for value in _values(spelling[2:], enum, depth))]
    if spelling.startswith("{}"):
        values = _values(spelling[2:], enum, depth)
        return [{}, *({key: value} for key in _MAP_KEYS for value in (values if key == "cpu" else values[1:2]))]
    if is_struct(spelling):
        fields = type_named(spelling).fields if depth else ()
        return [{}, *({f.name: v} for f in fields for v in _values(f.type.removeprefix("*"), f.enum, depth - 1))]
    return [*enum, "", "Other"] if enum else _VALUES.get(spelling, [{"any": "thing"}])


def _with(obj, path, value):
    parent = result = copy.deepcopy(obj)
    for step in path[:-1]:
        parent = parent[step]
    if value is REMOVED:
        del parent[path[-1]]
    else:
        parent[path[-1]] = value
    return result
