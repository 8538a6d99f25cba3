"""The objects of one resource, and their recent history."""

import asyncio
import time
from bisect import bisect_left, bisect_right, insort
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, TypeVar

import orjson

from minik8s.api.objects import Object, labels_of

T = TypeVar("T")
SHORTEST_REST, REST_PER_WATCHER, BURST = 0.002, 0.00015, 0.025
"""A token bucket in seconds: what one waking of watchers costs, and how much may be spent at once."""
_REVISION = attrgetter("revision")


def to_json(value: Object) -> bytes:
    """For JSON that is kept. orjson's own result may have ten times the room that it needs."""
    return bytes(memoryview(orjson.dumps(value)))


class Record:
    """One version of an object. It is kept as JSON, so a get, a list or a watch only joins bytes."""

    __slots__ = ("_labels", "_view", "data", "fields", "key", "revision", "time")

    def __init__(self, key: str, revision: int, time: float, data: bytes, labels: Mapping[str, str] | None = None):
        self.key = key
        """`namespace/name`, or the name alone."""
        self.revision, self.time, self.data = revision, time, data
        self.fields: tuple[object, Mapping[str, str]] | None = None
        """What field selectors see, once one has looked, and for which list of fields."""
        self._labels = labels
        self._view: Object | None = None

    def object(self) -> Object:
        """A copy that the caller may change. It has no apiVersion or kind."""
        obj: Object = orjson.loads(self.data)
        return obj

    @property
    def view(self) -> Object:
        """A shared copy, for objects that are read on many requests. Never change it."""
        if self._view is None:
            self._view = self.object()
            self._view["metadata"].pop("managedFields", None)
        return self._view

    @property
    def labels(self) -> Mapping[str, str]:
        if self._labels is None:
            self._labels = labels_of(self.object())
        return self._labels


@dataclass(frozen=True, slots=True)
class Change:
    collection: "Collection"
    revision: int
    record: Record
    previous: Record | None
    deleted: bool
    user: str
    actor: str

    @property
    def type(self) -> str:
        return "DELETED" if self.deleted else "MODIFIED" if self.previous else "ADDED"


class Collection:
    def __init__(self, name: str, compacted: int) -> None:
        self.name = name
        self.compacted = compacted
        """History has every change after this revision."""
        self.history: list[Change] = []
        self._records: dict[str, Record] = {}
        self._keys: list[str] = []  # sorted
        self._derived: dict[Callable[[Collection], Any], Any] = {}
        self._watchers: set[asyncio.Event] = set()
        self._paid_until, self._wake_is_due = 0.0, False

    def __len__(self) -> int:
        return len(self._records)

    def get(self, key: str) -> Record | None:
        return self._records.get(key)

    def records(self, namespace: str = "", after: str = "") -> Iterator[Record]:
        """In the order of their keys."""
        return map(self._records.__getitem__, _between(self._keys, namespace, after))

    def count(self, namespace: str = "") -> int:
        start, end = _span(self._keys, namespace, "")
        return end - start

    def records_at(self, revision: int, namespace: str = "", after: str = "") -> Iterator[Record]:
        """The records as they were at a revision that history still covers."""
        then = {change.record.key: change.previous for change in reversed(self.changes_after(revision))}
        if not then:
            return self.records(namespace, after)
        keys = sorted(self._keys + [key for key in then if key not in self._records])
        return filter(None, (then[k] if k in then else self._records[k] for k in _between(keys, namespace, after)))

    def changes_after(self, revision: int, most: int | None = None) -> list[Change]:
        start = bisect_right(self.history, revision, key=_REVISION)
        return self.history[start : most and start + most]

    def derived(self, compute: Callable[["Collection"], T]) -> T:
        """What `compute` makes of this collection, remembered until it changes."""
        if compute not in self._derived:
            self._derived[compute] = compute(self)
        value: T = self._derived[compute]
        return value

    def apply(self, change: Change) -> None:
        self.history.append(change)
        self._set(change.record.key, None if change.deleted else change.record)

    def undo(self) -> None:
        change = self.history.pop()
        self._set(change.record.key, change.previous)

    def _set(self, key: str, record: Record | None) -> None:
        self._derived.clear()
        if record:
            if key not in self._records:
                insort(self._keys, key)
            self._records[key] = record
        elif self._records.pop(key, None):
            del self._keys[bisect_left(self._keys, key)]

    def forget(self, up_to: int) -> None:
        if count := bisect_right(self.history, up_to, key=_REVISION):
            self.compacted = self.history[count - 1].revision
            del self.history[:count]

    @property
    def is_watched(self) -> bool:
        return bool(self._watchers)

    def subscribe(self, wake: asyncio.Event) -> None:
        self._watchers.add(wake)

    def unsubscribe(self, wake: asyncio.Event) -> None:
        self._watchers.discard(wake)

    def wake_watchers(self) -> None:
        """At once or, under a long run of writes, at intervals, so that each watcher gets many changes in one send."""
        if self._watchers and not self._wake_is_due:
            now = time.monotonic()
            rest = self._paid_until - now - BURST
            self._paid_until = max(self._paid_until, now) + max(SHORTEST_REST, len(self._watchers) * REST_PER_WATCHER)
            if rest > 0:
                self._wake_is_due = True
                asyncio.get_running_loop().call_later(rest, self._wake_now)
            else:
                self._wake_now()

    def _wake_now(self) -> None:
        self._wake_is_due = False
        for wake in self._watchers:
            wake.set()


def _between(keys: list[str], namespace: str, after: str) -> list[str]:
    return keys[slice(*_span(keys, namespace, after))]


def _span(keys: list[str], namespace: str, after: str) -> tuple[int, int]:
    if not namespace:
        return bisect_right(keys, after), len(keys)
    # "0" is the character after "/".
    return bisect_right(keys, max(after, f"{namespace}/")), bisect_left(keys, f"{namespace}0")
