"""The arithmetic of a PodDisruptionBudget: how many of its pods may be evicted now."""

from collections.abc import Sequence

from minik8s.api.conditions import conditions_of, with_condition
from minik8s.api.objects import Object, dig, is_deleting, key_of, name_of
from minik8s.api.pods import is_ready
from minik8s.api.quantity import scaled_count
from minik8s.api.resources import POD_DISRUPTION_BUDGETS
from minik8s.api.times import parse_timestamp
from minik8s.runtime.actions import Action, Event, Plan, Requeue, update_status

DELETION_TIMEOUT = 120
"""Real seconds for which a pod whose eviction was granted counts as gone, though it is not yet seen to be."""


def needs_scale(budget: Object) -> bool:
    """Whether the budget is relative to how many pods there should be, which only their controllers know."""
    return "maxUnavailable" in budget["spec"] or isinstance(budget["spec"].get("minAvailable"), str)


def plan_budget(budget: Object, pods: Sequence[Object], scale: int, now: float) -> Plan:
    """`scale` is the sum of the replicas that the pods' controllers want, if the budget needs it."""
    expected, desired = _targets(budget["spec"], len(pods), scale)
    granted = dig(budget, "status", "disruptedPods", default={})
    staying = [pod for pod in pods if not is_deleting(pod)]
    waits = {name: parse_timestamp(when) + DELETION_TIMEOUT - now for name, when in granted.items()}
    disrupted = {name: granted[name] for name in map(name_of, staying) if waits.get(name, 0) > 0}
    healthy = sum(is_ready(pod) and name_of(pod) not in disrupted for pod in staying)
    allowed = max(healthy - desired, 0) if expected > 0 else 0

    generation = budget["metadata"]["generation"]
    status = {
        "observedGeneration": generation,
        "expectedPods": expected,
        "desiredHealthy": desired,
        "currentHealthy": healthy,
        "disruptionsAllowed": allowed,
        "conditions": _conditions(budget, "SufficientPods" if allowed else "InsufficientPods", "", generation, now),
    } | ({"disruptedPods": disrupted} if disrupted else {})
    plan: list[Action] = [*update_status(POD_DISRUPTION_BUDGETS, budget, status)]
    plan += (_not_deleted(pod, budget) for pod in staying if waits.get(name_of(pod), 1) <= 0)
    return [*plan, Requeue(min(waits[name] for name in disrupted))] if disrupted else plan


def _targets(spec: Object, pods: int, scale: int) -> tuple[int, int]:
    """How many pods are expected, and how many of them must stay healthy. Percentages round up."""
    if "maxUnavailable" in spec:
        return scale, max(scale - scaled_count(spec["maxUnavailable"], scale, round_up=True), 0)
    if "minAvailable" not in spec:
        return 0, 0
    expected = scale if isinstance(spec["minAvailable"], str) else pods
    return expected, scaled_count(spec["minAvailable"], expected, round_up=True)


def plan_failure(budget: Object, problem: str, now: float) -> Plan:
    """A budget that cannot be worked out allows nothing."""
    conditions = _conditions(budget, "SyncFailed", problem, budget["status"].get("observedGeneration"), now)
    status = budget["status"] | {"disruptionsAllowed": 0, "conditions": conditions}
    message = f"Failed to calculate the number of expected pods: {problem}"
    writes = update_status(POD_DISRUPTION_BUDGETS, budget, status)
    return [*writes, Event(budget, "CalculateExpectedPodCountFailed", message, warning=True)] if writes else []


def _conditions(budget: Object, reason: str, message: str, generation: int | None, now: float) -> list[Object]:
    status = str(reason == "SufficientPods")
    condition: Object = {"type": "DisruptionAllowed", "status": status, "reason": reason, "message": message}
    if generation:
        condition["observedGeneration"] = generation
    return with_condition(conditions_of(budget), condition, now)


def _not_deleted(pod: Object, budget: Object) -> Event:
    when = budget["status"]["disruptedPods"][name_of(pod)].replace("T", " ").replace("Z", " +0000 UTC")
    message = f"Pod was expected to be deleted at {when} to satisfy PDB {key_of(budget)}"
    return Event(pod, "NotDeleted", message, warning=True)
