import re

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from minik8s.api.objects import annotations_of, name_of
from minik8s.api.pods import is_ready
from minik8s.api.resources import REPLICA_SETS
from minik8s.controllers.workloads import replicaset
from minik8s.controllers.workloads.deployment.controller import plan, report_refusal
from minik8s.controllers.workloads.deployment.rollout import (
    DESIRED_REPLICAS,
    MAX_REPLICAS,
    REVISION,
    REVISION_HISTORY,
    Rollout,
    size,
)
from minik8s.controllers.workloads.templates import hashed_name
from minik8s.runtime.actions import Create, Delete, Write
from minik8s.runtime.clock import Clock
from minik8s.runtime.informer import Cache
from tests.unit.controllers.objects import (
    CLOCK,
    NOW,
    after,
    ago,
    flat,
    merged,
    pod,
    reasons,
    requeue,
    steps,
    stored,
    template,
    workload,
    writes,
)

RECREATE = {"type": "Recreate"}


def deployment(replicas=10, surge=3, unavailable=2, image="v3", **fields):
    strategy = {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": surge, "maxUnavailable": unavailable}}
    spec = {"strategy": strategy, "template": template(image), "progressDeadlineSeconds": 600} | fields
    return workload("Deployment", replicas=replicas, **spec)


def version(number, replicas, available=None, **status):
    """The ReplicaSet of revision `number`, as a Deployment of ten with a surge of three left it."""
    notes = {REVISION: str(number), DESIRED_REPLICAS: "10", MAX_REPLICAS: "13"}
    available = replicas if available is None else available
    status = {"replicas": replicas, "availableReplicas": available, "observedGeneration": 1} | status
    return stored(
        "ReplicaSet",
        f"v{number}",
        {"replicas": replicas, "template": template(f"v{number}")},
        status,
        annotations=notes,
    )


def decide(owner, replica_sets, clock=CLOCK, **options):
    return plan(Rollout.of(owner, replica_sets), Cache(replica_sets), clock, **options)


def resized(actions):
    sizes = {"new" if isinstance(w, Create) else name_of(w.obj): size(after([w], w.obj)) for w in writes(actions)}
    return {
        name: n for (name, n), w in zip(sizes.items(), writes(actions), strict=True) if w.on_success or name == "new"
    }


@pytest.mark.parametrize(
    ("replicas", "surge", "unavailable", "bounds"),
    [
        (10, "25%", "25%", (8, 13)),
        (1, "25%", "25%", (1, 2)),
        (3, 0, "10%", (2, 3)),
        (2, 0, 5, (0, 2)),
        (0, 1, 1, (0, 1)),
    ],
)
def test_surge_rounds_up_and_unavailability_down(replicas, surge, unavailable, bounds):
    rollout = Rollout.of(deployment(replicas, surge, unavailable), [])
    assert (rollout.fewest_available, rollout.most_pods) == bounds


STEPS = {
    "the first version starts whole": (deployment(), [], {"new": 10}),
    "a rollout starts at both bounds": (deployment(), [version(2, 10)], {"new": 3, "v2": 8}),
    "room made is filled": (deployment(), [version(2, 8), version(3, 3, 0)], {"v3": 5}),
    "unavailable new pods hold it": (deployment(), [version(2, 8), version(3, 5, 0)], {}),
    "each available one frees an old": (deployment(), [version(2, 8), version(3, 5, 2)], {"v2": 6}),
    "unhealthy old pods go first": (deployment(), [version(1, 8), version(2, 5, 0), version(3, 0)], {"v2": 0}),
    "then the oldest": (deployment(), [version(1, 4), version(2, 4), version(3, 5)], {"v1": 0, "v2": 3}),
    "stale counts move nothing": (deployment(), [version(2, 8, observedGeneration=0), version(3, 3)], {}),
    "a pause holds a rollout": (deployment(paused=True), [version(2, 8), version(3, 3)], {}),
    "and a new template": (deployment(paused=True), [version(2, 10)], {}),
    "but not scaling": (deployment(4, paused=True), [version(2, 10)], {"v2": 4}),
    "scaling up is in proportion": (deployment(15), [version(2, 8), version(3, 5, 0)], {"v2": 11, "v3": 7}),
    "as is scaling down": (deployment(5), [version(2, 8), version(3, 5, 0)], {"v2": 5, "v3": 3}),
    "zero leaves no surge": (deployment(0), [version(2, 8), version(3, 5, 0)], {"v2": 0, "v3": 0}),
    "recreate empties first": (deployment(strategy=RECREATE), [version(2, 10)], {"v2": 0}),
    "and then fills": (deployment(strategy=RECREATE), [version(2, 0)], {"new": 10}),
}


@pytest.mark.parametrize(("owner", "replica_sets", "expected"), STEPS.values(), ids=STEPS)
def test_the_next_step(owner, replica_sets, expected):
    assert resized(decide(owner, replica_sets)) == expected


def test_recreate_waits_for_terminating_pods():
    assert steps(decide(deployment(strategy=RECREATE), [version(2, 0)], old_pods_remain=True)) == []


def test_a_rollback_renumbers_the_earlier_replica_set():
    owner = deployment(image="v1", minReadySeconds=5, metadata={"annotations": {"why": "undo", REVISION: "2"}})
    first = after(decide(owner, [version(1, 0), version(2, 10)]), version(1, 0))
    assert annotations_of(first).items() >= {REVISION: "3", REVISION_HISTORY: "1", "why": "undo"}.items()
    assert first["spec"]["minReadySeconds"] == 5


def test_a_taken_name_changes_the_hash():
    owner = deployment()
    taken = hashed_name(owner)
    assert re.fullmatch("web-[4-9bcdf]{1,10}", taken)
    actions = plan(Rollout.of(owner, []), Cache([stored("ReplicaSet", taken)]), CLOCK)
    assert steps(actions) == []
    assert hashed_name(after(actions, owner)) != taken


def test_a_selector_that_pins_the_hash_makes_no_replica_set():
    owner = deployment(selector={"matchLabels": {"pod-template-hash": "copied"}})
    actions = decide(owner, [])
    assert (steps(actions), reasons(after(actions, owner))["Progressing"]) == ([], ("False", "ReplicaSetCreateError"))


def test_history_is_pruned_once_the_rollout_is_complete():
    owner, history = deployment(revisionHistoryLimit=1), [version(1, 0), version(2, 0)]
    assert steps(decide(owner, [*history, version(3, 10)])) == ["Delete v1"]
    assert steps(decide(owner, [*history, version(3, 10, 9)])) == []


def stalled(reason, seconds, status="True", **fields):
    condition = {"type": "Progressing", "status": status, "reason": reason, "lastUpdateTime": ago(seconds)}
    counts = {"replicas": 10, "updatedReplicas": 10, "availableReplicas": 5}
    return deployment(status=counts | {"conditions": [condition]}, **fields)


@pytest.mark.parametrize(
    ("owner", "available", "expected", "wait"),
    [
        (stalled("ReplicaSetUpdated", 100), 5, ("True", "ReplicaSetUpdated"), 500),
        (stalled("ReplicaSetUpdated", 700), 6, ("True", "ReplicaSetUpdated"), 600),
        (stalled("ReplicaSetUpdated", 700), 5, ("False", "ProgressDeadlineExceeded"), None),
        (stalled("ProgressDeadlineExceeded", 700, "False"), 10, ("True", "NewReplicaSetAvailable"), None),
        (stalled("NewReplicaSetAvailable", 700), 5, ("True", "NewReplicaSetAvailable"), None),
        (stalled("ReplicaSetUpdated", 700, paused=True), 5, ("Unknown", "DeploymentPaused"), None),
        (stalled("DeploymentPaused", 700, "Unknown"), 5, ("Unknown", "DeploymentResumed"), 600),
        (stalled("ReplicaSetUpdated", 700, progressDeadlineSeconds=2**31 - 1), 5, None, None),
    ],
)
def test_progress_and_its_deadline(owner, available, expected, wait):
    actions = decide(owner, [version(3, 10, available)])
    assert (reasons(after(actions, owner)).get("Progressing"), requeue(actions)) == (expected, wait)


def test_a_rounded_timestamp_does_not_end_a_deadline_early_at_high_speed():
    owner = stalled("ReplicaSetUpdated", 0)
    actions = decide(owner, [version(3, 10, 5)], Clock(1000, lambda: NOW + 0.9))
    assert reasons(after(actions, owner))["Progressing"] == ("True", "ReplicaSetUpdated")


def test_refusals_show_in_conditions():
    owner, failure = deployment(), {"type": "ReplicaFailure", "status": "True", "reason": "FailedCreate"}
    failing = after(decide(owner, [version(3, 10, 0, conditions=[failure])]), owner)
    assert reasons(failing)["ReplicaFailure"] == ("True", "FailedCreate")
    assert "ReplicaFailure" not in reasons(after(decide(failing, [version(3, 10)]), failing))
    refused = after(report_refusal(Rollout.of(owner, []), CLOCK, "quota"), owner)
    assert reasons(refused)["Progressing"] == ("False", "ReplicaSetCreateError")


def test_a_refusal_that_outlasts_the_deadline_is_not_retried_without_pause():
    owner = deployment()
    refused = after(report_refusal(Rollout.of(owner, []), CLOCK, "selector"), owner)
    assert requeue(report_refusal(Rollout.of(refused, []), Clock(now=lambda: NOW + 601), "selector")) is None


def test_a_collision_count_of_zero_stays_since_the_server_forbids_its_removal():
    owner = deployment(status={"collisionCount": 0})
    assert after(decide(owner, [version(3, 10)]), owner)["status"]["collisionCount"] == 0


class Model:
    """Both controllers and a kubelet, which take turns in any order."""

    def __init__(self, owner):
        self.deployment, self.replica_sets, self.pods, self.made = owner, {}, {}, 0

    def run_deployment(self):
        actions = decide(self.deployment, list(self.replica_sets.values()))
        self.deployment = after(actions, self.deployment)
        for write in writes(actions):
            name = name_of(write.obj)
            if isinstance(write, Create):
                self.replica_sets[name] = merged(stored("ReplicaSet", name, status={"replicas": 0}), write.obj)
                self.pods[name] = []
            else:
                new = after([write], old := self.replica_sets[name])
                generation = old["metadata"]["generation"] + (new["spec"] != old["spec"])
                self.replica_sets[name] = merged(new, {"metadata": {"generation": generation}})
        return any(isinstance(action, Write) for action in flat(actions))

    def run_replica_set(self, name):
        actions = replicaset.plan(REPLICA_SETS, self.replica_sets[name], self.pods[name], CLOCK)
        for write in writes(actions):
            if isinstance(write, Delete):
                self.pods[name].remove(write.obj)
            else:
                self.made += 1
                self.pods[name].append(pod(f"pod-{self.made}", None))
        reports = [action for action in actions if isinstance(action, Write)]
        self.replica_sets[name] = after(reports, self.replica_sets[name])
        return bool(actions)

    def start_a_pod(self, name):
        for index, waiting in enumerate(self.pods[name]):
            if not is_ready(waiting):
                self.pods[name][index] = pod(name_of(waiting))
                return True
        return False

    def turns(self):
        others = [(turn, name) for name in self.replica_sets for turn in (self.run_replica_set, self.start_a_pod)]
        return [(self.run_deployment,), *others]

    def settle(self, check=lambda: None):
        for _ in range(500):
            if not any([(turn(*arguments), check())[0] for turn, *arguments in self.turns()]):  # noqa: C419 - all take a turn
                return
        raise AssertionError("it never came to rest")

    def edit(self, **spec):
        self.deployment = merged(self.deployment, {"spec": spec})

    def assert_rolled_out(self):
        rollout = Rollout.of(self.deployment, self.replica_sets.values())
        assert sum(map(len, self.pods.values())) == len(self.pods[name_of(rollout.new)]) == rollout.replicas
        assert reasons(self.deployment)["Progressing"] == ("True", "NewReplicaSetAvailable")


ALLOWANCES = st.integers(0, 4) | st.sampled_from(["1%", "25%", "50%", "100%"])
TURNS = st.lists(st.integers(0, 100), max_size=30)
IMAGES = st.sampled_from(["v1", "v2", "v3"])


def play(model, turns, check=lambda: None):
    for number in turns:
        turn, *arguments = model.turns()[number % len(model.turns())]
        turn(*arguments)
        check()


@given(st.integers(1, 12), ALLOWANCES, ALLOWANCES, st.lists(st.tuples(IMAGES, TURNS), min_size=1, max_size=4))
def test_rolling_updates_converge_within_their_bounds(replicas, surge, unavailable, updates):
    assume(surge or unavailable)
    model = Model(deployment(replicas, surge, unavailable, "v1"))
    model.settle()
    bounds = Rollout.of(model.deployment, [])

    def check():
        pods = [pod for pods in model.pods.values() for pod in pods]
        assert len(pods) <= bounds.most_pods
        assert sum(map(is_ready, pods)) >= bounds.fewest_available

    for image, turns in updates:
        model.edit(template=template(image))
        play(model, turns, check)
    model.settle(check)
    model.assert_rolled_out()


@given(st.lists(st.tuples(IMAGES, st.integers(0, 12), st.booleans(), st.booleans(), TURNS), min_size=1, max_size=5))
def test_any_mix_of_edits_converges(edits):
    model = Model(deployment())
    for image, replicas, paused, recreate, turns in edits:
        strategy = RECREATE if recreate else deployment()["spec"]["strategy"]
        model.edit(template=template(image), replicas=replicas, paused=paused, strategy=strategy)
        play(model, turns)
    model.settle()
    model.edit(paused=False)
    model.settle()
    model.assert_rolled_out()
