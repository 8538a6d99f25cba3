"""Keeps a pod off nodes whose taints it does not tolerate. A PreferNoSchedule taint only counts against a node."""

from collections.abc import Sequence

from minik8s.api.nodes import untolerated_taints

from ..cache import Cluster
from ..framework import BEST_SCORE, Check, Plugin, Refusal, Scores, refusal, scaled
from ..node_info import NodeInfo
from ..pod_info import PodInfo


def check_for(pod: PodInfo, cluster: Cluster) -> Check:
    tolerations = pod.spec.get("tolerations", ())

    def check(node: NodeInfo) -> Refusal | None:
        if node.taints and untolerated_taints(node.node, tolerations):
            return refusal("node(s) had untolerated taint(s)")
        return None

    return check


def score(pod: PodInfo, cluster: Cluster, nodes: Sequence[NodeInfo]) -> Scores | None:
    tolerations, soft = pod.spec.get("tolerations", ()), ("PreferNoSchedule",)
    dislikes = scaled([len(untolerated_taints(node.node, tolerations, soft)) if node.taints else 0 for node in nodes])
    return dislikes and [BEST_SCORE - dislike for dislike in dislikes]


PLUGIN = Plugin("TaintToleration", filter=check_for, score=score, weight=3)
