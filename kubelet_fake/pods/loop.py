"""Runs the pods that are bound to this process's nodes."""

from functools import partial

from minik8s.api.fit import granted_spec, requests_of
from minik8s.api.objects import Key, Object, is_deleting, key_of, name_of, uid_of
from minik8s.api.pods import by_node, is_finished, node_of
from minik8s.api.resources import NODES, PERSISTENT_VOLUMES, PODS, SERVICES
from minik8s.api.times import parse_timestamp
from minik8s.runtime.actions import Delete, Plan
from minik8s.runtime.client import Client
from minik8s.runtime.controller import Loop
from minik8s.runtime.events import Source

from ..machines.control_plane import is_member
from ..nodes.admission import Rejection, Tenant, obstacle_to_resize, rejection_of
from ..nodes.hosts import Host, Hosts
from ..volumes.references import References
from . import status
from .addresses import pod_range
from .runtime import Runtime
from .sandbox import Sandbox, Sandboxes

PodKey = tuple[Host, Key]

DEADLINE_MESSAGE = "Pod was active on the node longer than the specified deadline"


class PodLoop(Loop[PodKey]):
    """A pod is synced when it changes, when something that it refers to does, and when one of its processes ends."""

    name = "kubelet"
    workers = 32

    def __init__(self, runtime: Runtime, hosts: Hosts, sandboxes: Sandboxes) -> None:
        super().__init__(runtime.context)
        self._runtime, self._hosts, self._sandboxes = runtime, hosts, sandboxes
        self._crowded: set[PodKey] = set()  # pods that wait for an address, or for room to grow
        self._inherited: set[str] = set()  # the UIDs of pods that an earlier process ran, until they run again
        self.context.informers.get(PODS, "spec.nodeName!=")
        self._pods, self._nodes, self._references = self.cache(PODS), self.cache(NODES), References(self.cache)
        self._volumes = self.cache(PERSISTENT_VOLUMES)
        self.cache(SERVICES)
        self._pods.subscribe(self._pod_changed)
        self._nodes.subscribe(self._node_changed)
        self._volumes.subscribe(runtime.storage.volume_changed)
        hosts.on_start(self._queue_pods)
        for host in hosts:
            runtime.network.node_interface(host.name, host.machine.address)

    @property
    def has_resumed(self) -> bool:
        """Whether every pod that was running before this loop began is running again."""
        return all(informer.synced.is_set() for informer in self._informers) and not self._inherited

    def acting_for(self, key: PodKey) -> tuple[Client, Source]:
        return key[0].client, key[0].source

    async def run(self) -> None:
        await self.caches_synced()
        living = {uid_of(pod) for pod in self._pods.all() if not is_finished(pod)}
        self._runtime.storage.drop_orphans(living, set(map(uid_of, self._volumes.all())))
        await super().run()

    def _pod_changed(self, old: Object | None, new: Object | None) -> None:
        pod = new or old
        if not pod or not (host := self._hosts.get(node_of(pod))) or is_member(pod):
            return
        uid, key, addresses = uid_of(pod), key_of(pod), self._runtime.addresses
        if new is None or is_finished(pod):
            host.tenants.remove(uid)
        elif old is None and "startTime" in pod["status"]:
            host.tenants.add(uid, granted_spec(pod), parse_timestamp(pod["status"]["startTime"]))
            if address := pod["status"].get("podIP"):
                self._inherited.add(uid)
                if not pod["spec"].get("hostNetwork"):
                    addresses.claim(uid, address)
        self.queue.add((host, key))
        if new is None or is_finished(new):
            addresses.release(uid)
            self._inherited.discard(uid)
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
        for pod in self._pods.find(by_node, host.name):
            self.queue.add((host, key_of(pod)))

    def _wake(self, key: PodKey, seconds: float = 0) -> None:
        if seconds > 0:
            self.queue.add_after(key, seconds)
        else:
            self.queue.add(key)

    async def sync(self, key: PodKey) -> Plan:
        host, pod, sandbox = key[0], self._pods.get(key[1]), self._sandboxes.get(key[1])
        if sandbox and (not pod or uid_of(pod) != uid_of(sandbox.pod)):
            self._sandboxes.remove(key[1])
            self.queue.cancel(key)  # such as the renewal of its token
        if not pod or node_of(pod) != host.name or is_member(pod):
            return []
        sandbox = await self._catch_up(key, pod)
        if not host.running:
            return []
        if is_finished(pod):
            return _confirm_deletion(pod)
        if is_deleting(pod):
            return await self._end(sandbox or self._new_sandbox(key, pod))
        if not (node := self._nodes.get(Key("", host.name))):
            return []
        if not (tenant := host.tenants.get(uid_of(pod))):
            if rejection_of(pod, node, host.tenants):
                # The scheduler may have seen a newer node than our cache has, and a rejection is for good.
                node = await host.client.get(NODES, key_of(node))
                if self._pods.get(key[1]) is not pod:
                    return []
                if rejection := rejection_of(pod, node, host.tenants):
                    return status.reject(pod, rejection, self.clock.now())
            tenant = host.tenants.add(uid_of(pod), pod["spec"], self.clock.now())
        return await self._run(sandbox or self._new_sandbox(key, pod), node, tenant)

    async def _catch_up(self, key: PodKey, pod: Object) -> Sandbox | None:
        """The part that writes nothing: a node's containers run even while its kubelet is stopped."""
        if not (sandbox := self._sandboxes.get(key[1])):
            if "startTime" not in pod["status"]:
                return None
            sandbox = self._new_sandbox(key, pod)
        sandbox.pod = pod
        if uid_of(pod) in self._inherited:
            await sandbox.resume(pod["status"]["podIP"])
            self._inherited.discard(uid_of(pod))
        if is_finished(pod):
            sandbox.release()
        return sandbox

    def _new_sandbox(self, key: PodKey, pod: Object) -> Sandbox:
        return self._sandboxes.add(Sandbox(self._runtime, self._references, key[0], pod, partial(self._wake, key)))

    async def _run(self, sandbox: Sandbox, node: Object, tenant: Tenant) -> Plan:
        pod, host = sandbox.pod, sandbox.host
        sandbox.cause = sandbox.cause or self._cause_to_end(sandbox, tenant)
        if sandbox.cause:
            return await self._end(sandbox)
        obstacle = _grant_resize(pod, node, host, tenant)
        if obstacle and obstacle.reason == "Deferred":
            self._crowded.add((host, key_of(pod)))
        if await sandbox.mount_volumes() and not sandbox.interface:
            self._connect(sandbox, node)
        await sandbox.run(granted_spec(pod) if obstacle else pod["spec"])
        return await self._end(sandbox) if sandbox.is_done else status.run(pod, self._observed(sandbox), obstacle)

    def _cause_to_end(self, sandbox: Sandbox, tenant: Tenant) -> dict[str, str]:
        if overflow := sandbox.volumes.overflow(sandbox.pod):
            sandbox.say("Evicted", overflow, warning=True)
            return {"reason": "Evicted", "message": overflow}
        if deadline := sandbox.pod["spec"].get("activeDeadlineSeconds"):
            if (remaining := self.clock.remaining(tenant.since, deadline)) <= 0:
                sandbox.say("DeadlineExceeded", DEADLINE_MESSAGE)
                return {"reason": "DeadlineExceeded", "message": DEADLINE_MESSAGE}
            sandbox.wake(remaining)
        return {}

    def _connect(self, sandbox: Sandbox, node: Object) -> None:
        pod, host = sandbox.pod, sandbox.host
        network = pod_range(host.machine, node)
        if not host.tenants.get(uid_of(pod)):  # it was deleted while its volumes were mounted
            return
        if pod["spec"].get("hostNetwork"):
            sandbox.connect(host.machine.address)
        elif address := self._runtime.addresses.assign(uid_of(pod), network):
            sandbox.connect(address)
        else:
            message = f"Failed to create pod sandbox: no IP addresses available in range set: {network}"
            sandbox.say("FailedCreatePodSandBox", message, warning=True)
            self._crowded.add((host, key_of(pod)))

    async def _end(self, sandbox: Sandbox) -> Plan:
        pod = sandbox.pod
        if not await sandbox.stop():
            return status.run(pod, self._observed(sandbox))
        return [*status.end(pod, self._observed(sandbox), sandbox.cause), *_confirm_deletion(pod)]

    def _observed(self, sandbox: Sandbox) -> status.Observed:
        addresses = sandbox.host.machine.address, sandbox.address
        return status.Observed(sandbox.statuses(), sandbox.is_initialized, *addresses, self.clock.now())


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
