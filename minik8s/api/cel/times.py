"""The functions of timestamps and durations. Both are exact to a microsecond."""

import operator
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from ..formats import FORMATS, parses
from ..times import parse_duration
from .overloads import Table

_PARTS: dict[str, Callable[[datetime], int]] = {
    "FullYear": lambda moment: moment.year,
    "Month": lambda moment: moment.month - 1,
    "Date": lambda moment: moment.day,
    "DayOfMonth": lambda moment: moment.day - 1,
    "DayOfWeek": lambda moment: moment.isoweekday() % 7,
    "DayOfYear": lambda moment: moment.timetuple().tm_yday - 1,
    "Hours": lambda moment: moment.hour,
    "Minutes": lambda moment: moment.minute,
    "Seconds": lambda moment: moment.second,
    "Milliseconds": lambda moment: moment.microsecond // 1000,
}
_SECONDS_IN = {"Hours": 3600, "Minutes": 60, "Seconds": 1, "Milliseconds": 0.001}


def timestamp_text(moment: datetime) -> str:
    text = moment.isoformat(timespec="microseconds")
    return text[:19] + text[19:26].rstrip("0").rstrip(".") + text[26:].replace("+00:00", "Z")


def duration_text(span: timedelta) -> str:
    return f"{span.total_seconds():f}".rstrip("0").rstrip(".") + "s"


def _parse_timestamp(text: str) -> datetime:
    if not FORMATS["datetime"](text):
        raise ValueError("type conversion error from 'string' to 'google.protobuf.Timestamp'")
    return datetime.fromisoformat(text)


def _parse_duration(text: str) -> timedelta:
    if not parses(parse_duration)(text):
        raise ValueError("type conversion error from 'string' to 'google.protobuf.Duration'")
    return timedelta(seconds=parse_duration(text))


def _zone(name: str) -> tzinfo:
    if offset := re.fullmatch(r"([-+]?)(\d\d?):(\d\d)", name):
        return timezone(timedelta(hours=int(offset[2]), minutes=int(offset[3])) * (-1 if offset[1] == "-" else 1))
    with suppress(ZoneInfoNotFoundError, ValueError, OSError):
        if re.fullmatch(r"[-+\w]{1,20}(/[-+\w]{1,20}){0,3}", name):
            return ZoneInfo(name)
    raise ValueError(f"unknown time zone {name}")


def _part(name: str) -> Callable[..., int]:
    return lambda moment, zone="": _PARTS[name](moment.astimezone(_zone(zone) if zone else UTC))


def _count(unit: str) -> Callable[[timedelta], int]:
    return lambda span: int(span / timedelta(seconds=_SECONDS_IN[unit]))


def _itself(value: Any) -> Any:
    return value


FUNCTIONS: Table = {
    "timestamp(string) -> timestamp": _parse_timestamp,
    "timestamp(int) -> timestamp": lambda seconds: datetime.fromtimestamp(0, UTC) + timedelta(seconds=seconds),
    "timestamp(timestamp) -> timestamp": _itself,
    "duration(string) -> duration": _parse_duration,
    "duration(duration) -> duration": _itself,
    "int(timestamp) -> int": lambda moment: int(moment.timestamp()),
    "int(duration) -> int": lambda span: span // timedelta(microseconds=1) * 1000,
    "timestamp + duration -> timestamp": operator.add,
    "duration + timestamp -> timestamp": operator.add,
    "duration + duration -> duration": operator.add,
    "timestamp - duration -> timestamp": operator.sub,
    "timestamp - timestamp -> duration": operator.sub,
    "duration - duration -> duration": operator.sub,
    **{f"timestamp.get{name}({zone}) -> int": _part(name) for name in _PARTS for zone in ("", "string")},
    **{f"duration.get{unit}() -> int": _count(unit) for unit in _SECONDS_IN},
}
