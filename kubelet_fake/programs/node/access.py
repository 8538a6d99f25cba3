"""How a command finds its node."""

from ...machines.node import Node, NodeNamespace
from ...system.process import Process
from ..options import CommandError


def node_of(process: Process) -> Node:
    if not isinstance(process.namespace, NodeNamespace):
        raise CommandError("this works only on a node")
    return process.namespace.node


def table(rows: list[list[str]], gap: int = 3) -> str:
    widths = [max(map(len, column)) + gap for column in zip(*rows, strict=True)]
    return "".join("".join(map(str.ljust, row, widths)).rstrip() + "\n" for row in rows)
