"""Whether a Job has succeeded or failed.

The verdict goes into the status at once, as SuccessCriteriaMet or FailureTarget, and never changes.
Complete or Failed follows when the last pod has stopped.
"""

from typing import NamedTuple

from minik8s.api.conditions import conditions_of
from minik8s.api.objects import Object
from minik8s.api.pods import phase_of

from .policies import container_statuses, met_success_rule
from .run import Run

SUCCESS, FAILURE = "SuccessCriteriaMet", "FailureTarget"
FINAL = {SUCCESS: "Complete", FAILURE: "Failed"}


class Verdict(NamedTuple):
    type: str
    reason: str
    message: str


def final_condition(job: Object) -> Object | None:
    """Complete or Failed, if the Job has finished."""
    return next((c for c in conditions_of(job) if c["type"] in FINAL.values() and c["status"] == "True"), None)


def judge(run: Run, is_overdue: bool) -> Verdict | None:
    for condition in conditions_of(run.job):
        if condition["type"] in FINAL and condition["status"] == "True":
            return Verdict(condition["type"], condition.get("reason", ""), condition.get("message", ""))
    return _failure(run, is_overdue) or _success(run)


def _failure(run: Run, is_overdue: bool) -> Verdict | None:
    for _, ruling in run.new_failures:
        if ruling.action == "FailJob":
            return Verdict(FAILURE, "PodFailurePolicy", ruling.message)
    limit, failed_indexes = run.spec["backoffLimit"], len(run.failed_indexes)
    if run.failed > limit or _restarts(run) >= max(limit, 1):
        return Verdict(FAILURE, "BackoffLimitExceeded", "Job has reached the specified backoff limit")
    if is_overdue:
        return Verdict(FAILURE, "DeadlineExceeded", "Job was active longer than specified deadline")
    if failed_indexes > run.spec.get("maxFailedIndexes", failed_indexes):
        return Verdict(
            FAILURE, "MaxFailedIndexesExceeded", "Job has exceeded the specified maximal number of failed indexes"
        )
    if failed_indexes and failed_indexes + run.succeeded >= run.spec["completions"]:
        return Verdict(FAILURE, "FailedIndexes", "Job has failed indexes")
    return None


def _restarts(run: Run) -> int:
    """Under OnFailure it is the kubelet that tries again, in the same pod."""
    if run.spec["template"]["spec"]["restartPolicy"] != "OnFailure":
        return 0
    pods = (pod for pod in run.pods if phase_of(pod) in ("Pending", "Running"))
    return sum(status["restartCount"] for pod in pods for status in container_statuses(pod))


def _success(run: Run) -> Verdict | None:
    if (rule := met_success_rule(run.job, run.completed_indexes)) is not None:
        return Verdict(SUCCESS, "SuccessPolicy", f"Matched rules at index {rule}")
    if run.succeeded >= run.spec.get("completions", 1) and not run.active:
        return Verdict(SUCCESS, "CompletionsReached", "Reached expected number of succeeded pods")
    return None
