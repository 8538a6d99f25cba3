"""Prefers the node on which CPU and memory would be used up evenly, so that neither is stranded."""

from collections.abc import Sequence

from ..cache import Cluster
from ..framework import BEST_SCORE, Plugin, Scores
from ..node_info import NodeInfo
from ..pod_info import PodInfo


def score(pod: PodInfo, cluster: Cluster, nodes: Sequence[NodeInfo]) -> Scores | None:
    cpu, memory = pod.requests.get("cpu", 0), pod.requests.get("memory", 0)
    if not (cpu or memory):
        return None

    def imbalance(node: NodeInfo) -> float:
        if not (node.cpu and node.memory):
            return 0
        cpu_share = (node.requested.get("cpu", 0) + cpu) / node.cpu
        memory_share = (node.requested.get("memory", 0) + memory) / node.memory
        # Pods that skipped the scheduler can overfill a node.
        return abs((cpu_share if cpu_share < 1 else 1) - (memory_share if memory_share < 1 else 1))

    return [(1 - imbalance(node) / 2) * BEST_SCORE for node in nodes]


PLUGIN = Plugin("NodeResourcesBalancedAllocation", score=score)
