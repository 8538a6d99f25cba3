"""Binding: how a scheduler gives a pod its node."""

from minik8s.api.conditions import conditions_of, with_condition
from minik8s.api.errors import ApiError, conflict
from minik8s.api.objects import Key, Object, annotations_of, is_deleting
from minik8s.api.pods import node_of
from minik8s.api.resources import PODS

from ....registry.call import Call
from ....registry.invalid import required, unsupported
from ....registry.schemas import BuiltinSchema
from ....registry.strategy import VirtualStrategy
from ....registry.subresources import Action, success

_BINDING = PODS._replace(plural="pods/binding")


def bind(call: Call, binding: Object) -> Object:
    target = binding["target"]
    if target.get("kind", "Node") != "Node":
        raise ApiError(500, "", str(unsupported("target.kind", target["kind"], ["Node", "<empty>"])))
    if "name" not in target:
        raise ApiError(500, "", str(required("target.name")))
    call = call.about(PODS, Key(call.namespace, binding["metadata"].get("name", "")))
    pod = call.registry.read(call)
    if obstacle := _obstacle(pod, binding):
        raise conflict(_BINDING, call.name, obstacle)
    pod["spec"]["nodeName"] = target["name"]
    if annotations := annotations_of(binding):
        pod["metadata"].setdefault("annotations", {}).update(annotations)
    scheduled = {"type": "PodScheduled", "status": "True", "lastProbeTime": None}
    pod["status"]["conditions"] = with_condition(conditions_of(pod), scheduled, call.registry.now())
    call.registry.save(call, pod)
    return success(code=201)


def _obstacle(pod: Object, binding: Object) -> str | None:
    name = pod["metadata"]["name"]
    for field, label in (("uid", "UID"), ("resourceVersion", "ResourceVersion")):
        if (wanted := binding["metadata"].get(field)) not in (None, actual := pod["metadata"][field]):
            return f"Precondition failed: {label} in precondition: {wanted}, {label} in object meta: {actual}"
    if is_deleting(pod):
        return f"pod {name} is being deleted, cannot be assigned to a host"
    if node_of(pod):
        return f'pod {name} is already assigned to node "{node_of(pod)}"'
    if "schedulingGates" in pod["spec"]:
        return f"pod {name} has non-empty .spec.schedulingGates"
    return None


class Bind(Action):
    schema = BuiltinSchema("", "v1", "Binding")

    def run(self, call: Call, body: Object) -> Object:
        return bind(call, body)


class BindingStrategy(VirtualStrategy):
    """The older way to the same end."""

    serves = ("", "v1", "bindings")

    def respond(self, call: Call, obj: Object) -> Object:
        return bind(call, obj)
