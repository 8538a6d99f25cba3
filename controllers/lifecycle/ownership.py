"""The rules of ownership: what becomes of an object when its owners go, and of an owner that waits."""

from collections.abc import Mapping, Sequence
from enum import Enum, auto
from typing import NamedTuple

from minik8s.api.objects import Object, blocks_owner, finalizers_of, is_deleting, owners_of, uid_of
from minik8s.api.resources import Resource
from minik8s.runtime.actions import Action, Delete, Patch, Plan, Together

ORPHAN, FOREGROUND = "orphan", "foregroundDeletion"
"""The finalizers under which an owner waits: for its dependents to be released, or to be deleted."""


class Item(NamedTuple):
    resource: Resource
    obj: Object


class Owner(Enum):
    """What has become of the owner that a reference names."""

    PRESENT = auto()
    WAITING = auto()
    """Deleted in the foreground: it stays until its dependents are gone."""
    ABSENT = auto()


def state_of(owner: Object | None, reference: Object) -> Owner:
    """An object with the right name and another UID is a stranger."""
    if owner is None or uid_of(owner) != reference["uid"]:
        return Owner.ABSENT
    return Owner.WAITING if waits_for(owner) == FOREGROUND else Owner.PRESENT


def waits_for(obj: Object) -> str | None:
    """The finalizer of ours that holds up this object's deletion, if one does."""
    return _finalizer_of(obj) if is_deleting(obj) else None


def _finalizer_of(obj: Object) -> str | None:
    return next((name for name in (ORPHAN, FOREGROUND) if name in finalizers_of(obj)), None)


def plan_dependent(item: Item, owners: Mapping[str, Owner], dependents: Sequence[Item]) -> Plan:
    """An object lives as long as any of its owners does. `owners` is by UID."""
    references = owners_of(item.obj)
    alive = [reference for reference in references if owners[reference["uid"]] is Owner.PRESENT]
    if alive == references:
        return []
    if alive:
        return [_set(item, "ownerReferences", alive)]
    if Owner.WAITING in owners.values() and dependents:
        unblocked = [r | {"blockOwnerDeletion": False} if r.get("blockOwnerDeletion") else r for r in references]
        # A dependent that waits already may be waiting for this very object, in a circle.
        if unblocked != references and any(waits_for(dependent.obj) == FOREGROUND for dependent in dependents):
            return [_set(item, "ownerReferences", unblocked)]
        propagation = "Foreground"
    else:
        propagation = {ORPHAN: "Orphan", FOREGROUND: "Foreground", None: "Background"}[_finalizer_of(item.obj)]
    # The cache may not show yet that it was orphaned or adopted.
    return [Delete(item.resource, item.obj, propagation=propagation, if_unchanged=True)]


def plan_owner(item: Item, dependents: Sequence[Item]) -> Plan:
    """Lets an owner go once it has no dependents or, in the foreground, none that block it."""
    uid, finalizer = uid_of(item.obj), waits_for(item.obj)
    if finalizer is None or (finalizer == FOREGROUND and any(blocks_owner(each.obj, uid) for each in dependents)):
        return []
    let_go = _set(item, "finalizers", [name for name in finalizers_of(item.obj) if name != finalizer])
    if finalizer == FOREGROUND or not dependents:
        return [let_go]
    releases = [_set(d, "ownerReferences", [r for r in owners_of(d.obj) if r["uid"] != uid]) for d in dependents]
    return [Together(releases)]


def _set(item: Item, field: str, entries: Sequence[object]) -> Action:
    """A merge patch replaces a whole list, so it names the version from which the list was taken."""
    metadata = {field: entries or None, "resourceVersion": item.obj["metadata"]["resourceVersion"]}
    return Patch(item.resource, item.obj, {"metadata": metadata})
