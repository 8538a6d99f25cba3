"""RuntimeClass: a pod gets the overhead of its runtime, and is steered to the nodes that have it."""

import math

from minik8s.api.objects import Key, Object, clone, dig
from minik8s.api.quantity import milli
from minik8s.api.resources import RUNTIME_CLASSES

from .chain import Attempt, Plugin
from .refusal import refusal


class RuntimeClass(Plugin):
    resources = ("pods",)

    def admit(self, attempt: Attempt) -> None:
        if not (runtime := clone(found) if (found := _class_of(attempt)) else None):
            return
        spec = attempt.obj["spec"]
        if overhead := dig(runtime, "overhead", "podFixed"):
            if _amounts(spec.get("overhead", overhead)) != _amounts(overhead):
                raise refusal(attempt, "pod rejected: Pod's Overhead doesn't match RuntimeClass's defined Overhead")
            spec["overhead"] = overhead
        for key, value in dig(runtime, "scheduling", "nodeSelector", default={}).items():
            if (own := spec.setdefault("nodeSelector", {}).setdefault(key, value)) != value:
                conflict = (
                    f"runtimeClass.scheduling.nodeSelector[{key}] = {value}; pod.spec.nodeSelector[{key}] = {own}"
                )
                raise refusal(attempt, f"conflict: {conflict}")
        if "scheduling" in runtime:
            spec["tolerations"] = _widest([*spec.get("tolerations", ()), *runtime["scheduling"].get("tolerations", ())])

    def validate(self, attempt: Attempt) -> None:
        if "overhead" in attempt.obj["spec"] and not dig(_class_of(attempt) or {}, "overhead", "podFixed"):
            raise refusal(attempt, "pod rejected: Pod Overhead set without corresponding RuntimeClass defined Overhead")


def _class_of(attempt: Attempt) -> Object | None:
    if (name := attempt.obj["spec"].get("runtimeClassName")) is None:
        return None
    if runtime := attempt.call.registry.view(RUNTIME_CLASSES, Key("", name)):
        return runtime
    raise refusal(attempt, f'pod rejected: RuntimeClass "{name}" not found')


def _amounts(resources: Object) -> dict[str, int]:
    return {name: milli(amount) for name, amount in resources.items()}


def _widest(tolerations: list[Object]) -> list[Object]:
    """Leaves out each toleration that another includes."""
    distinct = list({tuple(sorted(toleration.items())): toleration for toleration in tolerations}.values())
    if len(distinct) > 200:  # comparing all pairs would hold up the server, and spare ones do no harm
        return distinct
    kept: list[Object] = []
    for index, toleration in enumerate(distinct):
        if not any(_includes(other, toleration) for other in (*kept, *distinct[index + 1 :])):
            kept.append(toleration)
    return kept


def _includes(wide: Object, narrow: Object) -> bool:
    any_value = wide.get("operator") == "Exists"
    return bool(
        (wide.get("key") == narrow.get("key") or (any_value and "key" not in wide))
        and wide.get("effect") in (None, narrow.get("effect"))
        and wide.get("tolerationSeconds", math.inf) >= narrow.get("tolerationSeconds", math.inf)
        and (any_value or (narrow.get("operator") == "Equal" and narrow.get("value") == wide.get("value")))
    )
