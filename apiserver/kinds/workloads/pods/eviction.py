"""Eviction: a deletion that a PodDisruptionBudget can refuse."""

from dataclasses import replace

from minik8s.api.conditions import conditions_of, with_condition
from minik8s.api.errors import ApiError, forbidden
from minik8s.api.objects import Object, clone, is_deleting, key_of, labels_of, name_of
from minik8s.api.pods import is_finished, is_ready, phase_of
from minik8s.api.resources import POD_DISRUPTION_BUDGETS, PODS
from minik8s.api.selectors import from_label_selector

from ....registry.call import Call
from ....registry.deletion import DeleteOptions, delete
from ....registry.schemas import BuiltinSchema
from ....registry.subresources import Action, success

_MOST_UNCONFIRMED = 2000
_DISRUPTION_TARGET = {
    "type": "DisruptionTarget",
    "status": "True",
    "lastProbeTime": None,
    "reason": "EvictionByEvictionAPI",
    "message": "Eviction API: evicting",
}


class Evict(Action):
    schema = BuiltinSchema("policy", "v1", "Eviction")

    def run(self, call: Call, body: Object) -> Object:
        options = DeleteOptions.of(body.get("deleteOptions", {}))
        call.dry_run |= options.dry_run
        pod_call = call.about(PODS, call.key)
        pod = call.registry.read(pod_call)
        if (budget := _budget_of(call, pod)) and not _goes_free(pod, budget):
            _spend(call, clone(budget), name_of(pod))
        conditions = with_condition(conditions_of(pod), _DISRUPTION_TARGET, call.registry.now())
        if conditions != conditions_of(pod):
            was_current = options.resource_version == pod["metadata"]["resourceVersion"]
            options = replace(options, resource_version=None) if was_current else options
            pod["status"]["conditions"] = conditions
            call.registry.save(pod_call, pod)
        delete(pod_call, options)
        return success(code=201)


def _budget_of(call: Call, pod: Object) -> Object | None:
    if is_finished(pod) or is_deleting(pod) or phase_of(pod) == "Pending":
        return None  # it serves nobody, so its loss disrupts nothing
    budgets = call.registry.views(POD_DISRUPTION_BUDGETS, call.namespace)
    matching = [b for b in budgets if from_label_selector(b["spec"].get("selector")).matches(labels_of(pod))]
    if len(matching) > 1:
        message = "This pod has more than one PodDisruptionBudget, which the eviction subresource does not support."
        raise ApiError(500, "", message)
    return matching[0] if matching else None


def _goes_free(pod: Object, budget: Object) -> bool:
    """A pod that is not ready was never counted as healthy."""
    always = budget["spec"].get("unhealthyPodEvictionPolicy") == "AlwaysAllow"
    return not is_ready(pod) and (
        always or budget["status"]["currentHealthy"] >= budget["status"]["desiredHealthy"] > 0
    )


def _spend(call: Call, budget: Object, pod_name: str) -> None:
    """Takes one disruption from the budget at once, so that a second eviction cannot use it too."""
    status, name = budget["status"], name_of(budget)
    if status.get("observedGeneration", 0) < budget["metadata"]["generation"]:
        raise _refusal(f"The disruption budget {name} is still being processed by the server.", retryAfterSeconds=10)
    if len(status.get("disruptedPods", ())) > _MOST_UNCONFIRMED:
        why = "DisruptedPods map too big - too many evictions not confirmed by PDB controller"
        raise forbidden(POD_DISRUPTION_BUDGETS._replace(plural="poddisruptionbudget"), name, why)
    if not status["disruptionsAllowed"]:
        healthy = f"{status['desiredHealthy']} healthy pods and has {status['currentHealthy']} currently"
        raise _refusal(f"The disruption budget {name} needs {healthy}")
    status["disruptionsAllowed"] -= 1
    status.setdefault("disruptedPods", {})[pod_name] = call.registry.timestamp()
    if not status["disruptionsAllowed"]:
        spent = {"type": "DisruptionAllowed", "status": "False", "reason": "InsufficientPods", "message": ""}
        spent["observedGeneration"] = status["observedGeneration"]
        status["conditions"] = with_condition(conditions_of(budget), spent, call.registry.now())
    call.registry.save(call.about(POD_DISRUPTION_BUDGETS, key_of(budget)), budget)


def _refusal(cause: str, **details: int) -> ApiError:
    message = "Cannot evict pod as it would violate the pod's disruption budget."
    return ApiError(
        429, "TooManyRequests", message, {"causes": [{"reason": "DisruptionBudget", "message": cause}], **details}
    )
