"""Commands that show a pod's addresses, routes and listening sockets. They change nothing."""

from ipaddress import IPv4Interface
from typing import NamedTuple

from ...network.interface import Socket
from ..basic.processes import short_name
from ..command import Command, command
from ..options import CommandError


class Link(NamedTuple):
    name: str
    address: IPv4Interface
    flags: str
    mtu: int
    kind: str
    hardware: str


def _links(run: Command, only: list[str]) -> list[tuple[int, Link]]:
    own = IPv4Interface(f"{run.process.namespace.network.address}/24")
    links = (
        Link("lo", IPv4Interface("127.0.0.1/8"), "LOOPBACK,UP", 65536, "loopback", "00:00:00:00:00:00"),
        Link("eth0", own, "BROADCAST,MULTICAST,UP", 1500, "ether", f"0a:58:{own.ip.packed.hex(':')}"),
    )
    if not (chosen := [(number, link) for number, link in enumerate(links, 1) if only in ([], [link.name])]):
        raise CommandError(f"can't find device '{' '.join(only)}'")
    return chosen


@command("4 o|oneline", least=1)
async def ip(run: Command) -> None:
    subject, *rest = run.operands
    if rest and rest[0] in ("add", "del", "delete", "set", "flush", "replace"):
        raise CommandError("minik8s does not simulate changes to addresses, links or routes")
    links = _links(run, [word for word in rest if word not in ("show", "s", "sh", "list", "dev")])
    if "route".startswith(subject):
        own = links[-1][1].address
        await run.write(f"default via {own.network[1]} dev eth0\n{own.network} dev eth0 scope link  src {own.ip}\n")
    elif "address".startswith(subject) or "link".startswith(subject):
        for number, link in links:
            lines = [f"{number}: {link.name}: <{link.flags},LOWER_UP> mtu {link.mtu} qdisc noqueue"]
            lines += [] if "4" in run else [f"link/{link.kind} {link.hardware} brd ff:ff:ff:ff:ff:ff"]
            inet = f"inet {link.address} scope {'host' if link.name == 'lo' else 'global'} {link.name}"
            if subject[0] == "a":
                lines = [f"{number}: {link.name}", inet] if "o" in run else [*lines, inet]
            await run.write(("    " if "o" in run else "\n    ").join(lines) + "\n")
    else:
        raise CommandError(f'minik8s simulates only address, link and route, not "{subject}"')


@command("a", most=1)
async def ifconfig(run: Command) -> None:
    for _, link in reversed(_links(run, run.operands)):
        kind = "Local Loopback" if link.name == "lo" else f"Ethernet  HWaddr {link.hardware.upper()}"
        await run.write(
            f"{link.name:<10}Link encap:{kind}\n{'':10}inet addr:{link.address.ip}  Mask:{link.address.netmask}\n"
            f"{'':10}{link.flags.replace(',', ' ')} RUNNING  MTU:{link.mtu}  Metric:1\n\n"
        )


def _listening(run: Command) -> list[tuple[Socket, str, int]]:
    """With the name and the number of its process, which is 0 for one in another container.

    A connection lasts only a moment here, so listening sockets are all that there is to show.
    """
    network, rows = run.process.namespace.network, []
    protocols = [protocol for flag, protocol in (("t", "TCP"), ("u", "UDP")) if flag in run] or ["TCP", "UDP"]
    pids = {short_name(process.argv[0]): pid for pid, process in reversed(run.process.namespace.processes.items())}
    for socket in network.sockets() if run.last("l", "a") else ():
        if socket.protocol in protocols:
            name = short_name(network.program_at(socket))
            rows.append((socket, name[:15], pids.get(name, 0)))
    return rows


_SOCKET_OPTIONS = "l|listening a|all t|tcp u|udp n|numeric p|program|processes e 4 W"


@command(_SOCKET_OPTIONS, most=0)
async def netstat(run: Command) -> None:
    which = "servers and established" if "a" in run else "only servers" if "l" in run else "w/o servers"
    await run.write(f"Active Internet connections ({which})\n")
    titles = "Proto Recv-Q Send-Q Local Address           Foreign Address         State"
    await run.write(f"{titles}       PID/Program name\n" if "p" in run else f"{titles}\n")
    for (host, port, protocol), name, pid in _listening(run):
        state = "LISTEN" if protocol == "TCP" else ""
        if "p" in run:
            state = state.ljust(12) + (f"{pid}/{name}" if pid else "-")
        await run.write(f"{protocol.lower():<5} {0:6} {0:6} {f'{host}:{port}':<23} {'0.0.0.0:*':<23} {state}\n")


@command(f"{_SOCKET_OPTIONS} H", most=0)
async def ss(run: Command) -> None:
    if "H" not in run:
        titles = "Netid State  Recv-Q Send-Q    Local Address:Port  Peer Address:Port"
        await run.write(f"{titles} Process\n" if "p" in run else f"{titles}\n")
    for (host, port, protocol), name, pid in _listening(run):
        state = "LISTEN" if protocol == "TCP" else "UNCONN"
        user = f'    users:(("{name}",pid={pid},fd=3))' if "p" in run and pid else ""
        await run.write(f"{protocol.lower():<5} {state} {0:<6} {0:<6} {host:>16}:{port:<5} {'0.0.0.0':>12}:*{user}\n")
