"""Gives a ReadWriteOncePod claim to one pod at a time."""

from ..cache import Cluster
from ..framework import Change, Check, Plugin, Refusal, UnschedulableError, refusal
from ..node_info import NodeInfo
from ..pod_info import PodInfo

IN_USE = refusal(
    "node(s) unavailable due to PersistentVolumeClaim with ReadWriteOncePod access mode already in-use by another pod",
    resolvable=True,
)


def check_for(pod: PodInfo, cluster: Cluster) -> Check | None:
    exclusive = set()
    for key in pod.claims:
        if claim := cluster.storage.claim(key):
            if "ReadWriteOncePod" in claim["spec"]["accessModes"]:
                exclusive.add(key)
        elif any(v.get("persistentVolumeClaim", {}).get("claimName") == key.name for v in pod.spec["volumes"]):
            raise UnschedulableError(f'persistentvolumeclaim "{key.name}" not found')
    if not exclusive:
        return None
    users = sum(cluster.claim_users.get(key, 0) for key in exclusive)

    def check(node: NodeInfo) -> Refusal | None:
        supposed = sum(sign for other, sign in node.supposed.items() for key in other.claims if key in exclusive)
        return IN_USE if users + supposed else None

    return check


PLUGIN = Plugin("VolumeRestrictions", filter=check_for, retry_on=(Change.POD_LEFT, Change.STORAGE))
