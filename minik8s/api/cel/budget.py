"""Bounds the work of an evaluation, since a server that evaluates can do nothing else meanwhile."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from .values import Optional

MOST_STEPS = 2_000_000
_CHARACTERS_PER_STEP, _STEPS_TO_CALL, _STEPS_TO_COMPILE = 32, 2, 2000
_SEARCHES = ("matches", "find", "findAll")
_READ_NOTHING = {"size", "_[_]", "_[?_]", "type", "dyn", "hasValue", "value", "orValue", "or", "first", "last"}


def _of_search(text: str, pattern: str, *_: int) -> int:
    return len(pattern) + len(text) * len(pattern) // 256


_FURTHER_STEPS: Mapping[str, Callable[..., int]] = {
    "replace": lambda text, old, new, *_: text.count(old) * len(new) // _CHARACTERS_PER_STEP,
    "join": lambda items, separator="": len(items) * len(separator) // _CHARACTERS_PER_STEP,
    "split": lambda text, separator, *_: text.count(separator),
    "format": lambda template, _: template.count("%") * 8,
    "matches": _of_search,
    "find": _of_search,
    "findAll": lambda text, pattern, *_: _of_search(text, pattern) + 4 * len(text) + len(text) ** 2 // 1024,
}
"""For the functions whose work or result can outgrow their arguments."""


class BudgetError(Exception):
    """Unlike other errors, it is not one that `||` or `exists` can make up for."""


class Budget:
    """A step is about a microsecond: one part of an expression, or one part of a value that a function reads."""

    def __init__(self) -> None:
        self._left = MOST_STEPS
        self._patterns: set[str] = set()

    def spend(self, steps: int) -> None:
        self._left -= steps
        if self._left < 0:
            raise BudgetError("operation cancelled: actual cost limit exceeded")

    def spend_on_call(self, function: str, arguments: Sequence[Any]) -> None:
        if function == "@in" and isinstance(arguments[1], dict):
            arguments = arguments[:1]
        if function in _SEARCHES and arguments[1] not in self._patterns:
            self._patterns.add(arguments[1])
            self.spend(_STEPS_TO_COMPILE)
        self.spend(_STEPS_TO_CALL)
        unread = [] if function in _READ_NOTHING else list(arguments)
        while unread:
            value = unread.pop()
            if isinstance(value, str | bytes):
                self.spend(len(value) // _CHARACTERS_PER_STEP)
            elif isinstance(value, list | dict | Optional):
                self.spend(len(value))
                unread += value.values() if isinstance(value, dict) else value
        if further := _FURTHER_STEPS.get(function):
            self.spend(further(*arguments))
