"""A Job and its pods, as the controller sees them.

A pod may be deleted the moment it ends, and must still count exactly once. So it is born with a finalizer, and
is counted in three steps: its UID goes into `status.uncountedTerminatedPods`, it loses the finalizer, and then
one write trades the UID for a higher count. A controller that crashes between any two can carry on.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from minik8s.api.objects import Object, dig, finalizers_of, is_deleting, uid_of
from minik8s.api.pods import is_active, is_finished, phase_of

from ...workloads.annotations import number_in
from .indexes import COMPLETION_INDEX, FAILURE_COUNT, IGNORED_FAILURE_COUNT, parse_indexes
from .policies import Ruling, rule_on_failure

TRACKING = "batch.kubernetes.io/job-tracking"

Outcome = Literal["succeeded", "failed"]


def is_tracked(pod: Object) -> bool:
    return TRACKING in finalizers_of(pod)


@dataclass(frozen=True)
class Run:
    job: Object
    pods: Sequence[Object]

    @property
    def spec(self) -> Object:
        spec: Object = self.job["spec"]
        return spec

    @property
    def is_indexed(self) -> bool:
        return self.spec.get("completionMode") == "Indexed"

    @property
    def is_suspended(self) -> bool:
        return bool(self.spec.get("suspend"))

    @property
    def limits_each_index(self) -> bool:
        return "backoffLimitPerIndex" in self.spec

    @property
    def awaits_termination(self) -> bool:
        """Whether a deleted pod must end before it counts as failed and is replaced."""
        return self.spec.get("podReplacementPolicy") == "Failed" or "podFailurePolicy" in self.spec

    @cached_property
    def active(self) -> list[Object]:
        return list(filter(is_active, self.pods))

    @cached_property
    def terminating(self) -> list[Object]:
        return [pod for pod in self.pods if is_deleting(pod) and not is_finished(pod)]

    @cached_property
    def tracked(self) -> list[Object]:
        return list(filter(is_tracked, self.pods))

    def outcome_of(self, pod: Object) -> Outcome | None:
        if phase_of(pod) == "Succeeded":
            return "succeeded"
        return "failed" if phase_of(pod) == "Failed" or (is_deleting(pod) and not self.awaits_termination) else None

    def index_of(self, pod: Object) -> int | None:
        index = number_in(pod, COMPLETION_INDEX) if self.is_indexed else None
        return index if index is not None and index < self.spec["completions"] else None

    def uncounted(self, outcome: Outcome) -> list[str]:
        uids: list[str] = dig(self.job, "status", "uncountedTerminatedPods", outcome, default=[])
        return uids

    @cached_property
    def unnoted(self) -> list[Object]:
        """The pods that the status has yet to take note of, and that matter to it."""
        noted = {*self.uncounted("succeeded"), *self.uncounted("failed")}
        pods = [pod for pod in self.tracked if uid_of(pod) not in noted]
        return [pod for pod in pods if self.index_of(pod) is not None] if self.is_indexed else pods

    @cached_property
    def new_successes(self) -> list[Object]:
        return [pod for pod in self.unnoted if self.outcome_of(pod) == "succeeded"]

    @cached_property
    def new_failures(self) -> list[tuple[Object, Ruling]]:
        return [(pod, rule_on_failure(self.job, pod)) for pod in self.unnoted if self.outcome_of(pod) == "failed"]

    @property
    def succeeded(self) -> int:
        if self.is_indexed:
            return len(self.completed_indexes)
        return self._recorded("succeeded") + len(self.new_successes)

    @property
    def failed(self) -> int:
        return self._recorded("failed") + sum(ruling.action != "Ignore" for _, ruling in self.new_failures)

    @cached_property
    def completed_indexes(self) -> set[int]:
        return self._indexes("completedIndexes", self.new_successes) - self._indexes("failedIndexes", [])

    @cached_property
    def failed_indexes(self) -> set[int]:
        if not self.limits_each_index:
            return set()

        def is_last_straw(pod: Object, ruling: Ruling) -> bool:
            is_spent = (number_in(pod, FAILURE_COUNT) or 0) >= self.spec["backoffLimitPerIndex"]
            return ruling.action == "FailIndex" or (is_spent and ruling.action != "Ignore")

        last = [pod for pod, ruling in self.new_failures if is_last_straw(pod, ruling)]
        return self._indexes("failedIndexes", last) - self.completed_indexes

    @cached_property
    def predecessors(self) -> dict[int, Object]:
        """The last failed pod of each index that awaits another try.

        Its annotations are the only record of that index's failures, so it keeps its finalizer until it is replaced.
        """
        if not self.limits_each_index:
            return {}
        settled = {*self.completed_indexes, *self.failed_indexes, *map(self.index_of, self.active)}
        failed = sorted((pod for pod, _ in self.new_failures), key=earlier_tries)
        return {index: pod for pod in failed if (index := self.index_of(pod)) is not None and index not in settled}

    def _recorded(self, outcome: Outcome) -> int:
        return int(self.job["status"].get(outcome, 0)) + len(self.uncounted(outcome))

    def _indexes(self, field: str, pods: list[Object]) -> set[int]:
        recorded = parse_indexes(self.job["status"].get(field, ""), self.spec.get("completions", 0))
        return recorded | {index for index in map(self.index_of, pods) if index is not None}


def earlier_tries(pod: Object) -> int:
    """How many pods of its index failed before this one."""
    return (number_in(pod, FAILURE_COUNT) or 0) + (number_in(pod, IGNORED_FAILURE_COUNT) or 0)
