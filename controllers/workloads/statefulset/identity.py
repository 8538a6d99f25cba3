"""What makes a StatefulSet's pod that one and no other: its ordinal, and the names that follow from it."""

import re
from collections.abc import Iterable

from minik8s.api.objects import Object, dig, is_deleting, labels_of, name_of

from ..history import REVISION_LABEL, template_of
from ..pods import pod_from

POD_NAME_LABEL = "statefulset.kubernetes.io/pod-name"
POD_INDEX_LABEL = "apps.kubernetes.io/pod-index"
_ORDINAL = re.compile("0|[1-9][0-9]*")


def ordinals_of(stateful_set: Object) -> range:
    """Those of the pods that should exist."""
    start = dig(stateful_set, "spec", "ordinals", "start", default=0)
    return range(start, start + stateful_set["spec"]["replicas"])


def ordinal_of(pod: Object) -> int:
    return int(name_of(pod).rpartition("-")[2])


def is_named_for(stateful_set: Object, pod: Object) -> bool:
    parent, _, ordinal = name_of(pod).rpartition("-")
    return parent == name_of(stateful_set) and _ORDINAL.fullmatch(ordinal) is not None


def pod_name(stateful_set: Object, ordinal: int) -> str:
    return f"{name_of(stateful_set)}-{ordinal}"


def count_at(revision: Object, pods: Iterable[Object]) -> int:
    """How many of the pods were made from a revision, and are not on their way out."""
    return sum(labels_of(pod).get(REVISION_LABEL) == name_of(revision) and not is_deleting(pod) for pod in pods)


def claim_templates(stateful_set: Object) -> list[Object]:
    return stateful_set["spec"].get("volumeClaimTemplates") or []


def claim_name(template: Object, pod: str) -> str:
    return f"{name_of(template)}-{pod}"


def identity_labels(stateful_set: Object, ordinal: int) -> dict[str, str]:
    return {POD_NAME_LABEL: pod_name(stateful_set, ordinal), POD_INDEX_LABEL: str(ordinal)}


def new_pod(stateful_set: Object, ordinal: int, revision: Object) -> Object:
    """A claim template takes the place of any volume of its name in the pod template."""
    name, template = pod_name(stateful_set, ordinal), template_of(revision)
    claimed = {name_of(claim): claim_name(claim, name) for claim in claim_templates(stateful_set)}
    volumes = [{"name": volume, "persistentVolumeClaim": {"claimName": claim}} for volume, claim in claimed.items()]
    volumes += [volume for volume in template["spec"].get("volumes", ()) if volume["name"] not in claimed]
    labels = identity_labels(stateful_set, ordinal) | {REVISION_LABEL: name_of(revision)}
    spec = {"hostname": name, "subdomain": stateful_set["spec"].get("serviceName", ""), "volumes": volumes}
    pod = pod_from(template, stateful_set, labels, spec)
    pod["metadata"]["name"] = name
    return pod
