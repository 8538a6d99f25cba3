"""What can be said of any kind: its conditions, and the warnings about it."""

from minik8s.api.objects import Object, dig

from .components import idle_controller
from .finding import Finding, describe, said, title, well
from .inquiry import Inquiry

_BAD_IF_TRUE = ("Fail", "Error", "Degraded", "Stalled", "Denied", "Terminating", "NonStructural", "Conflict")
_NEUTRAL = ("ScalingLimited", "Reconciling", "Progressing")


def explain(inquiry: Inquiry, obj: Object) -> Finding:
    """A custom kind's status may have any shape."""
    status = obj.get("status")
    listed = status.get("conditions") if isinstance(status, dict) else None
    conditions = [c for c in listed if isinstance(c, dict)] if isinstance(listed, list) else []
    bad = [f"{c.get('type')} is {c.get('status')}. {said(c)}".strip() for c in conditions if _is_bad(c)]
    if bad:
        return Finding(f"{title(obj)} reports trouble.", bad + inquiry.warnings(obj), commands=[describe(obj)])
    return well(f"{title(obj)} has no condition that reports trouble.", *inquiry.warnings(obj))


def _is_bad(condition: Object) -> bool:
    type_, holds = str(condition.get("type")), condition.get("status") == "True"
    return type_ not in _NEUTRAL and holds == any(word in type_ for word in _BAD_IF_TRUE)


def explain_budget(inquiry: Inquiry, budget: Object) -> Finding:
    allowed, healthy, needed = (
        dig(budget, "status", name, default=0) for name in ("disruptionsAllowed", "currentHealthy", "desiredHealthy")
    )
    counts = f"Healthy pods: {healthy}. It needs {needed}."
    if allowed:
        return well(f"{title(budget)} allows evictions: {allowed} now.", counts)
    summary = f"{title(budget)} allows no eviction, so a drain of its pods' nodes waits."
    return Finding(
        summary, [counts, *inquiry.warnings(budget)], idle_controller(inquiry, "disruption"), [describe(budget)]
    )
