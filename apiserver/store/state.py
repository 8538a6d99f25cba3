"""All objects as one document, and back: for snapshots, and for resetting a test cluster."""

import orjson

from minik8s.api import epochs
from minik8s.api.errors import bad_request, expired
from minik8s.api.objects import Object, labels_of

from .collection import Collection, to_json
from .store import CUTS, Author, Store

FORMAT = 1
_LEASES = "leases.coordination.k8s.io"


def export_state(store: Store, revision: int) -> bytes:
    if not store.compacted <= revision <= store.revision:
        raise expired(
            f"revision {revision} is not in the history, which runs from {store.compacted} to {store.revision}"
        )
    objects = {
        collection.name: found
        for collection in store
        if collection.name != CUTS
        and (found := {record.key: orjson.Fragment(record.data) for record in collection.records_at(revision)})
    }
    return orjson.dumps({"format": FORMAT, "revision": revision, "objects": objects})


def current_epoch(store: Store) -> str:
    return store.collection(CUTS).derived(_stored_epoch)


def _stored_epoch(cuts: Collection) -> str:
    return record.object()["epoch"] if (record := cuts.get("epoch")) else epochs.FIRST


def restore_state(store: Store, document: bytes, author: Author, epoch: str | None) -> None:
    """Writes the difference as new changes, so the revision only moves forward, and makes every watcher relist.

    With an `epoch`, that begins in the same commit.
    """
    wanted = _read(document)
    for name in sorted(wanted.keys() | {collection.name for collection in store} - {CUTS}):
        _restore(store, store.collection(name), wanted.get(name, {}), author)
    if epoch:
        store.write(store.collection(CUTS), "epoch", orjson.dumps({"epoch": epoch}), {}, author)
    store.cut_history(author)


def _restore(store: Store, collection: Collection, wanted: dict[str, Object], author: Author) -> None:
    def write(key: str, obj: Object, *, deleted: bool = False) -> None:
        obj["metadata"]["resourceVersion"] = str(store.revision + 1)
        store.write(collection, key, to_json(obj), labels_of(obj), author, deleted=deleted)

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
        every = (obj for keyed in objects.values() for obj in keyed.values())
        if CUTS not in objects and all(isinstance(obj["metadata"], dict) for obj in every):
            return objects
    except (ValueError, LookupError, TypeError, AttributeError):
        pass
    raise bad_request("this is not the saved state of a minik8s cluster, or it is damaged")
