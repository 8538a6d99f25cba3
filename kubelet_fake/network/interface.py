"""What the processes of one pod, or of one node, see of the network."""

import asyncio
import errno
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple, Protocol

from minik8s.runtime.clock import Clock

from ..system.streams import PipeEnd

if TYPE_CHECKING:
    from .cluster import Cluster

ANY, LOOPBACK = "0.0.0.0", "127.0.0.1"
SHORTEST_TIMEOUT = 0.5


class Connection(NamedTuple):
    """Whoever gets one closes its stream. A UDP exchange is a connection too."""

    stream: PipeEnd
    peer: str
    """The address at the other end."""


class Socket(NamedTuple):
    """Where something listens."""

    host: str
    port: int
    protocol: str


class NotSimulatedError(OSError):
    """A connection that a real cluster would make. Programs print its message whole."""

    def __init__(self, reason: str) -> None:
        super().__init__(errno.EHOSTUNREACH, f"No route to host (minik8s: {reason})")


class Interface(Protocol):
    @property
    def address(self) -> str: ...

    @property
    def cluster(self) -> "Cluster":
        """For the programs that in a real cluster watch the API server, as CoreDNS does."""

    def sockets(self) -> list[Socket]: ...

    def program_at(self, socket: Socket) -> str:
        """The name of what listens there, if it gave one."""

    def listen(
        self, port: int, accept: Callable[[Connection], None], host: str = ANY, protocol: str = "TCP", program: str = ""
    ) -> Callable[[], None]:
        """Returns the function that stops listening. Raises OSError if the port is taken."""

    async def connect(self, address: str, port: int, protocol: str = "TCP") -> Connection:
        """Raises OSError when refused or unreachable. A dropped packet makes it wait, as it does for real."""

    async def ping(self, address: str) -> bool:
        """Whether an echo request is answered. Raises OSError if the address is unreachable."""


def time_limit(clock: Clock, seconds: float | None) -> asyncio.Timeout:
    """A time-out on the cluster's clock; none for zero or None.

    However fast that clock runs, a healthy server on a busy host gets a moment to answer.
    """
    return asyncio.timeout(max(clock.wall(seconds), min(seconds, SHORTEST_TIMEOUT)) if seconds else None)
