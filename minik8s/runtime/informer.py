"""Informers: a cache of one resource, kept current by listing once and then watching."""

import asyncio
import contextlib
import logging
import random
import time
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from functools import lru_cache
from typing import Any

from minik8s.api.errors import ApiError
from minik8s.api.objects import Key, Object, dig, key_of, namespace_of, owners_of, uid_of, version_of
from minik8s.api.resources import PODS, Resource

from .client import Client

log = logging.getLogger(__name__)

Handler = Callable[[Object | None, Object | None], None]
"""Gets an object before and after a change. The first is None for a new object, the second for a deleted one."""

Index = Callable[[Object], Iterable[Hashable]]
"""Gives the values under which an object is to be found."""

FIRST_RETRY, LONGEST_RETRY = 0.02, 1.0


def by_namespace(obj: Object) -> tuple[str]:
    return (namespace_of(obj),)


def by_owner(obj: Object) -> list[str]:
    """Finds an object under the UID of each of its owners."""
    return [owner["uid"] for owner in owners_of(obj)]


class Cache:
    """Objects by key and by index. They are shared: never change one."""

    def __init__(self, objects: Iterable[Object] = ()) -> None:
        self._objects = {key_of(obj): obj for obj in objects}
        self._indexes: dict[Index, defaultdict[Hashable, dict[Key, Object]]] = {}
        self._handlers: list[Handler] = []

    def get(self, key: Key) -> Object | None:
        return self._objects.get(key)

    def all(self) -> list[Object]:
        return list(self._objects.values())

    def find(self, index: Index, value: Hashable) -> list[Object]:
        """The objects for which `index` gives `value`. An index is built on first use, so name it once."""
        if (entries := self._indexes.get(index)) is None:
            entries = self._indexes[index] = defaultdict(dict)
            for key, obj in self._objects.items():
                for indexed in index(obj):
                    entries[indexed][key] = obj
        return list(entries[value].values()) if value in entries else []

    def subscribe(self, handler: Handler) -> None:
        """Calls `handler` for each object now cached, and then for every change."""
        self._handlers.append(handler)
        for obj in self.all():
            handler(None, obj)

    def store(self, key: Key, new: Object | None) -> None:
        old = self._objects.get(key)
        if old and new and uid_of(old) != uid_of(new):  # deleted and made again while nobody watched
            self.store(key, None)
            old = None
        if new:
            self._objects[key] = new
        elif not self._objects.pop(key, None):
            return
        for index, entries in self._indexes.items():
            for value in index(old) if old else ():
                entries[value].pop(key, None)
                if not entries[value]:
                    del entries[value]
            if new:
                for value in index(new):
                    entries[value][key] = new
        for handler in self._handlers:
            try:
                handler(old, new)
            except Exception:  # one odd object must not blind every controller that shares this cache
                log.exception("a handler failed on %s", key)


class Informer(Cache):
    def __init__(self, client: Client, resource: Resource, field_selector: str = "") -> None:
        super().__init__()
        self.resource = resource
        self.version = 0
        """The cache holds every change up to this resourceVersion."""
        self.synced = asyncio.Event()
        self._client = client
        self._query = {"fieldSelector": field_selector} if field_selector else {}
        self._lists_begun = self._lists_ended = self._lists_wanted = 0
        self._latest: dict[str | None, Object] = {}
        self._watching: asyncio.Timeout | None = None
        self._waiters: list[tuple[Callable[[], bool], asyncio.Future[None]]] = []

    async def run(self, *, while_served: bool = False) -> None:
        """With `while_served` it ends, empty, once the server has no such resource."""
        retry, complained = FIRST_RETRY, False
        self._want_list()
        while True:
            try:
                if self._lists_ended < self._lists_wanted:
                    await self._list()
                else:
                    await self._watch()
                retry, complained = FIRST_RETRY, False
            except ApiError as error:
                if while_served and error.code == 404:
                    for key in list(self._objects):
                        self.store(key, None)
                    self.synced.set()
                    return
                # The server no longer has the changes since our version, or never had that version.
                if error.code == 410 or error.has_cause("ResourceVersionTooLarge"):
                    self._want_list()
                elif retry == LONGEST_RETRY and not complained:
                    _complain(error.message, int(time.monotonic() // 60))
                    complained = True
                await asyncio.sleep(retry)
                retry = min(retry * 1.5, LONGEST_RETRY)

    async def until(self, condition: Callable[[], bool]) -> None:
        """Waits until the cache is such that `condition` holds."""
        if not condition():
            waiter = asyncio.get_running_loop().create_future()
            self._waiters.append((condition, waiter))
            await waiter

    async def refresh(self) -> None:
        """Lists again. On return the cache holds every write that came before this call."""
        wanted = self._want_list()
        if self._watching and not self._watching.expired():
            self._watching.reschedule(0)
        await self.until(lambda: self._lists_ended >= wanted)

    def listed_after_now(self) -> Callable[[], bool]:
        """A condition that holds once the cache has been filled by a list that began after this call."""
        begun = self._lists_begun
        return lambda: self._lists_ended > begun

    def _want_list(self) -> int:
        self._lists_wanted = self._lists_begun + 1
        return self._lists_wanted

    async def _list(self) -> None:
        self._lists_begun += 1
        items, version = await self._client.list_all(self.resource, keep=self._cached_or_slim, **self._query)
        listed = {key_of(obj): obj for obj in items}
        for key in self._objects.keys() - listed.keys():
            self.store(key, None)
        for key, obj in listed.items():
            if obj is not self.get(key):
                self.store(key, obj)
        self.version, self._lists_ended = version, self._lists_begun
        self.synced.set()
        self._wake()

    async def _watch(self) -> None:
        seconds = random.randint(300, 600)  # so that the watches of a process do not all end together
        batches = self._client.watch(self.resource, seconds, resourceVersion=str(self.version), **self._query)
        try:
            with contextlib.suppress(TimeoutError):
                async with contextlib.aclosing(batches), asyncio.timeout(None) as self._watching:
                    async for batch in batches:
                        for event in batch:
                            self._apply(event["type"], event["object"])
                        self._wake()
        finally:
            self._watching = None
            self._wake()
        await asyncio.sleep(FIRST_RETRY)  # a server that is shutting down ends each watch at once

    def _apply(self, change: str, obj: Object) -> None:
        if change == "ERROR":
            raise ApiError.from_status(obj)
        self.version = version_of(obj)
        if change != "BOOKMARK":
            key = key_of(obj)
            if change == "DELETED" and key in self._objects and _differs(self._objects[key], obj):
                self.store(key, self._slim(obj))  # handlers get to see its last state
            self.store(key, None if change == "DELETED" else self._slim(obj))

    def _cached_or_slim(self, obj: Object) -> Object:
        old = self.get(key_of(obj))
        return old if old and version_of(old) == version_of(obj) else self._slim(obj)

    def _slim(self, obj: Object) -> Object:
        """No component reads managedFields, which are half of a pod's size. An update without them keeps them.

        Pods are much alike, so each shares what it can with its own last version, and with the last in its phase.
        """
        obj["metadata"].pop("managedFields", None)
        if self.resource == PODS:
            phase = dig(obj, "status", "phase")
            peer, old = self._latest.get(phase, {}), self._objects.get(key_of(obj))
            _share(obj, old | {"status": peer.get("status")} if old else peer)
            self._latest[phase] = obj
        return obj

    def _wake(self) -> None:
        for condition, waiter in self._waiters:
            if not waiter.done() and condition():
                waiter.set_result(None)
        self._waiters = [entry for entry in self._waiters if not entry[1].done()]


@lru_cache(maxsize=64)
def _complain(why: str, minute: int) -> None:
    """The cache lets the sixty informers of a process say it once between them."""
    log.warning("cannot watch, and will keep trying: %s", why)


def _differs(cached: Object, last: Object) -> bool:
    return cached.get("status") != last.get("status")


def _share(value: Any, like: Any) -> None:
    """Replaces, in place, each part of a map or a list with the equal part of another."""
    for step in value.keys() & like.keys() if type(value) is dict else range(min(len(value), len(like))):
        ours, theirs = value[step], like[step]
        if ours == theirs:
            value[step] = theirs
        elif type(ours) is type(theirs) is dict or type(ours) is type(theirs) is list:
            _share(ours, theirs)


class Informers:
    """One informer per resource, shared by all that run in a process. Each starts when it is first asked for."""

    def __init__(self, client: Client, tasks: asyncio.TaskGroup) -> None:
        self._client, self._tasks = client, tasks
        self._running: dict[Resource, tuple[Informer, asyncio.Task[None]]] = {}

    def get(self, resource: Resource, field_selector: str = "", *, while_served: bool = False) -> Informer:
        """The call that starts an informer decides its options."""
        if not self.running(resource):
            informer = Informer(self._client, resource, field_selector)
            self._running[resource] = informer, self._tasks.create_task(informer.run(while_served=while_served))
        return self._running[resource][0]

    @property
    def version(self) -> int:
        """No cache holds a change that is newer than this."""
        return max((informer.version for informer, _ in self._running.values()), default=0)

    def running(self, resource: Resource) -> Informer | None:
        informer, task = self._running.get(resource, (None, None))
        return informer if task and not task.done() else None

    def stop(self, resource: Resource) -> None:
        """For a resource that the server no longer has."""
        self._running.pop(resource)[1].cancel()
