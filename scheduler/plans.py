"""The writes that carry out the scheduler's decisions."""

from minik8s.api.conditions import conditions_of, find_condition, with_condition
from minik8s.api.objects import Object, is_deleting, key_of, name_of, namespace_of, uid_of
from minik8s.api.resources import PODS
from minik8s.runtime.actions import Create, Delete, Event, Patch, Plan
from minik8s.runtime.client import STRATEGIC_PATCH

from .placement import Attempt
from .preemption import PREEMPTED, Verdict


def bind(pod: Object, node: str) -> Plan:
    binding = {
        "apiVersion": "v1",
        "kind": "Binding",
        "metadata": {"namespace": namespace_of(pod), "name": name_of(pod), "uid": uid_of(pod)},
        "target": {"kind": "Node", "name": node},
    }
    return [Create(PODS, binding, "binding"), Event(pod, "Scheduled", f"Successfully assigned {key_of(pod)} to {node}")]


def failure_message(attempt: Attempt, verdict: Verdict) -> str:
    """Word for word as 1.34 has it, even the stray remarks of its plugin for device claims."""
    if not attempt.cluster.nodes:
        return "no nodes available to schedule pods"
    if attempt.objection:
        return f"{attempt.explanation()} not found"
    if verdict.victims:
        return attempt.explanation()
    return f"{attempt.explanation()} no new claims to deallocate, preemption: {verdict.explanation}"


def explain(pod: Object, reason: str, message: str, nominated: str, now: float) -> Plan:
    """Says why a pod has no node, unless it says just that already."""
    condition = {"type": "PodScheduled", "status": "False", "reason": reason, "message": message}
    is_news = not condition.items() <= (find_condition(conditions_of(pod), "PodScheduled") or {}).items()
    if not is_news and pod["status"].get("nominatedNodeName", "") == nominated:
        return []
    write = _set_condition(pod, condition, now, nominatedNodeName=nominated or None)
    return [write, Event(pod, "FailedScheduling", message, warning=True)] if is_news else [write]


def evict(victim: Object, preemptor: Object, node: str, now: float) -> Plan:
    if is_deleting(victim):
        return []
    message = f"{preemptor['spec']['schedulerName']}: preempting to accommodate a higher priority pod"
    condition = {"type": "DisruptionTarget", "status": "True", "reason": PREEMPTED, "message": message}
    news = Event(victim, "Preempted", f"Preempted by pod {uid_of(preemptor)} on node {node}")
    return [_set_condition(victim, condition, now), Delete(PODS, victim), news]


def _set_condition(pod: Object, condition: Object, now: float, **status: str | None) -> Patch:
    if generation := pod["metadata"].get("generation"):
        condition = condition | {"observedGeneration": generation}
    stamped = find_condition(with_condition(conditions_of(pod), condition, now), condition["type"])
    return Patch(PODS, pod, {"status": {"conditions": [stamped], **status}}, "status", STRATEGIC_PATCH)
