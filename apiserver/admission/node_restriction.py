"""NodeRestriction: what RBAC lets a kubelet write, it may write only as a kubelet has to.

Without this, whoever has its certificate could run a pod as any account, or simply ask for that account's token.
"""

from collections.abc import Callable, Iterator

from minik8s.api.errors import forbidden
from minik8s.api.nodes import taints_of
from minik8s.api.objects import Key, Object, annotations_of, dig, labels_of, uid_of
from minik8s.api.pods import MIRROR, node_of
from minik8s.api.resources import NODES, PODS
from minik8s.api.static_pods import referenced_resource
from minik8s.api.streams import KUBELET_GROUP

from ..auth.quoting import quoted
from .chain import Attempt, Plugin

Objections = Iterator[str]

_ADMINS_DOMAIN = ".node-restriction.kubernetes.io"


class NodeRestriction(Plugin):
    resources = ("nodes", "nodes/status", "pods", "pods/status", "secrets", "serviceaccounts/token")
    operations = ("CREATE", "UPDATE", "DELETE")

    def validate(self, attempt: Attempt) -> None:
        call = attempt.call
        if KUBELET_GROUP in call.user.groups and not call.user.is_admin:
            for why in _OBJECTIONS[call.resource.plural](attempt):
                raise forbidden(call.resource, call.name, f"kubelet {quoted(call.user.name)} {why}")


def _to_node(attempt: Attempt) -> Objections:
    """Taints, and the labels of this domain, are how an admin keeps pods away from a node that is not trusted."""
    node, old = attempt.obj, attempt.old
    if attempt.operation == "DELETE":
        yield "is not allowed to delete nodes"
    if old and taints_of(node) != taints_of(old):
        yield "is not allowed to modify taints"
    if old and node["metadata"].get("ownerReferences") != old["metadata"].get("ownerReferences"):
        yield "is not allowed to modify ownerReferences"
    changed = {key for key, _ in labels_of(node).items() ^ (labels_of(old) if old else {}).items()}
    if reserved := sorted(key for key in changed if f".{key.rpartition('/')[0]}".endswith(_ADMINS_DOMAIN)):
        yield f"is not allowed to modify labels: {', '.join(reserved)}"


def _to_pod(attempt: Attempt) -> Objections:
    if attempt.old is None:
        yield from _to_new_pod(attempt)
    elif not node_of(attempt.old):
        yield "can only change or delete pods that are bound to a node"
    elif attempt.operation == "UPDATE" and labels_of(attempt.obj) != labels_of(attempt.old):
        yield "cannot update labels through pod status"


def _to_new_pod(attempt: Attempt) -> Objections:
    pod = attempt.obj
    if MIRROR not in annotations_of(pod):
        yield f"can only create mirror pods, which have the annotation {quoted(MIRROR)}"
    node = attempt.call.registry.view(NODES, Key("", node_of(pod)))
    # With any other owner, or none, a ReplicaSet could adopt the pod and delete a real one to make room.
    match pod["metadata"].get("ownerReferences"):
        case [{"apiVersion": "v1", "kind": "Node", "uid": uid, "controller": True}] if node and uid == uid_of(node):
            pass
        case _:
            yield "can only create pods whose one owner and controller is their node"
    if resource := referenced_resource(pod["spec"]):
        yield f"can not create pods that reference {resource}"


def _to_token(attempt: Attempt) -> Objections:
    """That the pod runs as this account is checked for everyone, when the token is made."""
    call, spec = attempt.call, attempt.obj["spec"]
    match spec["boundObjectRef"]:
        case {"kind": "Pod", "name": name, "uid": _}:
            pod = call.registry.read(call.about(PODS, Key(call.namespace, name)))
        case _:
            yield "can only request tokens that are bound to a pod, by its name and UID"
            return
    if not node_of(pod):
        yield "can only request tokens for pods that are bound to a node"
    if not set(spec["audiences"] or [""]) <= _audiences_of(pod):
        yield "can only request tokens for an audience that a volume of the pod asks for"


def _audiences_of(pod: Object) -> set[str]:
    """The empty one is the API server."""
    volumes = pod["spec"].get("volumes", ())
    sources = (source for volume in volumes for source in dig(volume, "projected", "sources") or ())
    return {source["serviceAccountToken"].get("audience", "") for source in sources if "serviceAccountToken" in source}


def _to_secret(_: Attempt) -> Objections:
    """An older cluster or snapshot has a Role that allows it, and a Secret can be made to receive any token."""
    yield "is not allowed to write secrets"


_OBJECTIONS: dict[str, Callable[[Attempt], Objections]] = {
    "nodes": _to_node,
    "pods": _to_pod,
    "secrets": _to_secret,
    "serviceaccounts": _to_token,
}
