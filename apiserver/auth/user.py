"""The identity behind a request."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from minik8s.runtime.serving import ADMIN_GROUP


@dataclass(frozen=True, slots=True)
class User:
    name: str
    groups: tuple[str, ...] = ()
    uid: str = ""
    extra: Mapping[str, Sequence[str]] = field(default_factory=dict)

    @property
    def is_admin(self) -> bool:
        return ADMIN_GROUP in self.groups


ANONYMOUS = User("system:anonymous", ("system:unauthenticated",))
API_SERVER = User("system:apiserver", (ADMIN_GROUP,))
