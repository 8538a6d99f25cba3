"""The JSONPath that printer columns use: names, indexes, slices, `*`, and filters such as `[?(@.type=="Ready")]`."""

import operator
import re
from collections.abc import Iterator
from typing import Any

_STEP = re.compile(
    r"""\.(?P<name>(?:\\.|[^.\[\\])+)
      | \.?\[(?: ['"](?P<quoted>[^'"]*)['"]
            | (?P<index>-?\d{1,9})
            | (?P<every>\*)
            | (?P<start>-?\d{1,9})?(?P<slice>:)(?P<end>-?\d{1,9})?
            | \?\(\s*+@(?P<path>[^\s=!<>)]*+)\s*+
                  (?:(?P<operator>[=!]=|[<>]=?)\s*+(?P<operand>"[^"]*"|'[^']*'|[-.\w]++)\s*+)?\)
        )\]""",
    re.VERBOSE,
)
_OPERATORS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def first_at(value: Any, path: str) -> Any:
    """None if there is no such value, or if the path uses other syntax."""
    values, position = [value], 0
    while values and position < len(path):
        if not (step := _STEP.match(path, position)):
            return None
        values, position = [found for parent in values for found in _follow(parent, step)], step.end()
    return values[0] if values else None


def _follow(value: Any, step: re.Match[str]) -> Iterator[Any]:
    if step["every"] or step["name"] == "*":
        yield from value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    elif isinstance(value, dict):
        if (name := (step["quoted"] or step["name"] or "").replace("\\", "")) in value:
            yield value[name]
    elif not isinstance(value, list):
        return
    elif step["index"] and -len(value) <= int(step["index"]) < len(value):
        yield value[int(step["index"])]
    elif step["slice"]:
        yield from value[int(step["start"] or 0) : int(step["end"] or len(value))]
    elif step["path"] is not None:
        yield from (item for item in value if _passes(first_at(item, step["path"]), step))


def _passes(found: Any, step: re.Match[str]) -> bool:
    if found is None or not step["operator"]:
        return found is not None
    compare, operand = _OPERATORS[step["operator"]], step["operand"]
    if type(found) in (int, float) and re.fullmatch(r"-?\d+(\.\d+)?", operand):
        return bool(compare(found, float(operand)))
    return bool(compare(found if isinstance(found, str) else str(found).lower(), operand.strip("'\"")))
