"""One request to the registry, with all that hooks and admission plugins may want to know of it."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from minik8s.api.objects import Key
from minik8s.api.resources import Resource

from ..auth.user import User

if TYPE_CHECKING:
    from .kind import Kind
    from .registry import Registry


@dataclass(slots=True)
class Call:
    registry: "Registry"
    kind: "Kind"
    user: User
    actor: str
    namespace: str = ""
    name: str = ""
    subresource: str = ""
    manager: str = ""
    """The name under which managedFields records it."""
    dry_run: bool = False
    warnings: list[str] = field(default_factory=list)

    @property
    def key(self) -> Key:
        return Key(self.namespace, self.name)

    @property
    def resource(self) -> Resource:
        return self.kind.resource

    def warn(self, message: str) -> None:
        self.warnings.append(message)

    def about(self, resource: Resource, key: Key) -> "Call":
        """The same request, turning to another object."""
        kind = self.registry.catalog[resource]
        return replace(self, kind=kind, namespace=key.namespace, name=key.name, subresource="")
