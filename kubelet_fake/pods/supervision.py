"""What the kubelet does to a container while it runs: its hooks, its probes, and stopping it."""

import asyncio
import contextlib
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from minik8s.api.objects import dig

from ..system.process import SIGTERM
from .instance import Instance
from .probes import LIVENESS, READINESS, STARTUP, Handlers

if TYPE_CHECKING:
    from .sandbox import Sandbox

SHORTEST_GRACE = 2
"""What a process gets after TERM, even if its preStop hook has used up the grace period."""


class Supervisor:
    """It wakes the pod whenever `hooked`, `started` or `ready` changes. With no hook and no probe, it runs no task."""

    __slots__ = ("_deadline", "_instance", "_sandbox", "_stopping", "_told", "hooked", "ready", "started", "unhealthy")

    def __init__(self, sandbox: "Sandbox", instance: Instance) -> None:
        self._sandbox, self._instance, spec = sandbox, instance, instance.spec
        self.hooked = dig(spec, "lifecycle", "postStart") is None
        self.started = self.hooked and STARTUP not in spec
        self.ready = READINESS not in spec
        self.unhealthy = False
        """It was killed for failing a probe or a hook, which is a failure whatever its exit code."""
        self._deadline, self._told = math.inf, False
        self._stopping: asyncio.Task[None] | None = None
        if not self.started or not self.ready or LIVENESS in spec:
            instance.accompany(self._watch())

    @property
    def is_stopping(self) -> bool:
        return self._stopping is not None

    def stop(self, why: str, grace: float | None = None, after: Sequence[Instance] = ()) -> None:
        """preStop, then TERM once those in `after` have ended, then KILL. A second call can only shorten the time."""
        clock = self._sandbox.runtime.clock
        deadline = clock.now() + clock.wall(self._sandbox.grace_period if grace is None else grace)
        if deadline >= self._deadline or self._instance.ending:
            return
        if self._stopping:
            self._stopping.cancel()
        else:
            self._sandbox.say("Killing", why, self._instance.spec["name"])
        self._deadline = deadline
        self._stopping = self._instance.accompany(self._terminate(after, with_hook=not self._stopping))

    async def _terminate(self, after: Sequence[Instance], *, with_hook: bool) -> None:
        instance, clock = self._instance, self._sandbox.runtime.clock
        hook = dig(instance.spec, "lifecycle", "preStop") if with_hook else None
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(self._deadline - clock.now()):
                if hook and not await Handlers(self._sandbox, instance).hook(hook):
                    self._sandbox.say("FailedPreStopHook", "PreStopHook failed", instance.spec["name"], warning=True)
                for other in after:
                    await other.process.wait()
        if not self._told:
            self._told = True
            instance.process.signal(SIGTERM)
        await asyncio.sleep(max(self._deadline - clock.now(), clock.wall(SHORTEST_GRACE)))
        instance.kill()

    async def _watch(self) -> None:
        handlers, spec = Handlers(self._sandbox, self._instance), self._instance.spec
        if hook := dig(spec, "lifecycle", "postStart"):
            if not await handlers.hook(hook):
                self._sandbox.say("FailedPostStartHook", "PostStartHook failed", spec["name"], warning=True)
                return self._condemn("FailedPostStartHook")
            self.hooked = True
            self._sandbox.wake()
        if STARTUP in spec and not await anext(handlers.verdicts(STARTUP, healthy=None)):
            return self._failed(STARTUP)
        self.started = True
        self._sandbox.wake()
        if READINESS in spec:
            self._instance.accompany(self._follow_readiness(handlers))
        if LIVENESS in spec and not await anext(handlers.verdicts(LIVENESS, healthy=True)):
            return self._failed(LIVENESS)
        return None

    async def _follow_readiness(self, handlers: Handlers) -> None:
        async for verdict in handlers.verdicts(READINESS, healthy=self.ready):
            self.ready = verdict
            self._sandbox.wake()

    def _failed(self, probe: str) -> None:
        spec = self._instance.spec
        restart = "" if self._sandbox.pod["spec"].get("restartPolicy") == "Never" else ", will be restarted"
        why = f"Container {spec['name']} failed {probe.removesuffix('Probe')} probe{restart}"
        self._condemn(why, spec[probe].get("terminationGracePeriodSeconds"))

    def _condemn(self, why: str, grace: float | None = None) -> None:
        if not self._stopping:
            self.unhealthy = True
            self.stop(why, grace)
