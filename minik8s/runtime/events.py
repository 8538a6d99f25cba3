"""Records Events in the background, so that no component waits for them."""

import asyncio
import logging
import time
from collections import OrderedDict, defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from minik8s.api.errors import ApiError, UnreachableError
from minik8s.api.objects import Key, Object, reference_to
from minik8s.api.resources import EVENTS
from minik8s.api.times import timestamp

from .client import Client
from .clock import Clock
from .lull import Lull
from .process import run_together

log = logging.getLogger(__name__)

LONGEST_BACKLOG = 100_000
REMEMBERED_OBJECTS = 4096
BURST, REFILL_SECONDS = 25, 300
"""One source may record a burst of events about an object, and then one in every few minutes."""
LONGEST_WAIT = 5.0
"""An event waits for a lull in the process's other writes, but no longer than this."""
CALM, BATCH = 0.5, 48
"""Once a lull has lasted so long, so many are sent side by side, and share the API server's commits."""


class Source(NamedTuple):
    """Who an event is from: a component and, for a kubelet, its node."""

    component: str
    host: str = ""


@dataclass(slots=True, eq=False)
class _History:
    """What one source has said about one object."""

    updated: float
    allowance: float = BURST
    sent: dict[tuple[str, str, str], tuple[str, int]] = field(default_factory=dict)


class _Occurrence(NamedTuple):
    history: _History
    client: Client
    source: Source
    regarding: Object
    type: str
    reason: str
    message: str
    time: float
    nanoseconds: int
    due: float


class EventRecorder:
    """Sends the events about one object in order. A repeat raises the count of the Event that exists."""

    def __init__(self, clock: Clock, lull: Lull) -> None:
        self._clock, self._lull = clock, lull
        self._backlog: asyncio.Queue[_Occurrence] = asyncio.Queue(LONGEST_BACKLOG)
        self._histories: OrderedDict[tuple[Source, str, str], _History] = OrderedDict()

    def record(
        self,
        client: Client,
        source: Source,
        regarding: Object,
        reason: str,
        message: str,
        *,
        warning: bool = False,
        field_path: str = "",
    ) -> None:
        reference = reference_to(regarding) | ({"fieldPath": field_path} if field_path else {})
        type_, now = "Warning" if warning else "Normal", self._clock.now()
        history = self._history((source, reference.get("uid") or reference["name"], type_), now)
        if history.allowance >= 1 and not self._backlog.full():
            history.allowance -= 1
            when = now, time.time_ns(), self._lull.now() + LONGEST_WAIT
            self._backlog.put_nowait(_Occurrence(history, client, source, reference, type_, reason, message, *when))
            self._lull.interrupt()

    def _history(self, key: tuple[Source, str, str], now: float) -> _History:
        history = self._histories.setdefault(key, _History(now))
        self._histories.move_to_end(key)
        if len(self._histories) > REMEMBERED_OBJECTS:
            self._histories.popitem(last=False)
        earned = max(now - history.updated, 0) / self._clock.wall(REFILL_SECONDS)
        history.allowance, history.updated = min(history.allowance + earned, BURST), now
        return history

    async def run(self) -> None:
        while True:
            batch = [await self._backlog.get()]
            await self._lull.wait(batch[0].due)
            if self._lull.has_lasted(CALM):
                batch += [self._backlog.get_nowait() for _ in range(min(self._backlog.qsize(), BATCH - 1))]
            by_history: defaultdict[_History, list[_Occurrence]] = defaultdict(list)
            for occurrence in batch:
                by_history[occurrence.history].append(occurrence)
            await run_together(*map(self._send_in_order, by_history.values()))

    async def _send_in_order(self, occurrences: list[_Occurrence]) -> None:
        while occurrences:
            try:
                await self._send(occurrences[0])
            except UnreachableError:
                await asyncio.sleep(1)
                continue
            except ApiError as error:
                log.debug("the event %s was refused: %s", occurrences[0].reason, error)
            del occurrences[0]

    async def _send(self, event: _Occurrence) -> None:
        history = event.history
        said = event.regarding.get("fieldPath", ""), event.reason, event.message
        name, count = history.sent.get(said) or (_event_name(event), 0)
        await self._write(event, name, count)
        history.sent[said] = name, count + 1
        if len(history.sent) > BURST:
            del history.sent[next(iter(history.sent))]

    async def _write(self, event: _Occurrence, name: str, count: int) -> None:
        namespace, when = event.regarding.get("namespace", "default"), timestamp(event.time)
        latest = {"count": count + 1, "lastTimestamp": when}
        if count:
            try:
                await event.client.patch(EVENTS, Key(namespace, name), latest)
            except ApiError as error:
                if error.code != 404:  # it has expired
                    raise
            else:
                return
        body = {
            "metadata": {"namespace": namespace, "name": name},
            "involvedObject": event.regarding,
            "type": event.type,
            "reason": event.reason,
            "message": event.message,
            "source": event.source._asdict(),
            "reportingComponent": event.source.component,
            "reportingInstance": event.source.host,
            "firstTimestamp": when,
        }
        await event.client.create(EVENTS, body | latest)


def _event_name(event: _Occurrence) -> str:
    """Names sort by time, which is the order in which `kubectl describe` shows events of the same second."""
    return f"{event.regarding['name'][:236].rstrip('.-')}.{event.nanoseconds:x}"
