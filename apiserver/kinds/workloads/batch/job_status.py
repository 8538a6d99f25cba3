"""What a controller may report of a Job. The rules are strict, since `managedBy` lets any controller run one."""

from collections.abc import Iterator
from itertools import pairwise

from minik8s.api.conditions import is_true
from minik8s.api.objects import Object

from ....registry.invalid import NO_VALUE, Errors, duplicate, invalid, required
from ...rules import each
from ..workload import counts
from .job_spec import is_indexed, parse_indexes

_EXCLUSIVE = (
    ("Complete", "Failed"),
    ("Complete", "FailureTarget"),
    ("SuccessCriteriaMet", "Failed"),
    ("SuccessCriteriaMet", "FailureTarget"),
)
_FOLLOWS = {"Failed": "FailureTarget", "Complete": "SuccessCriteriaMet"}


def validate_job_status(job: Object, old: Object) -> Errors:
    status = job["status"]
    yield from counts(status, "status", "active", "succeeded", "failed", "ready", "terminating")
    if status.get("ready", 0) > status.get("active", 0) and "ready" in status:
        yield invalid("status.ready", status["ready"], "cannot set more ready pods than active")
    seen: set[str] = set()
    for name in ("succeeded", "failed"):
        for here, uid in each(status.get("uncountedTerminatedPods", {}), name, "status.uncountedTerminatedPods"):
            if not uid:
                yield invalid(here, "", "must not be empty")
            elif uid in seen:
                yield duplicate(here, uid)
            seen.add(uid)
    for problem in _condition_problems(job, old):
        yield invalid("status.conditions", NO_VALUE, problem)
    yield from _validate_times(job, old["status"])
    if is_true(job, "Complete") or is_true(job, "Failed"):
        yield from _validate_finished(job)
    yield from _validate_indexes(job["spec"], status, old["status"])
    # An Indexed Job that is scaled down forgets the successes of the indexes that it loses.
    is_elastic = is_indexed(job["spec"]) and job["spec"].get("completions") == job["spec"]["parallelism"]
    for name in ("failed",) if is_elastic else ("failed", "succeeded"):
        if status.get(name, 0) < old["status"].get(name, 0):
            yield invalid(f"status.{name}", status.get(name, 0), f"cannot decrease the {name} counter")


def _condition_problems(job: Object, old: Object) -> Iterator[str]:
    for one, other in _EXCLUSIVE:
        if is_true(job, one) and is_true(job, other):
            yield f"cannot set {one}=True and {other}=true conditions"
    for final, interim in _FOLLOWS.items():
        if is_true(job, final) and not is_true(job, interim):
            yield f"cannot set {final}=True condition without the {interim}=true condition"
    for name in (*_FOLLOWS, *_FOLLOWS.values()):
        if is_true(old, name) and not is_true(job, name):
            yield f"cannot disable the {'' if name == 'SuccessCriteriaMet' else 'terminal '}{name}=True condition"


def _validate_times(job: Object, old: Object) -> Errors:
    started, completed = job["status"].get("startTime"), job["status"].get("completionTime")
    if completed and not is_true(job, "Complete"):
        yield invalid(
            "status.completionTime", completed, "cannot set completionTime when there is no Complete=True condition"
        )
    elif not completed and is_true(job, "Complete"):
        yield required("status.completionTime", "completionTime is required for Complete jobs")
    if started and completed and completed < started:
        yield invalid("status.completionTime", completed, "must be equal to or after `startTime`")
    if completed and old.get("completionTime", completed) != completed:
        yield invalid("status.completionTime", completed, "field is immutable")
    if old.get("startTime", started) != started and not job["spec"]["suspend"]:
        yield required("status.startTime", "startTime cannot be removed for unsuspended job")


def _validate_finished(job: Object) -> Errors:
    spec, status = job["spec"], job["status"]
    for name in ("active", "terminating"):
        if status.get(name, 0) > 0:
            yield invalid(f"status.{name}", status[name], f"{name}>0 is invalid for finished job")
    if "startTime" not in status and not (spec["suspend"] and spec.get("completions") == 0):
        yield required("status.startTime", "startTime is required for finished job")
    if uncounted := status.get("uncountedTerminatedPods"):
        yield invalid("status.uncountedTerminatedPods", uncounted, "must be empty for finished job")


def _validate_indexes(spec: Object, status: Object, old: Object) -> Errors:
    changed = [name for name in ("completedIndexes", "failedIndexes") if status.get(name) != old.get(name)]
    if "completedIndexes" in status and not is_indexed(spec):
        detail = "cannot set non-empty completedIndexes when non-indexed completion mode"
        yield invalid("status.completedIndexes", status["completedIndexes"], detail)
    if "failedIndexes" in status and "backoffLimitPerIndex" not in spec:
        detail = "cannot set non-null failedIndexes when backoffLimitPerIndex is null"
        yield invalid("status.failedIndexes", status["failedIndexes"], detail)
    spans: list[range] = []
    for name in ("completedIndexes", "failedIndexes") if changed and "completions" in spec else ():
        try:
            spans += parse_indexes(status.get(name, ""), spec["completions"])
        except ValueError as error:
            if name in changed:
                yield invalid(f"status.{name}", status[name], f"error parsing {name}: {error}")
    for first, second in pairwise(sorted(spans, key=lambda span: span.start)):
        if second.start < first.stop:
            detail = f"failedIndexes and completedIndexes overlap at index: {second.start}"
            yield invalid("status.failedIndexes", status["failedIndexes"], detail)
            return
