"""Removes the pods that no kubelet ever will, and the oldest finished ones when there are too many."""

from collections.abc import Sequence

from minik8s.api.nodes import taints_of
from minik8s.api.objects import Key, Object, is_deleting, key_of, name_of
from minik8s.api.pods import by_node, is_finished, node_of
from minik8s.api.resources import NODES, PODS
from minik8s.runtime.actions import Delete, Plan, Requeue, Together, update_status

from ..base import ManagedLoop
from .pods import disrupted_status
from .taints import readiness_of

TAINT_OUT_OF_SERVICE = "node.kubernetes.io/out-of-service"
QUARANTINE, SHORTEST_QUARANTINE = 40, 2.0
"""How long a node must be missing, since its kubelet may register it again: simulated, and at least real, seconds."""
COUNT_DELAY = 20
FINISHED_PODS = Key("", "finished pods")
"""The key for counting them. Every other key is a pod's."""


def _if_finished(pod: Object) -> tuple[bool, ...]:
    return (True,) if is_finished(pod) and not is_deleting(pod) else ()


class PodGarbageCollector(ManagedLoop):
    name = "pod-garbage-collector-controller"
    aliases = ("podgc",)

    def set_up(self) -> None:
        self._missing_since: dict[str, float] = {}
        self.pods, self.nodes = self.cache(PODS), self.cache(NODES)
        self.pods.subscribe(self._pod_changed)
        self.nodes.subscribe(self._node_changed)

    def _pod_changed(self, old: Object | None, new: Object | None) -> None:
        if new is None:
            if old and node_of(old) in self._missing_since and not self.pods.find(by_node, node_of(old)):
                del self._missing_since[node_of(old)]
            return
        node = self._node_of(new)
        if is_abandoned(new, node) or (node_of(new) and node is None):
            self.queue.add(key_of(new))
        if is_finished(new) and self.options.terminated_pod_gc_threshold > 0:
            self.queue.add_after(FINISHED_PODS, self.clock.wall(COUNT_DELAY))

    def _node_changed(self, old: Object | None, new: Object | None) -> None:
        if new:
            self._missing_since.pop(name_of(new), None)
        if (node := new or old) and (new is None or is_out_of_service(new)):
            for pod in self.pods.find(by_node, name_of(node)):
                self.queue.add(key_of(pod))

    def _node_of(self, pod: Object) -> Object | None:
        return self.nodes.get(Key("", node_of(pod)))

    async def sync(self, key: Key) -> Plan:
        if key == FINISHED_PODS:
            return plan_surplus(self.pods.find(_if_finished, True), self.options.terminated_pod_gc_threshold)
        if not (pod := self.pods.get(key)):
            return []
        node, now = self._node_of(pod), self.clock.now()
        if node or not node_of(pod):
            return plan_removal(pod, pod["status"]) if is_abandoned(pod, node) else []
        quarantine = max(self.clock.wall(QUARANTINE), SHORTEST_QUARANTINE)
        if (remaining := self._missing_since.setdefault(node_of(pod), now) + quarantine - now) > 0:
            return [Requeue(remaining)]
        if await self.client.find(NODES, Key("", node_of(pod))):  # the cache is behind
            return [Requeue(quarantine)]
        return plan_removal(pod, disrupted_status(pod, "DeletionByPodGC", "PodGC: node no longer exists", now))


def is_out_of_service(node: Object) -> bool:
    """Whether an admin has vouched that the node is really off, so that its pods cannot be running."""
    return any(taint["key"] == TAINT_OUT_OF_SERVICE for taint in taints_of(node)) and readiness_of(node) != "True"


def is_abandoned(pod: Object, node: Object | None) -> bool:
    """Whether the pod is terminating with no kubelet to finish the job."""
    return is_deleting(pod) and (is_out_of_service(node) if node else not node_of(pod))


def plan_removal(pod: Object, status: Object) -> Plan:
    """The pod fails first, so that a Job can count it."""
    failure = [] if is_finished(pod) else update_status(PODS, pod, status | {"phase": "Failed"})
    only_finalizers_remain = pod["metadata"].get("deletionGracePeriodSeconds") == 0
    return failure if only_finalizers_remain else [*failure, Delete(PODS, pod, grace_period=0)]


def plan_surplus(finished: Sequence[Object], threshold: int) -> Plan:
    """Evicted pods go first, and then the oldest."""
    if len(finished) <= threshold:
        return []

    def worth(pod: Object) -> tuple[bool, str, str]:
        return pod["status"].get("reason") != "Evicted", pod["metadata"]["creationTimestamp"], name_of(pod)

    surplus = sorted(finished, key=worth)[: len(finished) - threshold]
    return [Together([Delete(PODS, pod, grace_period=0) for pod in surplus])]
