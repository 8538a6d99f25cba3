"""How a command finds its node."""

from ...machines.node import Node, NodeNamespace
from ...system.process import Process
from ..options import CommandError


def node_of(process: Process) -> Node:
    if not isinstance(process.namespace, NodeNamespace):
        raise CommandError("this works only on a node")
    return process.namespace.node
