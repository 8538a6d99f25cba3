"""A node must have room for a pod's requests, and the emptier it is the better."""

from collections.abc import Sequence

from ..cache import Cluster
from ..framework import BEST_SCORE, Change, Check, Plugin, Refusal, Scores
from ..node_info import NodeInfo
from ..pod_info import PodInfo


def check_for(pod: PodInfo, cluster: Cluster) -> Check:
    requests = tuple(pod.requests.items())

    def check(node: NodeInfo) -> Refusal | None:
        short: tuple[str, ...] = ()
        for resource, amount in requests:
            if amount + node.requested.get(resource, 0) > node.allocatable.get(resource, 0):
                short += (resource,)
        if not short:
            return None
        reasons = tuple("Too many pods" if resource == "pods" else f"Insufficient {resource}" for resource in short)
        fits_alone = all(pod.requests[r] <= node.allocatable.get(r, 0) for r in short if r != "pods")
        return Refusal(reasons, resolvable=fits_alone)

    return check


def score(pod: PodInfo, cluster: Cluster, nodes: Sequence[NodeInfo]) -> Scores:
    """The mean of the shares of CPU and of memory that would stay free."""
    scores = []
    for node in nodes:
        cpu = node.cpu - node.nominal_cpu - pod.nominal_cpu
        memory = node.memory - node.nominal_memory - pod.nominal_memory
        free = (cpu / node.cpu if cpu > 0 else 0) + (memory / node.memory if memory > 0 else 0)
        scores.append(free * BEST_SCORE / 2)
    return scores


PLUGIN = Plugin("NodeResourcesFit", filter=check_for, retry_on=(Change.POD_LEFT,), score=score)
