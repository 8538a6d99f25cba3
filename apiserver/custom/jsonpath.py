"""The JSONPath that printer columns use: names, indexes, `*`, and filters such as `[?(@.type=="Ready")]`."""

import re
from collections.abc import Iterator
from typing import Any

_STEP = re.compile(
    r"""\.(?P<name>(?:\\.|[^.\[\\])+)
      | \.?\[(?: ['"](?P<quoted>[^'"]*)['"]
            | (?P<index>-?\d+)
            | (?P<every>\*|:)
            | \?\(\s*@(?P<path>[^\s=!)]*)\s*(?:(?P<operator>[=!]=)\s*['"]?(?P<operand>[^'")]*?)['"]?\s*)?\)
        )\]""",
    re.VERBOSE,
)


def first_at(value: Any, path: str) -> Any:
    """None if there is no such value, or if the path uses other syntax."""
    values, position = [value], 0
    while position < len(path):
        if not (step := _STEP.match(path, position)):
            return None
        values, position = [found for parent in values for found in _follow(parent, step)], step.end()
    return values[0] if values else None


def _follow(value: Any, step: re.Match[str]) -> Iterator[Any]:
    if step["every"] or step["name"] == "*":
        yield from value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    elif isinstance(value, dict):
        if (name := step["quoted"] or (step["name"] or "").replace("\\", "")) in value:
            yield value[name]
    elif isinstance(value, list) and step["index"]:
        yield from value[int(step["index"]) :][:1]
    elif isinstance(value, list) and step["path"] is not None:
        yield from (item for item in value if _passes(first_at(item, step["path"]), step))


def _passes(found: Any, step: re.Match[str]) -> bool:
    text = found if isinstance(found, str) else str(found).lower()
    return found is not None and (not step["operator"] or (text == step["operand"]) == (step["operator"] == "=="))
