"""All objects as one document, and back: for snapshots, and for resetting a test cluster."""

import orjson

from minik8s.api.errors import bad_request
from minik8s.api.objects import Object, labels_of

from .collection import Collection
from .store import CUTS, Author, Store

FORMAT = 1
_LEASES = "leases.coordination.k8s.io"


def export_state(store: Store) -> bytes:
    collections = (collection for collection in store if len(collection) and collection.name != CUTS)
    objects = {c.name: {record.key: orjson.Fragment(record.data) for record in c.records()} for c in collections}
    return orjson.dumps({"format": FORMAT, "revision": store.revision, "objects": objects})


def restore_state(store: Store, document: bytes, author: Author, *, relist: bool) -> None:
    """Writes the difference as new changes, so the revision only moves forward.

    Without `relist`, watchers get those changes as ordinary events.
    """
    wanted = _read(document)
    for name in sorted(wanted.keys() | {collection.name for collection in store} - {CUTS}):
        _restore(store, store.collection(name), wanted.get(name, {}), author)
    if relist:
        store.cut_history(author)


def _restore(store: Store, collection: Collection, wanted: dict[str, Object], author: Author) -> None:
    def write(key: str, obj: Object, *, deleted: bool = False) -> None:
        obj["metadata"]["resourceVersion"] = str(store.revision + 1)
        store.write(collection, key, bytes(memoryview(orjson.dumps(obj))), labels_of(obj), author, deleted=deleted)

    for record in list(collection.records()):
        current, obj = record.object(), wanted.get(record.key)
        if obj and collection.name == _LEASES and record.key.startswith(("kube-node-lease/", "kube-system/")):
            del wanted[record.key]  # heartbeats and leaders are of the present
        elif obj is None or obj["metadata"].get("uid") != current["metadata"].get("uid"):
            write(record.key, current, deleted=True)
        elif _unversioned(obj) == _unversioned(current):
            del wanted[record.key]
    for key, obj in wanted.items():
        write(key, obj)


def _unversioned(obj: Object) -> Object:
    return obj | {"metadata": obj["metadata"] | {"resourceVersion": ""}}


def _read(document: bytes) -> dict[str, dict[str, Object]]:
    try:
        state = orjson.loads(document)
        if state["format"] != FORMAT:
            raise bad_request(f"the state has format {state['format']}, and this minik8s reads format {FORMAT}")
        objects: dict[str, dict[str, Object]] = state["objects"]
        if all(isinstance(obj["metadata"], dict) for keyed in objects.values() for obj in keyed.values()):
            return objects
    except (ValueError, LookupError, TypeError, AttributeError):
        pass
    raise bad_request("this is not the saved state of a minik8s cluster, or it is damaged")
