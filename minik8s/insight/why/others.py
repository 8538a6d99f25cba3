"""What can be said of any kind: its conditions, and the warnings about it."""

from collections.abc import Iterator
from typing import Any

from minik8s.api.objects import Object

from .finding import Finding, describe, said, title, well
from .inquiry import Inquiry

_BAD_IF_TRUE = (
    *("Fail", "Error", "Degraded", "Stalled", "Denied", "Terminating", "NonStructural", "Conflict"),
    *("Dangling", "Invalid", "Unavailable", "Paused", "Suspended"),
)
_NEUTRAL = ("ScalingLimited", "Reconciling", "Progressing")


def explain(inquiry: Inquiry, obj: Object) -> Finding:
    if troubles := list(_troubles(obj.get("status"))):
        return Finding(f"{title(obj)} reports trouble.", troubles + inquiry.warnings(obj), commands=[describe(obj)])
    return well(f"{title(obj)} has no condition that reports trouble.", *inquiry.warnings(obj))


def _troubles(status: Any) -> Iterator[str]:
    """A Gateway has conditions for each listener too, and a route has them only for each parent."""
    yield from _bad_conditions(status)
    for listener in _entries(status, "listeners"):
        yield from (f"Listener {listener.get('name')}: {trouble}" for trouble in _bad_conditions(listener))
    for parent in _entries(status, "parents"):
        name = reference.get("name") if isinstance(reference := parent.get("parentRef"), dict) else None
        yield from (f"Parent {name}: {trouble}" for trouble in _bad_conditions(parent))


def _bad_conditions(holder: Any) -> Iterator[str]:
    for condition in _entries(holder, "conditions"):
        type_, status = str(condition.get("type")), condition.get("status")
        is_bad_if_true = any(word in type_ for word in _BAD_IF_TRUE)
        if type_ not in _NEUTRAL and (status == "True") == is_bad_if_true:
            yield f"{type_} is {status}. {said(condition)}".strip()


def _entries(holder: Any, field: str) -> list[Object]:
    """The objects in a list. A custom kind's status may have any shape."""
    found = holder.get(field) if isinstance(holder, dict) else None
    return [entry for entry in found if isinstance(entry, dict)] if isinstance(found, list) else []
