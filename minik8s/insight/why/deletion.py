"""Why something that was deleted is still there."""

import time

from minik8s.api.conditions import conditions_of
from minik8s.api.objects import (
    Object,
    blocks_owner,
    finalizers_of,
    is_deleting,
    name_of,
    namespace_of,
    uid_of,
)
from minik8s.api.pods import node_of
from minik8s.api.resources import CUSTOM_RESOURCE_DEFINITIONS, EVENTS, NAMESPACES, PODS, Resource
from minik8s.api.times import age, parse_timestamp
from minik8s.api.volumes import CLAIM_PROTECTION, VOLUME_PROTECTION, claimant_of

from ..differences import listed
from . import nodes
from .components import idle_controller
from .finding import Finding, kubectl, reference, said, title
from .inquiry import MOST_EXPLAINED, Inquiry
from .storage import users_of

_KEEPERS = {
    CLAIM_PROTECTION: ("persistentvolumeclaim-protection", "pvc-protection"),
    VOLUME_PROTECTION: ("persistentvolume-protection", "pv-protection"),
    "foregroundDeletion": ("garbage-collector",),
    "orphan": ("garbage-collector",),
    "batch.kubernetes.io/job-tracking": ("job",),
    "service.kubernetes.io/load-balancer-cleanup": ("service-lb", "service"),
}
"""The controller that removes each finalizer."""
_DEFINITION_CLEANUP = "customresourcecleanup.apiextensions.k8s.io"


def explain(inquiry: Inquiry, resource: Resource, obj: Object) -> Finding:
    details, causes = [], [_finalizer(inquiry, obj, name) for name in finalizers_of(obj)]
    if resource == PODS and (grace := obj["metadata"].get("deletionGracePeriodSeconds")):
        left = parse_timestamp(obj["metadata"]["deletionTimestamp"]) - time.time()
        details.append(
            f"It stays until its kubelet says that its containers have stopped. They have {grace} s for that."
        )
        if silent := nodes.silence(inquiry, node_of(obj)):
            causes += silent
        elif left > 0:
            details.append(f"Any that ignores SIGTERM is killed within {age(left / inquiry.reader.settings.speed)}.")
    if resource == NAMESPACES and obj["spec"].get("finalizers"):
        details += (said(condition) for condition in conditions_of(obj) if condition["status"] == "True")
        causes += idle_controller(inquiry, "namespace") or _explain_each(inquiry, _contents(inquiry, name_of(obj)))
    return Finding(f"{title(obj)} is Terminating.", details, causes, [kubectl(obj, f"get {reference(obj)} -o yaml")])


def _finalizer(inquiry: Inquiry, obj: Object, name: str) -> Finding:
    held, details = f"The finalizer {name} holds it", list[str]()
    causes = idle_controller(inquiry, *_KEEPERS[name]) if name in _KEEPERS else []
    if name == CLAIM_PROTECTION and (users := users_of(inquiry, obj)):
        details.append(f"It is in use by {listed([title(pod) for pod in users])}.")
        causes += inquiry.explain_some(PODS, list(filter(is_deleting, users)))
    elif name == VOLUME_PROTECTION and obj["status"]["phase"] == "Bound":
        details.append(f"It is bound to the claim {claimant_of(obj)}.")
    elif name == "foregroundDeletion" and not causes:
        blocking = [(r, o) for r, o in _contents(inquiry, namespace_of(obj)) if blocks_owner(o, uid_of(obj))]
        details.append("It waits for what it owns to go first.")
        causes = _explain_each(inquiry, blocking)
    elif name == _DEFINITION_CLEANUP and obj["kind"] == CUSTOM_RESOURCE_DEFINITIONS.kind:
        details.append("It waits for the objects of its kind to go first.")
        defined = (resource for resource in inquiry.reader.types if str(resource) == name_of(obj))
        causes = _explain_each(inquiry, [(resource, other) for resource in defined for other in inquiry.all(resource)])
    elif name not in _KEEPERS:
        index = finalizers_of(obj).index(name)
        removal = f"""--type=json -p '[{{"op":"remove","path":"/metadata/finalizers/{index}"}}]'"""
        details.append(
            "It is not Kubernetes' own. Whatever added it must remove it; doing so by hand skips its clean-up."
        )
        return Finding(f"{held}.", details, commands=[kubectl(obj, f"patch {reference(obj)} {removal}")])
    return Finding(f"{held}.", details, causes)


def _contents(inquiry: Inquiry, namespace: str) -> list[tuple[Resource, Object]]:
    types = (r for r in inquiry.reader.types if (r.namespaced or not namespace) and r.kind != EVENTS.kind)
    stored = (resource for resource in types if resource.group != "metrics.k8s.io")
    return [(r, obj) for r in stored for obj in inquiry.all(r, namespace) if "uid" in obj["metadata"]]


def _explain_each(inquiry: Inquiry, objects: list[tuple[Resource, Object]]) -> list[Finding]:
    stuck = [(resource, obj) for resource, obj in objects if is_deleting(obj)][:MOST_EXPLAINED]
    return [finding for resource, obj in stuck for finding in inquiry.explain_some(resource, [obj])]
