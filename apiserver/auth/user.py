"""The identity behind a request."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from minik8s.api.objects import Object
from minik8s.runtime.serving import ADMIN_GROUP

AUTHENTICATED, UNAUTHENTICATED = "system:authenticated", "system:unauthenticated"
CREDENTIAL_ID = "authentication.kubernetes.io/credential-id"


@dataclass(frozen=True, slots=True)
class User:
    name: str
    groups: tuple[str, ...] = ()
    uid: str = ""
    extra: Mapping[str, Sequence[str]] = field(default_factory=dict)

    @property
    def is_admin(self) -> bool:
        return ADMIN_GROUP in self.groups

    def info(self) -> Object:
        """As a UserInfo."""
        extra = {key: list(values) for key, values in self.extra.items()}
        fields = {"username": self.name, "uid": self.uid, "groups": list(self.groups), "extra": extra}
        return {name: value for name, value in fields.items() if value}


ANONYMOUS = User("system:anonymous", (UNAUTHENTICATED,))
API_SERVER = User("system:apiserver", (ADMIN_GROUP,))


def signed_in(groups: Sequence[str]) -> tuple[str, ...]:
    """The groups, and the one that everyone with good credentials is in."""
    return tuple(groups) if AUTHENTICATED in groups or UNAUTHENTICATED in groups else (*groups, AUTHENTICATED)
