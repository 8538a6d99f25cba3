"""Deletes the pods of a node with a NoExecute taint, once they no longer tolerate it. No budget is asked."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from minik8s.api.nodes import TAINT_NOT_READY, TAINT_UNREACHABLE, taints_of, tolerates
from minik8s.api.objects import Key, Object, is_deleting, key_of, name_of, uid_of
from minik8s.api.pods import by_node, node_of
from minik8s.api.resources import NODES, PODS
from minik8s.runtime.actions import Delete, Event, Plan, Requeue, update_status

from ..base import ManagedLoop
from .pods import disrupted_status

DEFAULT_TOLERATIONS = [
    {"key": key, "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 300}
    for key in (TAINT_NOT_READY, TAINT_UNREACHABLE)
]
"""What admission gives every pod that has no tolerations of its own for these taints."""


class _Countdown(NamedTuple):
    pod_uid: str
    began: float


class TaintEvictionController(ManagedLoop):
    name = "taint-eviction-controller"
    workers = 8

    def set_up(self) -> None:
        self._countdowns: dict[Key, _Countdown] = {}
        """Of the pods that tolerate a taint only for a while. A restart begins them anew."""
        self.nodes = self.cache(NODES)
        self.pods = self.watch(PODS, self._if_concerned, lambda old, new: _placement(old) != _placement(new))
        self.nodes.subscribe(self._node_changed)

    def _if_concerned(self, pod: Object) -> list[Key]:
        return [key_of(pod)] if self._taints_for(pod) or key_of(pod) in self._countdowns else []

    def _node_changed(self, old: Object | None, new: Object | None) -> None:
        if _no_execute(old) != _no_execute(new) and (node := new or old):
            for pod in self.pods.find(by_node, name_of(node)):
                self.queue.add(key_of(pod))

    def _taints_for(self, pod: Object) -> list[Object]:
        return _no_execute(self.nodes.get(Key("", node_of(pod))))

    async def sync(self, key: Key) -> Plan:
        pod, countdown = self.pods.get(key), self._countdowns.pop(key, None)
        if pod is None or is_deleting(pod):
            return []
        if countdown and countdown.pod_uid != uid_of(pod):
            countdown = None
        seconds = tolerated_for(pod, self._taints_for(pod), self.options.pod_eviction_timeout)
        if seconds == math.inf:
            return [Event(pod, "TaintManagerEviction", f"Cancelling deletion of Pod {key}")] if countdown else []
        countdown = self._countdowns[key] = countdown or _Countdown(uid_of(pod), self.clock.now())
        remaining = self.clock.remaining(countdown.began, seconds)
        return [Requeue(remaining)] if remaining > 0 else plan_eviction(pod, self.clock.now())


def _placement(pod: Object) -> tuple[object, ...]:
    return node_of(pod), pod["spec"].get("tolerations")


def _no_execute(node: Object | None) -> list[Object]:
    return [taint for taint in taints_of(node) if taint["effect"] == "NoExecute"] if node else []


def tolerated_for(pod: Object, taints: Sequence[Object], default_seconds: float) -> float:
    """The simulated seconds for which the pod may stay: the shortest that it allows for any of the taints."""

    def seconds(taint: Object) -> float:
        toleration = next((t for t in pod["spec"].get("tolerations") or () if tolerates(t, taint)), None)
        if toleration is None:
            return 0
        return default_seconds if toleration in DEFAULT_TOLERATIONS else toleration.get("tolerationSeconds", math.inf)

    return min(map(seconds, taints), default=math.inf)


def plan_eviction(pod: Object, now: float) -> Plan:
    status = disrupted_status(pod, "DeletionByTaintManager", "Taint manager: deleting due to NoExecute taint", now)
    news = Event(pod, "TaintManagerEviction", f"Marking for deletion Pod {key_of(pod)}")
    return [*update_status(PODS, pod, status), Delete(PODS, pod, on_success=news)]
