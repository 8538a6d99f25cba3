"""TaintNodesByCondition: a new node takes no pods until the node controller has seen that it is Ready."""

from minik8s.api.nodes import TAINT_NOT_READY

from .chain import Attempt, Plugin


class TaintNodesByCondition(Plugin):
    resources = ("nodes",)

    def admit(self, attempt: Attempt) -> None:
        taints = attempt.obj["spec"].setdefault("taints", [])
        if not any((taint["key"], taint["effect"]) == (TAINT_NOT_READY, "NoSchedule") for taint in taints):
            taints.append({"key": TAINT_NOT_READY, "effect": "NoSchedule"})
