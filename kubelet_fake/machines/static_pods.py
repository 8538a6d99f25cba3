"""Reads the manifests in a node's staticPodPath."""

import contextlib
import hashlib

import orjson

from minik8s.api.names import dns_label
from minik8s.api.objects import Object
from minik8s.api.pods import MIRROR
from minik8s.api.static_pods import referenced_resource

from ..system.inodes import File
from .documents import FaultError, at, entries, from_yaml, text_of
from .node import Node

MOST_MANIFESTS = 110


def read_manifests(node: Node) -> dict[str, Object]:
    """By path. What is wrong with the others goes to the journal."""
    files, folder, names = node.files, node.state.static_pod_path.rstrip("/"), []
    with contextlib.suppress(OSError):
        names = files.listing(folder)
    found = {}
    for path in [f"{folder}/{name}" for name in names if not name.startswith(".")][:MOST_MANIFESTS]:
        if isinstance(files.find(path), File) and (text := text_of(files, path, "")):
            try:
                found[path] = _checked(from_yaml(text))
            except FaultError as error:
                node.complain(path, f'file.go] "Could not process manifest file" err="{path}: {error}"')
            else:
                node.faults.pop(path, None)
    return found


def static_pod(manifest: Object, node: str) -> Object:
    """Its UID is a hash of the manifest, so a change to that makes a new pod."""
    own, spec = manifest["metadata"], manifest["spec"]
    uid = hashlib.sha256(orjson.dumps([manifest, node], option=orjson.OPT_SORT_KEYS)).hexdigest()[:32]
    marks = {"kubernetes.io/config.source": "file", "kubernetes.io/config.hash": uid, MIRROR: uid}
    metadata = {
        "name": f"{own['name']}-{node}",
        "namespace": own.get("namespace") or "default",
        "uid": uid,
        "labels": own.get("labels") or {},
        "annotations": (own.get("annotations") or {}) | marks,
    }
    tolerations = [*entries(spec, "tolerations"), {"operator": "Exists", "effect": "NoExecute"}]
    placed = spec | {"nodeName": node, "tolerations": tolerations}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": placed}


def _checked(manifest: Object) -> Object:
    """The API server checks the rest, when it gets the mirror pod."""
    if (kind := (manifest.get("apiVersion"), manifest.get("kind"))) != ("v1", "Pod"):
        raise FaultError(f'couldn\'t parse as pod(no kind "{kind[1]}" is registered for version "{kind[0]}")')
    types = {"name": str, "namespace": str | None, "labels": dict | None, "annotations": dict | None}
    for field, type_ in types.items():
        if not isinstance(at(manifest, "metadata", field), type_):
            raise FaultError(f"invalid pod: metadata.{field}: Invalid value")
    if complaints := dns_label(manifest["metadata"].get("namespace") or "default"):
        raise FaultError(f"invalid pod: metadata.namespace: {complaints[0]}")
    if not entries(manifest, "spec", "containers"):
        raise FaultError("invalid pod: spec.containers: Required value")
    if resource := referenced_resource(manifest["spec"]):
        raise FaultError(f"static pods may not reference {resource}")
    return manifest
