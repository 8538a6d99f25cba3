"""The containers on a node, as its runtime sees them."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from minik8s.api.objects import Object, uid_of

from ..pods.log import Log

if TYPE_CHECKING:
    from .node import Node


class Run(NamedTuple):
    """One start of a container."""

    pod: Object
    name: str
    id: str
    attempt: int
    image: str
    state: Object
    """`running` or `terminated`, as in a container's status."""
    log: Callable[[], Log]
    kill: Callable[[], None]

    @property
    def started(self) -> str:
        return str(next(iter(self.state.values())).get("startedAt") or "1970-01-01T00:00:00Z")


def pods_on(node: "Node") -> list[Object]:
    pods = [sandbox.pod for sandbox in node.fleet.sandboxes if sandbox.host is node.host]
    return pods + [member.pod for member in node.members]


def runs_on(node: "Node") -> Iterator[Run]:
    if control_plane := node.fleet.control_plane:
        for member in node.members:
            yield from _runs(member.pod, member.status, member.log, partial(control_plane.restart, member))
    for sandbox in node.fleet.sandboxes:
        for container in sandbox.containers.values() if sandbox.host is node.host else ():
            kill = container.running.kill if container.running else lambda: None
            yield from _runs(sandbox.pod, container.status, container.log, kill)


def _runs(pod: Object, status: Object, log: Callable[[bool], Log], kill: Callable[[], None]) -> Iterator[Run]:
    is_waiting, count = "waiting" in status["state"], status["restartCount"]

    def run(state: Object, attempt: int, previous: bool, kill: Callable[[], None]) -> Run:
        known = state.get("terminated", status).get("containerID") or status.get("containerID") or uid_of(pod)
        identity = known.removeprefix("containerd://")
        return Run(pod, status["name"], identity, attempt, status["image"], state, partial(log, previous), kill)

    if not is_waiting:
        yield run(status["state"], count, False, kill)
    if "terminated" in status.get("lastState", ()):
        yield run(status["lastState"], count if is_waiting else max(count - 1, 0), True, lambda: None)
