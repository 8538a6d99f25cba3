"""The ports on which the kubelet and the control plane listen while they run, for `ss`, `nc` and `curl` on a node."""

import contextlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple
from urllib.parse import urlsplit

from minik8s.api.streams import is_port

from ..network.api_stand_in import stand_in
from ..network.http import Request, Response, Tls, answer, text
from ..network.interface import ANY, LOOPBACK, Connection
from ..network.listening import Conversations, Talk
from ..nodes.machine import KUBELET_PORT
from .manifests import APISERVER, ETCD, PROGRAMS
from .member import Member
from .node import Fleet, Node

_KUBELET_HEALTH_PORT = 10248


class Listener(NamedTuple):
    host: str
    port: int
    talk: Talk
    program: str


class Ports:
    """Made at the first login, since until then nobody looks."""

    def __init__(self, fleet: Fleet) -> None:
        self._fleet, self._conversations = fleet, Conversations()
        self._closers: defaultdict[str, dict[Listener, Callable[[], None]]] = defaultdict(dict)
        fleet.on_processes_change(self._follow)
        for node in filter(None, (fleet.get(host.name) for host in fleet.hosts)):
            self._follow(node)

    def _follow(self, node: Node) -> None:
        interface = self._fleet.network().node_interface(node.name, node.host.machine.address)
        wanted, closers = list(_listeners_on(node)), self._closers[node.name]
        for listener in closers.keys() - wanted:
            closers.pop(listener)()
        for listener in wanted:
            if listener not in closers:
                with contextlib.suppress(OSError):  # a pod has taken the port, or the address is not the node's
                    accept = partial(self._conversations.accept, listener.talk)
                    closers[listener] = interface.listen(listener.port, accept, listener.host, program=listener.program)


def _listeners_on(node: Node) -> Iterator[Listener]:
    if node.state.services["kubelet"].is_up:
        yield Listener(LOOPBACK, _KUBELET_HEALTH_PORT, _plain_health, "kubelet")
        yield Listener(ANY, KUBELET_PORT, _secure_health, "kubelet")
    for member in node.members:
        if not member.reason:
            yield from _listeners_of(member)


def _listeners_of(member: Member) -> Iterator[Listener]:
    flags = member.flags
    if member.name == ETCD:
        for kind in ("client", "peer", "metrics"):
            for url in flags.get(f"listen-{kind}-urls", "").split(","):
                with contextlib.suppress(ValueError):
                    if (parts := urlsplit(url)).hostname and parts.port:
                        talk = _secure_health if parts.scheme == "https" else _plain_health
                        yield Listener(parts.hostname, parts.port, talk, member.name)
    elif is_port(port := flags.get("secure-port", str(PROGRAMS[member.name].health[0]))):
        talk = stand_in if member.name == APISERVER else _secure_health
        yield Listener(flags.get("bind-address", ANY), int(port), talk, member.name)


async def _plain_health(connection: Connection) -> None:
    await answer(connection, _health)


async def _secure_health(connection: Connection) -> None:
    await answer(connection, _health, Tls())


async def _health(request: Request) -> Response:
    if request.path in ("/health", "/healthz", "/livez", "/readyz"):
        return text("ok")
    return text("minik8s: of this program's paths, only the health checks are simulated\n", 501)
