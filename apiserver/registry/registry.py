"""Reads and writes objects, with no checks. Requests come here through `writes` and `deletion`."""

import random
from collections.abc import Callable

from minik8s.api.errors import not_found, too_large
from minik8s.api.objects import Key, Object, is_deleting, key_of, labels_of
from minik8s.api.resources import Resource
from minik8s.api.times import timestamp

from ..admission.chain import Chain
from ..auth.user import API_SERVER
from ..codec.limits import LARGEST_OBJECT
from ..settings import Settings
from ..store.collection import Collection, Record, to_json
from ..store.store import Author, Store
from .call import Call
from .catalog import Catalog
from .kind import Kind


class Registry:
    def __init__(
        self,
        store: Store,
        settings: Settings,
        now: Callable[[], float],
        catalog: Catalog,
        admission: Chain,
    ) -> None:
        self.store, self.settings, self.now = store, settings, now
        self.catalog, self.admission = catalog, admission

    def timestamp(self) -> str:
        return timestamp(self.now())

    def own_call(self, resource: Resource, key: Key = Key("", "")) -> Call:  # noqa: B008
        """A request that the API server makes of itself."""
        return Call(self, self.catalog[resource], API_SERVER, "kube-apiserver", *key, manager="kube-apiserver")

    def collection(self, resource: Resource) -> Collection:
        return self.store.collection(self.catalog[resource].collection)

    def view(self, resource: Resource, key: Key) -> Object | None:
        """A shared copy of a stored object, which stays in memory: for the few that many requests consult."""
        record = self.collection(resource).get(str(key))
        return record.view if record else None

    def views(self, resource: Resource, namespace: str = "") -> list[Object]:
        return [record.view for record in self.collection(resource).records(namespace)]

    def find(self, call: Call) -> Record | None:
        return self.store.collection(call.kind.collection).get(str(call.key))

    def record(self, call: Call) -> Record:
        if record := self.find(call):
            return record
        raise not_found(call.resource, call.name)

    def read(self, call: Call) -> Object:
        """The call's object, as a copy that the caller may change."""
        return call.kind.read(self.record(call))

    def identify(self, obj: Object) -> None:
        """Gives a new object its UID and its time of birth."""
        digits = f"{random.getrandbits(128):032x}"
        obj["metadata"]["uid"] = f"{digits[:8]}-{digits[8:12]}-4{digits[13:16]}-a{digits[17:20]}-{digits[20:]}"
        obj["metadata"]["creationTimestamp"] = self.timestamp()

    def save(self, call: Call, obj: Object, *, deleted: bool = False) -> Record:
        """Stores an object of the call's kind at the next revision, or with `deleted` removes it."""
        kind = call.kind
        if not call.dry_run:
            obj["metadata"]["resourceVersion"] = str(self.store.revision + 1)
        data = _encode(kind, obj)
        if len(data) > LARGEST_OBJECT and not deleted and not is_deleting(obj):  # whatever was stored can be deleted
            raise too_large(f"limit is {LARGEST_OBJECT}")
        collection, author = self.store.collection(kind.collection), Author(call.user.name, call.actor)
        key, data = str(key_of(obj)), _as_go_writes_it(data)
        record = self.store.write(collection, key, data, labels_of(obj), author, deleted=deleted)
        if kind.selected and collection.is_watched:
            kind.fields(record, obj)
        return record

    def unsaved(self, call: Call, obj: Object) -> Record:
        """A record for a reply alone."""
        return Record(str(key_of(obj)), self.store.revision, self.now(), _encode(call.kind, obj))


def _encode(kind: Kind, obj: Object) -> bytes:
    return to_json(kind.conversion.to_storage(obj) if kind.conversion else obj)


def _as_go_writes_it(data: bytes) -> bytes:
    """kubectl compares some JSON byte for byte."""
    return data.replace(b"<", rb"\u003c").replace(b">", rb"\u003e").replace(b"&", rb"\u0026")
