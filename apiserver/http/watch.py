"""A watch is a position in the history of one resource.

It has no queue of its own. So it cannot skip or repeat a change, a bookmark cannot overtake one, and a
client that does not read costs only its socket's buffer until it is dropped.
"""

import asyncio
import contextlib
import random
from collections.abc import Iterable, Iterator

import orjson
from starlette.types import Receive, Send

from minik8s.api.errors import expired
from minik8s.api.objects import Object
from minik8s.runtime.serving import abort_connection, disconnected, is_congested

from ..registry.call import Call
from ..store.collection import Change, Record
from .bodies import whole_number
from .options import requested_version
from .replies import Renderer
from .request import Request
from .verbs import selection_of

BOOKMARK_INTERVAL = 60
STALLED_AFTER = 30
"""Seconds for which a client may leave its connection full."""
CHUNK_SIZE = 128 * 1024
CHANGES_PER_TURN = 500


class Watch:
    def __init__(self, request: Request, call: Call) -> None:
        self._request, self._call = request, call
        self._selection, self._out = selection_of(request, call), Renderer(request, call.kind)
        self._seconds = max(whole_number(request, "timeoutSeconds"), 0) or random.randint(1800, 3600)
        self._wants_bookmarks = request.flag("allowWatchBookmarks")
        self._opening = self._out.opening
        self._wake, self._is_first, self._is_over = asyncio.Event(), True, False
        version, now = requested_version(request), call.registry.store.revision
        self._initial: list[Record] = []
        self._position = version or now
        if request.flag("sendInitialEvents") if "sendInitialEvents" in request.query else not version:
            self._selection.check_reachable(version)
            self._initial, self._position = list(self._selection.records(now)), now

    async def stream(self, receive: Receive, send: Send) -> None:
        """Sends the body. The caller has waited until the starting point is durable, and has sent the headers."""
        ending = asyncio.create_task(self._wait_for_end(receive))
        self._selection.collection.subscribe(self._wake)
        try:
            await self._send(send, self._initial_events())
            last = await self._follow(send)
            async with asyncio.timeout(STALLED_AFTER):
                await send({"type": "http.response.body", "body": last})
        except TimeoutError:
            abort_connection(self._request.scope)
            await asyncio.wait([asyncio.ensure_future(disconnected(receive))], timeout=1)
        finally:
            self._selection.collection.unsubscribe(self._wake)
            ending.cancel()

    async def _wait_for_end(self, receive: Receive) -> None:
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(disconnected(receive), min(self._seconds, 10**8))
        self._is_over = True
        self._wake.set()

    async def _follow(self, send: Send) -> bytes:
        """Returns the last event. If that comes with the end of the body, the client can keep its connection."""
        store, collection, loop = self._selection.store, self._selection.collection, asyncio.get_running_loop()
        bookmark_due, timer = loop.time() + BOOKMARK_INTERVAL, loop.call_later(BOOKMARK_INTERVAL + 1, self._wake.set)
        try:
            while True:
                self._wake.clear()
                if self._position < collection.compacted:
                    error = expired(f"too old resource version: {self._position} ({collection.compacted})")
                    return _event(b"ERROR", orjson.dumps(error.status()))
                changes = collection.changes_after(self._position, CHANGES_PER_TURN)
                if changes := [change for change in changes if change.revision <= store.committed]:
                    self._position = changes[-1].revision
                    await self._send(send, self._events(changes))
                    if not self._is_over:
                        continue
                else:
                    self._position = max(self._position, store.committed)
                if self._is_over or loop.time() >= bookmark_due:
                    await self._send(send, self._bookmark())
                    timer.cancel()
                    bookmark_due = loop.time() + BOOKMARK_INTERVAL
                    timer = loop.call_later(BOOKMARK_INTERVAL + 1, self._wake.set)
                if self._is_over or self._call.registry.catalog.find(*self._call.resource[:3]) is not self._call.kind:
                    return b""
                await self._wake.wait()
        finally:
            timer.cancel()

    def _initial_events(self) -> Iterator[bytes]:
        records, self._initial = self._initial, []
        for record in records:
            yield self._event(b"ADDED", record)
        if self._request.flag("sendInitialEvents"):
            yield from self._bookmark({"annotations": {"k8s.io/initial-events-end": "true"}})

    def _events(self, changes: list[Change]) -> Iterator[bytes]:
        """An object that starts to match the selectors is ADDED, and one that stops is DELETED."""
        matches, event = self._selection.matches, self._event
        for change in changes:
            previous = change.previous if change.previous and matches(change.previous) else None
            if not change.deleted and matches(change.record):
                yield event(b"MODIFIED" if previous else b"ADDED", change.record)
            elif previous:
                yield event(b"DELETED", change.record if change.deleted else _at(previous, change.revision))

    def _event(self, change: bytes, record: Record) -> bytes:
        if self._opening:
            return b'{"type":"%s","object":%s%s}\n' % (change, self._opening, record.data[1:])
        with_columns, self._is_first = self._is_first, False
        return _event(change, self._out.one(record, with_columns=with_columns))

    def _bookmark(self, more: Object | None = None) -> Iterator[bytes]:
        if self._wants_bookmarks:
            yield _event(b"BOOKMARK", self._out.bookmark({"resourceVersion": str(self._position)} | (more or {})))

    async def _send(self, send: Send, events: Iterable[bytes]) -> None:
        for chunk in _chunks(events):
            sending = send({"type": "http.response.body", "body": chunk, "more_body": True})
            await (asyncio.wait_for(sending, STALLED_AFTER) if is_congested(self._request.scope) else sending)


def _event(change: bytes, obj: bytes) -> bytes:
    return b'{"type":"%s","object":%s}\n' % (change, obj)


def _at(record: Record, revision: int) -> Record:
    obj = record.object()
    obj["metadata"]["resourceVersion"] = str(revision)
    return Record(record.key, revision, record.time, orjson.dumps(obj))


def _chunks(events: Iterable[bytes]) -> Iterator[bytes]:
    chunk, size = [], 0
    for event in events:
        chunk.append(event)
        if (size := size + len(event)) >= CHUNK_SIZE:
            yield b"".join(chunk)
            chunk, size = [], 0
    if chunk:
        yield b"".join(chunk)
