"""The controller loop. A controller observes caches and returns a plan; the loop does the rest."""

import asyncio
import logging
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import ClassVar, Generic

from minik8s.api.errors import ApiError, UnreachableError
from minik8s.api.objects import Key, Object, controller_of, key_of, namespace_of
from minik8s.api.resources import Resource

from . import metrics
from .actions import Execution, Plan
from .client import Client
from .context import Context
from .events import Source
from .expectations import Expectations
from .informer import Informer
from .workqueue import K, WorkQueue


class Loop(ABC, Generic[K]):
    """Takes keys from a queue, asks `sync` for a plan for each, and carries it out."""

    name: ClassVar[str]
    """Upstream's name for it. Writes, metrics and the log carry it."""
    event_source: ClassVar[str] = ""
    """The name on its events, where that differs."""
    workers: int = 5

    def __init__(self, context: Context) -> None:
        self.context, self.clock = context, context.clock
        self.client = context.client.acting_as(self.name)
        self.queue: WorkQueue[K] = WorkQueue(self.name)
        self.log = logging.getLogger(f"minik8s.{self.name}")
        self._informers: list[Informer] = []
        self._successes = metrics.RECONCILES.labels(self.name, "success")
        self._failures = metrics.RECONCILES.labels(self.name, "error"), metrics.RECONCILE_ERRORS.labels(self.name)

    def cache(self, resource: Resource) -> Informer:
        """The shared cache of a resource. Ask for it in `__init__`, and no key is synced before it is full."""
        informer = self.context.informers.get(resource)
        self._informers.append(informer)
        return informer

    def watch(
        self,
        resource: Resource,
        keys: Callable[[Object], Iterable[K]],
        when: Callable[[Object, Object], bool] | None = None,
    ) -> Informer:
        """Like `cache`, and a change to an object queues its `keys`, both from before and from after.

        `when` gets the old and the new object, and can dismiss an update as of no interest.
        """

        def queue_keys(old: Object | None, new: Object | None) -> None:
            if when is None or old is None or new is None or when(old, new):
                for obj in filter(None, (old, new)):
                    for key in keys(obj):
                        self.queue.add(key)

        informer = self.cache(resource)
        informer.subscribe(queue_keys)
        return informer

    @abstractmethod
    async def sync(self, key: K) -> Plan: ...

    def on_refusal(self, key: K, error: ApiError) -> Plan:
        """What to do when the server refuses a step of the plan, such as noting it in a condition."""
        return []

    def acting_for(self, key: K) -> tuple[Client, Source]:
        """Whose writes and events those for `key` are."""
        return self.client, Source(self.event_source or self.name)

    async def caches_synced(self) -> None:
        for informer in self._informers:
            await informer.synced.wait()

    async def run(self) -> None:
        await self.caches_synced()
        workers = asyncio.Semaphore(self.workers)
        async with asyncio.TaskGroup() as tasks:
            while await workers.acquire():
                tasks.create_task(self._process(await self.queue.get(), workers))

    async def _process(self, key: K, workers: asyncio.Semaphore) -> None:
        execution = Execution(self.context, *self.acting_for(key), Expectations(self.context.informers))
        try:
            await self._execute(key, execution)
        except Exception as error:
            self._report(key, error)
            self.queue.retry(key)
        else:
            self._successes.inc()
            self.queue.forget(key)
            if execution.requeues:
                self.queue.add_after(key, min(execution.requeues))
        workers.release()
        if execution.rest:
            await asyncio.sleep(execution.rest)
        await execution.expectations.met()
        self.queue.done(key)

    async def _execute(self, key: K, execution: Execution) -> None:
        try:
            plan = await self.sync(key)
            if plan and self.log.isEnabledFor(logging.DEBUG):
                self.log.debug("%s: %s", key, ", ".join(type(action).__name__ for action in plan))
            await execution.run(plan)
        except ApiError as error:
            if not _is_routine(error):
                await execution.run(self.on_refusal(key, error))
            raise

    def _report(self, key: K, error: Exception) -> None:
        for counter in self._failures:
            counter.inc()
        if isinstance(error, ApiError):
            self.log.log(logging.DEBUG if _is_routine(error) else logging.WARNING, "%s: %s", key, error)
        else:
            self.log.error("%s: sync failed", key, exc_info=error)


def _is_routine(error: ApiError) -> bool:
    """Failures that mean only that the world moved on, or that the server is away."""
    return error.code in (404, 409) or isinstance(error, UnreachableError) or error.has_cause("NamespaceTerminating")


class Controller(Loop[Key]):
    """A loop over the objects of one resource. It runs when one of them changes, or something that one owns."""

    resource: ClassVar[Resource]
    owns: ClassVar[tuple[Resource, ...]] = ()

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.objects = self.watch(self.resource, lambda obj: (key_of(obj),), self.is_relevant)
        for resource in self.owns:
            self.watch(resource, self._owner_key)

    def is_relevant(self, old: Object, new: Object) -> bool:
        """Whether an update to one of its objects calls for a reconcile."""
        return True

    @abstractmethod
    async def reconcile(self, obj: Object, /) -> Plan:
        """What must change for the cluster to match `obj`. It is never told what happened, only what is."""

    async def deleted(self, key: Key) -> Plan:
        """What must change now that the object is gone. What it owned is the garbage collector's business."""
        return []

    async def sync(self, key: Key) -> Plan:
        if obj := self.objects.get(key):
            return await self.reconcile(obj)
        self.queue.cancel(key)  # it may have asked to be looked at again in a day
        return await self.deleted(key)

    def _owner_key(self, owned: Object) -> tuple[Key, ...]:
        owner = controller_of(owned)
        if owner is None or owner["kind"] != self.resource.kind:
            return ()
        return (Key(namespace_of(owned) if self.resource.namespaced else "", owner["name"]),)
