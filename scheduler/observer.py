"""Turns what the informers see into changes to the scheduler's cache and queue."""

from minik8s.api.objects import Object, dig, is_deleting, labels_of, name_of, uid_of
from minik8s.api.pods import is_finished, node_of

from .cache import Cluster
from .framework import Change
from .pod_info import PodInfo
from .queue import SchedulingQueue


class Observer:
    def __init__(self, scheduler_name: str, cluster: Cluster, queue: SchedulingQueue) -> None:
        self._name, self._cluster, self._queue = scheduler_name, cluster, queue
        storage = cluster.storage
        for cache in (storage.claims, storage.volumes, storage.classes):
            cache.subscribe(lambda old, new: queue.notify(Change.STORAGE))
        cluster.namespaces.subscribe(lambda old, new: queue.notify(Change.NAMESPACE))

    def node_changed(self, old: Object | None, new: Object | None) -> None:
        if new:
            self._cluster.set_node(new)
        elif old:
            self._cluster.remove_node(name_of(old))
        if not (old and new) or _terms(old) != _terms(new):
            self._queue.notify(Change.NODE)

    def pod_changed(self, old: Object | None, new: Object | None) -> None:
        if new and not is_finished(new) and node_of(new):
            self._bound(new)
        elif new and self._is_ours(new):
            self._pending(new)
        elif pod := new or old:
            self._gone(uid_of(pod))

    def _is_ours(self, pod: Object) -> bool:
        spec = pod["spec"]
        is_over = is_finished(pod) or is_deleting(pod)
        return spec.get("schedulerName") == self._name and not spec.get("schedulingGates") and not is_over

    def _bound(self, pod: Object) -> None:
        uid, node = uid_of(pod), node_of(pod)
        self._queue.remove(uid)
        if (known := self._cluster.placed(uid, node)) and known.describes(pod):
            known.pod = pod
            return
        had_room = bool(self._cluster.nomination(uid)) | self._cluster.displace(uid)
        self._cluster.place(PodInfo(pod), node)
        self._queue.notify(Change.POD_CAME)
        if had_room:
            self._queue.notify(Change.POD_LEFT)

    def _pending(self, pod: Object) -> None:
        entry = self._queue.entries.get(uid_of(pod))
        if entry and entry.info.spec == pod["spec"] and entry.info.labels == labels_of(pod):
            entry.info.pod = pod
            return
        info = PodInfo(pod)
        # A nomination in the status of a pod that is new to us was made by an earlier leader.
        nominated = self._cluster.nomination(info.uid) if entry else pod["status"].get("nominatedNodeName", "")
        self._cluster.nominate(info, nominated)
        self._queue.add(info)

    def _gone(self, uid: str) -> None:
        had_room = bool(self._cluster.nomination(uid)) | self._cluster.displace(uid)
        if entry := self._queue.remove(uid):
            self._cluster.nominate(entry.info, "")
            if entry.work:
                entry.work.cancel()
        if had_room:
            self._queue.notify(Change.POD_LEFT)


def _terms(node: Object) -> tuple[object, ...]:
    """All that filters read of a node. A heartbeat changes none of it."""
    return labels_of(node), node["spec"], dig(node, "status", "allocatable")
