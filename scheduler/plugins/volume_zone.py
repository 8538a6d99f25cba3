"""Keeps a pod in the zone and region that its volumes are labelled with."""

from minik8s.api.objects import labels_of

from ..cache import Cluster
from ..framework import Change, Check, Plugin, Refusal, UnschedulableError, refusal
from ..node_info import NodeInfo
from ..pod_info import PodInfo

ELSEWHERE = refusal("node(s) had no available volume zone")
_CURRENT_NAMES = {
    f"{prefix}/{level}": f"topology.kubernetes.io/{level}"
    for prefix in ("topology.kubernetes.io", "failure-domain.beta.kubernetes.io")
    for level in ("zone", "region")
}


def check_for(pod: PodInfo, cluster: Cluster) -> Check | None:
    demands: list[tuple[str, list[str]]] = []
    for claim in map(cluster.storage.claim, pod.claims):
        if claim and (name := claim["spec"].get("volumeName")):
            if not (volume := cluster.storage.volume_of(claim)):
                raise UnschedulableError(f'persistentvolume "{name}" not found')
            demands += [(key, value.split("__")) for key, value in labels_of(volume).items() if key in _CURRENT_NAMES]

    def check(node: NodeInfo) -> Refusal | None:
        if node.labels.keys().isdisjoint(_CURRENT_NAMES):  # a cluster of one zone need not label its nodes
            return None
        met = all(node.labels.get(key, node.labels.get(_CURRENT_NAMES[key])) in values for key, values in demands)
        return None if met else ELSEWHERE

    return check if demands else None


PLUGIN = Plugin("VolumeZone", filter=check_for, retry_on=(Change.STORAGE,))
