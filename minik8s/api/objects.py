"""What all objects share: a key, labels, owners and finalizers."""

import random
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

import orjson

Object = dict[str, Any]
"""An object, or a part of one, as JSON has it."""

EMPTY: Mapping[str, Any] = MappingProxyType({})

# No vowels, and no digits that look like them, so that a random name never spells a word.
NAME_ALPHABET = "bcdfghjklmnpqrstvwxz2456789"


class Key(NamedTuple):
    """Names one object of a resource. The namespace is empty for cluster-scoped objects."""

    namespace: str
    name: str

    def __str__(self) -> str:
        return f"{self.namespace}/{self.name}" if self.namespace else self.name


def key_of(obj: Object) -> Key:
    metadata = obj["metadata"]
    return Key(metadata.get("namespace", ""), metadata["name"])


def name_of(obj: Object) -> str:
    name: str = obj["metadata"]["name"]
    return name


def namespace_of(obj: Object) -> str:
    namespace: str = obj["metadata"].get("namespace", "")
    return namespace


def uid_of(obj: Object) -> str:
    uid: str = obj["metadata"]["uid"]
    return uid


def version_of(obj: Object) -> int:
    return int(obj["metadata"]["resourceVersion"])


def labels_of(obj: Object) -> Mapping[str, str]:
    return obj["metadata"].get("labels") or EMPTY


def annotations_of(obj: Object) -> Mapping[str, str]:
    return obj["metadata"].get("annotations") or EMPTY


def finalizers_of(obj: Object) -> list[str]:
    return obj["metadata"].get("finalizers") or []


def owners_of(obj: Object) -> list[Object]:
    return obj["metadata"].get("ownerReferences") or []


def blocks_owner(dependent: Object, uid: str) -> bool:
    """Whether the owner with that UID, deleted in the foreground, must wait for this dependent."""
    return any(owner["uid"] == uid and owner.get("blockOwnerDeletion") for owner in owners_of(dependent))


def is_deleting(obj: Object) -> bool:
    return "deletionTimestamp" in obj["metadata"]


def controller_of(obj: Object) -> Object | None:
    """The reference to the one owner that manages this object."""
    for owner in owners_of(obj):
        if owner.get("controller"):
            return owner
    return None


def controller_reference(owner: Object) -> Object:
    """The entry for `ownerReferences` that makes `owner` an object's controller."""
    return {
        "apiVersion": owner["apiVersion"],
        "kind": owner["kind"],
        "name": name_of(owner),
        "uid": uid_of(owner),
        "controller": True,
        "blockOwnerDeletion": True,
    }


def reference_to(obj: Object) -> Object:
    """An ObjectReference, as events, endpoints and volumes use it."""
    metadata = obj["metadata"]
    fields = ("namespace", "name", "uid", "resourceVersion")
    return {"apiVersion": obj["apiVersion"], "kind": obj["kind"]} | {f: metadata[f] for f in fields if f in metadata}


def dig(obj: Any, *path: str, default: Any = None) -> Any:
    """The value at `path`, or `default` if any step of it is missing or null."""
    for name in path:
        if (obj := obj.get(name)) is None:
            return default
    return obj


def clone(obj: Object) -> Object:
    """A deep copy, which the caller may change."""
    copy: Object = orjson.loads(orjson.dumps(obj))
    return copy


def random_suffix(length: int = 5) -> str:
    return "".join(random.choices(NAME_ALPHABET, k=length))
