"""Runs the pods that are bound to this process's nodes."""

from minik8s.api.fit import granted_spec, requests_of
from minik8s.api.objects import Key, Object, is_deleting, key_of, name_of, uid_of
from minik8s.api.pods import is_finished, node_of
from minik8s.api.resources import NODES, PODS
from minik8s.api.times import parse_timestamp
from minik8s.runtime.actions import Delete, Event, Plan, Requeue
from minik8s.runtime.client import Client
from minik8s.runtime.context import Context
from minik8s.runtime.controller import Loop
from minik8s.runtime.events import Source

from ..nodes.admission import Rejection, Tenant, obstacle_to_resize, rejection_of
from ..nodes.hosts import Host, Hosts
from . import lifecycle
from .addresses import Addresses, pod_range
from .containers import Containers
from .lifecycle import Sandbox

PodKey = tuple[Host, Key]


def _by_node(pod: Object) -> tuple[str]:
    return (node_of(pod),)


class PodLoop(Loop[PodKey]):
    name = "kubelet"
    workers = 32

    def __init__(self, context: Context, hosts: Hosts) -> None:
        super().__init__(context)
        self._hosts, self._addresses = hosts, Addresses()
        self._crowded: set[PodKey] = set()  # pods that wait for an address, or for room to grow
        context.informers.get(PODS, "spec.nodeName!=")
        self._pods, self._nodes = self.cache(PODS), self.cache(NODES)
        self._pods.subscribe(self._pod_changed)
        self._nodes.subscribe(self._node_changed)
        hosts.on_start(self._queue_pods)

    def acting_for(self, key: PodKey) -> tuple[Client, Source]:
        return key[0].client, key[0].source

    def _pod_changed(self, old: Object | None, new: Object | None) -> None:
        pod = new or old
        if not pod or not (host := self._hosts.get(node_of(pod))):
            return
        uid, status = uid_of(pod), pod["status"]
        if new is None or is_finished(pod):
            host.tenants.remove(uid)
            self._addresses.release(uid)
        elif old is None and "startTime" in status:  # an earlier kubelet started it
            host.tenants.add(uid, granted_spec(pod), parse_timestamp(status["startTime"]))
            host.images.update(container["image"] for container in status.get("containerStatuses", ()))
            if "podIP" in status and not pod["spec"].get("hostNetwork"):
                self._addresses.claim(uid, status["podIP"])
        if new:
            self.queue.add((host, key_of(pod)))
        if self._crowded and (new is None or is_finished(new) or (old and old["spec"] != new["spec"])):
            self._retry_crowded(host)

    def _retry_crowded(self, host: Host) -> None:
        for key in [key for key in self._crowded if key[0] is host]:
            self._crowded.remove(key)
            self.queue.add(key)

    def _node_changed(self, old: Object | None, new: Object | None) -> None:
        if new and not old and (host := self._hosts.get(name_of(new))):
            self._queue_pods(host)

    def _queue_pods(self, host: Host) -> None:
        for pod in self._pods.find(_by_node, host.name):
            self.queue.add((host, key_of(pod)))

    async def sync(self, key: PodKey) -> Plan:
        host, pod = key[0], self._pods.get(key[1])
        if not host.running or not pod or node_of(pod) != host.name:
            return []
        containers = Containers(pod, self.clock.now(), host.images)
        if is_deleting(pod):
            return [*([] if is_finished(pod) else lifecycle.end(containers)), *_confirm_deletion(pod)]
        if is_finished(pod) or not (node := self._nodes.get(Key("", host.name))):
            return []
        if tenant := host.tenants.get(uid_of(pod)):
            return self._run(host, node, tenant, containers)
        if rejection_of(pod, node, host.tenants):
            # The scheduler may have seen a newer node than our cache has, and a rejection is for good.
            node = await host.client.get(NODES, key_of(node))
            if self._pods.get(key[1]) is not pod:
                return []
            if rejection := rejection_of(pod, node, host.tenants):
                return lifecycle.reject(pod, rejection, containers.now)
        return self._run(host, node, host.tenants.add(uid_of(pod), pod["spec"], containers.now), containers)

    def _run(self, host: Host, node: Object, tenant: Tenant, containers: Containers) -> Plan:
        pod, later = containers.pod, []
        if deadline := pod["spec"].get("activeDeadlineSeconds"):
            if (remaining := self.clock.remaining(tenant.since, deadline)) <= 0:
                return lifecycle.expire(containers)
            later.append(Requeue(remaining))
        host_ip, network = host.machine.address, pod_range(host.machine, node)
        pod_ip = host_ip if pod["spec"].get("hostNetwork") else self._addresses.assign(uid_of(pod), network)
        obstacle = _grant_resize(pod, node, host, tenant)
        plan = [*lifecycle.run(containers, Sandbox(host_ip, pod_ip), obstacle), *later]
        if pod_ip is None:
            message = f"Failed to create pod sandbox: no IP addresses available in range set: {network}"
            plan.append(Event(pod, "FailedCreatePodSandBox", message, warning=True))
        if pod_ip is None or (obstacle and obstacle.reason == "Deferred"):
            self._crowded.add((host, key_of(pod)))
        return plan


def _grant_resize(pod: Object, node: Object, host: Host, tenant: Tenant) -> Rejection | None:
    """If the pod's requests have changed, counts the new ones or says why the node cannot."""
    if pod["metadata"].get("generation") == 1 or (requests := requests_of(pod["spec"])) == tenant.requests:
        return None
    if not (obstacle := obstacle_to_resize(requests, tenant, node, host.tenants)):
        host.tenants.add(uid_of(pod), pod["spec"], tenant.since)
    return obstacle


def _confirm_deletion(pod: Object) -> Plan:
    """Deleting with no grace period tells the API server that the containers are gone."""
    return [Delete(PODS, pod, grace_period=0)] if pod["metadata"].get("deletionGracePeriodSeconds") else []
