"""The scheduling loop. It decides for one pod at a time, and lets the writes run behind it."""

import asyncio
import logging
from collections.abc import Coroutine
from functools import partial
from typing import Any

from minik8s.api.errors import ApiError, UnreachableError
from minik8s.api.objects import Object, key_of
from minik8s.api.resources import NODES, PODS, Resource
from minik8s.runtime.actions import Execution, Plan
from minik8s.runtime.context import Context
from minik8s.runtime.events import Source
from minik8s.runtime.expectations import Expectations
from minik8s.runtime.informer import Informer

from . import metrics, plans
from .cache import Cluster
from .framework import Change
from .node_info import NodeInfo
from .observer import Observer
from .placement import Attempt
from .plugins.volume_binding import unbound_claims
from .preemption import Verdict, preempt
from .queue import Entry, SchedulingQueue, State
from .storage import Choice
from .verdicts import verdicts
from .volume_binder import VolumeBinder, VolumeBindingError

log = logging.getLogger("minik8s.scheduler")

_QUEUE_NAMES = {State.READY: "active", State.RESTING: "backoff", State.WAITING: "unschedulable"}


class Scheduler:
    def __init__(self, context: Context, name: str) -> None:
        self._context, self._client, self._source = context, context.client.acting_as("scheduler"), Source(name)
        self._informers: list[Informer] = []
        self._cluster, self._queue = Cluster(self._cache), SchedulingQueue()
        observer = Observer(name, self._cluster, self._queue)
        self._cache(NODES).subscribe(observer.node_changed)
        self._cache(PODS).subscribe(observer.pod_changed)
        self._volume_binder = VolumeBinder(self._cluster, self._cache(NODES))
        self._results = {result: metrics.ATTEMPTS.labels(result) for result in ("scheduled", "unschedulable", "error")}
        for state, queue in _QUEUE_NAMES.items():
            metrics.PENDING.labels(queue).set_function(partial(self._count, state))

    def _cache(self, resource: Resource) -> Informer:
        self._informers.append(self._context.informers.get(resource))
        return self._informers[-1]

    def _count(self, state: State) -> int:
        return sum(entry.state is state for entry in self._queue.entries.values())

    async def run(self) -> None:
        for informer in self._informers:
            await informer.synced.wait()
        while True:
            entry = await self._queue.pop()
            try:
                self._schedule(entry)
            except Exception:  # one odd pod must not stop all others
                log.exception("cannot schedule %s", key_of(entry.info.pod))
                self._queue.fail(entry)
            await asyncio.sleep(0)

    def verdicts_on(self, uid: str) -> Object | None:
        """What a try at a waiting pod would find now. It changes nothing."""
        entry = self._queue.entries.get(uid)
        return verdicts(Attempt(entry.info, self._cluster)) if entry else None

    def _schedule(self, entry: Entry) -> None:
        """Nothing is awaited here, so each decision sees a cluster that stands still, with all earlier ones in it."""
        attempt = Attempt(entry.info, self._cluster)
        with metrics.ALGORITHM.time():
            node = attempt.best_node()
        if node:
            self._assume(entry, node)
            return
        self._results["unschedulable"].inc()
        verdict = preempt(attempt)
        self._nominate(entry, verdict)
        self._queue.listen(entry, attempt.retry_on)
        self._start(entry, self._refuse(entry, verdict, plans.failure_message(attempt, verdict)))

    def _start(self, entry: Entry, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        entry.work = self._context.tasks.create_task(work)
        return entry.work

    def _assume(self, entry: Entry, node: NodeInfo) -> None:
        pod, storage = entry.info, self._cluster.storage
        choices = storage.choose(unbound_claims(pod, storage), node) if pod.claims else None
        if self._cluster.nomination(pod.uid) not in ("", node.name):
            self._queue.notify(Change.POD_LEFT)
        self._cluster.place(pod, node.name)
        self._queue.notify(Change.POD_CAME)
        binding = self._start(entry, self._bind(entry, node.name, choices or []))
        if choices:
            storage.assume(choices)
            binding.add_done_callback(lambda _: self._release(choices))

    def _release(self, choices: list[Choice]) -> None:
        self._volume_binder.release(choices)
        self._queue.notify(Change.STORAGE)

    def _nominate(self, entry: Entry, verdict: Verdict) -> None:
        pod, before = entry.info, self._cluster.nomination(entry.info.uid)
        self._cluster.nominate(pod, verdict.nominated)
        if before not in ("", verdict.nominated):
            self._queue.notify(Change.POD_LEFT)
        if verdict.victims:
            metrics.PREEMPTIONS.inc()
            # Less important pods that waited for this node must think again.
            for other in list(self._cluster.nominated[verdict.nominated].values()):
                if other.priority < pod.priority:
                    self._cluster.nominate(other, "")
                    self._queue.stir(self._queue.entries[other.uid])

    async def _bind(self, entry: Entry, node: str, choices: list[Choice]) -> None:
        pod, execution = entry.info.pod, self._execution()
        try:
            if choices:
                await self._volume_binder.bind(choices, node, execution)
            await execution.run(plans.bind(pod, node))
        except (ApiError, VolumeBindingError) as error:
            # A binding that got no answer may have happened, so the pod keeps its room until the cache can tell.
            await execution.expectations.met()
            await self._unassume(entry, error)
        else:
            self._results["scheduled"].inc()
            log.debug("%s: bound to %s", key_of(pod), node)

    async def _unassume(self, entry: Entry, error: Exception) -> None:
        if entry.state is State.GONE:
            return
        self._results["error"].inc()
        self._cluster.displace(entry.info.uid)
        self._queue.notify(Change.POD_LEFT)
        if not (isinstance(error, UnreachableError) or (isinstance(error, ApiError) and error.code in (404, 409))):
            message = f'running Bind plugin "DefaultBinder": {error}' if isinstance(error, ApiError) else str(error)
            log.warning("%s: %s", key_of(entry.info.pod), message)
            await self._write(plans.explain(entry.info.pod, "SchedulerError", message, "", self._context.clock.now()))
        self._queue.fail(entry)

    async def _refuse(self, entry: Entry, verdict: Verdict, message: str) -> None:
        """The pod stays busy until the cache shows these writes, so its next try never repeats or overtakes them."""
        pod, now = entry.info.pod, self._context.clock.now()
        log.debug("%s: %s", key_of(pod), message)
        evictions = (plans.evict(victim.pod, pod, verdict.nominated, now) for victim in verdict.victims)
        written = await self._write(plans.explain(pod, "Unschedulable", message, verdict.nominated, now))
        if written and all(await asyncio.gather(*map(self._write, evictions))):
            self._queue.rest(entry)
        else:
            self._queue.fail(entry)

    async def _write(self, plan: Plan) -> bool:
        execution, succeeded = self._execution(), False
        try:
            await execution.run(plan)
            succeeded = True
        except ApiError as error:
            log.log(logging.WARNING if error.code in (401, 403, 422) else logging.DEBUG, "a write failed: %s", error)
        await execution.expectations.met()
        return succeeded

    def _execution(self) -> Execution:
        return Execution(self._context, self._client, self._source, Expectations(self._context.informers))
