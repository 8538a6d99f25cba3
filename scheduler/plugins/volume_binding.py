"""A node must reach the volumes of a pod's bound claims, and be able to serve those that wait for the pod."""

from collections.abc import Iterator

from minik8s.api.objects import Key, Object, controller_of, dig, is_deleting, key_of
from minik8s.api.volumes import claim_name, is_reachable_from

from ..cache import Cluster
from ..framework import Change, Check, Plugin, Refusal, UnschedulableError
from ..node_info import NodeInfo
from ..pod_info import PodInfo
from ..storage import Storage, is_bound

OUT_OF_REACH = "node(s) didn't match PersistentVolume's node affinity"
NONE_AVAILABLE = "node(s) didn't find available persistent volumes to bind"
MISSING = "node(s) unavailable due to one or more pvc(s) bound to non-existent pv(s)"


def check_for(pod: PodInfo, cluster: Cluster) -> Check | None:
    if not pod.claims:
        return None
    storage = cluster.storage
    volumes = [storage.volume_of(claim) for claim in _usable_claims(pod, storage) if is_bound(claim)]
    waiting = unbound_claims(pod, storage)
    if not all(map(storage.is_waiting, waiting)):
        raise UnschedulableError("pod has unbound immediate PersistentVolumeClaims")

    def check(node: NodeInfo) -> Refusal | None:
        failures = {
            OUT_OF_REACH: not all(is_reachable_from(volume, node.node) for volume in volumes if volume),
            NONE_AVAILABLE: storage.choose(waiting, node) is None,
            MISSING: None in volumes,
        }
        reasons = tuple(reason for reason, applies in failures.items() if applies)
        return Refusal(reasons) if reasons else None

    return check


def unbound_claims(pod: PodInfo, storage: Storage) -> list[Object]:
    return [claim for key in dict.fromkeys(pod.claims) if (claim := storage.claim(key)) and not is_bound(claim)]


def _usable_claims(pod: PodInfo, storage: Storage) -> Iterator[Object]:
    for volume in pod.spec["volumes"]:
        if not (name := claim_name(pod.pod, volume)):
            continue
        key, subject = Key(pod.namespace, name), f'persistentvolumeclaim "{name}"'
        if not (claim := storage.claim(key)):
            raise UnschedulableError(f"waiting for ephemeral volume controller to create the {subject}")
        if dig(claim, "status", "phase") == "Lost":
            lost = claim["spec"].get("volumeName", "")
            raise UnschedulableError(f'{subject} bound to non-existent persistentvolume "{lost}"')
        if is_deleting(claim):
            raise UnschedulableError(f"{subject} is being deleted")
        if "ephemeral" in volume and (controller_of(claim) or {}).get("uid") != pod.uid:
            raise UnschedulableError(f"PVC {key} was not created for pod {key_of(pod.pod)} (pod is not owner)")
        yield claim


PLUGIN = Plugin("VolumeBinding", filter=check_for, retry_on=(Change.STORAGE,))
