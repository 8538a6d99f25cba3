"""The managedFields list: which manager owns which fields. Whoever changes a field becomes its owner."""

from collections.abc import Sequence
from typing import NamedTuple

from minik8s.api.objects import Object

from ..schema.shape import Shape
from .compare import compare
from .sets import SELF, Fields, difference, is_well_formed, union, union_of, without_subtrees

MOST_UPDATERS = 10
_HEADER = ("apiVersion", "kind")
_SERVER_OWNED = ("name", "namespace", "uid", "resourceVersion", "generation", "creationTimestamp", "selfLink")
NEVER_OWNED: Fields = {
    "f:apiVersion": {},
    "f:kind": {},
    "f:metadata": {SELF: {}, "f:managedFields": {}} | {f"f:{name}": {} for name in _SERVER_OWNED},
}


class Manager(NamedTuple):
    name: str
    operation: str
    api_version: str
    subresource: str = ""

    def wrote(self, entry: Object) -> bool:
        """An applier is the same manager in any version. An updater is another one in each."""
        return (
            entry.get("manager", "") == self.name
            and entry["operation"] == self.operation
            and entry.get("subresource", "") == self.subresource
            and (self.operation == "Apply" or entry["apiVersion"] == self.api_version)
        )

    def entry(self, fields: Fields, time: str | None) -> Object:
        entry = {
            "manager": self.name,
            "operation": self.operation,
            "apiVersion": self.api_version,
            "time": self.subresource != "scale" and time,
            "fieldsType": "FieldsV1",
            "fieldsV1": fields,
            "subresource": self.subresource,
        }
        return {name: value for name, value in entry.items() if value}


def entries_of(obj: Object) -> list[Object]:
    return obj["metadata"].get("managedFields") or []


def set_entries(obj: Object, entries: list[Object]) -> None:
    if len(entries) > 1:
        entries.sort(key=lambda e: (e["operation"], e.get("time", ""), e.get("manager", ""), e["apiVersion"]))
    if entries:
        obj["metadata"]["managedFields"] = entries
    else:
        obj["metadata"].pop("managedFields", None)


def changes(old: Object, new: Object, shape: Shape, ignored: Fields) -> tuple[Fields | None, Fields | None]:
    """Like `compare`, for whole objects, without the fields that this write cannot own."""

    def ownable(obj: Object) -> Object:
        rest = {name: value for name, value in obj.items() if name not in _HEADER and ignored.get(f"f:{name}") != {}}
        rest["metadata"] = {n: v for n, v in obj["metadata"].items() if f"f:{n}" not in NEVER_OWNED["f:metadata"]}
        return rest

    changed, removed = compare(ownable(old), ownable(new), shape)
    return without_subtrees(changed, ignored), without_subtrees(removed, ignored)


def disown(entries: Sequence[Object], fields: Fields | None) -> list[Object]:
    """The entries without these fields. A manager that owns nothing more is dropped."""
    remaining = ((entry, difference(entry.get("fieldsV1"), fields)) for entry in entries)
    return [entry | {"fieldsV1": owned} for entry, owned in remaining if owned]


def record_update(old: Object, new: Object, shape: Shape, manager: Manager, ignored: Fields, time: str) -> None:
    """Gives `new` the managedFields that follow from a create, an update or a patch."""
    entries, sent = entries_of(old), entries_of(new)
    if sent and sent != entries and not manager.subresource:
        if sent == [{}]:  # the way to clear them
            entries = []
        elif all(map(_is_valid, sent)):
            entries = sent
    if entries or "uid" not in old["metadata"]:  # once cleared, they stay so until someone applies
        changed, removed = changes(old, new, shape, ignored)
        entries = disown(entries, removed)
        if changed:
            mine = next((entry["fieldsV1"] for entry in entries if manager.wrote(entry)), None)
            entries = disown([entry for entry in entries if not manager.wrote(entry)], changed)
            entries = _capped([*entries, manager.entry(union(mine, changed) or {}, time)])
    set_entries(new, list(entries))


def _is_valid(entry: Object) -> bool:
    return (
        entry.get("operation") in ("Apply", "Update")
        and "apiVersion" in entry
        and entry.get("fieldsType") == "FieldsV1"
        and is_well_formed(entry.get("fieldsV1", {}))
    )


def _capped(entries: list[Object]) -> list[Object]:
    """The oldest updaters are merged into one, so that the list cannot grow for ever."""
    if len(entries) <= MOST_UPDATERS:
        return entries
    updaters = [entry for entry in entries if entry["operation"] == "Update"]
    updaters.sort(key=lambda entry: (entry.get("manager") != "ancient-changes", entry.get("time", "")))
    if len(updaters) <= MOST_UPDATERS:
        return entries
    ancient, recent = updaters[: 1 - MOST_UPDATERS], updaters[1 - MOST_UPDATERS :]
    fields, last = union_of(entry["fieldsV1"] for entry in ancient), ancient[-1]
    merged = Manager("ancient-changes", "Update", last["apiVersion"]).entry(fields or {}, last.get("time"))
    return [*(entry for entry in entries if entry["operation"] == "Apply"), merged, *recent]


def same_but_for_times(old: Object, new: Object) -> bool:
    """Whether a write changes nothing that is worth a new version."""

    def timeless(obj: Object) -> list[Object]:
        entries = (entry | {"time": ""} for entry in entries_of(obj))
        return sorted(entries, key=lambda e: (e["operation"], e.get("manager", ""), e.get("subresource", "")))

    def bare(obj: Object) -> Object:
        return obj | {"metadata": obj["metadata"] | {"managedFields": None}}

    return bare(old) == bare(new) and timeless(old) == timeless(new)
