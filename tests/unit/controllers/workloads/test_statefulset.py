import pytest

from minik8s.api.objects import labels_of, owners_of
from minik8s.controllers.workloads.statefulset.controller import plan
from minik8s.controllers.workloads.statefulset.identity import identity_labels, is_named_for
from minik8s.runtime.actions import Requeue
from minik8s.runtime.informer import Cache
from tests.unit.controllers.objects import CLOCK, after, events, history_of, pod, steps, stored, workload, writes

PARALLEL = {"podManagementPolicy": "Parallel"}
DATA = {"volumeClaimTemplates": [{"metadata": {"name": "data"}, "spec": {}}]}


def stateful_set(replicas, partition=0, **fields):
    strategy = {"type": "RollingUpdate", "rollingUpdate": {"partition": partition}}
    spec = {"podManagementPolicy": "OrderedReady", "updateStrategy": strategy} | fields
    return workload("StatefulSet", {"currentRevision": "old"}, replicas=replicas, **spec)


def member(ordinal, revision="new", ready=100, **fields):
    labels = identity_labels(stateful_set(0), ordinal) | {"controller-revision-hash": revision}
    return pod(f"web-{ordinal}", ready, labels=labels, **fields)


def decide(owner, pods, *claims):
    return plan(history_of(owner, "old", "new"), pods, Cache(claims), CLOCK)


STEPS = {
    "the lowest comes first": (stateful_set(3), [], ["Create web-0"]),
    "the next waits for it": (stateful_set(3), [member(0, ready=None)], []),
    "and for minReadySeconds": (stateful_set(3, minReadySeconds=10), [member(0, ready=5)], []),
    "a gap is filled": (stateful_set(3), [member(0), member(2)], ["Create web-1"]),
    "a terminating pod is awaited": (stateful_set(2), [member(0, deleting=True)], []),
    "a failed pod is replaced": (stateful_set(2), [member(0, ready=None, phase="Failed")], ["Delete web-0"]),
    "but not in a tight loop": (stateful_set(1), [member(0, ready=None, phase="Failed", age=0)], []),
    "claims come before their pod": (stateful_set(1, **DATA), [], ["Create data-web-0", "Create web-0"]),
    "ordinals may start anywhere": (stateful_set(1, ordinals={"start": 5}), [member(0)], ["Create web-5"]),
    "the highest goes first": (stateful_set(1), [member(0), member(2), member(10)], ["Delete web-10"]),
    "one at a time": (stateful_set(0), [member(0), member(1, deleting=True)], []),
    "not while a lower one ails": (stateful_set(1), [member(0, ready=None), member(1)], []),
    "the only unhealthy one may go": (stateful_set(0), [member(0), member(1, ready=None)], ["Delete web-1"]),
    "but not the second": (stateful_set(0), [member(0, ready=None), member(1, ready=None)], []),
    "parallel waits for none": (
        stateful_set(3, **PARALLEL),
        [member(0, ready=None), member(3), member(4)],
        ["Create web-1", "Create web-2", "Delete web-4", "Delete web-3"],
    ),
    "an update goes downward": (stateful_set(3), [member(0, "old"), member(1, "old"), member(2)], ["Delete web-1"]),
    "one at a time even in parallel": (stateful_set(2, **PARALLEL), [member(0, "old"), member(1, ready=None)], []),
    "and stops at the partition": (stateful_set(2, 1), [member(0, "old"), member(1)], []),
    "which counts from the start": (stateful_set(1, 1, ordinals={"start": 5}), [member(5, "old")], []),
    "OnDelete waits for the user": (stateful_set(1, updateStrategy={"type": "OnDelete"}), [member(0, "old")], []),
    "lost labels come back": (
        stateful_set(1),
        [pod("web-0", labels={"controller-revision-hash": "new"})],
        ["Patch web-0"],
    ),
    "a deleted set does nothing": (stateful_set(1, metadata={"deleting": True}), [], []),
}


@pytest.mark.parametrize(("owner", "pods", "expected"), STEPS.values(), ids=STEPS)
def test_the_next_step(owner, pods, expected):
    assert steps(decide(owner, pods)) == expected


@pytest.mark.parametrize(
    ("owner", "revision"),
    [
        (stateful_set(2, 2), "old"),
        (stateful_set(2, 1), "new"),
        (stateful_set(2, updateStrategy={"type": "RollingUpdate"}), "new"),
        (stateful_set(2, updateStrategy={"type": "OnDelete"}), "new"),
    ],
)
def test_the_revision_at_which_a_lost_pod_comes_back(owner, revision):
    (create,) = writes(decide(owner, [member(0, "old")]))
    assert labels_of(create.obj)["controller-revision-hash"] == create.obj["spec"]["containers"][0]["image"] == revision


@pytest.mark.parametrize(("name", "fits"), [("web-0", True), ("web-12", True), ("web-01", False), ("web-a-1", False)])
def test_only_a_numbered_pod_is_a_member(name, fits):
    assert is_named_for(stateful_set(1), pod(name)) == fits


@pytest.mark.parametrize(
    ("when_deleted", "when_scaled", "replicas", "owners"),
    [
        ("Retain", "Retain", 0, []),
        ("Delete", "Retain", 0, ["web"]),
        ("Retain", "Delete", 1, []),
        ("Retain", "Delete", 0, ["web-0"]),
        ("Delete", "Delete", 1, ["web"]),
        ("Delete", "Delete", 0, ["web-0"]),
    ],
)
@pytest.mark.parametrize("before", [None, stateful_set(1), member(0)])
def test_retention_decides_who_owns_a_claim(when_deleted, when_scaled, replicas, owners, before):
    policy = {"whenDeleted": when_deleted, "whenScaled": when_scaled}
    claim = stored("PersistentVolumeClaim", "data-web-0", owner=before)
    actions = decide(stateful_set(replicas, persistentVolumeClaimRetentionPolicy=policy, **DATA), [member(0)], claim)
    assert [owner["name"] for owner in owners_of(after(actions, claim))] == owners


@pytest.mark.parametrize("doom", [{"deleting": True}, {"owner": member(0)}])
def test_a_pod_waits_until_its_doomed_claim_is_gone(doom):
    owner = stateful_set(1, persistentVolumeClaimRetentionPolicy={"whenScaled": "Delete"}, **DATA)
    actions = decide(owner, [], stored("PersistentVolumeClaim", "data-web-0", **doom))
    assert (steps(actions), events(actions)) == ([], ["FailedCreate"])


def test_the_update_becomes_current_when_all_pods_are_updated_and_ready():
    owner = stateful_set(2, minReadySeconds=10)
    midway = after(decide(owner, [member(0, "old"), member(1)]), owner)["status"]
    assert (midway["currentRevision"], midway["currentReplicas"], midway["updatedReplicas"]) == ("old", 1, 1)
    pods = [member(0, ready=4), member(1)]
    done = after(decide(owner, pods), owner)
    assert done["status"].items() >= {"currentRevision": "new", "currentReplicas": 2, "availableReplicas": 1}.items()
    assert decide(done, pods) == [Requeue(6)]
