"""Processes on a node."""

from collections.abc import Mapping, Sequence

from ..pods.procfs import Proc
from ..programs import node_program_named
from ..system.cpu import Cores, Cpu
from ..system.files import Files, FileSystem, Mount
from ..system.process import DEFAULT_PATH, Process, Program
from ..system.streams import Stream
from .logs import ContainerLogs, PodLogs
from .node import Node, NodeNamespace

ENVIRONMENT = {"PATH": DEFAULT_PATH, "HOME": "/root", "USER": "root", "LOGNAME": "root", "SHELL": "/bin/bash"}
_FIRST_PID = 1000


def namespace_for(node: Node) -> NodeNamespace:
    system = FileSystem(dict(node.files.system.mounts), node.clock.now)
    interface = node.fleet.network().node_interface(node.name, node.host.machine.address)
    parts = node.name, system, interface, node.clock, Cpu(Cores()), node_program_named
    namespace = NodeNamespace(*parts, last_pid=_FIRST_PID, node=node)
    views = {
        "/proc": Proc(node.host.machine, namespace),
        "/var/log/pods": PodLogs(node),
        "/var/log/containers": ContainerLogs(node),
    }
    system.mounts |= {path: Mount(view, read_only=True) for path, view in views.items()}
    return namespace


def log_in(node: Node, program: Program, argv: Sequence[str], fds: Mapping[int, Stream]) -> Process:
    """Starts it as root, at home."""
    files = Files(node.namespace.files)
    files.cwd = "/root" if files.find("/root/.") else "/"
    return Process(node.namespace, program, argv, ENVIRONMENT, files, fds)
