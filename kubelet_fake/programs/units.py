"""Sizes and durations, as commands read and print them."""

import math
import re

from .options import CommandError

_SECONDS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}


def duration(text: str) -> float:
    if text.lower() in ("inf", "infinity"):
        return math.inf
    if not (match := re.fullmatch(r"([0-9]{1,30}(?:\.[0-9]*)?|\.[0-9]+)([smhd]?)", text)):
        raise CommandError(f"invalid number '{text}'")
    return float(match[1]) * _SECONDS[match[2]]


def byte_count(text: str) -> int:
    """`1K` is 1024, `1KB` is 1000 and `1b` is a block of 512."""
    if not (match := re.fullmatch(r"([0-9]{1,19})(?:([cwb])|([kKmMgGT])(B|iB)?)?", text)):
        raise CommandError(f"invalid number '{text}'")
    power = " KMGT".index((match[3] or " ").upper())
    return int(int(match[1]) * {"w": 2, "b": 512}.get(match[2], 1) * (1000 if match[4] == "B" else 1024) ** power)


def human(size: int) -> str:
    power = min(max(size.bit_length() - 1, 0) // 10, 4)
    return f"{size / 1024**power:.1f}{' KMGT'[power]}" if power else str(size)
