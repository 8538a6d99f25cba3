"""The nodes that this process hosts, and whether each one's kubelet is running."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from minik8s.runtime.client import Client
from minik8s.runtime.events import Source

from ..images.image import Image
from .admission import Tenants
from .machine import Machine


@dataclass(eq=False)
class Host:
    machine: Machine
    client: Client
    running: bool = True
    registered: bool = False
    """A kubelet registers once per start, so a Node that is deleted stays away until the next."""
    tenants: Tenants = field(default_factory=Tenants)
    images: dict[str, Image] = field(default_factory=dict)
    """Those that it has pulled, by their full names."""

    def __post_init__(self) -> None:
        self.name = self.machine.name
        self.actor = f"node/{self.name}"
        self.client = self.client.acting_as(self.actor)
        self.source = Source("kubelet", self.name)


class Hosts:
    """With a root folder, a stopped node is an empty file in it, and so stays stopped across restarts."""

    def __init__(self, machines: Iterable[Machine], client: Client, root: Path | None = None) -> None:
        self._hosts = {machine.name: Host(machine, client) for machine in machines}
        self._stopped = root / "stopped" if root else None
        self._on_start: list[Callable[[Host], None]] = []
        if self._stopped:
            self._stopped.mkdir(parents=True, exist_ok=True)
            for host in self:
                host.running = not (self._stopped / host.name).exists()

    def __iter__(self) -> Iterator[Host]:
        return iter(self._hosts.values())

    def __len__(self) -> int:
        return len(self._hosts)

    def get(self, name: str) -> Host | None:
        return self._hosts.get(name)

    def on_start(self, callback: Callable[[Host], None]) -> None:
        """Calls back whenever a stopped node is started."""
        self._on_start.append(callback)

    def set_running(self, host: Host, running: bool) -> None:
        if running == host.running:
            return
        if self._stopped and running:
            (self._stopped / host.name).unlink(missing_ok=True)
        elif self._stopped:
            (self._stopped / host.name).touch()
        host.running, host.registered = running, False
        for callback in self._on_start if running else ():
            callback(host)
