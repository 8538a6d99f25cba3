"""What keeps an autoscaler from flapping: stabilization windows, and limits on the size and the rate of a step."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from minik8s.api.objects import Object, dig

LONGEST_WINDOW = 3600
_LIMITS = {
    "DesiredWithinRange": "the desired count is within the acceptable range",
    "TooFewReplicas": "the desired replica count is less than the minimum replica count",
    "TooManyReplicas": "the desired replica count is more than the maximum replica count",
    "ScaleUpLimit": "the desired replica count is increasing faster than the maximum scale rate",
    "ScaleDownLimit": "the desired replica count is decreasing faster than the maximum scale rate",
}
_STABILIZED = {
    "ReadyForNewScale": "recommended size matches current size",
    "ScaleDownStabilized": "recent recommendations were higher than current one, "
    "applying the highest recent recommendation",
    "ScaleUpStabilized": "recent recommendations were lower than current one, "
    "applying the lowest recent recommendation",
}


class Past(NamedTuple):
    """Pairs of an age, in simulated seconds, and a number of replicas."""

    recommendations: Sequence[tuple[float, int]] = ()
    changes: Sequence[tuple[float, int]] = ()
    """Replicas that were added, or if negative removed."""


class Tempered(NamedTuple):
    replicas: int
    reason: str
    message: str


def stabilize(spec: Object, current: int, proposed: int, past: Past, default_window: float) -> Tempered:
    """Moves only as far as every recent recommendation agrees."""

    def recent(direction: str, default: float) -> list[int]:
        window = dig(spec, "behavior", direction, "stabilizationWindowSeconds", default=default)
        return [proposed, *(replicas for age, replicas in past.recommendations if age < window)]

    replicas = min(max(current, min(recent("scaleUp", 0))), max(recent("scaleDown", default_window)))
    if replicas == proposed:
        reason = "ReadyForNewScale"
    else:
        reason = "ScaleDownStabilized" if replicas > proposed else "ScaleUpStabilized"
    return Tempered(replicas, reason, _STABILIZED[reason])


def limit(spec: Object, current: int, wanted: int, past: Past) -> Tempered:
    """`current` is within the autoscaler's range."""
    highest, lowest = max(2 * current, 4), 0
    if behavior := spec.get("behavior"):
        highest = _reach(behavior["scaleUp"], 1, current, past)
        lowest = _reach(behavior["scaleDown"], -1, current, past)
    ceiling, floor = min(highest, spec["maxReplicas"]), max(lowest, spec["minReplicas"])
    if wanted > ceiling:
        replicas, reason = ceiling, "TooManyReplicas" if ceiling == spec["maxReplicas"] else "ScaleUpLimit"
    elif wanted < floor:
        replicas, reason = floor, "TooFewReplicas" if floor == spec["minReplicas"] else "ScaleDownLimit"
    else:
        replicas, reason = wanted, "DesiredWithinRange"
    return Tempered(replicas, reason, _LIMITS[reason])


def _reach(rules: Object, direction: int, current: int, past: Past) -> int:
    """The furthest size that the policies allow. Each counts from the size at the start of its period."""
    if rules["selectPolicy"] == "Disabled":
        return current
    steps = []
    for policy in rules["policies"]:
        start = current - sum(change for age, change in past.changes if age < policy["periodSeconds"])
        step = policy["value"] if policy["type"] == "Pods" else math.ceil(start * policy["value"] / 100)
        steps.append(max(step + direction * (start - current), 0))
    return current + direction * (min(steps) if rules["selectPolicy"] == "Min" else max(steps))
