import pytest
from hypothesis import given
from hypothesis import strategies as st

from minik8s.api.objects import annotations_of, is_deleting, name_of
from minik8s.api.pods import is_finished
from minik8s.controllers.batch import ttl
from minik8s.controllers.batch.job.backoff import Streak
from minik8s.controllers.batch.job.controller import plan
from minik8s.controllers.batch.job.indexes import (
    COMPLETION_INDEX,
    FAILURE_COUNT,
    IGNORED_FAILURE_COUNT,
    format_indexes,
    parse_indexes,
)
from minik8s.controllers.batch.job.run import TRACKING, Run, is_tracked
from minik8s.controllers.batch.job.verdict import final_condition
from minik8s.runtime.actions import Create, Patch, Update, Write
from minik8s.runtime.clock import Clock
from tests.unit.controllers.objects import (
    CLOCK,
    NOW,
    after,
    ago,
    events,
    flat,
    merged,
    pod,
    reasons,
    requeue,
    steps,
    template,
    workload,
    writes,
)

INDEXED = {"completionMode": "Indexed"}
PER_INDEX = INDEXED | {"backoffLimitPerIndex": 1, "backoffLimit": 2**31 - 1}


def job(completions=1, parallelism=1, status=None, **spec):
    spec = {"backoffLimit": 2, "template": template(restartPolicy="Never"), "parallelism": parallelism} | spec
    sizes = {} if completions is None else {"completions": completions}
    return workload("Job", {"startTime": ago(100)} | (status or {}), **spec, **sizes)


def worker(name, exit_code=None, ended=1000, index=None, failures=0, tracked=True, restarts=0, **fields):
    state = {} if exit_code is None else {"terminated": {"exitCode": exit_code, "finishedAt": ago(ended)}}
    status = {"containerStatuses": [{"name": "web", "restartCount": restarts, "state": state}]}
    notes = {} if index is None else {COMPLETION_INDEX: str(index), FAILURE_COUNT: str(failures)}
    phase = {None: "Running", 0: "Succeeded"}.get(exit_code, "Failed")
    return pod(name, phase=phase, status=status, annotations=notes, finalizers=[TRACKING] * tracked, **fields)


def on_exit(action, operator="In", **requirement):
    return {
        "podFailurePolicy": {
            "rules": [{"action": action, "onExitCodes": {"operator": operator, "values": [42], **requirement}}]
        }
    }


def succeeds(**rule):
    return INDEXED | {"successPolicy": {"rules": [rule]}}


def decide(owner, pods, clock=CLOCK):
    run = Run(owner, pods)
    return plan(run, Streak.recovered(run).after(run), clock)


NEW = "Create web-"
STEPS = {
    "up to the parallelism": (job(5, 2), [], [NEW] * 2),
    "and the completions left": (job(5, 3, {"succeeded": 4}), [], [NEW]),
    "a work queue stops at a success": (job(None, 3), [worker("a", 0), worker("b")], ["Patch a"]),
    "a surplus pod is released first": (job(5, 1), [worker("a"), worker("b", age=1)], ["Patch b", "Delete b"]),
    "so is a suspended one": (job(suspend=True), [worker("a")], ["Patch a", "Delete a"]),
    "a deleted pod is replaced": (job(), [worker("a", 1, deleting=True)], ["Patch a", NEW]),
    "under Failed, once it ends": (job(podReplacementPolicy="Failed"), [worker("a", deleting=True)], []),
    "a verdict stops the rest": (
        job(2, 2, backoffLimit=0),
        [worker("a", 1), worker("b")],
        ["Patch a", "Patch b", "Delete b"],
    ),
    "the lowest free indexes": (
        job(9, 3, {"completedIndexes": "0,2"}, **INDEXED),
        [worker("a", index=1)],
        ["Create web-3-", "Create web-4-"],
    ),
    "one pod to an index": (
        job(2, 3, **INDEXED),
        [worker("a", index=0), worker("b", index=0, age=1), worker("c", index=2)],
        ["Patch c", "Patch b", "Delete c", "Delete b"],
    ),
    "a failed pod is held until replaced": (job(**PER_INDEX), [worker("a", 1, index=0)], ["Create web-0-"]),
    "and then released": (job(**PER_INDEX), [worker("a", 1, index=0), worker("b", index=0)], ["Patch a"]),
    "an index backs off alone": (job(2, 2, **PER_INDEX), [worker("a", 1, 5, index=0)], ["Create web-1-"]),
    "a spent index is given up": (
        job(2, **PER_INDEX),
        [worker("a", 1, index=0, failures=1)],
        ["Patch a", "Create web-1-"],
    ),
}


@pytest.mark.parametrize(("owner", "pods", "expected"), STEPS.values(), ids=STEPS)
def test_the_next_step(owner, pods, expected):
    assert steps(decide(owner, pods)) == expected


VERDICTS = [
    (job(), [worker("a", 0)], "CompletionsReached"),
    (job(0), [], "CompletionsReached"),
    (job(None, 2), [worker("a", 0), worker("b")], None),
    (job(status={"failed": 1}), [worker("a", 1)], None),
    (job(status={"failed": 2}), [worker("a", 1)], "BackoffLimitExceeded"),
    (job(backoffLimit=0), [worker("a", deleting=True)], "BackoffLimitExceeded"),
    (job(template=template(restartPolicy="OnFailure")), [worker("a", restarts=1)], None),
    (job(template=template(restartPolicy="OnFailure")), [worker("a", restarts=2)], "BackoffLimitExceeded"),
    (job(activeDeadlineSeconds=100), [], "DeadlineExceeded"),
    (job(activeDeadlineSeconds=100, suspend=True), [], None),
    (job(**on_exit("FailJob")), [worker("a", 42)], "PodFailurePolicy"),
    (job(**on_exit("FailJob")), [worker("a", 1)], None),
    (job(**on_exit("FailJob", "NotIn")), [worker("a", 1)], "PodFailurePolicy"),
    (job(**on_exit("FailJob", containerName="other")), [worker("a", 42)], None),
    (job(backoffLimit=0, **on_exit("Ignore")), [worker("a", 42)], None),
    (job(**PER_INDEX, **on_exit("FailIndex")), [worker("a", 42, index=0)], "FailedIndexes"),
    (job(**PER_INDEX, **on_exit("Ignore")), [worker("a", 42, index=0, failures=1)], None),
    (job(5, maxFailedIndexes=0, **PER_INDEX), [worker("a", 1, index=0, failures=1)], "MaxFailedIndexesExceeded"),
    (job(5, **succeeds(succeededIndexes="0,2-3")), [worker(f"p{i}", 0, index=i) for i in (0, 1, 2)], None),
    (job(5, **succeeds(succeededIndexes="0,2-3")), [worker(f"p{i}", 0, index=i) for i in (0, 2, 3)], "SuccessPolicy"),
    (job(5, **succeeds(succeededIndexes="2-3", succeededCount=1)), [worker("a", 0, index=3)], "SuccessPolicy"),
    (job(2**31 - 1, **succeeds(succeededCount=1)), [worker("a", 0, index=3)], "SuccessPolicy"),
]


@pytest.mark.parametrize(("owner", "pods", "expected"), VERDICTS)
def test_the_verdict(owner, pods, expected):
    conditions = reasons(after(decide(owner, pods), owner))
    assert (conditions.get("SuccessCriteriaMet") or conditions.get("FailureTarget") or [None])[-1] == expected


def test_a_job_ends_only_when_its_pods_have():
    owner = job(activeDeadlineSeconds=1)
    owner = after(decide(owner, [worker("a")]), owner)
    assert owner["status"]["uncountedTerminatedPods"] == {"failed": ["uid-a"]}
    owner = after(decide(owner, [worker("a", tracked=False, deleting=True)]), owner)
    assert (list(reasons(owner)), owner["status"]["failed"], owner["status"]["terminating"]) == (
        ["FailureTarget"],
        1,
        1,
    )
    actions = decide(owner, [])
    assert (reasons(after(actions, owner))["Failed"], events(actions)) == (
        ("True", "DeadlineExceeded"),
        ["DeadlineExceeded"],
    )


@pytest.mark.parametrize(
    ("endings", "speed", "wait"),
    [([1], 1, 9), ([1, 1], 1, 19), ([1, 1], 10, 1), ([1] * 9, 1, 599), ([1, 1, 0], 1, None), ([1, 1, 0, 1], 1, 9)],
)
@pytest.mark.parametrize("tracked", [True, False])
def test_the_back_off_doubles_until_a_success(endings, speed, wait, tracked):
    pods = [worker(f"p{i}", code, len(endings) - i, tracked=tracked) for i, code in enumerate(endings)]
    assert requeue(decide(job(5, backoffLimit=20), pods, Clock(speed, lambda: NOW))) == wait


def test_the_back_off_outlives_the_failed_pod():
    streak = Streak().after(Run(job(), [worker("a", 1, 3)]))
    assert streak.after(Run(job(), [])).wait(CLOCK) == 7


@pytest.mark.parametrize(
    ("exit_code", "counts"), [(1, {FAILURE_COUNT: "1"}), (42, {FAILURE_COUNT: "0", IGNORED_FAILURE_COUNT: "1"})]
)
def test_a_replacement_carries_the_failures_of_its_index(exit_code, counts):
    (create,) = writes(decide(job(**PER_INDEX, **on_exit("Ignore")), [worker("a", exit_code, index=0)]))
    assert annotations_of(create.obj) == {COMPLETION_INDEX: "0"} | counts


def test_resuming_restarts_the_deadline():
    owner = job(activeDeadlineSeconds=50, suspend=True)
    owner = merged(after(decide(owner, []), owner), {"spec": {"suspend": False}})
    actions = decide(owner, [])
    assert (events(actions), steps(actions), requeue(actions)) == (["Resumed"], [NEW], 50)


@given(st.sets(st.integers(0, 30)))
def test_indexes_survive_their_text_form(indexes):
    assert parse_indexes(format_indexes(indexes), 20) == {index for index in indexes if index < 20}


def test_only_three_in_a_row_make_a_range():
    assert format_indexes({0, 1, 3, 4, 5, 7}) == "0,1,3-5,7"


@pytest.mark.parametrize(
    ("seconds", "end", "expected", "wait"),
    [
        (30, "Complete", ["Delete web"], None),
        (45, "Failed", [], 15),
        (0, "FailureTarget", [], None),
        (None, "Failed", [], None),
    ],
)
def test_time_to_live(seconds, end, expected, wait):
    status = {"conditions": [{"type": end, "status": "True", "lastTransitionTime": ago(30)}]}
    actions = ttl.plan(job(status=status, ttlSecondsAfterFinished=seconds), CLOCK)
    assert (steps(actions), requeue(actions)) == (expected, wait)


@given(
    st.integers(1, 6), st.integers(1, 4), st.lists(st.tuples(st.integers(0, 5), st.sampled_from([0, 1]), st.booleans()))
)
def test_each_pod_counts_once_whenever_the_controller_crashes(completions, parallelism, turns):
    """In each turn the controller gets through some writes, and a pod ends and may be deleted at once."""
    owner, pods, made, endings = job(completions, parallelism, backoffLimit=1000), {}, 0, []
    for allowed, exit_code, deleted in turns + [(100, 0, False)] * 20:
        if final_condition(owner):
            break
        for write in [action for action in flat(decide(owner, list(pods.values()))) if isinstance(action, Write)][
            :allowed
        ]:
            if isinstance(write, Update):
                owner = write.obj
            elif isinstance(write, Patch):
                pods[name_of(write.obj)] = merged(write.obj, {"metadata": {"finalizers": []}})
            else:
                assert isinstance(write, Create)
                made += 1
                pods[f"p{made}"] = worker(f"p{made}")
        if running := [name for name, pod in pods.items() if not is_finished(pod)]:
            pods[running[0]] = worker(running[0], exit_code, deleting=deleted)
            endings.append(exit_code)
        pods = {name: pod for name, pod in pods.items() if is_tracked(pod) or not is_deleting(pod)}
    assert final_condition(owner)["type"] == "Complete"
    assert (owner["status"]["succeeded"], owner["status"].get("failed", 0)) == (completions, sum(endings))
    assert made == len(endings)
