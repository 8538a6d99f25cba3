"""Where a DaemonSet's pods belong, and which are there."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from minik8s.api.nodes import TAINT_NOT_READY, TAINT_UNREACHABLE, TAINT_UNSCHEDULABLE, selects_node, untolerated_taints
from minik8s.api.objects import Object, annotations_of, dig, name_of
from minik8s.api.pods import node_of

from ..history import REVISION_LABEL
from ..pods import pod_from

TEMPLATE_GENERATION = "deprecated.daemonset.template.generation"
_REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
_TOLERATED = (
    (TAINT_NOT_READY, "NoExecute"),
    (TAINT_UNREACHABLE, "NoExecute"),
    ("node.kubernetes.io/disk-pressure", "NoSchedule"),
    ("node.kubernetes.io/memory-pressure", "NoSchedule"),
    ("node.kubernetes.io/pid-pressure", "NoSchedule"),
    (TAINT_UNSCHEDULABLE, "NoSchedule"),
)
_TOLERATED_ON_HOST_NETWORK = (("node.kubernetes.io/network-unavailable", "NoSchedule"),)


class Site(NamedTuple):
    """A node, as one DaemonSet sees it."""

    node: str
    wants_pod: bool
    keeps_pod: bool
    """A NoSchedule taint bars a new pod, but leaves one that is there."""
    pods: list[Object]
    """Oldest first."""


def survey(daemon_set: Object, nodes: Iterable[Object], pods: Iterable[Object]) -> tuple[list[Site], list[Object]]:
    """A site for each node, and the pods that still wait for a node that is gone."""
    spec = daemon_set["spec"]["template"]["spec"]
    tolerations, by_node, sites = tolerations_of(spec), defaultdict(list), []
    for pod in sorted(pods, key=lambda pod: (not node_of(pod), pod["metadata"]["creationTimestamp"], name_of(pod))):
        by_node[node_of(pod) or _intended_node(pod)].append(pod)
    for node in sorted(nodes, key=name_of):
        name, taints = name_of(node), untolerated_taints(node, tolerations)
        is_selected = spec.get("nodeName", name) == name and selects_node(spec, node)
        is_evicted = any(taint["effect"] == "NoExecute" for taint in taints)
        sites.append(Site(name, is_selected and not taints, is_selected and not is_evicted, by_node.pop(name, [])))
    return sites, [pod for node, pods in by_node.items() if node for pod in pods if not node_of(pod)]


def tolerations_of(spec: Object) -> list[Object]:
    """A daemon serves its node, so it stays for good when the node is cordoned, short of room or out of reach."""
    tolerated = _TOLERATED + _TOLERATED_ON_HOST_NETWORK if spec.get("hostNetwork") else _TOLERATED
    added = [{"key": key, "operator": "Exists", "effect": effect} for key, effect in tolerated]

    def unlimited_if_added(given: Object) -> Object:
        unlimited = {field: value for field, value in given.items() if field != "tolerationSeconds"}
        return unlimited if unlimited in added else given

    own = list(map(unlimited_if_added, spec.get("tolerations", ())))
    return own + [toleration for toleration in added if toleration not in own]


def new_pod(daemon_set: Object, node: str, revision_hash: str) -> Object:
    """The scheduler binds it like any other, but its affinity allows only one node."""
    template, labels = daemon_set["spec"]["template"], {REVISION_LABEL: revision_hash}
    if generation := annotations_of(daemon_set).get(TEMPLATE_GENERATION):
        labels["pod-template-generation"] = generation
    term = {"matchFields": [{"key": "metadata.name", "operator": "In", "values": [node]}]}
    affinity = template["spec"].get("affinity", {})
    affinity = affinity | {
        "nodeAffinity": affinity.get("nodeAffinity", {}) | {_REQUIRED: {"nodeSelectorTerms": [term]}}
    }
    return pod_from(
        template, daemon_set, labels, {"affinity": affinity, "tolerations": tolerations_of(template["spec"])}
    )


def _intended_node(pod: Object) -> str:
    for term in dig(pod, "spec", "affinity", "nodeAffinity", _REQUIRED, "nodeSelectorTerms", default=()):
        for requirement in term.get("matchFields", ()):
            if requirement["operator"] == "In":
                return str(requirement["values"][0])
    return ""
