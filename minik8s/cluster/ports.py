"""Finds each component a port on loopback."""

import random
import socket
from dataclasses import replace

from .components import APISERVER, COMPONENTS
from .home import ClusterError
from .settings import LOOPBACK, Settings

# Below the ports that systems hand to outgoing connections, one of which could take ours before we listen on it.
_CANDIDATES = range(20_000, 30_000)


def with_free_ports(settings: Settings, in_use: dict[str, int]) -> Settings:
    """Keeps the ports that can be kept. `in_use` has those on which the cluster itself is listening."""
    ports: dict[str, int] = {}
    for name in COMPONENTS:
        port = settings.ports.get(name)
        if port and port not in ports.values() and (port == in_use.get(name) or not (obstacle := _obstacle(port))):
            ports[name] = port
        elif name == APISERVER and port and settings.port_is_fixed:
            advice = "Choose another with `minik8s up --port PORT`, or let minik8s choose with `--port 0`"
            raise ClusterError(f"cannot use port {port}: {obstacle}. {advice}.")
        else:
            ports[name] = free_port(*settings.ports.values(), *ports.values())
    return replace(settings, ports=ports)


def free_port(*reserved: int) -> int:
    for port in random.SystemRandom().sample(_CANDIDATES, 100):
        if port not in reserved and not _obstacle(port):
            return port
    raise ClusterError(f"cannot listen on any port of {LOOPBACK}: {_obstacle(port)}")


def _obstacle(port: int) -> str:
    try:
        socket.create_server((LOOPBACK, port)).close()
    except OSError as error:
        return "permission denied" if isinstance(error, PermissionError) else "it is already in use"
    return ""
