"""The API server's record of who changed what, read a page at a time."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Self

from minik8s.api.objects import Object
from minik8s.cluster.components import ADMIN, APISERVER, COMPONENTS, CONTROLLER_MANAGER, KUBELET, SCHEDULER

from .reader import Reader

USER = "user"


class Actor(NamedTuple):
    component: str
    """One of the four, or USER for every other client."""
    name: str


def actor_of(user: str, program: str) -> Actor:
    """The credentials decide the component. What a client says of itself only picks a part of it."""
    if user == COMPONENTS[CONTROLLER_MANAGER].user:
        return Actor(CONTROLLER_MANAGER, program.removeprefix("kube-"))
    if user == COMPONENTS[SCHEDULER].user:
        return Actor(SCHEDULER, SCHEDULER)
    if user.startswith(("system:kubelet:", "system:node:")):
        return Actor(KUBELET, f"kubelet on {program[5:]}" if program.startswith("node/") else KUBELET)
    if user == "system:apiserver":
        return Actor(APISERVER, APISERVER)
    if user == ADMIN:
        return Actor(USER, "you" if program in ("kubectl", "minik8s", "") else f"you ({program})")
    return Actor(USER, user.removeprefix("system:"))


@dataclass(frozen=True)
class Change:
    type: Literal["ADDED", "MODIFIED", "DELETED"]
    resource: str
    kind: str
    new: Object
    """For a deletion, the object's last state."""
    old: Object | None = None
    actor: Actor = Actor(USER, "you")  # noqa: RUF009
    revision: int = 0
    time: float = 0
    columns: Object = field(default_factory=dict)
    """What `kubectl get` would print after the change."""
    old_columns: Object = field(default_factory=dict)

    @classmethod
    def read(cls, entry: Object) -> Self:
        return cls(
            entry["type"],
            entry["resource"],
            entry["kind"],
            entry["object"],
            entry["previous"],
            actor_of(entry["user"], entry["actor"]),
            entry["revision"],
            entry["time"],
            entry["columns"],
            entry["previousColumns"],
        )


class Page(NamedTuple):
    changes: list[Change]
    revision: int
    """Where the next page begins."""
    more: bool
    is_cut: bool
    """Whether changes are missing before these: compacted, or replaced with another history."""


def read_page(reader: Reader, after: int, namespace: str = "", wait: float = 0) -> Page:
    reply = reader.get("/admin/history", after=after, namespace=namespace, wait=wait, brief=True, limit=1000)
    is_cut = not reply["compacted"] <= after <= reply["revision"]
    return Page([Change.read(entry) for entry in reply["changes"]], reply["revision"], reply["more"], is_cut)
