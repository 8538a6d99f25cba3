"""A pod on its node: its network, its volumes, and the order in which its containers start and stop."""

import asyncio
import dataclasses
from collections.abc import Callable, Iterator

from minik8s.api.fit import granted_spec
from minik8s.api.objects import Key, Object, key_of, namespace_of, uid_of

from ..network.interface import Interface
from ..nodes.hosts import Host
from ..programs import program_named
from ..system.cpu import Cpu
from ..system.files import Files, FileSystem, Mount, User
from ..system.inodes import Directory, File
from ..system.process import Namespace, Process
from ..volumes.manager import Volumes
from ..volumes.references import Reader, References
from .backoff import Backoff
from .container import Container
from .instance import readable
from .names import hostname_of, hosts_file, resolv_conf
from .runtime import Runtime
from .sharing import Guest
from .states import EPHEMERAL, INIT, MAIN, STATUS_FIELDS

_SETTLING_TURNS = 6


class Sandbox:
    __slots__ = (
        *("_failures", "_pause", "_retry", "address", "cause", "containers", "host", "interface", "is_unsettled"),
        *("name_files", "pod", "reader", "runtime", "volumes", "wake"),
    )

    def __init__(self, runtime: Runtime, references: References, host: Host, pod: Object, wake: Callable[..., None]):
        self.runtime, self.host, self.pod = runtime, host, pod
        self.wake = wake
        """Has the pod looked at again: now, or after some real seconds."""
        self.reader = Reader(references, host.client, namespace_of(pod), wake)
        self.volumes = Volumes(runtime.storage, host, self.reader)
        self.address = ""
        self.interface: Interface | None = None
        self.name_files: dict[str, File] = {}
        self.containers: dict[str, Container] = {}
        self.cause: dict[str, str] = {}
        """The reason and the message, if the kubelet has decided to end the pod."""
        self.is_unsettled = False
        self._pause: Namespace | None = None
        self._failures: list[str] = []
        self._retry = Backoff()
        self._add_containers(granted_spec(pod) if "startTime" in pod["status"] else pod["spec"])

    @property
    def grace_period(self) -> int:
        usual: int = self.pod["spec"].get("terminationGracePeriodSeconds", 30)
        return int(self.pod["metadata"].get("deletionGracePeriodSeconds", usual))

    @property
    def is_initialized(self) -> bool:
        """It stays so, whatever becomes of a sidecar later."""
        began = any("containerID" in container.status or container.running for container in self.of_kind(MAIN))
        return began or all(map(_lets_the_next_start, self.of_kind(INIT)))

    @property
    def is_done(self) -> bool:
        """Nothing but sidecars is left to run."""
        failed = any(container.is_over and not container.has_succeeded for container in self.of_kind(INIT))
        return failed or all(container.is_over for container in self.of_kind(MAIN))

    def of_kind(self, kind: str) -> list[Container]:
        return [container for container in self.containers.values() if container.kind == kind]

    def statuses(self) -> dict[str, list[Object]]:
        """By the field of the pod's status. Init containers alone keep the order of the spec."""
        found: dict[str, list[Object]] = {}
        for container in sorted(self.containers.values(), key=lambda c: "" if c.kind == INIT else c.spec["name"]):
            found.setdefault(STATUS_FIELDS[container.kind], []).append(container.status)
        return found

    def say(self, reason: str, message: str, container: str = "", *, warning: bool = False) -> None:
        if self.host.running:
            path = f"spec.{self.containers[container].kind}{{{container}}}" if container in self.containers else ""
            about = self.host.client, self.host.source, self.pod
            self.runtime.context.events.record(*about, reason, readable(message), warning=warning, field_path=path)

    def node_interface(self) -> Interface:
        return self.runtime.network.node_interface(self.host.name, self.host.machine.address)

    async def provide_token(self) -> None:
        await self.volumes.provide_token(self.pod, self.runtime.clock.now())
        self._plan_renewal()

    def process_space(self, spec: Object, own: Namespace) -> Namespace:
        if (target := self.containers.get(spec.get("targetContainerName", ""))) and target.running:
            return Guest(own, target.running.namespace)
        if not self.pod["spec"].get("shareProcessNamespace"):
            return own
        if not self._pause:
            system = FileSystem({"/": Mount(Directory())})
            self._pause = dataclasses.replace(own, files=system, cpu=Cpu(self.runtime.cores), processes={})
            Process(self._pause, program_named("pause"), ["/pause"], {}, Files(system, User(65535, 65535)), {})
        return Guest(own, self._pause)

    async def mount_volumes(self) -> bool:
        """Whether the pod may go on. Once it has started, a volume that cannot be updated only gets an event."""
        clock = self.runtime.clock
        failures = await self.volumes.set_up(self.pod, clock.now())
        if failures and (failures != self._failures or clock.remaining(self._retry.since, self._retry.seconds) <= 0):
            for failure in failures:
                self.say("FailedMount", failure, warning=True)
            self._retry.lengthen(clock.now())
        if failures:
            self.wake(clock.remaining(self._retry.since, self._retry.seconds))
        self._failures = failures
        self._plan_renewal()
        return not failures or bool(self.interface)

    def connect(self, address: str) -> None:
        pod, network = self.pod, self.runtime.network
        self.address, self.interface = address, network.attach(pod, address, self.host.name)
        texts = {
            "/etc/hostname": f"{hostname_of(pod)}\n",
            "/etc/hosts": hosts_file(pod, address),
            "/etc/resolv.conf": resolv_conf(pod, network.cluster.dns_address),
        }
        self.name_files = {path: File(text.encode(), mtime=self.runtime.clock.now()) for path, text in texts.items()}

    async def resume(self, address: str) -> None:
        """Takes over a pod that an earlier kubelet process ran."""
        await self.volumes.set_up(self.pod, self.runtime.clock.now(), lenient=True)
        if not self.interface:
            self.connect(address)
        for container in list(self.containers.values()):
            await container.resume()

    async def run(self, spec: Object) -> None:
        """Starts what is due. A process gets a moment to run, so that one that ends at once is not shown Ready."""
        self._add_containers(spec)
        self.is_unsettled = True
        while self.is_unsettled:
            self.is_unsettled = False
            self.observe()
            if self.interface and not self.is_done:
                await self._start_in_order(spec)
            for _ in range(_SETTLING_TURNS if self.is_unsettled else 0):
                await asyncio.sleep(0)

    def observe(self) -> None:
        for container in self.containers.values():
            container.observe()

    async def stop(self) -> bool:
        """Whether all have stopped. Sidecars go last, in the reverse of their order."""
        running = [container for container in self.containers.values() if container.running]
        others = [c.running for c in running if c.running and not c.is_sidecar]
        for container in reversed(running):
            if container.supervisor and container.running:
                after = tuple(others) if container.is_sidecar else ()
                container.supervisor.stop(f"Stopping container {container.spec['name']}", after=after)
                others.append(container.running)
        for _ in range(2 * _SETTLING_TURNS):  # a server that leaves at once costs one write, not two
            if any(container.running for container in running):
                await asyncio.sleep(0)
        self.observe()
        if any(container.running for container in running):
            return False
        initialized = self.is_initialized
        for container in self.containers.values():
            container.give_up(was_due=initialized and container.kind == MAIN)
        return True

    def release(self) -> None:
        """Frees all but the logs, and kills what still runs."""
        for container in self.containers.values():
            if container.running:
                container.running.kill()
        if self._pause:
            self._pause.kill_all()
        self.runtime.network.detach(uid_of(self.pod))
        self.volumes.tear_down()
        self.reader.close()
        self.interface, self._pause, self.name_files = None, None, {}

    def _add_containers(self, spec: Object) -> None:
        for kind, status_field in STATUS_FIELDS.items():
            for container in spec.get(kind, ()):
                if (name := container["name"]) not in self.containers:
                    known = (status for status in self.pod["status"].get(status_field, ()) if status["name"] == name)
                    self.containers[name] = Container(self, kind, container, next(known, None))

    async def _start_in_order(self, spec: Object) -> None:
        for wanted in spec.get(EPHEMERAL, ()):
            await self.containers[wanted["name"]].sync(wanted)
        initialized = self.is_initialized
        for wanted in (*spec.get(INIT, ()), *spec[MAIN]):
            container = self.containers[wanted["name"]]
            await container.sync(wanted)
            if container.in_post_start or not (
                initialized or container.kind == MAIN or _lets_the_next_start(container)
            ):
                return

    def _plan_renewal(self) -> None:
        if (due := self.volumes.renew_at) and due > (now := self.runtime.clock.now()):
            self.wake(due - now)


def _lets_the_next_start(init: Container) -> bool:
    return bool(init.status.get("started")) if init.is_sidecar else init.has_succeeded


class Sandboxes:
    """Every pod that this process has admitted, until the pod is deleted."""

    def __init__(self) -> None:
        self._by_key: dict[Key, Sandbox] = {}

    def __iter__(self) -> Iterator[Sandbox]:
        return iter(list(self._by_key.values()))

    def get(self, key: Key) -> Sandbox | None:
        return self._by_key.get(key)

    def add(self, sandbox: Sandbox) -> Sandbox:
        self._by_key[key_of(sandbox.pod)] = sandbox
        return sandbox

    def remove(self, key: Key) -> None:
        if sandbox := self._by_key.pop(key, None):
            sandbox.release()
            sandbox.containers = {}  # they refer back to it, and the cycle collector seldom runs
