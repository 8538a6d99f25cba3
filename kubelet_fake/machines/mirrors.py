"""Keeps a mirror pod in the API for each static pod. The pod loop runs it, unless it is one of the control plane's."""

from dataclasses import dataclass

from minik8s.api.errors import ApiError
from minik8s.api.objects import Key, Object, annotations_of, is_deleting, key_of, name_of, uid_of
from minik8s.api.pods import MIRROR, node_of
from minik8s.api.resources import NODES, PODS
from minik8s.runtime.actions import Action, Create, Delete, Execution, Plan, update_status
from minik8s.runtime.client import Client
from minik8s.runtime.context import Context
from minik8s.runtime.controller import Loop
from minik8s.runtime.events import Source

from ..nodes.admission import is_mirror
from .node import Fleet, Node
from .static_pods import read_manifests, static_pod

RETRY_SECONDS = 5


def _mirrored_node(pod: Object) -> tuple[str, ...]:
    return (node_of(pod),) if is_mirror(pod) else ()


class MirrorLoop(Loop[Node]):
    name = "kubelet-mirror-pods"

    def __init__(self, context: Context, fleet: Fleet) -> None:
        super().__init__(context)
        self._fleet = fleet
        self._pods = self.watch(PODS, lambda pod: filter(None, map(fleet.get, _mirrored_node(pod))))
        self._nodes = self.watch(NODES, self._with_static_pods, when=lambda old, new: False)
        fleet.on_processes_change(self.queue.add)

    def _with_static_pods(self, node: Object) -> list[Node]:
        name, own = name_of(node), self._fleet.control_plane
        may_have_some = name in self._fleet.with_files or (own and own.node.name == name)
        return [found] if may_have_some and (found := self._fleet.get(name)) else []

    def acting_for(self, key: Node) -> tuple[Client, Source]:
        return key.host.client, key.host.source

    async def sync(self, key: Node) -> Plan:
        if not key.host.running or not (owner := self._nodes.get(Key("", key.name))):
            return []
        manifests = read_manifests(key).values() if key.has_files else ()
        wanted = {key_of(pod): pod for pod in reversed([static_pod(manifest, key.name) for manifest in manifests])}
        wanted |= {key_of(member.pod): member.pod | {"status": member.pod_status} for member in key.members}
        plan: list[Action] = []
        for mirror in self._pods.find(_mirrored_node, key.name):
            pod = wanted.pop(key_of(mirror), None)
            is_outdated = pod and uid_of(pod) != annotations_of(mirror)[MIRROR]
            if not pod or is_outdated or ("status" in pod and is_deleting(mirror)):
                plan.append(Delete(PODS, mirror, grace_period=0))
            elif "status" in pod:
                plan += update_status(PODS, mirror, mirror["status"] | pod["status"])
        return plan + [_Mirror(key, mirror_of(pod, owner)) for pod in wanted.values()]


def mirror_of(pod: Object, node: Object) -> Object:
    owner = {"apiVersion": "v1", "kind": "Node", "name": name_of(node), "uid": uid_of(node), "controller": True}
    metadata = {name: value for name, value in pod["metadata"].items() if name != "uid"}
    return {**pod, "metadata": metadata | {"ownerReferences": [owner]}, "status": {}}


@dataclass(frozen=True)
class _Mirror(Action):
    """One that is refused does not hold up the others."""

    node: Node
    pod: Object

    async def run(self, execution: Execution) -> None:
        try:
            await Create(PODS, self.pod).run(execution)
        except ApiError as error:
            if error.code not in (400, 403, 404, 422):
                raise
            key = str(key_of(self.pod))
            self.node.complain(key, f'mirror.go] "Failed creating a mirror pod" pod="{key}" err="{error.message}"')
            if error.code in (403, 404):  # its namespace may yet come, or a quota make room
                execution.requeues.append(RETRY_SECONDS)
