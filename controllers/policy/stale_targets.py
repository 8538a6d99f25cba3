"""Takes back a pod's DisruptionTarget condition when the deletion that it announced never came."""

from minik8s.api.conditions import conditions_of, find_condition, is_true, with_condition
from minik8s.api.objects import Key, Object, key_of
from minik8s.api.pods import is_active
from minik8s.api.resources import PODS
from minik8s.api.times import parse_timestamp
from minik8s.runtime.actions import Plan, Requeue, update_status
from minik8s.runtime.context import Context
from minik8s.runtime.controller import Loop

from .budgets import DELETION_TIMEOUT

TARGET = "DisruptionTarget"


class StaleTargets(Loop[Key]):
    """It runs as a part of the disruption controller."""

    name = "stale-pod-disruption"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.pods = self.watch(PODS, lambda pod: [key_of(pod)] if is_true(pod, TARGET) else [], _now_a_target)

    async def sync(self, key: Key) -> Plan:
        pod = self.pods.get(key)
        return plan_target(pod, self.clock.now()) if pod else []


def _now_a_target(old: Object, new: Object) -> bool:
    return is_true(new, TARGET)


def plan_target(pod: Object, now: float) -> Plan:
    target = find_condition(conditions_of(pod), TARGET)
    # A kubelet that ends a pod does so without deleting it.
    if not (target and is_active(pod)) or target["status"] != "True" or target.get("reason") == "TerminationByKubelet":
        return []
    since = parse_timestamp(target.get("lastTransitionTime") or pod["metadata"]["creationTimestamp"])
    if (remaining := since + DELETION_TIMEOUT - now) > 0:
        return [Requeue(remaining)]
    conditions = with_condition(conditions_of(pod), {"type": TARGET, "status": "False"}, now)
    return update_status(PODS, pod, pod["status"] | {"conditions": conditions})
