"""sleep and date. Every container is in UTC."""

import asyncio
import re
from datetime import UTC, datetime, timedelta

from ...system.process import Process
from ..command import Command, command
from ..options import CommandError, whole_number
from ..units import duration

_COMPOSITES = {"c": "%a %b %e %T %Y", "x": "%m/%d/%y", "X": "%T", "r": "%I:%M:%S %p"}
_ISO = {"d": "%F", "h": "%FT%H%:z", "m": "%FT%R%:z", "s": "%FT%T%:z", "n": "%FT%T,%N%:z"}
_UNITS = {"sec": 1, "second": 1, "min": 60, "minute": 60, "hour": 3600, "day": 86400, "week": 604800}
_FOR_EVER = 10**9


async def pause(process: Process, seconds: float) -> None:
    await (process.sleep(seconds) if seconds < _FOR_EVER else asyncio.Event().wait())


@command(least=1)
async def sleep(run: Command) -> None:
    await pause(run.process, sum(map(duration, run.operands)))


@command(least=1, most=1)
async def usleep(run: Command) -> None:
    await pause(run.process, whole_number(run.operands[0]) / 1e6)


def format_time(template: str, seconds: float) -> str:
    """strftime, the same on every host."""
    moment = datetime.fromtimestamp(min(max(seconds, -6e10), 2.5e11), UTC)
    fixed = {"s": str(int(seconds)), "Z": "UTC", "z": "+0000", ":z": "+00:00", "P": moment.strftime("%p").lower()}

    def expand(match: re.Match[str]) -> str:
        flag, width, letter = match.groups()
        if letter == "N":
            return f"{moment.microsecond:06}000"[: int(width or 9)]
        if letter in _COMPOSITES:
            return format_time(_COMPOSITES[letter], seconds)
        if letter not in fixed and letter not in "aAbBCdDeFgGhHIjklmMnpRStTuUVwWyY%":
            return match[0]
        text = fixed.get(letter) or moment.strftime(f"%{letter}")
        bare = text.lstrip("0 ") or "0"
        return {"-": bare, "_": bare.rjust(len(text)), "0": bare.zfill(len(text)), "^": text.upper()}.get(flag, text)

    return re.sub(r"%([-_0^]?)([0-9]?)(:z|.)", expand, template)


def parse_time(text: str, now: float) -> float:
    """`@SECONDS`, an ISO date, a time of today, `YYYYMMDDhhmm[.ss]`, or a distance such as `2 days ago`."""
    words = {"now": "0 sec", "today": "0 sec", "yesterday": "-1 day", "tomorrow": "1 day"}.get(text, text)
    try:
        if text.startswith("@"):
            return datetime.fromtimestamp(float(text[1:]), UTC).timestamp()
        if match := re.fullmatch(rf"([-+]?[0-9]{{1,9}}) ?({'|'.join(_UNITS)})s?( ago)?", words):
            distance = timedelta(seconds=int(match[1]) * _UNITS[match[2]] * (-1 if match[3] else 1))
            return (datetime.fromtimestamp(now, UTC) + distance).timestamp()
        if match := re.fullmatch(r"([0-9]{8})([0-9]{4})(?:\.([0-9]{2}))?", text):
            words = f"{match[1]}T{match[2]}{match[3] or '00'}"
        elif text[2:3] == ":":
            words = format_time("%F ", now) + text
        moment = datetime.fromisoformat(words.removesuffix(" UTC"))
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError, OSError):
        raise CommandError(f"invalid date '{text}'") from None


@command("u|utc|universal d|date= r|reference= s|set= R|rfc-2822|rfc-email I|iso-8601? rfc-3339=", most=1)
async def date(run: Command) -> None:
    seconds, template = run.process.namespace.clock.now(), "%a %b %e %T %Z %Y"
    if "s" in run:
        raise CommandError("can't set date: Operation not permitted")
    if "r" in run:
        seconds = run.files.stat(run.get("r")).mtime
    if "d" in run:
        seconds = parse_time(run.get("d"), seconds)
    if "R" in run:
        template = "%a, %d %b %Y %T %z"
    if style := run.last("I", "rfc-3339"):
        if (precision := run.get(style)[:1] or "d") not in _ISO:
            raise CommandError(f"invalid precision '{run.get(style)}'")
        template = _ISO[precision] if style == "I" else _ISO[precision].replace("FT", "F ").replace(",", ".")
    for operand in run.operands:
        if not operand.startswith("+"):
            raise CommandError(f"invalid date '{operand}'")
        template = operand[1:4096]
    await run.write(format_time(template, seconds) + "\n")
