"""The DaemonSet controller."""

from collections.abc import Iterator, Sequence

from minik8s.api.nodes import taints_of
from minik8s.api.objects import Key, Object, is_deleting, key_of, labels_of, name_of
from minik8s.api.pods import is_finished, is_ready, node_of, phase_of
from minik8s.api.resources import CONTROLLER_REVISIONS, DAEMON_SETS, NODES, PODS
from minik8s.runtime.actions import Action, Event, Plan, Requeue, Together
from minik8s.runtime.clock import Clock

from ...base import ManagedController
from ...pacing import rest_for
from ..history import REVISION_LABEL, History
from ..ownership import Dependents
from ..pods import BURST, Availability, create_pod, delete_pod, replica_state
from ..status import kept, nonzero, patch_status
from .daemons import Daemons
from .failures import Failures
from .placement import new_pod, survey


class DaemonSetController(ManagedController):
    name = "daemonset-controller"
    aliases = ("daemonset",)
    resource = DAEMON_SETS

    def set_up(self) -> None:
        self.pods = Dependents(self, PODS, replica_state)
        self.revisions = Dependents(self, CONTROLLER_REVISIONS)
        self.nodes = self.watch(NODES, lambda node: map(key_of, self.objects.all()), _changes_placement)
        self.failures: dict[Key, Failures] = {}

    async def reconcile(self, daemon_set: Object) -> Plan:
        pods, revisions = self.pods.claim(daemon_set), self.revisions.claim(daemon_set)
        history = History.of(daemon_set, revisions.owned)
        failures = self.failures.setdefault(key_of(daemon_set), Failures())
        return (
            [*pods.changes, *revisions.changes]
            or history.record(DAEMON_SETS, REVISION_LABEL, self.revisions.cache)
            or plan(history, self.nodes.all(), pods.owned, failures, self.clock)
        )

    async def deleted(self, key: Key) -> Plan:
        self.failures.pop(key, None)
        return []


def _changes_placement(old: Object, new: Object) -> bool:
    return labels_of(old) != labels_of(new) or taints_of(old) != taints_of(new)


def plan(history: History, nodes: Sequence[Object], pods: Sequence[Object], failures: Failures, clock: Clock) -> Plan:
    """The status comes first, so that it is written even while pods are refused."""
    if not history.revisions:
        return []
    daemon_set, revision_hash = history.owner, _hash_of(history.latest)
    sites, stranded = survey(daemon_set, nodes, pods)
    daemons = Daemons(daemon_set, sites, revision_hash, Availability.under(daemon_set, clock))
    report = patch_status(DAEMON_SETS, daemon_set, _status(daemons))
    if is_deleting(daemon_set):
        return report

    changes = daemons.next_step()
    creations = [create_pod(daemon_set, new_pod(daemon_set, node, revision_hash)) for node in changes.create_on[:BURST]]
    doomed = [pod for pod in changes.delete + stranded if not is_finished(pod) and not is_deleting(pod)]
    finished = [pod for pod in pods if is_finished(pod) and not is_deleting(pod)]
    hashes = {labels_of(pod).get(REVISION_LABEL) for pod in pods}
    in_use = [name_of(revision) for revision in history.revisions if _hash_of(revision) in hashes]
    return [
        *report,
        Together([delete_pod(daemon_set, pod) for pod in doomed[:BURST]]),
        *(action for pod in finished for action in _clear_away(daemon_set, pod, failures, clock)),
        Together(creations, slow_start=True),
        *history.prune(in_use, daemon_set["spec"]["revisionHistoryLimit"]),
        *daemons.availability.recheck(pods),
        *rest_for(len(sites)),
    ]


def _hash_of(revision: Object) -> str:
    return labels_of(revision).get(REVISION_LABEL) or name_of(revision).rpartition("-")[2]


def _clear_away(daemon_set: Object, pod: Object, failures: Failures, clock: Clock) -> Iterator[Action]:
    """A daemon should never end. One that has is deleted, so that another can take its place."""
    found = f"Found {phase_of(pod).lower()} daemon pod {key_of(pod)} on node {node_of(pod)}, will try to"
    if phase_of(pod) == "Succeeded":
        yield Event(daemon_set, "SucceededDaemonPod", f"{found} delete it")
    elif (wait := failures.wait(pod, clock)) > 0:
        yield Requeue(wait)
        return
    else:
        yield Event(daemon_set, "FailedDaemonPod", f"{found} kill it", warning=True)
    yield delete_pod(daemon_set, pod)


def _status(daemons: Daemons) -> Object:
    """Each number counts nodes, and a node with two pods is judged by the older."""
    daemon_set, desired = daemons.daemon_set, [site for site in daemons.sites if site.wants_pod]
    pods = [site.pods[0] for site in desired if site.pods]
    available = sum(map(daemons.availability.holds_for, pods))
    counts = {
        "observedGeneration": daemon_set["metadata"]["generation"],
        "desiredNumberScheduled": len(desired),
        "currentNumberScheduled": len(pods),
        "numberMisscheduled": sum(bool(site.pods) and not site.wants_pod for site in daemons.sites),
        "numberReady": sum(map(is_ready, pods)),
    } | nonzero(
        updatedNumberScheduled=sum(map(daemons.is_updated, pods)),
        numberAvailable=available,
        numberUnavailable=len(desired) - available,
    )
    return counts | kept(daemon_set, "collisionCount", "conditions")
