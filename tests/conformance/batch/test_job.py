import time

import pytest

from minik8s.api.conditions import conditions_of, is_true
from minik8s.api.objects import annotations_of, finalizers_of, labels_of, name_of
from minik8s.api.pods import is_ready
from minik8s.api.resources import JOBS, NODES, PODS
from minik8s.api.times import parse_timestamp, timestamp
from tests.conformance.batch.jobs import end, job_spec
from tests.conformance.workloads.observing import active_pods, event_messages, has_reason, has_status
from tests.harness.manifests import pod_spec
from tests.harness.waiting import eventually

INDEX = "batch.kubernetes.io/job-completion-index"
FAILURES = "batch.kubernetes.io/job-index-failure-count"


def start(api, name="pi", **spec):
    api.create(JOBS, {"metadata": {"name": name}, "spec": job_spec(**spec)})


def running(api, count):
    return list(active_pods(api, count).values())


def by_index(api, *indexes):
    pods = active_pods(api, len(indexes), lambda pod: int(labels_of(pod)[INDEX]) in indexes).values()
    return {int(labels_of(pod)[INDEX]): pod for pod in pods}


def outcome(api, type_):
    """The status without its times and conditions, and the reason and message that both conditions give."""
    job = api.wait(JOBS, "pi", lambda job: is_true(job, type_))
    interim, final = conditions_of(job)[-2:]
    assert interim["type"] == {"Complete": "SuccessCriteriaMet", "Failed": "FailureTarget"}[type_]
    assert (interim["reason"], interim["message"]) == (final["reason"], final["message"])
    status = dict(job["status"])
    assert (status.pop("completionTime", None) is not None) == (type_ == "Complete")
    assert [status.pop(field) for field in ("ready", "terminating", "uncountedTerminatedPods")] == [0, 0, {}]
    del status["startTime"], status["conditions"]
    return status, final["reason"], final["message"]


def test_a_job_runs_to_completion_and_expires(api, kubectl):
    start(api, completions=3, parallelism=2)
    first, second = running(api, 2)
    end(api, first)
    end(api, second, 1)
    api.delete(PODS, name_of(first))
    for pod in running(api, 2):
        end(api, pod)
    kubectl("wait", "job/pi", "--for=condition=Complete")
    counts = {"succeeded": 3, "failed": 1}
    assert outcome(api, "Complete") == (counts, "CompletionsReached", "Reached expected number of succeeded pods")
    assert list(map(finalizers_of, api.list(PODS))) == [[]] * 3
    assert event_messages(api, "job-controller", "Completed") == ["Job completed"]
    api.patch(JOBS, "pi", {"spec": {"ttlSecondsAfterFinished": 0}})
    api.wait_gone(JOBS, "pi")
    assert api.list(PODS) == []


def test_failures_back_off_and_reach_the_limit(api):
    start(api, backoffLimit=1)
    failed_at = int(time.time()) - 8
    end(api, *running(api, 1), 1, timestamp(failed_at))
    (retry,) = running(api, 1)
    assert parse_timestamp(retry["metadata"]["creationTimestamp"]) >= failed_at + 10
    end(api, retry, 1)
    message = "Job has reached the specified backoff limit"
    assert outcome(api, "Failed") == ({"failed": 2}, "BackoffLimitExceeded", message)
    assert event_messages(api, "job-controller", "BackoffLimitExceeded") == [message]


def test_suspension_costs_no_failure_but_the_deadline_does(api):
    start(api, template={"spec": pod_spec(restartPolicy="Never")})
    active_pods(api, 1, is_ready)
    api.wait(JOBS, "pi", has_status(active=1, ready=1))
    api.patch(JOBS, "pi", {"spec": {"suspend": True}})
    api.wait(JOBS, "pi", has_reason("Suspended", "JobSuspended"))
    api.wait(JOBS, "pi", has_status(active=None, terminating=0, failed=None))
    api.patch(JOBS, "pi", {"spec": {"suspend": False}})
    api.wait(JOBS, "pi", has_reason("Suspended", "JobResumed"))
    running(api, 1)
    api.patch(JOBS, "pi", {"spec": {"activeDeadlineSeconds": 1}})
    assert outcome(api, "Failed") == (
        {"failed": 1},
        "DeadlineExceeded",
        "Job was active longer than specified deadline",
    )


def test_each_index_has_its_own_limit(api):
    start(api, completionMode="Indexed", completions=4, parallelism=4, backoffLimitPerIndex=1)
    pods = by_index(api, 0, 1, 2, 3)
    assert name_of(pods[2]).startswith("pi-2-")
    assert (pods[2]["spec"]["hostname"], annotations_of(pods[2])) == ("pi-2", {INDEX: "2", FAILURES: "0"})
    assert pods[2]["spec"]["containers"][0]["env"][0]["name"] == "JOB_COMPLETION_INDEX"
    for index, pod in pods.items():
        end(api, pod, int(index == 3))
    retry = by_index(api, 3)[3]
    assert annotations_of(retry)[FAILURES] == "1"
    end(api, retry, 1)
    status = {"succeeded": 3, "failed": 2, "completedIndexes": "0-2", "failedIndexes": "3"}
    assert outcome(api, "Failed") == (status, "FailedIndexes", "Job has failed indexes")


def test_a_success_policy_ends_a_job_early(api):
    start(
        api,
        completionMode="Indexed",
        completions=3,
        parallelism=3,
        successPolicy={"rules": [{"succeededIndexes": "1"}]},
    )
    end(api, by_index(api, 0, 1, 2)[1])
    status = {"succeeded": 1, "completedIndexes": "1"}
    assert outcome(api, "Complete") == (status, "SuccessPolicy", "Matched rules at index 0")
    assert len(api.list(PODS)) == 1


def test_a_failure_policy_ignores_one_failure_and_ends_on_another(api):
    ignore = {"action": "Ignore", "onPodConditions": [{"type": "DisruptionTarget"}]}
    fail = {"action": "FailJob", "onExitCodes": {"operator": "In", "values": [42]}}
    start(api, backoffLimit=0, podFailurePolicy={"rules": [ignore, fail]})
    end(api, *running(api, 1), 42, conditions=[{"type": "DisruptionTarget", "status": "True"}])
    (pod,) = running(api, 1)
    end(api, pod, 42)
    finding = f"Container web for pod {api.namespace}/{name_of(pod)} failed with exit code 42"
    assert outcome(api, "Failed") == ({"failed": 1}, "PodFailurePolicy", f"{finding} matching FailJob rule at index 1")


@pytest.mark.parametrize("propagation", ["Background", "Foreground", "Orphan"])
def test_the_pods_of_a_deleted_job_lose_their_finalizer(api, propagation):
    start(api)
    assert finalizers_of(*running(api, 1)) == ["batch.kubernetes.io/job-tracking"]
    api.delete(JOBS, "pi", propagationPolicy=propagation)
    api.wait_gone(JOBS, "pi")
    eventually(lambda: list(map(finalizers_of, api.list(PODS))) == ([[]] if propagation == "Orphan" else []))


def test_a_job_that_another_controller_manages_is_left_alone(api):
    start(api, "theirs", managedBy="example.com/other")
    start(api, completions=0)
    outcome(api, "Complete")
    assert (api.get(JOBS, "theirs")["status"], api.list(PODS)) == ({}, [])


def test_under_the_failed_policy_a_deleted_pod_is_replaced_once_it_has_ended(api, request):
    # A pod on a node that no kubelet serves stays terminating.
    api.create(NODES, {"metadata": {"name": api.namespace}, "spec": {"unschedulable": True}})
    request.addfinalizer(lambda: api.delete(NODES, api.namespace))
    start(
        api, podReplacementPolicy="Failed", template={"spec": pod_spec(restartPolicy="Never", nodeName=api.namespace)}
    )
    (pod,) = running(api, 1)
    api.delete(PODS, name_of(pod))
    api.wait(JOBS, "pi", has_status(terminating=1, active=None, failed=None))
    end(api, pod, 137)
    api.wait(JOBS, "pi", has_status(terminating=0, active=1, failed=1))


def test_an_indexed_job_can_shrink(api):
    start(api, completionMode="Indexed", completions=3, parallelism=3)
    pods = by_index(api, 0, 1, 2)
    end(api, pods[2])
    api.wait(JOBS, "pi", has_status(completedIndexes="2"))
    api.patch(JOBS, "pi", {"spec": {"completions": 1, "parallelism": 1}})
    end(api, by_index(api, 0)[0])
    assert outcome(api, "Complete")[0] == {"succeeded": 1, "completedIndexes": "0"}
