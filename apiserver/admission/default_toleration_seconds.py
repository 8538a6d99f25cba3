"""DefaultTolerationSeconds: a pod stays five minutes on a node that has failed, unless it says otherwise."""

from minik8s.api.nodes import TAINT_NOT_READY, TAINT_UNREACHABLE

from .chain import Attempt, Plugin

SECONDS = 300


class DefaultTolerationSeconds(Plugin):
    resources = ("pods",)
    operations = ("CREATE", "UPDATE")

    def admit(self, attempt: Attempt) -> None:
        tolerations = attempt.obj["spec"].setdefault("tolerations", [])
        covered = [t.get("key") for t in tolerations if t.get("effect", "NoExecute") == "NoExecute"]
        for key in (TAINT_NOT_READY, TAINT_UNREACHABLE):
            if key not in covered and None not in covered:  # no key stands for every key
                toleration = {"key": key, "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": SECONDS}
                tolerations.append(toleration)
