"""Processes on a node."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from ..pods.instance import Instance
from ..pods.procfs import Proc
from ..programs import node_program_named
from ..system.cpu import Cores, Cpu
from ..system.files import Files, FileSystem, Mount
from ..system.inodes import Directory, File
from ..system.process import DEFAULT_PATH, MOST_PROCESSES, SIGKILL, Process, Program
from ..system.streams import Stream
from .logs import ContainerLogs, PodLogs
from .node import Node, NodeNamespace
from .services import command_line
from .verdicts import command_of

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
    node.fleet.open_ports()
    node.fleet.on_processes_change(lambda changed: _show_daemons(namespace) if changed is node else None)
    _show_daemons(namespace)
    return namespace


def _show_daemons(namespace: NodeNamespace) -> None:
    """Gives `ps` a process for each service and each part of the control plane. They do nothing."""
    node = namespace.node
    wanted = [command_line(node, unit) for unit, service in node.state.services.items() if service.is_up]
    wanted += (command_of(member.container) for member in node.members if not member.reason)
    for process in [process for process in namespace.processes.values() if not process.env and not process.parent_pid]:
        if process.argv in wanted and not process.was_killed:
            wanted.remove(process.argv)
        else:
            process.signal(SIGKILL)
    if len(namespace.processes) + len(wanted) < MOST_PROCESSES:
        for argv in wanted:
            Process(namespace, lambda _: asyncio.Future(), argv, {}, Files(namespace.files), {})


def log_in(node: Node, program: Program, argv: Sequence[str], fds: Mapping[int, Stream]) -> Process:
    """Starts it as root, at home."""
    files = Files(node.namespace.files)
    files.cwd = "/root" if files.find("/root/.") else "/"
    return Process(node.namespace, program, argv, ENVIRONMENT, files, fds)


def etcd_container(node: Node) -> Instance:
    """For `kubectl exec`. It has a shell and etcd's tools, and of the node's files only those that etcd mounts."""
    system, tools = FileSystem({"/": Mount(Directory())}, node.clock.now), ("sh", "bash", "etcdctl", "etcdutl")
    for name in tools:
        system.mount(f"/usr/local/bin/{name}", File(program=name, mode=0o755))
    for place in ("/etc/kubernetes/pki/etcd", node.state.etcd_folder):
        if inode := node.files.find(place):
            system.mount(place, inode)
    namespace = replace(node.namespace, files=system, processes={})
    return Instance(namespace, Files(system), dict(ENVIRONMENT), {}, File(), partial(asyncio.sleep, 0))
