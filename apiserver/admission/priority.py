"""Priority: turns a pod's PriorityClass into the number that the scheduler goes by."""

from minik8s.api.objects import Key, Object, name_of
from minik8s.api.resources import PRIORITY_CLASSES

from ..registry.subresources import put_back
from ..store.collection import Collection
from .chain import Attempt, Plugin
from .refusal import refusal

_NO_CLASS = {"value": 0, "preemptionPolicy": "PreemptLowerPriority"}
_COMPUTED = (
    ("priority", "value", "the integer value of priority"),
    ("preemptionPolicy", "preemptionPolicy", "the string value of PreemptionPolicy"),
)


class Priority(Plugin):
    resources = ("pods",)
    operations = ("CREATE", "UPDATE")

    def admit(self, attempt: Attempt) -> None:
        spec = attempt.obj["spec"]
        if attempt.old:  # a manifest that replaces the pod does not have what was computed
            put_back(spec, attempt.old["spec"], [name for name, *_ in _COMPUTED if name not in spec])
            return
        chosen = _class_of(attempt)
        for name, source, words in _COMPUTED:
            if source in chosen and spec.setdefault(name, chosen[source]) != chosen[source]:
                computed = f"priority admission controller computed {chosen[source]} from the given PriorityClass name"
                raise refusal(attempt, f"{words} ({spec[name]}) must not be provided in pod spec; {computed}")


class OneDefaultPriority(Plugin):
    resources = (str(PRIORITY_CLASSES),)
    operations = ("CREATE", "UPDATE")

    def validate(self, attempt: Attempt) -> None:
        default = attempt.call.registry.collection(PRIORITY_CLASSES).derived(_global_default)
        if default and attempt.obj.get("globalDefault") and not (attempt.old and name_of(default) == attempt.call.name):
            why = f"PriorityClass {name_of(default)} is already marked as default. Only one default can exist"
            raise refusal(attempt, why)


def _class_of(attempt: Attempt) -> Object:
    registry, spec = attempt.call.registry, attempt.obj["spec"]
    if name := spec.get("priorityClassName"):
        if chosen := registry.view(PRIORITY_CLASSES, Key("", name)):
            return chosen
        raise refusal(attempt, f"no PriorityClass with name {name} was found")
    if default := registry.collection(PRIORITY_CLASSES).derived(_global_default):
        spec["priorityClassName"] = name_of(default)
    return default or _NO_CLASS


def _global_default(classes: Collection) -> Object | None:
    return next((record.view for record in classes.records() if record.view.get("globalDefault")), None)
