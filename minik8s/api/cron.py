"""The syntax of a CronJob's schedule. Text that does not parse raises ValueError, with upstream's message."""

import re
from typing import NamedTuple

from .times import parse_duration

_MACROS = {
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
    "@monthly": "0 0 1 * *",
    "@weekly": "0 0 * * 0",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@hourly": "0 * * * *",
}
_INTEGER = re.compile(r"[-+]?[0-9]{1,18}")


class _Bounds(NamedTuple):
    lowest: int
    highest: int
    names: tuple[str, ...] = ()


_FIELDS = (
    _Bounds(0, 59),
    _Bounds(0, 23),
    _Bounds(1, 31),
    _Bounds(1, 12, ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")),
    _Bounds(0, 6, ("sun", "mon", "tue", "wed", "thu", "fri", "sat")),
)

Values = frozenset[int] | None
"""None stands for `*`. That is not the same as all values: when both kinds of day are given, either will do."""


class Calendar(NamedTuple):
    minutes: Values
    hours: Values
    days: Values
    months: Values
    weekdays: Values


class Interval(NamedTuple):
    """`@every`, in whole seconds."""

    seconds: int


def parse_cron(text: str) -> Calendar | Interval:
    if not text:
        raise ValueError("empty spec string")
    if text.startswith("@every "):
        duration = text.removeprefix("@every ")
        try:
            return Interval(max(int(parse_duration(duration)), 1))
        except ValueError:
            raise ValueError(f'failed to parse duration {text}: time: invalid duration "{duration}"') from None
    if text.startswith("@") and text not in _MACROS:
        raise ValueError(f"unrecognized descriptor: {text}")
    fields = _MACROS.get(text, text).split()
    if len(fields) != len(_FIELDS):
        raise ValueError(f"expected exactly 5 fields, found {len(fields)}: [{' '.join(fields)}]")
    return Calendar(*map(_field, fields, _FIELDS))


def _field(text: str, bounds: _Bounds) -> Values:
    terms = [_term(term, bounds) for term in dict.fromkeys(text.split(",")) if term]
    return None if None in terms else frozenset(value for term in terms for value in term or ())


def _term(text: str, bounds: _Bounds) -> range | None:
    """`*`, `5`, `1-5`, or any of these with a step, as in `*/15`. With a step, `5` means from 5 on."""
    span, *steps = text.split("/")
    ends = span.split("-")
    is_star = ends[0] in ("*", "?")
    numbers = [bounds.lowest, bounds.highest] if is_star else [_number(end, bounds) for end in ends[:2]]
    if len(ends) > 2 and not is_star:
        raise ValueError(f"too many hyphens: {text}")
    if len(steps) > 1:
        raise ValueError(f"too many slashes: {text}")
    step = _number(steps[0], _Bounds(0, 0)) if steps else 1
    first, last = numbers[0], bounds.highest if steps and len(numbers) == 1 else numbers[-1]
    for is_wrong, problem in (
        (first < bounds.lowest, f"beginning of range ({first}) below minimum ({bounds.lowest})"),
        (last > bounds.highest, f"end of range ({last}) above maximum ({bounds.highest})"),
        (first > last, f"beginning of range ({first}) beyond end of range ({last})"),
        (step == 0, "step of range should be a positive number"),
    ):
        if is_wrong:
            raise ValueError(f"{problem}: {text}")
    return None if is_star and step == 1 else range(first, last + 1, step)


def _number(text: str, bounds: _Bounds) -> int:
    if text.lower() in bounds.names:
        return bounds.lowest + bounds.names.index(text.lower())
    if not _INTEGER.fullmatch(text):
        raise ValueError(f'failed to parse int from {text}: strconv.Atoi: parsing "{text}": invalid syntax')
    if int(text) < 0:
        raise ValueError(f"negative number ({int(text)}) not allowed: {text}")
    return int(text)
