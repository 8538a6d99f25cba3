"""journalctl."""

import asyncio
import re
import time
from collections.abc import Sequence

from ...machines.node import Node
from ..command import Command, command
from ..units import duration
from .access import node_of


def journal_lines(node: Node, units: Sequence[str], since: float = 0) -> list[str]:
    booted = min([node.fleet.booted, *(entry[0] for entry in node.state.journal[:1])])
    boot = [(booted, unit, f"systemd[1]: Started {unit}.service.") for unit in ("containerd", "kubelet")]
    return [
        f"{time.strftime('%b %d %T', time.gmtime(at))} {node.name} {line}"
        for at, unit, line in (*boot, *node.state.journal)
        if at > since and (not units or unit in units)
    ]


@command("u|unit= f|follow n|lines= e|pager-end x|catalog r|reverse b|boot l|full q no-pager S|since= o|output= p= t=")
async def journalctl(run: Command) -> None:
    """Of times, only those such as `5 min ago` and `-1h` narrow it down."""
    node, units = node_of(run.process), [name.removesuffix(".service") for name in run.all("u") + run.all("t")]
    ago = re.match(r"-?([0-9]{1,6}) ?([smhd])", run.get("S"))
    since = node.clock.now() - duration(ago[1] + ago[2]) if ago else 0
    lines = journal_lines(node, units, since)
    count = len(lines) if run.get("n") == "all" else run.number("n", 10 if "f" in run else len(lines))
    lines = lines[max(len(lines) - count, 0) :][:: -1 if "r" in run else 1] or ["-- No entries --"]
    while True:
        since = node.clock.now()
        await run.write("".join(f"{line}\n" for line in lines))
        if "f" not in run:
            return
        await asyncio.sleep(0.25)
        lines = journal_lines(node, units, since)
