"""What the processes of one pod, or of one node, see of the network."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

from ..system.streams import PipeEnd


class Connection(NamedTuple):
    """Whoever gets one closes its stream. A UDP exchange is a connection too."""

    stream: PipeEnd
    peer: str
    """The address at the other end."""


class Interface(Protocol):
    @property
    def address(self) -> str: ...

    def listen(
        self, port: int, accept: Callable[[Connection], None], host: str = "0.0.0.0", protocol: str = "TCP"
    ) -> Callable[[], None]:
        """Returns the function that stops listening. Raises OSError if the port is taken."""

    async def connect(self, address: str, port: int, protocol: str = "TCP") -> Connection:
        """Raises OSError when refused or unreachable. A dropped packet makes it wait, as it does for real."""
