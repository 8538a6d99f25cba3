"""Leader election: of several copies of a component, only the one that holds a Lease acts.

The Lease is read and written as client-go does it, so ours and the real components can stand for one.
No candidate compares another's timestamps with its own clock. It notes when it last saw the Lease
change, and takes over once that is a whole lease duration ago. `--speed` has no bearing on any of it.
"""

import asyncio
import contextlib
import logging
import math
import socket
import time
import uuid
from argparse import Namespace
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Self

from minik8s.api.errors import ApiError
from minik8s.api.objects import Key, Object
from minik8s.api.resources import LEASES
from minik8s.api.times import micro_timestamp

from .client import Client
from .flags import Flags, boolean, duration
from .process import FatalError

log = logging.getLogger(__name__)

RELEASE_TIMEOUT = 1


@dataclass(frozen=True)
class Candidacy:
    """Who stands for which Lease. Durations are in real seconds."""

    lease: Key
    identity: str
    lease_duration: float = 15
    renew_deadline: float = 10
    retry_period: float = 2

    def __post_init__(self) -> None:
        # The gap between the two is what lets a leader stop before its successor starts.
        if self.lease_duration <= self.renew_deadline:
            raise FatalError("--leader-elect-lease-duration must be greater than --leader-elect-renew-deadline")
        if self.renew_deadline <= self.retry_period * 1.2:
            raise FatalError("--leader-elect-renew-deadline must be greater than 1.2 times --leader-elect-retry-period")

    @classmethod
    def from_flags(cls, flags: Namespace) -> Self:
        return cls(
            Key(flags.leader_elect_resource_namespace, flags.leader_elect_resource_name),
            flags.leader_elect_identity or f"{socket.gethostname()}_{uuid.uuid4()}",
            flags.leader_elect_lease_duration,
            flags.leader_elect_renew_deadline,
            flags.leader_elect_retry_period,
        )


def add_election_flags(flags: Flags, lease: str) -> None:
    flags.add("--leader-elect", boolean, "true", "act only while holding the lease")
    flags.add("--leader-elect-lease-duration", duration, "15s", "how long others wait for a silent leader")
    flags.add("--leader-elect-renew-deadline", duration, "10s", "how long a leader that cannot renew carries on")
    flags.add("--leader-elect-retry-period", duration, "2s", "the pause between attempts to take or renew the lease")
    flags.add("--leader-elect-resource-lock", str, "leases", "the kind of the lock", choices=["leases"])
    flags.add("--leader-elect-resource-name", str, lease, "the name of the Lease")
    flags.add("--leader-elect-resource-namespace", str, "kube-system", "the namespace of the Lease")
    purpose = "the holder's name; reuse one only when its last user is dead, and the lease is taken at once"
    flags.add("--leader-elect-identity", str, None, purpose)


class Election:
    def __init__(self, client: Client, candidacy: Candidacy) -> None:
        self._client, self._candidacy = client.unqueued(), candidacy
        self._time = asyncio.get_running_loop().time
        self._lease: Object = {}
        self._seen = 0.0
        """When the Lease was last seen to change or, for the leader, when its last good write was sent."""

    @contextlib.asynccontextmanager
    async def lead(self) -> AsyncIterator[Object]:
        """Waits to become the leader. Losing the lease cancels the body and raises FatalError."""
        await self._acquire()
        log.info("%s became the leader of %s", self._candidacy.identity, self._candidacy.lease)
        try:
            async with asyncio.TaskGroup() as tasks:
                renewing = tasks.create_task(self._keep())
                yield self._lease
                renewing.cancel()
        finally:
            await self._release()

    async def _acquire(self) -> None:
        said, pause = "", 0.05
        while True:
            try:
                async with asyncio.timeout(self._candidacy.renew_deadline):
                    if await self._try_to_acquire():
                        return
                news, pause = f"it is held by {_holder(self._lease)}", self._candidacy.retry_period
            except (ApiError, TimeoutError) as error:  # a new server may still be making its namespaces and roles
                news, pause = str(error) or "no answer", min(pause * 2, self._candidacy.retry_period)
            if news != said:
                log.info("waiting for the lease %s: %s", self._candidacy.lease, said := news)
            await asyncio.sleep(pause)

    async def _try_to_acquire(self) -> bool:
        me = self._candidacy
        lease = await self._client.find(LEASES, me.lease) or {"metadata": me.lease._asdict()}
        spec = lease.get("spec", {})
        if spec != self._lease.get("spec"):
            self._seen = self._time()
        self._lease = lease
        is_current = self._time() < self._seen + spec.get("leaseDurationSeconds", 0)
        if is_current and _holder(lease) not in ("", me.identity):
            return False
        changes_hands = bool(spec) and _holder(lease) != me.identity
        await self._write(
            holderIdentity=me.identity,
            leaseDurationSeconds=math.ceil(me.lease_duration),
            acquireTime=micro_timestamp(time.time()),
            leaseTransitions=spec.get("leaseTransitions", 0) + changes_hands,
        )
        return True

    async def _keep(self) -> None:
        me, problem = self._candidacy, "no answer"
        try:
            async with asyncio.timeout_at(self._seen + me.renew_deadline) as deadline:
                while True:
                    await asyncio.sleep(me.retry_period)
                    try:
                        await self._update()
                        deadline.reschedule(self._seen + me.renew_deadline)
                    except ApiError as error:
                        problem = error.message
        except TimeoutError:
            raise FatalError(f"lost the lease {me.lease}: not renewed in {me.renew_deadline:g}s: {problem}") from None

    async def _release(self) -> None:
        """Spares the successor its wait. If this fails, the lease merely runs out."""
        if self._time() < self._seen + self._candidacy.renew_deadline:
            with contextlib.suppress(ApiError, TimeoutError, FatalError):
                async with asyncio.timeout(RELEASE_TIMEOUT):
                    await self._update(holderIdentity="", leaseDurationSeconds=1)

    async def _update(self, **changes: object) -> None:
        """Writes the Lease that we hold. Someone may have labelled it, deleted it or taken it."""
        try:
            await self._write(**changes)
        except ApiError as error:
            if error.code not in (404, 409):
                raise
            key, ours = self._candidacy.lease, self._lease["spec"]
            lease = await self._client.find(LEASES, key) or {"metadata": key._asdict(), "spec": ours}
            if _holder(lease) and _term(lease) != _term(self._lease):
                raise FatalError(f"lost the lease {key} to {_holder(lease)}") from None
            self._lease = lease | {"spec": ours}
            await self._write(**changes)

    async def _write(self, **changes: object) -> None:
        """The resourceVersion makes this a compare-and-swap, so two candidates cannot both succeed."""
        spec = self._lease.get("spec", {}) | changes | {"renewTime": micro_timestamp(time.time())}
        lease = self._lease | {"apiVersion": LEASES.api_version, "kind": LEASES.kind, "spec": spec}
        send, sent = (
            self._client.update if "resourceVersion" in lease["metadata"] else self._client.create,
            self._time(),
        )
        self._lease = await send(LEASES, lease)
        self._seen = sent


def _holder(lease: Object) -> str:
    return lease.get("spec", {}).get("holderIdentity") or ""


def _term(lease: Object) -> tuple[str, str | None]:
    """Tells one spell of leadership from the next, even under one name."""
    return _holder(lease), lease["spec"].get("acquireTime")
