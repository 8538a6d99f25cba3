"""Registers each node, and keeps its status true."""

from dataclasses import dataclass

from minik8s.api.conditions import conditions_of, find_condition
from minik8s.api.objects import Key, Object, key_of, labels_of, name_of
from minik8s.api.resources import NODES
from minik8s.runtime.actions import Action, Create, Event, Execution, Patch, Plan, update_status
from minik8s.runtime.client import Client
from minik8s.runtime.context import Context
from minik8s.runtime.controller import Loop
from minik8s.runtime.events import Source

from .hosts import Host, Hosts
from .machine import Machine

_ANNOUNCEMENTS = {
    "MemoryPressure": "NodeHasSufficientMemory",
    "DiskPressure": "NodeHasNoDiskPressure",
    "PIDPressure": "NodeHasSufficientPID",
    "Ready": "NodeReady",
}


class NodeStatusLoop(Loop[Key]):
    name = "kubelet-node-status"
    workers = 16

    def __init__(self, context: Context, hosts: Hosts) -> None:
        super().__init__(context)
        self._hosts = {Key("", host.name): host for host in hosts}
        self._nodes = self.watch(NODES, lambda node: self._hosts.keys() & {key_of(node)})
        hosts.on_start(lambda host: self.queue.add(Key("", host.name)))
        for key in self._hosts:
            self.queue.add(key)

    def acting_for(self, key: Key) -> tuple[Client, Source]:
        return self._hosts[key].client, self._hosts[key].source

    async def sync(self, key: Key) -> Plan:
        host, node = self._hosts[key], self._nodes.get(key)
        if not host.running:
            return []
        if not host.registered:
            return [*register(host.machine, node, self.clock.now()), _Registered(host)]
        return report(host.machine, node, self.clock.now()) if node else []


@dataclass(frozen=True)
class _Registered(Action):
    host: Host

    async def run(self, execution: Execution) -> None:
        self.host.registered = True


def register(machine: Machine, node: Object | None, now: float) -> Plan:
    """What a kubelet does when it starts."""
    starting = _event(machine.name, "Starting", "Starting kubelet.")
    if node is None:
        node = machine.new_node(now)
        return [Create(NODES, node), starting, *_announce(node, [], conditions_of(node))]
    plan = [*report(machine, node, now), starting]
    if not machine.own_labels.items() <= labels_of(node).items():
        plan.append(Patch(NODES, node, {"metadata": {"labels": machine.own_labels}}))
    return plan


def report(machine: Machine, node: Object, now: float) -> Plan:
    """Undoes what others wrote over the kubelet's part of the status, such as the node controller's Unknown."""
    status = machine.status(node, now)
    return [*update_status(NODES, node, status), *_announce(node, conditions_of(node), status["conditions"])]


def _announce(node: Object, before: list[Object], after: list[Object]) -> list[Event]:
    def status(conditions: list[Object], type_: str) -> str | None:
        return (find_condition(conditions, type_) or {}).get("status")

    name = name_of(node)
    changed = (reason for type_, reason in _ANNOUNCEMENTS.items() if status(before, type_) != status(after, type_))
    return [_event(name, reason, f"Node {name} status is now: {reason}") for reason in changed]


def _event(name: str, reason: str, message: str) -> Event:
    # A kubelet gives the node's name as its UID, and `kubectl describe node` looks for that.
    return Event({"apiVersion": "v1", "kind": "Node", "metadata": {"name": name, "uid": name}}, reason, message)
