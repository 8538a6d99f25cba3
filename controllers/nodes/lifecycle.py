"""Node lifecycle: notices a silent node, and turns each node's conditions into taints and unready pods.

It evicts nothing itself. Its NoExecute taints tell the taint eviction controller to.
"""

import asyncio
from collections.abc import Mapping, Sequence

from minik8s.api.conditions import conditions_of, find_condition, with_condition
from minik8s.api.errors import ApiError
from minik8s.api.nodes import LEASE_NAMESPACE, taints_of
from minik8s.api.objects import Key, Object, key_of, labels_of, name_of
from minik8s.api.pods import by_node, is_ready
from minik8s.api.resources import LEASES, NODES, PODS
from minik8s.runtime.actions import Action, Event, Plan, Together, Update
from minik8s.runtime.process import run_together

from ..base import ManagedController
from .heartbeats import Beat, Heartbeats, Timing, beat_of
from .taints import is_down, is_evicting, readiness_of, wanted_taints
from .zones import Limits, Zones

KUBELET_CONDITIONS = ("Ready", "MemoryPressure", "DiskPressure", "PIDPressure")
BETA_LABELS = {"kubernetes.io/os": "beta.kubernetes.io/os", "kubernetes.io/arch": "beta.kubernetes.io/arch"}


class NodeLifecycleController(ManagedController):
    name = "node-lifecycle-controller"
    aliases = ("nodelifecycle",)
    event_source = "node-controller"
    resource = NODES
    workers = 8

    def set_up(self) -> None:
        flags = self.options
        self.pods, self.leases = self.cache(PODS), self.cache(LEASES)
        self.timing = Timing(
            self.clock, flags.node_monitor_period, flags.node_monitor_grace_period, flags.node_startup_grace_period
        )
        self.heartbeats = Heartbeats(self.timing)
        limits = Limits(
            flags.node_eviction_rate,
            flags.secondary_node_eviction_rate,
            flags.large_cluster_size_threshold,
            flags.unhealthy_zone_threshold,
        )
        self.zones = Zones(limits)
        self.objects.subscribe(self._announce)

    def _announce(self, old: Object | None, new: Object | None) -> None:
        if not (old and new) and (node := new or old):
            name = name_of(node)
            news = f"Registered Node {name} in Controller" if new else f"Removing Node {name} from Controller"
            reason = "RegisteredNode" if new else "RemovingNode"
            self.context.events.record(*self.acting_for(key_of(node)), node, reason, f"Node {name} event: {news}")

    def is_relevant(self, old: Object, new: Object) -> bool:
        return _outline(old) != _outline(new)

    async def reconcile(self, node: Object) -> Plan:
        now, name = self.clock.now(), name_of(node)
        if self._is_lost(node):
            return plan_lost(node, now)
        pods = self.pods.find(by_node, name) if is_down(node) else []
        return [*plan_node(node, now, evict=self.zones.may_evict(node)), *plan_unready_pods(pods, now)]

    def _is_lost(self, node: Object) -> bool:
        """Whether the node has outstayed its grace period, and its status does not say so yet."""
        beat = beat_of(node, self.leases.get(Key(LEASE_NAMESPACE, name_of(node))))
        return self.heartbeats.is_lost(name_of(node), beat) and readiness_of(node) != "Unknown"

    async def run(self) -> None:
        await self.caches_synced()
        await run_together(super().run(), self._monitor())

    async def _monitor(self) -> None:
        while True:
            await self._check_heartbeats()
            was_all_down, nodes = self.zones.all_down, self.objects.all()
            period = self.timing.real_period(len(nodes))
            # No eviction begins while it may yet turn out that every node is down.
            elapsed = 0 if self.heartbeats.many_are_late() else period * self.clock.speed
            self.zones.check(nodes, elapsed)
            if self.zones.all_down != was_all_down:
                self.log.info("a node is Ready again" if was_all_down else "no node is Ready, so no pod is evicted")
            for node in nodes:
                if self._is_lost(node) or (is_down(node) and self.zones.may_evict(node) != is_evicting(node)):
                    self.queue.add(key_of(node))
            await asyncio.sleep(period)

    async def _check_heartbeats(self) -> None:
        beats = self._beats(self.leases.all())
        if self.heartbeats.would_be_late(beats):
            # The silence may be our watch's, or the API server's.
            try:
                leases, _ = await self.client.unqueued().list_all(LEASES, LEASE_NAMESPACE)
            except ApiError as error:
                self.log.debug("cannot read the nodes' leases, so no node is blamed: %s", error)
                self.heartbeats.forgive()
                return
            beats = self._beats(leases)
        self.heartbeats.check(beats)

    def _beats(self, leases: Sequence[Object]) -> Mapping[str, Beat]:
        by_key = {key_of(lease): lease for lease in leases}
        return {name_of(n): beat_of(n, by_key.get(Key(LEASE_NAMESPACE, name_of(n)))) for n in self.objects.all()}


def _outline(node: Object) -> tuple[object, ...]:
    """All of a node that matters here: not the times of its heartbeats."""
    return node["spec"], labels_of(node), [(c["type"], c["status"]) for c in conditions_of(node)]


def plan_lost(node: Object, now: float) -> Plan:
    """Nothing that the kubelet last said can be trusted any more."""
    conditions = conditions_of(node)
    for type_ in KUBELET_CONDITIONS:
        if (last := find_condition(conditions, type_)) is None:
            never = {"reason": "NodeStatusNeverUpdated", "message": "Kubelet never posted node status."}
            unknown = {"type": type_, "lastHeartbeatTime": node["metadata"]["creationTimestamp"]} | never
        else:
            unknown = last | {"reason": "NodeStatusUnknown", "message": "Kubelet stopped posting node status."}
        conditions = with_condition(conditions, unknown | {"status": "Unknown"}, now)
    news = Event(node, "NodeNotReady", f"Node {name_of(node)} status is now: NodeNotReady")
    lost = node | {"status": node["status"] | {"conditions": conditions}}
    return [Update(NODES, lost, "status", on_success=news if readiness_of(node) == "True" else None)]


def plan_node(node: Object, now: float, *, evict: bool) -> Plan:
    """Sets the taints right, and the labels that repeat others under their older names."""
    taints, labels = wanted_taints(node, now, evict=evict), dict(labels_of(node))
    labels |= {beta: labels[stable] for stable, beta in BETA_LABELS.items() if stable in labels}
    if (taints, labels) == (taints_of(node), labels_of(node)):
        return []
    changed = {"metadata": node["metadata"] | {"labels": labels}, "spec": node["spec"] | {"taints": taints}}
    return [Update(NODES, node | changed)]


def plan_unready_pods(pods: Sequence[Object], now: float) -> Plan:
    """Takes the pods of a node that is down out of their Services, which its kubelet may be unable to do."""
    updates = [_unready(pod, now) for pod in pods if is_ready(pod)]
    return [Together(updates)] if updates else []


def _unready(pod: Object, now: float) -> Action:
    ready = (find_condition(conditions_of(pod), "Ready") or {}) | {"status": "False"}
    status = pod["status"] | {"conditions": with_condition(conditions_of(pod), ready, now)}
    news = Event(pod, "NodeNotReady", "Node is not ready", warning=True)
    return Update(PODS, pod | {"status": status}, "status", on_success=news)
