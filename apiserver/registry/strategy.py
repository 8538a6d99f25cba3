"""What is particular to one kind. The registry does everything else."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from minik8s.api.names import Rule, dns_subdomain
from minik8s.api.objects import Object
from minik8s.api.resources import Resource

from .columns import CREATED_AT, NAME, Column
from .invalid import FieldError

if TYPE_CHECKING:
    from .call import Call
    from .subresources import Subresource


class Strategy:
    """Every hook has a default that does nothing. Objects reach them decoded, with their defaults.

    Hooks may write other objects through `call.registry`. Those writes share the request's commit,
    and are taken back if it fails or is a dry run.
    """

    serves: ClassVar[tuple[str, str, str]]
    """The group, version and plural."""
    name_rule: Rule = staticmethod(dns_subdomain)
    columns: Sequence[Column] = (NAME, CREATED_AT)
    selectable: Mapping[str, Callable[[Object], str]] = {}
    """The field selectors, beyond metadata.name and metadata.namespace."""
    subresources: Mapping[str, "Subresource"] = {}
    """`status` and `scale` need an entry only where they are unusual."""

    deprecation = ""
    """A warning for every request."""

    has_generation = False
    update_needs_version = False
    """Whether an update without a resourceVersion is invalid. Otherwise it overwrites."""
    update_can_create = False
    keeps_status_on_create = False
    finalizers_need_domain = False
    returns_deleted_object = False
    """Otherwise a deletion answers with a Status."""
    default_propagation: str | None = "Background"
    """None for a kind that the garbage collector does not watch."""
    default_propagation_warning = ""

    def prepare_create(self, call: "Call", obj: Object) -> None:
        """Sets or allocates, in place, what is the server's to decide."""

    def prepare_update(self, call: "Call", obj: Object, old: Object) -> None:
        """The same for an update. `obj` shares its status with `old`: replace it, never change it."""

    def spec_changed(self, obj: Object, old: Object) -> bool:
        """Whether the generation rises."""
        return any(obj.get(name) != old.get(name) for name in (obj.keys() | old.keys()) - {"metadata", "status"})

    def validate(self, obj: Object) -> Iterable[FieldError]:
        """What is wrong with a new object, its metadata aside. It may have no name."""
        return ()

    def validate_update(self, obj: Object, old: Object) -> Iterable[FieldError]:
        return self.validate(obj)

    def prepare_status(self, call: "Call", obj: Object, old: Object) -> None:
        """For a write to `status`, after all but the metadata and the status has been put back."""

    def validate_status(self, obj: Object, old: Object) -> Iterable[FieldError]:
        return ()

    def warnings(self, obj: Object, old: Object | None) -> Iterable[str]:
        """What is allowed in a create or an update, but probably a mistake."""
        return ()

    def stored(self, call: "Call", obj: Object, old: Object | None) -> None:
        """After a create, an update of any part, or a deletion that leaves the object marked."""

    def grace_period(self, obj: Object, requested: int | None) -> int | None:
        """The seconds that the object gets to end in; None for a kind that has no graceful deletion."""
        return None

    def prepare_delete(self, call: "Call", obj: Object) -> None:
        """When deletion is first asked for, and the object has just got its deletionTimestamp."""

    def is_held(self, obj: Object) -> bool:
        """Whether something keeps a deleted object from going."""
        return bool(obj["metadata"].get("finalizers"))

    def removed(self, call: "Call", obj: Object) -> None:
        """After the object is gone: the place to release what it held."""


class ConvertedStrategy(Strategy):
    """For a resource that shows the objects of another in a different form, as the two Event APIs do."""

    stored_as: Resource

    def from_storage(self, stored: Object) -> Object:
        raise NotImplementedError

    def to_storage(self, obj: Object) -> Object:
        """Must not change `obj`."""
        raise NotImplementedError


class VirtualStrategy(Strategy):
    """For a resource that stores nothing, such as a review."""

    def respond(self, call: "Call", obj: Object) -> Object:
        """The answer to a create: an object of the same kind, or a Status."""
        raise NotImplementedError

    def objects(self, call: "Call") -> list[Object]:
        """The answer to a get or a list."""
        return []


def field_at(*path: str, default: str = "") -> Callable[[Object], str]:
    """A field selector on the value at a path."""

    def value(obj: Any) -> str:
        for name in path:
            if (obj := obj.get(name)) is None:
                return default
        return obj if isinstance(obj, str) else str(obj).lower()

    return value
