"""Follows a pod's nodeSelector and its node affinity."""

from collections.abc import Sequence

from minik8s.api.nodes import matches_term, selects_node
from minik8s.api.objects import dig

from ..cache import Cluster
from ..framework import Check, Plugin, Scores, UnschedulableError, refusal, scaled
from ..node_info import NodeInfo
from ..pod_info import PREFERRED, REQUIRED, PodInfo

MISMATCH = refusal("node(s) didn't match Pod's node affinity/selector")


def named_nodes(pod: PodInfo) -> set[str] | None:
    """A DaemonSet's pod names its node in every term, which spares a look at all the others."""
    terms = dig(pod.spec, "affinity", "nodeAffinity", REQUIRED, "nodeSelectorTerms", default=())
    names: set[str] = set()
    for term in terms:
        if not (lists := [set(field["values"]) for field in term.get("matchFields", ()) if field["operator"] == "In"]):
            return None
        names |= set.intersection(*lists)
    if terms and not names:
        raise UnschedulableError("pod affinity terms conflict")
    return names or None


def check_for(pod: PodInfo, cluster: Cluster) -> Check | None:
    spec = pod.spec
    if "nodeSelector" not in spec and dig(spec, "affinity", "nodeAffinity", REQUIRED) is None:
        return None
    return lambda node: None if selects_node(spec, node.node) else MISMATCH


def score(pod: PodInfo, cluster: Cluster, nodes: Sequence[NodeInfo]) -> Scores | None:
    if not (wishes := dig(pod.spec, "affinity", "nodeAffinity", PREFERRED)):
        return None
    return scaled([sum(w["weight"] for w in wishes if matches_term(node.node, w["preference"])) for node in nodes])


PLUGIN = Plugin("NodeAffinity", narrow=named_nodes, filter=check_for, score=score, weight=2)
