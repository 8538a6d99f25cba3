"""The machines behind the nodes. One that nobody has touched has no files and no state, and is in order."""

import asyncio
import logging
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

from minik8s.api import loans
from minik8s.api.errors import ApiError
from minik8s.api.objects import Object
from minik8s.runtime.clock import Clock

from ..nodes.hosts import Host, Hosts
from ..pods.sandbox import Sandboxes
from ..system.files import Files, FileSystem
from ..system.process import Namespace
from ..volumes.storage import Storage
from .state import State

if TYPE_CHECKING:
    from ..network.fabric import Network
    from .control_plane import ControlPlane
    from .member import Member
    from .ports import Ports

log = logging.getLogger(__name__)

LONGEST_JOURNAL, LONGEST_LINE = 500, 2000
SETTLING_SECONDS = 0.1
"""How long after a change the files are looked at, so that a half-written one is seldom seen."""
_NO_LOAN = "this takes the rights that the cluster's admin lends for a few minutes, by `minik8s ssh`"


def klog(level: str, message: str, now: float) -> str:
    """A line as Kubernetes' programs print them."""
    return f"{level}{time.strftime('%m%d %T', time.gmtime(now))}.{int(now % 1 * 1e6):06}       1 {message}"


@dataclass(eq=False, slots=True)
class NodeNamespace(Namespace):
    node: "Node" = field(kw_only=True)


class Node:
    def __init__(self, fleet: "Fleet", host: Host) -> None:
        self.fleet, self.host, self.name, self.clock = fleet, host, host.name, fleet.clock
        self.faults: dict[str, str] = {}
        """Why each service or manifest last failed."""
        self._first_machine = host.machine
        has_state = self.name in fleet.with_state
        self.state = State.load(fleet.storage.disks.open("systems", self.name)) if has_state else State()
        if not has_state:
            self.state.services["kubelet"].active = host.running
        self._describe()

    @property
    def has_files(self) -> bool:
        return self.name in self.fleet.with_files

    @property
    def files(self) -> Files:
        return Files(self.fleet.storage.node_files(self.name))

    @property
    def runs_pods(self) -> bool:
        return all(service.is_up for service in self.state.services.values())

    @property
    def members(self) -> list["Member"]:
        """The control plane's pods, if this is its node."""
        control_plane = self.fleet.control_plane
        return list(control_plane.members.values()) if control_plane and control_plane.node is self else []

    @property
    def troubles(self) -> dict[str, str]:
        """By service, what keeps the node from working, other than a kubelet that was switched off."""
        found = {}
        for unit, service in self.state.services.items():
            if service.exit_code:
                found[unit] = f"keeps failing: {self.faults.get(unit, f'exit status {service.exit_code}')}"
            elif unit != "kubelet" and not service.active:
                found[unit] = "is stopped"
            elif unit == "kubelet" and service.active and self.state.obstacle:
                found[unit] = f"cannot reach the API server: {self.state.obstacle}"
        return found

    @cached_property
    def namespace(self) -> NodeNamespace:
        from .login import namespace_for

        return namespace_for(self)

    async def request_as_admin(self, method: str, path: str, body: Object | None = None) -> Object:
        """For what root may do on a real node, and a kubelet may not."""
        try:
            return await self.host.client.request(method, path, body, query={loans.PARAMETER: self.fleet.loan})
        except ApiError as error:
            if error.code == 403 and not loans.seems_in_force(self.fleet.loan, self.clock.now()):
                raise ApiError(403, error.reason, _NO_LOAN) from error
            raise

    def pid_of(self, unit: str) -> int:
        return 500 + len(unit) + int(self.state.services[unit].since) % 400

    def note(self, unit: str, line: str) -> None:
        """Adds to the journal."""
        entry = self.clock.now(), unit, line[:LONGEST_LINE].encode(errors="replace").decode()
        self.state.journal = [*self.state.journal[-LONGEST_JOURNAL:], entry]
        self.save()

    def kubelet_says(self, level: str, message: str) -> None:
        self.note("kubelet", f"kubelet[{self.pid_of('kubelet')}]: {klog(level, message, self.clock.now())}")

    def complain(self, about: str, message: str) -> None:
        """An error of the kubelet's, unless it is the last one about the same thing."""
        if self.faults.get(about) != message:
            self.faults[about] = message
            self.kubelet_says("E", message)

    def save(self) -> None:
        self.state.save(self.fleet.storage.disks.open("systems", self.name))

    def settle(self) -> None:
        """Makes the cluster feel the state of the services."""
        self._describe()
        self.fleet.hosts.set_running(self.host, self.runs_pods and not self.state.obstacle)
        for callback in self.fleet.on_change:
            callback(self)

    def files_changed(self) -> None:
        self.fleet.changed[self.name] = self
        self.fleet.alarm.set()

    def _describe(self) -> None:
        most = self.state.max_pods or self._first_machine.max_pods
        self.host.machine = replace(self._first_machine, kubelet_version=self.state.kubelet_version, max_pods=most)


class Fleet:
    network: Callable[[], "Network"]
    """It is made when first needed, which may be while the API server is down."""

    def __init__(self, hosts: Hosts, storage: Storage, sandboxes: Sandboxes, clock: Clock) -> None:
        self.hosts, self.storage, self.sandboxes, self.clock = hosts, storage, sandboxes, clock
        self.with_files, self.with_state = storage.disks.names("nodes"), storage.disks.names("systems")
        self.on_change: list[Callable[[Node], None]] = []
        self.changed: dict[str, Node] = {}
        self.alarm = asyncio.Event()
        self.control_plane: ControlPlane | None = None
        self.booted = clock.now()
        self.loan = ""
        """The latest from the admin. It is never stored."""
        self._nodes: dict[str, Node] = {}
        self._ports: Ports | None = None
        storage.prepare_node = self._prepare
        for name in self.with_state:
            if (node := self.get(name)) and node.troubles:
                node.files_changed()  # a failing service is tried again, which also tells why it fails

    def get(self, name: str) -> Node | None:
        if name not in self._nodes and (host := self.hosts.get(name)):
            self._nodes[name] = Node(self, host)
        return self._nodes.get(name)

    def on_processes_change(self, callback: Callable[[Node], None]) -> None:
        """Calls back when a node's services, or the control plane's pods on it, may have started or stopped."""
        self.on_change.append(callback)
        if self.control_plane:
            self.control_plane.on_change.append(callback)

    def open_ports(self) -> None:
        from .ports import Ports

        self._ports = self._ports or Ports(self)

    def switch(self, node: Node, running: bool) -> None:
        """`minik8s stop node/NAME` is `systemctl stop kubelet`, and `start` starts both services."""
        if not node.has_files:  # nothing can be wrong with it, and its layout need not be made
            node.state.services["kubelet"].active = running
            node.note("kubelet", f"systemd[1]: {'Started' if running else 'Stopped'} kubelet.service.")
            return node.settle()
        from . import services

        if not running:
            return services.stop(node, "kubelet")
        services.start(node, "containerd")
        return services.start(node, "kubelet", again=bool(node.state.obstacle))

    async def run(self) -> None:
        while await self.alarm.wait():
            await asyncio.sleep(SETTLING_SECONDS)
            self.look_at_files()

    def look_at_files(self) -> None:
        from .services import revive

        changed, self.changed = self.changed, {}
        self.alarm.clear()
        for node in changed.values():
            try:
                revive(node)
            except Exception:  # one node's files must not end the process that hosts them all
                log.exception("cannot act on the files of %s", node.name)

    def _prepare(self, name: str, system: FileSystem) -> None:
        from . import layout

        if not (node := self.get(name)):
            return
        root, files = system.mounts["/"].inode, Files(system)
        if not files.listing("/"):
            layout.furnish(files, node.host.machine)
            if self.control_plane and node is self.control_plane.node:
                self.control_plane.furnish(files)
        system.mounts |= layout.shared_mounts()
        self.with_files.add(name)
        store = root.disk.on_change

        def changed() -> None:
            if store:
                store()
            node.files_changed()

        root.disk.on_change = changed
