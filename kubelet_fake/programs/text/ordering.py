"""sort and shuf."""

import itertools
import operator
import random
import re
from dataclasses import dataclass
from typing import Any

from ...system.cpu import PER_BYTE
from ..command import STEP, Command, bounded, command, encoded
from ..options import CommandError

_POSITION = r"([1-9][0-9]{0,8})(?:\.([0-9]{1,9}))?([bfghnrV]*)"
_NUMBER = re.compile(rb"\s*+([-+]?(?:[0-9]++\.?[0-9]*+|\.[0-9]++))([eE][-+]?[0-9]+|[kKMGT])?")


@dataclass(frozen=True, slots=True)
class _Key:
    flags: str
    first: int = 1
    first_character: int = 1
    last: int = 0
    last_character: int = 0

    def text(self, line: bytes, separator: bytes) -> bytes:
        fields = line.split(separator) if separator else re.findall(rb"[ \t]*+[^ \t]++|[ \t]+", line)
        chosen = fields[self.first - 1 : self.last or None]
        if chosen and "b" in self.flags:
            chosen[0] = chosen[0].lstrip()
        if chosen and self.last_character:
            chosen[-1] = chosen[-1][: self.last_character]
        return separator.join(chosen)[self.first_character - 1 :]

    def value(self, line: bytes, separator: bytes) -> Any:
        text = self.text(line, separator)
        if set("ngh") & set(self.flags):
            number, suffix = match.groups(b"") if (match := _NUMBER.match(text)) else (b"0", b"")
            power = max(b" KMGT".find(suffix.upper()), 0) if "h" in self.flags else 0
            return float(number + suffix * ("g" in self.flags and len(suffix) > 1)) * 1024**power
        if "V" in self.flags:
            return re.sub(rb"0*+([0-9]{1,255})|0+", _with_length, text)
        return text.upper() if "f" in self.flags else text


def _with_length(number: re.Match[bytes]) -> bytes:
    """So that, as text, a longer number sorts after a shorter one."""
    digits = number[1] or b""
    return b"\0%c%b" % (len(digits), digits)


def _key(text: str, default_flags: str) -> _Key:
    if not (match := re.fullmatch(f"{_POSITION}(?:,{_POSITION})?", text)):
        raise CommandError("bad field specification")
    first, character, flags, last, last_character, more_flags = match.groups("")
    numbers = int(first), int(character or 1) or 1, int(last or 0), int(last_character or 0)
    return _Key(flags + more_flags or default_flags, *numbers)


@command(
    "n|numeric-sort g|general-numeric-sort h|human-numeric-sort V|version-sort r|reverse f|ignore-case "
    "b|ignore-leading-blanks u|unique s|stable c|check k|key= t|field-separator= o|output=",
    failure_code=2,
)
async def sort(run: Command) -> int:
    flags, separator = "".join(flag for flag in "bfghnrV" if flag in run), encoded(run.get("t"))[:1]
    keys = [_key(text, flags) for text in run.all("k")[:8]] or [_Key(flags)]
    lines, rows = await run.collected(run.all_lines()), []
    for line in lines:
        values = []
        for key in keys:
            await run.process.work(STEP * 2 + len(line) * PER_BYTE)
            values.append(key.value(line, separator))
        rows.append([*values, line])
    # The sort is stable, so the least important criterion goes first.
    criteria = [*keys, _Key(flags)] if not run.last("s", "u") else keys
    for column, key in reversed(list(enumerate(criteria))):
        rows.sort(key=operator.itemgetter(column), reverse="r" in key.flags)
        await run.process.work(STEP * len(rows))
    if "u" in run:
        rows = [next(same) for _, same in itertools.groupby(rows, lambda row: row[:-1])]
    if "c" in run:
        return int(lines != [row[-1] for row in rows])
    await run.send(run.open(run.get("o", "-"), "w"), b"".join(row[-1] + b"\n" for row in rows))
    return 0


@command("e|echo i|input-range= n|head-count=")
async def shuf(run: Command) -> None:
    most = run.number("n", 2**62)
    if "i" in run:
        if not (match := re.fullmatch(r"([0-9]{1,18})-([0-9]{1,18})", run.get("i"))):
            raise CommandError(f"bad range '{run.get('i')}'")
        numbers = range(int(match[1]), int(match[2]) + 1)
        lines = [b"%d" % number for number in random.sample(numbers, bounded(min(most, len(numbers)), 100_000))]
    else:
        lines = list(map(encoded, run.operands)) if "e" in run else await run.collected(run.all_lines())
        lines = random.sample(lines, min(most, len(lines)))
    for line in lines:
        await run.write(line + b"\n")
