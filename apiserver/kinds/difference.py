"""Shows what an update changed in a part of an object that may not change."""

import difflib

import orjson

from minik8s.api.objects import Object


def difference(old: Object, new: Object) -> str:
    before, after = (
        orjson.dumps(s, option=orjson.OPT_INDENT_2 | orjson.OPT_SORT_KEYS).decode().split("\n") for s in (old, new)
    )
    if len(before) + len(after) > 4000:  # a diff can take quadratic time
        return f"changed: {', '.join(sorted(name for name in old | new if old.get(name) != new.get(name)))}"
    return "\n".join(list(difflib.unified_diff(before, after, lineterm=""))[2:])
