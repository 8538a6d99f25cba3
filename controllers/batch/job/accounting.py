"""Counts a Job's pods into its status, and lets go of those that are counted."""

from collections.abc import Iterable

from minik8s.api.objects import Object, uid_of
from minik8s.api.pods import is_ready
from minik8s.api.resources import PODS
from minik8s.runtime.actions import Action, Patch, Together
from minik8s.runtime.client import STRATEGIC_PATCH

from ...workloads.pods import BURST
from ...workloads.status import nonzero
from .indexes import format_indexes
from .policies import rule_on_failure
from .run import TRACKING, Outcome, Run
from .verdict import FAILURE, Verdict


def done_with(run: Run, verdict: Verdict | None) -> list[Object]:
    """The pods to count and release in this pass: those that have ended or, once there is a verdict, all."""
    if verdict:
        return run.tracked[:BURST]
    held = set(map(uid_of, run.predecessors.values()))
    return [pod for pod in run.tracked if run.outcome_of(pod) and uid_of(pod) not in held][:BURST]


def counts(run: Run, verdict: Verdict | None, done: list[Object]) -> Object:
    """The numbers in the status, with a note of the pods that are `done`."""
    tracked, to_note = set(map(uid_of, run.tracked)), set(map(uid_of, done))
    noted = [(uid_of(pod), _counts_as(run, verdict, pod)) for pod in run.unnoted if uid_of(pod) in to_note]
    totals: Object = {}
    uncounted = {}
    outcome: Outcome
    for outcome in ("succeeded", "failed"):
        waiting = [uid for uid in run.uncounted(outcome) if uid in tracked]
        totals[outcome] = run.job["status"].get(outcome, 0) + len(run.uncounted(outcome)) - len(waiting)
        uncounted[outcome] = waiting + [uid for uid, counts_as in noted if counts_as == outcome]
    if run.is_indexed:
        totals |= {"succeeded": run.succeeded, "completedIndexes": format_indexes(run.completed_indexes)}
    return {
        **nonzero(active=len(run.active), **totals),
        **({"failedIndexes": format_indexes(run.failed_indexes)} if run.limits_each_index else {}),
        "ready": sum(map(is_ready, run.active)),
        "terminating": len(run.terminating),
        "uncountedTerminatedPods": nonzero(**uncounted),
    }


def _counts_as(run: Run, verdict: Verdict | None, pod: Object) -> Outcome | None:
    """A pod that is cut short by its Job's failure has failed too."""
    outcome = run.outcome_of(pod) or ("failed" if verdict and verdict.type == FAILURE else None)
    if outcome == "succeeded" and run.is_indexed:
        return None  # its index is the record, and to add an index twice does no harm
    return None if outcome == "failed" and rule_on_failure(run.job, pod).action == "Ignore" else outcome


def release(pods: Iterable[Object]) -> Action:
    """Removes the tracking finalizer."""
    patch = {"metadata": {"$deleteFromPrimitiveList/finalizers": [TRACKING]}}
    return Together([Patch(PODS, pod, patch, content_type=STRATEGIC_PATCH) for pod in pods])
