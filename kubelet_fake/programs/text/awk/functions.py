"""The built-in functions that only compute a value from values."""

import math
import random
import re

from ....system.streams import LONGEST_LINE
from ...basic.clock import format_time
from ...basic.launchers import start
from ...command import bounded, decoded, encoded
from .state import State, regex_of
from .values import Value, formatted, integer, number


def _mathematical(name: str, numbers: list[float]) -> float:
    try:
        return float(getattr(math, "trunc" if name == "int" else name)(*numbers))
    except OverflowError:
        return math.inf
    except ValueError:
        return -math.inf if numbers == [0] else math.nan  # only log fails on zero


def _substring(whole: bytes, first: Value, length: Value = math.inf) -> bytes:
    return whole[max(integer(first) - 1, 0) :][: max(integer(length), 0)]


async def substituted(state: State, pattern: bytes, new: bytes, old: bytes, *, everywhere: bool) -> tuple[bytes, int]:
    """The result of sub or gsub, and the number of replacements."""
    parts, result, done, count = re.split(rb"(\\[\\&]|&)", new), bytearray(), 0, 0
    async for match in regex_of(pattern).matches(state.run.process, old):
        meanings = {b"&": match.group() or b"", rb"\&": b"&", rb"\\": b"\\"}
        result += old[done : match.span()[0]] + await state.joined([meanings.get(part, part) for part in parts])
        done, count = match.span()[1], count + 1
        bounded(len(result), 2 * LONGEST_LINE)
        if not everywhere:
            break
    return bytes(result) + old[done:], count


class Functions:
    def __init__(self, state: State) -> None:
        self._state, self._random, self._seed = state, random.Random(1), 0.0

    def _pure(self, name: str, values: list[Value], texts: list[bytes]) -> Value:
        now = self._state.run.process.namespace.clock.now()
        match name:
            case "substr":
                return _substring(texts[0], *values[1:])
            case "index":
                return float(texts[0].find(texts[1]) + 1)
            case "sprintf":
                return formatted(texts[0], values[1:])
            case "tolower" | "toupper":
                return texts[0].lower() if name == "tolower" else texts[0].upper()
            case "rand":
                return self._random.random()
            case "srand":
                previous, self._seed = self._seed, float(integer(values[0] if values else now))
                self._random.seed(self._seed)
                return previous
            case "systime":
                return float(int(now))
            case "strftime":
                layout = decoded(texts[0][:4096]) if texts else "%a %b %d %T %Z %Y"
                return encoded(format_time(layout, integer(values[1] if values[1:] else now)))
            case "fflush":
                return 0.0
        return _mathematical(name, list(map(number, values)))

    async def call(self, name: str, values: list[Value]) -> Value:
        state = self._state
        texts = list(map(state.text, values))
        await state.joined(texts)
        if name == "system":
            return float(await start(state.run, ["sh", "-c", decoded(texts[0])]).wait())
        if name == "close":
            return float(await state.close(texts[0]))
        if name == "match":
            match = await regex_of(texts[1]).search(state.run.process, texts[0])
            begin, end = match.span() if match else (-1, -2)
            state.set("RSTART", begin + 1.0)
            state.set("RLENGTH", float(end - begin))
            return begin + 1.0
        return self._pure(name, values, texts)
