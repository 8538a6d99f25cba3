"""What the controllers that take pods off nodes share."""

from minik8s.api.conditions import conditions_of, with_condition
from minik8s.api.objects import Object


def disrupted_status(pod: Object, reason: str, message: str, now: float) -> Object:
    """The pod's status, saying that it ends through no fault of its own. A Job's failure policy reads this."""
    condition: Object = {"type": "DisruptionTarget", "status": "True", "reason": reason, "message": message}
    condition |= {"lastProbeTime": None}
    if "generation" in pod["metadata"]:
        condition["observedGeneration"] = pod["metadata"]["generation"]
    status: Object = pod["status"] | {"conditions": with_condition(conditions_of(pod), condition, now)}
    return status
