"""Which nodes a pod may run on: taints, the node selector and node affinity."""

from collections.abc import Collection, Iterable

from .objects import Object, dig, labels_of, name_of
from .selectors import from_expressions

TAINT_EFFECTS = ("NoSchedule", "PreferNoSchedule", "NoExecute")
TAINT_NOT_READY = "node.kubernetes.io/not-ready"
TAINT_UNREACHABLE = "node.kubernetes.io/unreachable"
TAINT_UNSCHEDULABLE = "node.kubernetes.io/unschedulable"
LABEL_HOSTNAME = "kubernetes.io/hostname"
LABEL_ZONE = "topology.kubernetes.io/zone"
LEASE_NAMESPACE = "kube-node-lease"


def taints_of(node: Object) -> list[Object]:
    return node["spec"].get("taints") or []


def tolerates(toleration: Object, taint: Object) -> bool:
    """An empty key or effect in a toleration stands for any."""
    return (
        toleration.get("effect", taint["effect"]) == taint["effect"]
        and toleration.get("key", taint["key"]) == taint["key"]
        and (toleration.get("operator") == "Exists" or toleration.get("value") == taint.get("value"))
    )


def untolerated_taints(
    node: Object, tolerations: Collection[Object], effects: Collection[str] = ("NoSchedule", "NoExecute")
) -> list[Object]:
    return [
        taint
        for taint in taints_of(node)
        if taint["effect"] in effects and not any(tolerates(toleration, taint) for toleration in tolerations)
    ]


def matches_term(node: Object, term: Object) -> bool:
    """Whether a node meets one NodeSelectorTerm. An empty term matches no node."""
    on_labels, on_fields = term.get("matchExpressions", ()), term.get("matchFields", ())
    return (
        bool(on_labels or on_fields)
        and from_expressions(on_labels).matches(labels_of(node))
        and from_expressions(on_fields).matches({"metadata.name": name_of(node)})
    )


def matches_any_term(node: Object, terms: Iterable[Object]) -> bool:
    return any(matches_term(node, term) for term in terms)


def selects_node(pod_spec: Object, node: Object) -> bool:
    """Whether a pod's nodeSelector and its required node affinity both allow this node."""
    if (selector := pod_spec.get("nodeSelector")) and not selector.items() <= labels_of(node).items():
        return False
    required = dig(pod_spec, "affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution")
    return required is None or matches_any_term(node, required["nodeSelectorTerms"] or ())
