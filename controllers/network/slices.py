"""Packs endpoints into EndpointSlices. Every node watches them, so the aim is few writes, not full slices."""

from collections import defaultdict
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from minik8s.api.objects import (
    Key,
    Object,
    annotations_of,
    controller_reference,
    is_deleting,
    labels_of,
    name_of,
    namespace_of,
    owners_of,
    uid_of,
)
from minik8s.api.resources import ENDPOINT_SLICES
from minik8s.api.services import SERVICE_NAME
from minik8s.runtime.actions import Action, Create, Delete, Plan, Update

from .backends import Port

MANAGED_BY = "endpointslice.kubernetes.io/managed-by"


class Shape(NamedTuple):
    """What all endpoints of one slice have in common."""

    address_type: str
    ports: tuple[Port, ...]


@dataclass(frozen=True)
class Template:
    """What all slices of one owner have in common."""

    owner: Object
    manager: str
    capacity: int
    labels: Mapping[str, str]
    annotations: Mapping[str, str] | None = None
    """None leaves those that a slice has."""
    stamp: Mapping[str, str] = field(default_factory=dict)
    """Annotations that go with a write, but are no reason for one."""

    def labels_for_slice(self) -> dict[str, str]:
        return {**self.labels, SERVICE_NAME: name_of(self.owner), MANAGED_BY: self.manager}

    def describes(self, slice_: Object) -> bool:
        annotated = self.annotations in (None, annotations_of(slice_))
        return annotated and labels_of(slice_) == self.labels_for_slice()


@dataclass
class _Draft:
    """A slice as it is to be."""

    shape: Shape
    endpoints: list[Object]
    current: Object | None = None
    changed: bool = True


@dataclass(frozen=True)
class ManagedBy:
    """An index of one manager's slices, by the key of their Service."""

    manager: str

    def __call__(self, slice_: Object) -> list[Key]:
        labels = labels_of(slice_)
        ours = labels.get(MANAGED_BY) == self.manager and SERVICE_NAME in labels
        return [Key(namespace_of(slice_), labels[SERVICE_NAME])] if ours else []


def plan_slices(template: Template, wanted: Mapping[Shape, list[Object]], slices: list[Object]) -> Plan:
    """A shape that is wanted with no endpoints gets one empty slice."""
    owned: defaultdict[Shape, list[Object]] = defaultdict(list)
    inherited: list[Object] = []
    for slice_ in sorted(slices, key=name_of):
        if not is_deleting(slice_):
            ours = any(owner["uid"] == uid_of(template.owner) for owner in owners_of(slice_))
            (owned[_shape_of(slice_)] if ours else inherited).append(slice_)

    drafts = [draft for shape, endpoints in wanted.items() for draft in _pack(template, shape, endpoints, owned[shape])]
    used = {name_of(draft.current) for draft in drafts if draft.current}
    spare = [slice_ for group in owned.values() for slice_ in group if name_of(slice_) not in used]

    plan: list[Action] = []
    for draft in drafts:
        if draft.current is None:  # one update does the work of a create and a delete
            draft.current = next((s for s in spare if s["addressType"] == draft.shape.address_type), None)
            spare = [slice_ for slice_ in spare if slice_ is not draft.current]
        if draft.changed and (draft.current or not is_deleting(template.owner)):
            plan.append((Update if draft.current else Create)(ENDPOINT_SLICES, _render(template, draft)))
    return [*plan, *(Delete(ENDPOINT_SLICES, slice_) for slice_ in spare + inherited)]


def _pack(template: Template, shape: Shape, endpoints: list[Object], slices: list[Object]) -> list[_Draft]:
    """An endpoint stays in its slice. New ones go first into slices that must be written anyway."""
    unplaced = {_identity(endpoint): endpoint for endpoint in endpoints}
    drafts: list[_Draft] = []
    for slice_ in slices:
        before = slice_.get("endpoints") or []
        kept = [endpoint for old in before if (endpoint := unplaced.pop(_identity(old), None))]
        if kept or not (endpoints or drafts):
            drafts.append(_Draft(shape, kept, slice_, changed=kept != before or not template.describes(slice_)))

    new, capacity = list(unplaced.values()), template.capacity
    fullest_first = sorted(drafts, key=lambda draft: -len(draft.endpoints))
    for draft in fullest_first:
        if draft.changed:
            room = max(capacity - len(draft.endpoints), 0)
            draft.endpoints, new = draft.endpoints + new[:room], new[room:]
    while new or not drafts:
        batch, new = new[:capacity], new[capacity:]
        if roomy := next((draft for draft in fullest_first if len(draft.endpoints) + len(batch) <= capacity), None):
            roomy.endpoints, roomy.changed = roomy.endpoints + batch, True
        else:
            drafts.append(_Draft(shape, batch))
    return drafts


def _identity(endpoint: Object) -> Hashable:
    """Pods on a host's network share its address."""
    return endpoint["addresses"][0], endpoint.get("targetRef", {}).get("uid")


def _shape_of(slice_: Object) -> Shape:
    return Shape(slice_["addressType"], tuple(map(Port.read, slice_.get("ports") or ())))


def _render(template: Template, draft: _Draft) -> Object:
    owner = template.owner
    fresh = {
        "namespace": namespace_of(owner),
        "generateName": f"{name_of(owner)}-",
        "ownerReferences": [controller_reference(owner)],
    }
    metadata: Object = draft.current["metadata"] if draft.current else fresh
    lasting = metadata.get("annotations", {}) if template.annotations is None else template.annotations
    annotations = {**lasting, **template.stamp}
    return {
        "metadata": metadata | {"labels": template.labels_for_slice(), "annotations": annotations},
        "addressType": draft.shape.address_type,
        "ports": [port.as_object() for port in draft.shape.ports] or None,
        "endpoints": draft.endpoints or None,
    }
