"""Which pods a running Job creates, and which it no longer needs."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

from minik8s.api.objects import Object, finalizers_of, name_of
from minik8s.runtime.actions import Plan, Requeue, Together
from minik8s.runtime.clock import Clock

from ...workloads.annotations import number_in
from ...workloads.pods import BURST, create_pod, least_valuable, pod_from
from .backoff import Streak, wait_after
from .indexes import COMPLETION_INDEX, FAILURE_COUNT, IGNORED_FAILURE_COUNT
from .policies import rule_on_failure
from .run import TRACKING, Run

LONGEST_NAME_PREFIX = 58
_INDEX_VARIABLE = {
    "name": "JOB_COMPLETION_INDEX",
    "valueFrom": {"fieldRef": {"fieldPath": f"metadata.labels['{COMPLETION_INDEX}']"}},
}


def wanted(run: Run) -> int:
    """How many pods should be active. Without `completions`, the first success means that no more are to start."""
    parallelism: int = 0 if run.is_suspended else run.spec["parallelism"]
    if "completions" in run.spec:
        return min(parallelism, max(int(run.spec["completions"]) - run.succeeded, 0))
    return len(run.active) if run.succeeded and not run.is_suspended else parallelism


def surplus(run: Run) -> list[Object]:
    """Pods whose index is invalid or another's, and then those beyond the number wanted."""
    needed, needless = run.active, []
    if run.is_indexed:
        by_index = defaultdict(list)
        for pod in run.active:
            by_index[run.index_of(pod)].append(pod)
        needed, needless = [], by_index.pop(None, [])
        for rivals in by_index.values():
            *others, best = least_valuable(rivals, len(rivals)) if len(rivals) > 1 else rivals
            needed.append(best)
            needless += others
    excess = len(needed) - wanted(run)
    return needless + least_valuable(needed, excess) if excess > 0 else needless


def start_missing(run: Run, streak: Streak, clock: Clock) -> Plan:
    holding = run.active + run.terminating if run.awaits_termination else run.active
    missing = min(wanted(run) - len(holding), BURST)
    if missing <= 0:
        return []
    if not run.limits_each_index and (wait := streak.wait(clock)) > 0:
        return [Requeue(wait)]
    if not run.is_indexed:
        return [Together([create_pod(run.job, _new_pod(run.job))] * missing, slow_start=True)]

    # An index that is backing off keeps its place, so a failing Job does not run through all its indexes at once.
    indexes = list(islice(_pending(run, holding), missing))
    waits = {index: wait_after(run.predecessors[index], clock) for index in indexes if index in run.predecessors}
    pods = [_indexed_pod(run, index) for index in indexes if waits.get(index, 0) <= 0]
    return [
        Together([create_pod(run.job, pod) for pod in pods], slow_start=True),
        *(Requeue(wait) for wait in waits.values() if wait > 0),
    ]


def _pending(run: Run, holding: list[Object]) -> Iterator[int]:
    taken = {*run.completed_indexes, *run.failed_indexes, *map(run.index_of, holding)}
    return (index for index in range(run.spec["completions"]) if index not in taken)


def _new_pod(job: Object) -> Object:
    pod = pod_from(job["spec"]["template"], job)
    pod["metadata"]["finalizers"] = [*dict.fromkeys([*finalizers_of(pod), TRACKING])]
    return pod


def _indexed_pod(run: Run, index: int) -> Object:
    """It has its index in its name, its hostname, a label, an annotation and an environment variable."""
    pod, name, suffix = _new_pod(run.job), name_of(run.job), f"-{index}-"
    metadata, spec, mark = pod["metadata"], pod["spec"], {COMPLETION_INDEX: str(index)}
    metadata["generateName"] = name[: LONGEST_NAME_PREFIX - len(suffix)] + suffix
    metadata["labels"] |= mark
    metadata["annotations"] = metadata.get("annotations", {}) | mark | _failure_counts(run, index)
    spec["hostname"] = f"{name}-{index}"
    for field in {"initContainers", "containers"} & spec.keys():
        spec[field] = list(map(_with_index_variable, spec[field]))
    return pod


def _with_index_variable(container: Object) -> Object:
    env = container.get("env", [])
    is_set = any(variable["name"] == _INDEX_VARIABLE["name"] for variable in env)
    return container if is_set else container | {"env": [*env, _INDEX_VARIABLE]}


def _failure_counts(run: Run, index: int) -> dict[str, str]:
    if not run.limits_each_index:
        return {}
    counts = {FAILURE_COUNT: 0, IGNORED_FAILURE_COUNT: 0}
    if last := run.predecessors.get(index):
        counts = {annotation: number_in(last, annotation) or 0 for annotation in counts}
        counts[IGNORED_FAILURE_COUNT if rule_on_failure(run.job, last).action == "Ignore" else FAILURE_COUNT] += 1
    return {annotation: str(count) for annotation, count in counts.items() if count or annotation == FAILURE_COUNT}
