"""Why a workload lacks pods, or a rollout is stuck."""

from minik8s.api.conditions import conditions_of, find_condition
from minik8s.api.objects import Object, annotations_of, dig, is_deleting
from minik8s.api.pods import is_ready, node_of, phase_of
from minik8s.api.resources import PODS, REPLICA_SETS

from ..narration import counted, is_rolled_out
from .components import idle_controller
from .finding import Finding, describe, kubectl, reference, said, title, well
from .inquiry import Inquiry

_REVISION = "deployment.kubernetes.io/revision"


def explain_deployment(inquiry: Inquiry, deployment: Object) -> Finding:
    spec, status = deployment["spec"], deployment.get("status", {})
    wanted, updated, available = spec["replicas"], status.get("updatedReplicas", 0), status.get("availableReplicas", 0)
    if is_rolled_out(deployment):
        return _well_unless_unattended(
            inquiry, deployment, f"has {wanted} of {wanted} replicas up to date and available"
        )
    summary = f"{title(deployment)} wants {counted(wanted, 'replica')}: {updated} up to date, {available} available."
    details = [said(c) for c in conditions_of(deployment) if (c["type"], c["status"]) == ("Progressing", "False")]
    commands = [kubectl(deployment, f"rollout status {reference(deployment)}")]
    causes = idle_controller(inquiry, "deployment")
    if spec.get("paused"):
        causes.append(
            Finding("Its rollout is paused.", commands=[kubectl(deployment, f"rollout resume {reference(deployment)}")])
        )
    sets = sorted(inquiry.owned(REPLICA_SETS, deployment), key=_revision, reverse=True)
    active = [s for s in sets if s["spec"]["replicas"] or dig(s, "status", "replicas")]
    causes += inquiry.explain_some(REPLICA_SETS, active)
    if len(active) > 1:
        limits = dig(spec, "strategy", "rollingUpdate", default={})
        bounds = ", ".join(f"{name} {value}" for name, value in limits.items()) or "Recreate"
        details.append(f"Old pods make way only as new ones become available ({bounds}).")
        commands.append(kubectl(deployment, f"rollout undo {reference(deployment)}"))
    if spec.get("strategy", {}).get("type") == "Recreate" and not causes:
        causes = [finding for old in sets for finding in pod_troubles(inquiry, old)]
    return Finding(summary, details + _minimum_age(deployment), causes, commands)


def explain_replicas(inquiry: Inquiry, workload: Object) -> Finding:
    """For a ReplicaSet, a ReplicationController or a StatefulSet."""
    wanted, status, pods = workload["spec"]["replicas"], workload.get("status", {}), inquiry.owned(PODS, workload)
    ready = sum(is_ready(pod) and not is_deleting(pod) for pod in pods)
    outdated = wanted - status.get("updatedReplicas", 0) if "updateRevision" in status else 0
    if ready == wanted == status.get("availableReplicas", 0) and outdated <= 0:
        return _well_unless_unattended(inquiry, workload, f"has {ready} of {wanted} pods Ready")
    summary = f"{title(workload)} wants {counted(wanted, 'pod')}, and has {len(pods)}, of which {ready} Ready."
    details = _minimum_age(workload)
    if len(pods) < wanted:
        failure = find_condition(conditions_of(workload), "ReplicaFailure")
        details += [said(failure)] if failure else inquiry.warnings(workload, ("FailedCreate",))
        if workload["spec"].get("podManagementPolicy") == "OrderedReady" and ready < len(pods):
            details.append("It makes each pod only once the one before is Ready.")
    if outdated > 0 and len(pods) >= wanted:
        details += _held_back(workload, outdated)
    return _lacking(inquiry, workload, summary, details)


def explain_daemon_set(inquiry: Inquiry, daemons: Object) -> Finding:
    status = daemons["status"]
    wanted, ready = status["desiredNumberScheduled"], status["numberReady"]
    outdated = wanted - status.get("updatedNumberScheduled", 0)
    if wanted and ready == wanted and not outdated:
        return _well_unless_unattended(inquiry, daemons, f"has a Ready pod on {wanted} of {wanted} eligible nodes")
    details = inquiry.warnings(daemons, ("FailedCreate",)) if status["currentNumberScheduled"] < wanted else []
    if not wanted and "observedGeneration" in status:
        details.append("Its controller finds no node that its nodeSelector, affinity and tolerations allow.")
    if outdated and status["currentNumberScheduled"] == wanted:
        details += _held_back(daemons, outdated)
    return _lacking(
        inquiry, daemons, f"{title(daemons)} has a Ready pod on {ready} of {wanted} eligible nodes.", details
    )


def pod_troubles(inquiry: Inquiry, owner: Object) -> list[Finding]:
    return explain_unready(inquiry, inquiry.owned(PODS, owner))


def explain_unready(inquiry: Inquiry, pods: list[Object]) -> list[Finding]:
    """Pods of one template mostly share their trouble, so one speaks for all that are in the same state."""
    groups: dict[object, list[Object]] = {}
    for pod in pods:
        if is_deleting(pod) or not (is_ready(pod) or phase_of(pod) == "Succeeded"):
            groups.setdefault((is_deleting(pod), bool(node_of(pod)), phase_of(pod)), []).append(pod)
    findings = []
    for first, *others in groups.values():
        for finding in inquiry.explain_some(PODS, [first]):
            if others:
                finding.details.append(f"{counted(len(others), 'more pod')} in the same phase.")
            findings.append(finding)
    return findings


def _lacking(inquiry: Inquiry, workload: Object, summary: str, details: list[str]) -> Finding:
    causes = idle_controller(inquiry, workload["kind"].lower()) + pod_troubles(inquiry, workload)
    return Finding(summary, details, causes, [] if causes else [describe(workload)])


def _well_unless_unattended(inquiry: Inquiry, workload: Object, state: str) -> Finding:
    """A status is only as fresh as its controller."""
    if stopped := idle_controller(inquiry, workload["kind"].lower()):
        return Finding(f"{title(workload)} {state} by its last status, but nothing keeps it so.", causes=stopped)
    return well(f"{title(workload)} {state}.")


def _held_back(workload: Object, outdated: int) -> list[str]:
    strategy, details = workload["spec"]["updateStrategy"], [f"{counted(outdated, 'pod')} not up to date."]
    if strategy["type"] == "OnDelete":
        details.append("Its update strategy is OnDelete: a pod is replaced only when you delete it.")
    if partition := dig(strategy, "rollingUpdate", "partition"):
        details.append(f"Its partition is {partition}: pods with a lower number are not updated.")
    return details


def _minimum_age(workload: Object) -> list[str]:
    seconds = workload["spec"].get("minReadySeconds")
    return [f"A pod counts as available once it has been Ready for {seconds} s."] if seconds else []


def _revision(replica_set: Object) -> tuple[int, str]:
    number = annotations_of(replica_set).get(_REVISION, "")
    return len(number), number
