"""Timestamps as objects spell them, and durations as Go spells them. In memory both are seconds."""

import re
from datetime import UTC, datetime
from functools import lru_cache

_UNITS = {
    "ns": 1e-9,
    "us": 1e-6,
    "µs": 1e-6,
    "\N{GREEK SMALL LETTER MU}s": 1e-6,
    "ms": 1e-3,
    "s": 1,
    "m": 60,
    "h": 3600,
}
_TERM = rf"([0-9]+(?:\.[0-9]*)?|\.[0-9]+)({'|'.join(_UNITS)})"
_LONGEST_DURATION = 2**63 / 1e9


def timestamp(seconds: float) -> str:
    return _whole_timestamp(int(seconds))


@lru_cache(maxsize=64)
def _whole_timestamp(seconds: int) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat().replace("+00:00", "Z")


def micro_timestamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")


@lru_cache(maxsize=4096)
def parse_timestamp(text: str) -> float:
    return datetime.fromisoformat(text).timestamp()


def parse_duration(text: str) -> float:
    """Seconds in a duration such as `1m30s`."""
    if text in ("0", "+0", "-0"):
        return 0
    if not re.fullmatch(f"[-+]?(?:{_TERM})+", text):
        raise ValueError(f'invalid duration "{text}": write it with a unit, as in 40s or 5m')
    seconds = sum(float(number) * _UNITS[unit] for number, unit in re.findall(_TERM, text))
    if seconds > _LONGEST_DURATION:
        raise ValueError(f'invalid duration "{text}": the longest is 292 years')
    return -seconds if text[0] == "-" else seconds


def age(seconds: float) -> str:
    """A duration as the AGE column shows it: the older, the coarser."""
    if seconds <= -2:
        return "<invalid>"
    total = max(int(seconds), 0)
    minutes, hours, days = total // 60, total // 3600, total // 86400

    def both(large: int, unit: str, small: int, small_unit: str) -> str:
        return f"{large}{unit}{small}{small_unit}" if small else f"{large}{unit}"

    if total < 120:
        return f"{total}s"
    if minutes < 180:
        return both(minutes, "m", total % 60 if minutes < 10 else 0, "s")
    if hours < 48:
        return both(hours, "h", minutes % 60 if hours < 8 else 0, "m")
    if days < 2 * 365:
        return both(days, "d", hours % 24 if days < 8 else 0, "h")
    return both(days // 365, "y", days % 365 if days < 8 * 365 else 0, "d")
