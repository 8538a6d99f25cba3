"""The taints that stand for a node's conditions. The scheduler and eviction read only these."""

from minik8s.api.conditions import conditions_of
from minik8s.api.nodes import TAINT_NOT_READY, TAINT_UNREACHABLE, TAINT_UNSCHEDULABLE, taints_of
from minik8s.api.objects import Object
from minik8s.api.times import timestamp

TAINT_FOR_CONDITION = {
    ("Ready", "False"): TAINT_NOT_READY,
    ("Ready", "Unknown"): TAINT_UNREACHABLE,
    ("MemoryPressure", "True"): "node.kubernetes.io/memory-pressure",
    ("DiskPressure", "True"): "node.kubernetes.io/disk-pressure",
    ("PIDPressure", "True"): "node.kubernetes.io/pid-pressure",
    ("NetworkUnavailable", "True"): "node.kubernetes.io/network-unavailable",
}
_OURS = {(key, "NoSchedule") for key in (*TAINT_FOR_CONDITION.values(), TAINT_UNSCHEDULABLE)}


def wanted_taints(node: Object, now: float) -> list[Object]:
    """The node's taints, with those that this controller manages set right. The others stay as they are."""
    keys = [TAINT_FOR_CONDITION.get((condition["type"], condition["status"])) for condition in conditions_of(node)]
    if node["spec"].get("unschedulable"):
        keys.append(TAINT_UNSCHEDULABLE)
    wanted = [(key, "NoSchedule") for key in dict.fromkeys(keys) if key]
    present = {(taint["key"], taint["effect"]): taint for taint in taints_of(node)}
    kept = [taint for which, taint in present.items() if which in wanted or which not in _OURS]
    missing = [which for which in wanted if which not in present]
    return kept + [{"key": key, "effect": effect, "timeAdded": timestamp(now)} for key, effect in missing]
