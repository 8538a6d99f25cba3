"""Which objects belong to an owner: it adopts orphans that its selector matches, and releases what no longer does."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from minik8s.api.errors import conflict
from minik8s.api.objects import (
    Key,
    Object,
    controller_of,
    controller_reference,
    finalizers_of,
    is_deleting,
    key_of,
    labels_of,
    name_of,
    namespace_of,
    owners_of,
    uid_of,
)
from minik8s.api.resources import Resource
from minik8s.api.selectors import Selector, from_label_selector, from_labels
from minik8s.runtime.actions import Action, Execution, Patch, Plan, Together
from minik8s.runtime.controller import Controller
from minik8s.runtime.informer import Cache


def selector_of(owner: Object) -> Selector:
    selector = owner["spec"].get("selector")
    return from_labels(selector) if owner["kind"] == "ReplicationController" else from_label_selector(selector)


def by_controller(obj: Object) -> Sequence[Hashable]:
    """Finds an object under its controller's UID. An orphan is found under its namespace and each of its labels."""
    namespace = namespace_of(obj)
    if controller := controller_of(obj):
        return ((namespace, controller["uid"]),)
    return [(namespace,), *((namespace, *label) for label in labels_of(obj).items())]


def controlled_by(owner: Object, cache: Cache) -> list[Object]:
    return cache.find(by_controller, (namespace_of(owner), uid_of(owner)))


def _by_wanted_label(owner: Object) -> tuple[Hashable]:
    """Finds an owner under the same value as the orphans that it might adopt, so that neither need scan the other."""
    labels = [(r.key, *r.values) for r in selector_of(owner).requirements if r.operator == "In" and len(r.values) == 1]
    return ((namespace_of(owner), *max(labels, default=())),)


@dataclass(frozen=True)
class ConfirmOwner(Action):
    """Asks the server whether the owner is still there.

    The cache may not yet show that it was deleted with `--cascade=orphan`. To adopt its orphans again
    would hand them to the garbage collector.
    """

    resource: Resource
    owner: Object = field(repr=False)

    async def run(self, execution: Execution) -> None:
        live = await execution.client.get(self.resource, key_of(self.owner))
        if uid_of(live) != uid_of(self.owner) or is_deleting(live):
            raise conflict(self.resource, name_of(self.owner), "it has just been deleted, and may not adopt")


class Claim(NamedTuple):
    owned: list[Object]
    changes: Plan
    """Adoptions and releases. While there are any, `owned` is not the whole truth."""


@dataclass(frozen=True)
class Ownership:
    """The rules by which objects of one resource own those of another."""

    owner: Resource
    dependent: Resource
    finalizer: str = ""
    """Put on whatever is adopted."""

    def claim(
        self,
        owner: Object,
        controlled: Sequence[Object],
        orphans: Sequence[Object],
        fits: Callable[[Object], bool] | None = None,
    ) -> Claim:
        """`fits` is a test that a dependent must pass besides the selector."""
        selects = selector_of(owner).matches

        def belongs(obj: Object) -> bool:
            return selects(labels_of(obj)) and (fits is None or fits(obj))

        owned = [obj for obj in controlled if belongs(obj)]
        if is_deleting(owner):
            return Claim(owned, [])
        changes: list[Action] = []
        if len(owned) < len(controlled):
            changes.append(Together([self._release(owner, obj) for obj in controlled if not belongs(obj)]))
        if adoptions := [self._adopt(owner, obj) for obj in orphans if belongs(obj) and not is_deleting(obj)]:
            changes += [ConfirmOwner(self.owner, owner), Together(adoptions)]
        return Claim(owned, changes)

    def _adopt(self, owner: Object, obj: Object) -> Action:
        metadata: Object = {"ownerReferences": [*_other_owners(obj, owner), controller_reference(owner)]}
        if self.finalizer and self.finalizer not in finalizers_of(obj):
            metadata["finalizers"] = [*finalizers_of(obj), self.finalizer]
        return patch_metadata(self.dependent, obj, metadata)

    def _release(self, owner: Object, obj: Object) -> Action:
        return patch_metadata(self.dependent, obj, {"ownerReferences": _other_owners(obj, owner)})


def _other_owners(obj: Object, owner: Object) -> list[Object]:
    return [reference for reference in owners_of(obj) if reference["uid"] != uid_of(owner)]


def would_release(owner: Object, labels: Mapping[str, str], hash_label: str) -> str | None:
    """Why an owner must not create what has these labels: it would release it, and make another, without end."""
    if selector_of(owner).matches(labels):
        return None
    return f"the selector must leave the label {hash_label} to the controller"


def patch_metadata(resource: Resource, obj: Object, metadata: Object) -> Action:
    """Fails if the object has changed since it was read, so of two rivals for an orphan only one wins."""
    return Patch(resource, obj, {"metadata": metadata | {"resourceVersion": obj["metadata"]["resourceVersion"]}})


class Dependents:
    """A controller's view of one resource that it owns. It queues each owner whose dependents change.

    `essence` gives all that the controller reads of a dependent; an update that leaves it alone is ignored.
    """

    def __init__(
        self,
        controller: Controller,
        resource: Resource,
        essence: Callable[[Object], Hashable] = lambda obj: obj["metadata"]["resourceVersion"],
        finalizer: str = "",
    ) -> None:
        self._controller, self._essence = controller, essence
        self._ownership = Ownership(controller.resource, resource, finalizer)
        self.cache = controller.cache(resource)
        self.cache.subscribe(self._changed)

    def of(self, owner: Object) -> list[Object]:
        """What names `owner` as its controller."""
        return controlled_by(owner, self.cache)

    def claim(self, owner: Object, fits: Callable[[Object], bool] | None = None) -> Claim:
        orphans = self.cache.find(by_controller, *_by_wanted_label(owner))
        return self._ownership.claim(owner, self.of(owner), orphans, fits)

    def _changed(self, old: Object | None, new: Object | None) -> None:
        if old and new and labels_of(old) == labels_of(new) and owners_of(old) == owners_of(new):
            if (key := self._owner_key(new)) and self._essence(old) != self._essence(new):
                self._controller.queue.add(key)
            return
        for obj in filter(None, (old, new)):
            if key := self._owner_key(obj):
                self._controller.queue.add(key)
        if new and not controller_of(new):
            for value in by_controller(new):
                for owner in self._controller.objects.find(_by_wanted_label, value):
                    if selector_of(owner).matches(labels_of(new)):
                        self._controller.queue.add(key_of(owner))

    def _owner_key(self, obj: Object) -> Key | None:
        owner = controller_of(obj)
        return Key(namespace_of(obj), owner["name"]) if owner and owner["kind"] == self._ownership.owner.kind else None
