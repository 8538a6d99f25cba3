"""Keeps a controller from acting twice on one observation.

A cache lags behind the server. A ReplicaSet that has just created three pods would see none, and
create three more. So each write is noted here, and its key rests until the caches show it.
"""

import asyncio
import contextlib
from collections.abc import Callable

from minik8s.api.objects import Object, is_deleting, key_of, uid_of
from minik8s.api.resources import Resource

from .informer import Informer, Informers

PATIENCE = 300


class Expectations:
    def __init__(self, informers: Informers) -> None:
        self._informers = informers
        self._versions: dict[Informer, int] = {}
        self._deletions: list[tuple[Informer, Object, Callable[[], bool]]] = []
        self._unknown: set[Informer] = set()

    def expect_version(self, resource: Resource, version: int) -> None:
        if informer := self._informers.running(resource):
            self._versions[informer] = max(version, self._versions.get(informer, 0))

    def expect_deletion(self, resource: Resource, obj: Object) -> None:
        if informer := self._informers.running(resource):
            self._deletions.append((informer, obj, informer.listed_after_now()))

    def expect_anything(self, resource: Resource) -> None:
        """For a write that got no answer: only a new list can tell whether it happened."""
        if informer := self._informers.running(resource):
            self._unknown.add(informer)

    async def met(self) -> None:
        if not (self._versions or self._deletions or self._unknown):
            return
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(PATIENCE):
                for informer in self._unknown:
                    await informer.refresh()
                for informer, version in self._versions.items():
                    await _until_version(informer, version)
                for informer, obj, has_relisted in self._deletions:
                    await _until_deleted(informer, obj, has_relisted)


async def _until_version(informer: Informer, version: int) -> None:
    await informer.until(lambda: informer.version >= version)


async def _until_deleted(informer: Informer, obj: Object, has_relisted: Callable[[], bool]) -> None:
    """An object that a later list still has was brought back by a restore, and its deletion will never be seen."""

    def deleted() -> bool:
        cached = informer.get(key_of(obj))
        return cached is None or uid_of(cached) != uid_of(obj) or is_deleting(cached)

    await informer.until(lambda: deleted() or has_relisted())
