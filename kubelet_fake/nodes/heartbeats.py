"""Renews each node's Lease, which is how the node controller knows that the node lives."""

import asyncio
import itertools
import logging

from minik8s.api.epochs import epoch_in
from minik8s.api.errors import ApiError, UnreachableError
from minik8s.api.heartbeats import RENEW_SECONDS, shortest_interval
from minik8s.api.nodes import LEASE_NAMESPACE
from minik8s.api.objects import Key, Object, name_of, uid_of
from minik8s.api.resources import LEASES, NODES
from minik8s.api.times import micro_timestamp
from minik8s.runtime.client import Client
from minik8s.runtime.context import Context
from minik8s.runtime.process import run_together

from .hosts import Host, Hosts

log = logging.getLogger(__name__)

LEASE_SECONDS = 40
TOGETHER = 16
"""So many nodes renew at the same moment, and share a commit."""


class Heartbeats:
    def __init__(self, context: Context, hosts: Hosts) -> None:
        self._hosts, self._clock = hosts, context.clock
        self._nodes = context.informers.get(NODES)
        self._client = context.client.unqueued()
        self._interval = max(self._clock.wall(RENEW_SECONDS), shortest_interval(len(hosts)))
        self._alarms: dict[str, asyncio.Event] = {host.name: asyncio.Event() for host in hosts}
        self._nodes.subscribe(self._node_changed)
        hosts.on_start(lambda host: self._alarms[host.name].set())

    def _node_changed(self, old: Object | None, new: Object | None) -> None:
        if new and not old and (alarm := self._alarms.get(name_of(new))):
            alarm.set()

    async def run(self) -> None:
        phases = ((place - place % TOGETHER) / len(self._hosts) for place in itertools.count())
        await run_together(*map(self._beat, self._hosts, phases))

    async def _beat(self, host: Host, phase: float) -> None:
        """Each group of nodes has its own `phase` of the interval, so that the renewals are spread out."""
        client, alarm, loop = self._client.acting_as(host.actor), self._alarms[host.name], asyncio.get_running_loop()
        owner = ""
        while await alarm.wait():
            alarm.clear()
            if not host.running or not (node := self._nodes.get(Key("", host.name))):
                continue
            try:
                await self._renew(client, node, take_over=owner != uid_of(node))
            except ApiError as error:
                level = logging.DEBUG if isinstance(error, UnreachableError) or epoch_in(error) else logging.WARNING
                log.log(level, "cannot renew the lease of %s: %s", host.name, error)
                pause = min(self._interval, 1)
            else:
                owner = uid_of(node)
                pause = self._interval - (loop.time() - phase * self._interval) % self._interval
            timer = loop.call_later(pause, alarm.set)
            await alarm.wait()
            timer.cancel()

    async def _renew(self, client: Client, node: Object, *, take_over: bool) -> None:
        name, renewal = name_of(node), {"renewTime": micro_timestamp(self._clock.now())}
        owner = {"apiVersion": "v1", "kind": "Node", "name": name, "uid": uid_of(node)}
        lease = {
            "metadata": {"namespace": LEASE_NAMESPACE, "name": name, "ownerReferences": [owner]},
            "spec": {"holderIdentity": name, "leaseDurationSeconds": LEASE_SECONDS} | renewal,
        }
        try:
            await client.patch(LEASES, Key(LEASE_NAMESPACE, name), lease if take_over else {"spec": renewal})
        except ApiError as error:
            if error.code != 404:
                raise
            await client.create(LEASES, lease)
