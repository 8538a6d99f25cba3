"""ControllerRevisions: the versions of a StatefulSet's or a DaemonSet's template, which `kubectl rollout` reads."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import orjson

from minik8s.api.objects import (
    Key,
    Object,
    annotations_of,
    controller_reference,
    is_deleting,
    labels_of,
    name_of,
    namespace_of,
)
from minik8s.api.resources import CONTROLLER_REVISIONS, Resource
from minik8s.runtime.actions import Create, Delete, Event, Patch, Plan
from minik8s.runtime.client import Client
from minik8s.runtime.informer import Cache

from .ownership import would_release
from .templates import hashed_name, note_collision, template_hash

REVISION_LABEL = "controller-revision-hash"
"""On a pod: which revision it was made from."""
_GO_ESCAPES = {ord(character): f"\\u{ord(character):04x}" for character in "<>&\u2028\u2029"}


def template_of(revision: Object) -> Object:
    return {field: value for field, value in revision["data"]["spec"]["template"].items() if field != "$patch"}


@dataclass(frozen=True)
class History:
    owner: Object
    revisions: Sequence[Object]
    """Those that the owner controls, earliest first."""

    @classmethod
    def of(cls, owner: Object, revisions: Sequence[Object]) -> "History":
        return cls(owner, sorted(revisions, key=lambda revision: (revision["revision"], name_of(revision))))

    @property
    def latest(self) -> Object:
        return self.revisions[-1]

    def named(self, name: str | None) -> Object | None:
        return next((revision for revision in self.revisions if name_of(revision) == name), None)

    def record(self, resource: Resource, hash_label: str, existing: Cache) -> Plan:
        """What it takes for `latest` to hold the owner's template. A template that returns keeps its revision."""
        owner, template = self.owner, self.owner["spec"]["template"]
        if is_deleting(owner):
            return []
        # The data is the patch that `kubectl rollout undo` sends.
        data = {"spec": {"template": template | {"$patch": "replace"}}}
        number = self.latest["revision"] + 1 if self.revisions else 1
        for revision in reversed(self.revisions):
            if revision.get("data") == data:
                return [] if revision is self.latest else [Patch(CONTROLLER_REVISIONS, revision, {"revision": number})]
        labels = {**labels_of(template), hash_label: template_hash(owner)}
        if why := would_release(owner, labels, hash_label):
            return [Event(owner, "FailedCreate", f"Error creating a ControllerRevision: {why}", warning=True)]
        if existing.get(Key(namespace_of(owner), name := hashed_name(owner))):
            return note_collision(resource, owner)
        metadata = {
            "namespace": namespace_of(owner),
            "name": name,
            "labels": labels,
            "annotations": dict(annotations_of(owner)),
            "ownerReferences": [controller_reference(owner)],
        }
        kind = {"apiVersion": CONTROLLER_REVISIONS.api_version, "kind": CONTROLLER_REVISIONS.kind}
        return [_CreateRevision(CONTROLLER_REVISIONS, kind | {"metadata": metadata, "data": data, "revision": number})]

    def prune(self, in_use: Collection[str], limit: int) -> Plan:
        """Deletes the earliest revisions until only `limit` are left besides those in use."""
        unused = [revision for revision in self.revisions[:-1] if name_of(revision) not in in_use]
        return [Delete(CONTROLLER_REVISIONS, revision) for revision in unused[: max(len(unused) - max(limit, 0), 0)]]


class _CreateRevision(Create):
    """kubectl and the real API server compare `data` byte for byte, so it must be spelt as Go spells it."""

    async def send(self, client: Client) -> Object:
        data = orjson.dumps(self.obj["data"], option=orjson.OPT_SORT_KEYS).decode().translate(_GO_ESCAPES)
        return await client.create(self.resource, self.obj | {"data": orjson.Fragment(data)})
