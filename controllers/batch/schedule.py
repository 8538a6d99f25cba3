"""The times at which a CronJob is due."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from itertools import islice, takewhile
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from cronsim import CronSim, CronSimError

from minik8s.api.cron import Calendar, Interval, parse_cron


class ScheduleError(Exception):
    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.reason = reason


@dataclass(frozen=True)
class Schedule:
    """`last` is the time of the last Job, from which an interval runs."""

    rule: Calendar | Interval
    zone: tzinfo

    @classmethod
    def parse(cls, text: str, zone: str | None) -> "Schedule":
        try:
            return cls(parse_cron(text), _zone(zone) if zone else UTC)
        except ValueError as error:
            raise ScheduleError("UnparseableSchedule", f'unparseable schedule: "{text}" : {error}') from None

    def between(self, last: float, now: float, most: int) -> list[datetime]:
        """The times after `last` and up to `now`, latest first."""
        if isinstance(self.rule, Interval):
            seconds = range(int(last) + self.rule.seconds, int(now) + 1, self.rule.seconds)
            return [datetime.fromtimestamp(second, self.zone) for second in seconds[::-1][:most]]
        times = self._matches(self.rule, int(now) + 1, reverse=True)
        return list(islice(takewhile(lambda time: time.timestamp() > last, times), most))

    def after(self, last: float, now: float) -> float | None:
        """The first time after `now`. There is none for a date such as 30 February."""
        if isinstance(self.rule, Interval):
            return now + self.rule.seconds - (now - last) % self.rule.seconds
        return next((time.timestamp() for time in self._matches(self.rule, int(now))), None)

    def _matches(self, calendar: Calendar, start: int, *, reverse: bool = False) -> Iterator[datetime]:
        # With a field for seconds, cronsim takes daylight saving as Kubernetes does: a time that the
        # clocks skip is skipped, and one that they repeat comes twice.
        fields = ["0", *("*" if values is None else ",".join(map(str, values)) or "none" for values in calendar)]
        try:
            return CronSim(" ".join(fields), datetime.fromtimestamp(start, self.zone), reverse=reverse)
        except CronSimError:  # no date has these values
            return iter(())


def _zone(name: str) -> tzinfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise ScheduleError("UnknownTimeZone", f'invalid timeZone: "{name}": unknown time zone {name}') from None
