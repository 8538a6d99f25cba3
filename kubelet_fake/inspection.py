"""Runs the commands of a lab's checks: in a pod, or in a client that the cluster knows nothing of."""

import asyncio
import dataclasses
from collections.abc import Sequence

import orjson

from minik8s.api.errors import bad_request
from minik8s.api.objects import Key, Object
from minik8s.runtime.clock import Clock

from .network.fabric import Network, Station
from .nodes.hosts import Hosts
from .pods.names import resolv_conf
from .pods.sandbox import Sandboxes
from .programs import MODULES, program_named
from .system.cpu import Cores, Cpu
from .system.files import Files, FileSystem, Mount
from .system.inodes import Device, Directory, File
from .system.process import DEFAULT_PATH, Namespace, Process, Program
from .system.streams import UNLOGGED, Capture, Stream

CLIENT_ADDRESS = "10.244.0.254"
MOST_OUTPUT, TIME_LIMIT = 1 << 20, 20


class _NoPlaceError(Exception):
    """There is nowhere to run it, which is for the check to report."""


@dataclasses.dataclass
class Inspector:
    hosts: Hosts
    sandboxes: Sandboxes
    clock: Clock
    network: Network | None = None
    """None until the API server has answered."""

    async def run(self, body: bytes) -> Object:
        try:
            order = orjson.loads(body)
            is_valid = order["command"][0] and all(isinstance(w, str) for w in (*order["command"], order["namespace"]))
        except (ValueError, LookupError, TypeError):
            is_valid = False
        if not is_valid:
            raise bad_request("the body needs a command and a namespace")
        if sandbox := self.sandboxes.get(Key(order["namespace"], str(order.get("pod") or ""))):
            await sandbox.provide_token()  # a check must find the files that `kubectl exec` would
        output, token = Capture(MOST_OUTPUT), UNLOGGED.set(True)
        try:
            process = self._start(order, {0: Stream(), 1: output, 2: output})
        except _NoPlaceError as error:
            return {"problem": str(error)}
        finally:
            UNLOGGED.reset(token)
        try:
            async with asyncio.timeout(TIME_LIMIT):
                return {"exitCode": await process.wait(), "output": output.data.decode(errors="replace")}
        except TimeoutError:
            return {"problem": f"the command did not end in {TIME_LIMIT} seconds"}
        finally:
            process.namespace.kill_all()

    def _start(self, order: Object, fds: dict[int, Stream]) -> Process:
        command: Sequence[str] = order["command"]
        program: Program = program_named(command[0])
        if not order.get("pod"):
            space = self._client(order)
            return Process(space, program, command, {"PATH": DEFAULT_PATH}, Files(space.files), fds)
        sandbox = self.sandboxes.get(Key(order["namespace"], order["pod"]))
        if not sandbox:
            raise _NoPlaceError("no node runs it")
        name = order.get("container") or sandbox.pod["spec"]["containers"][0]["name"]
        if name not in sandbox.containers:
            raise _NoPlaceError(f"it has no container {name}")
        if not (instance := sandbox.containers[name].running):
            raise _NoPlaceError(f"its container {name} is not running")
        # Processes and a processor of its own keep it out of `ps` and `top`.
        own = instance.namespace
        space = Namespace(own.hostname, own.files, own.network, self.clock, Cpu(Cores()), own.programs, last_pid=1)
        return Process(space, program, command, instance.env, instance.files, fds)

    def _client(self, order: Object) -> Namespace:
        if not self.network:
            raise _NoPlaceError("the nodes have not reached the API server yet")
        metadata = {"namespace": order["namespace"], "name": "", "uid": "", "labels": order.get("labels") or {}}
        pod = {"metadata": metadata, "spec": {"containers": [], "dnsPolicy": "ClusterFirst"}, "status": {}}
        station = Station(self.network, CLIENT_ADDRESS, "controlplane", pod)
        if node := order.get("node"):
            if not (host := self.hosts.get(node)):
                raise _NoPlaceError(f"there is no node {node}")
            station = self.network.node_interface(node, host.machine.address)
        system = FileSystem({"/": Mount(Directory())}, self.clock.now)
        files = Files(system)
        for folder in ("/bin", "/dev", "/etc", "/tmp"):
            files.make_directory(folder)
        for name in MODULES:
            files.create(f"/bin/{name}", File(program=name, mode=0o755))
        files.create("/dev/null", Device(Stream))
        files.write("/etc/hosts", b"127.0.0.1 localhost\n")
        files.write("/etc/resolv.conf", resolv_conf(pod, self.network.cluster.dns_address).encode())
        return Namespace("client", system, station, self.clock, Cpu(Cores()), program_named, last_pid=1)
