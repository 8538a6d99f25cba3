"""The store: every object in memory, and every change in the log.

A write changes memory at once, with no await between reading an object and replacing it, so requests
never interleave and need no locks. The writes of one turn of the event loop then share a commit.
Every reply waits for `durable()` and watchers stop at `committed`, so nobody sees what a crash could lose.
"""

import asyncio
import logging
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from .collection import Change, Collection, Record
from .log import Log, LogError, Row

log = logging.getLogger(__name__)

COMPACTION_BATCH = 500
CUTS = "historycuts"


class Author(NamedTuple):
    user: str
    actor: str
    """Who acted under that user's credentials: a controller, a node, or a program such as kubectl."""


@dataclass(frozen=True)
class Retention:
    """History keeps the last `changes`, and more while they are younger than `seconds`, but never over `size`."""

    changes: int = 10_000
    seconds: float = 300
    size: int = 32 * 1024 * 1024


class Store:
    def __init__(self, disk: Log, retention: Retention, now: Callable[[], float]) -> None:
        self._disk, self._retention, self._now = disk, retention, now
        self._collections: dict[str, Collection] = {}
        self._pending: list[Change] = []
        self._waiters: list[asyncio.Future[None]] = []
        self._obsolete: list[int] = []  # rows that compaction has yet to remove from disk
        self._history_size = self._cut_at = 0
        self.history: deque[Change] = deque()
        """Committed changes of all resources, in order."""
        self.compacted, rows = disk.read()
        self._floor = self.revision = self.compacted
        for row in rows:
            record = Record(row.key, row.revision, row.time, row.value)
            self._stage(self.collection(row.resource), record, bool(row.deleted), Author(row.user, row.actor))
        for collection in self._collections.values():
            collection.forget(self.compacted)
            collection.compacted = self.compacted
        self._remember([change for change in self._pending if change.revision > self.compacted])
        self._pending = []
        self.committed = self.revision = max(self.revision, self.compacted)

    def __iter__(self) -> Iterator[Collection]:
        return iter(list(self._collections.values()))

    def collection(self, name: str) -> Collection:
        if name not in self._collections:
            self._collections[name] = Collection(name, self._floor)
        return self._collections[name]

    def write(
        self,
        collection: Collection,
        key: str,
        data: bytes,
        labels: Mapping[str, str],
        author: Author,
        *,
        deleted: bool = False,
    ) -> Record:
        """Stores or deletes a key at the next revision, which `data` must carry."""
        if not self._pending:
            asyncio.get_running_loop().call_soon(self._commit)
        record = Record(key, self.revision + 1, self._now(), data, labels)
        self._stage(collection, record, deleted, author)
        return record

    def _stage(self, collection: Collection, record: Record, deleted: bool, author: Author) -> None:
        change = Change(collection, record.revision, record, collection.get(record.key), deleted, *author)
        collection.apply(change)
        self._pending.append(change)
        self.revision = record.revision

    def undo_after(self, revision: int) -> None:
        """Takes back uncommitted writes: those of a request that failed halfway, or of a dry run."""
        while self.revision > revision:
            self._pending.pop().collection.undo()
            self.revision -= 1

    def cut_history(self, author: Author) -> None:
        """With the next commit all history goes, so every watcher gets a 410 and lists again."""
        self._cut_at = self.write(self.collection(CUTS), "last", b"{}", {}, author).revision

    async def durable(self) -> None:
        """Waits until all that is now in memory is on disk. Raises LogError if it was taken back instead."""
        if self._pending:
            waiter = asyncio.get_running_loop().create_future()
            self._waiters.append(waiter)
            await waiter

    def _commit(self) -> None:
        """Runs on the event loop. A thread would wait for the interpreter lock at every row, which costs more."""
        failure = None
        try:
            if self._pending:
                self._disk.append([_row(change) for change in self._pending])
        except LogError as error:
            log.error("a commit failed: %s", error)
            self.undo_after(self.committed)
            failure = error
        changes, waiters, self._pending, self._waiters = self._pending, self._waiters, [], []
        self.committed = self.revision
        self._remember(changes)
        is_cut, self._cut_at = 0 < self._cut_at <= self.committed, 0
        if is_cut:
            self._forget(lambda: True)
            self._floor = self.compacted
            for collection in self:
                collection.compacted = self.compacted
        for collection in self if is_cut else {change.collection for change in changes}:
            collection.wake_watchers()
        for waiter in waiters:
            if not waiter.done():
                waiter.set_exception(LogError(*failure.args)) if failure else waiter.set_result(None)
        self._compact()

    def _remember(self, changes: list[Change]) -> None:
        self.history += changes
        self._history_size += sum(len(change.record.data) for change in changes)

    def _compact(self) -> None:
        """Starts once a whole batch is due, so that it costs few commits."""
        keep = self._retention
        slack, old = min(COMPACTION_BATCH, keep.changes), self._now() - keep.seconds
        too_many = len(self.history) > keep.changes + slack and self.history[slack].record.time <= old

        def is_due() -> bool:
            is_surplus = len(self.history) > keep.changes and self.history[0].record.time <= old
            return is_surplus or self._history_size > keep.size * 0.9

        if too_many or self._history_size > keep.size:
            self._forget(is_due)

    def _forget(self, is_due: Callable[[], bool]) -> None:
        while self.history and is_due():
            change = self.history.popleft()
            self._history_size -= len(change.record.data)
            self.compacted = change.revision
            if change.previous:
                self._obsolete.append(change.previous.revision)
            if change.deleted:
                self._obsolete.append(change.revision)
        for collection in self._collections.values():
            collection.forget(self.compacted)
        try:
            self._disk.compact(self.compacted, self._obsolete)
            self._obsolete.clear()
        except LogError as error:
            log.warning("compaction failed, and the next one will make up for it: %s", error)


def _row(change: Change) -> Row:
    record = change.record
    where = change.revision, change.collection.name, record.key
    return Row(*where, change.deleted, record.data, record.time, change.user, change.actor)
