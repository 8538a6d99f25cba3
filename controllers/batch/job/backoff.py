"""How long a Job waits after a failure: 10 seconds, doubling with each failure in a row, up to 10 minutes."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from minik8s.api.conditions import conditions_of, find_condition
from minik8s.api.objects import Object, dig, is_deleting, uid_of
from minik8s.api.times import parse_timestamp
from minik8s.runtime.clock import Clock

from .policies import container_statuses
from .run import Run, earlier_tries, is_tracked

FIRST_DELAY, LONGEST_DELAY = 10, 600
ENOUGH = 7
"""With so many failures the delay is at its longest."""


@dataclass(frozen=True)
class Streak:
    """A Job's failures since its last success. The controller remembers it, as the pods may be deleted."""

    failures: Mapping[str, float] = field(default_factory=dict)
    """When each pod failed, by UID."""

    def after(self, run: Run) -> "Streak":
        success = max(map(finish_time, run.new_successes), default=0)
        failures = {uid_of(pod): finish_time(pod) for pod, _ in run.new_failures} | dict(self.failures)
        latest = sorted(failures.items(), key=lambda failure: failure[1])[-ENOUGH:]
        return Streak({uid: time for uid, time in latest if time > success})

    @classmethod
    def recovered(cls, run: Run) -> "Streak":
        """From the pods that were counted before the controller started, and are still there."""
        counted = [pod for pod in run.pods if not is_tracked(pod) and not is_deleting(pod)]
        success = max((finish_time(pod) for pod in counted if run.outcome_of(pod) == "succeeded"), default=0)
        failures = {uid_of(pod): finish_time(pod) for pod in counted if run.outcome_of(pod) == "failed"}
        return cls({uid: time for uid, time in failures.items() if time > success})

    def wait(self, clock: Clock) -> float:
        """Real seconds until the Job may create pods again."""
        return clock.remaining(max(self.failures.values()), _delay(len(self.failures))) if self.failures else 0


def wait_after(predecessor: Object, clock: Clock) -> float:
    """The same for a single index, under backoffLimitPerIndex."""
    return clock.remaining(finish_time(predecessor), _delay(earlier_tries(predecessor) + 1))


def _delay(failures: int) -> float:
    return float(min(FIRST_DELAY * 2 ** (min(failures, ENOUGH) - 1), LONGEST_DELAY))


def finish_time(pod: Object) -> float:
    """No field says when a pod ended, so this takes the best sign that there is."""
    metadata, ready = pod["metadata"], find_condition(conditions_of(pod), "Ready")
    ends = [dig(status, "state", "terminated", "finishedAt") for status in container_statuses(pod)]
    if ends and all(ends):
        return parse_timestamp(max(ends))
    if ready and ready["status"] == "False" and ready.get("lastTransitionTime"):
        return parse_timestamp(ready["lastTransitionTime"])
    if is_deleting(pod):
        return parse_timestamp(metadata["deletionTimestamp"]) - int(metadata.get("deletionGracePeriodSeconds", 0))
    return parse_timestamp(metadata["creationTimestamp"])
