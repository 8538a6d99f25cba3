"""The taints that stand for a node's conditions. The scheduler and eviction read only these."""

from minik8s.api.conditions import conditions_of, find_condition
from minik8s.api.nodes import TAINT_NOT_READY, TAINT_UNREACHABLE, TAINT_UNSCHEDULABLE, taints_of
from minik8s.api.objects import Object
from minik8s.api.times import timestamp

TAINT_FOR_READINESS = {"False": TAINT_NOT_READY, "Unknown": TAINT_UNREACHABLE}
TAINT_FOR_CONDITION = {
    **{("Ready", status): key for status, key in TAINT_FOR_READINESS.items()},
    ("MemoryPressure", "True"): "node.kubernetes.io/memory-pressure",
    ("DiskPressure", "True"): "node.kubernetes.io/disk-pressure",
    ("PIDPressure", "True"): "node.kubernetes.io/pid-pressure",
    ("NetworkUnavailable", "True"): "node.kubernetes.io/network-unavailable",
}
_NO_SCHEDULE = {(key, "NoSchedule") for key in (*TAINT_FOR_CONDITION.values(), TAINT_UNSCHEDULABLE)}
_NO_EXECUTE = {(key, "NoExecute") for key in TAINT_FOR_READINESS.values()}


def readiness_of(node: Object) -> str | None:
    """`True`, `False` or `Unknown`; None for a node whose kubelet has never spoken."""
    condition = find_condition(conditions_of(node), "Ready")
    return condition["status"] if condition else None


def is_down(node: Object) -> bool:
    return readiness_of(node) in TAINT_FOR_READINESS


def is_evicting(node: Object) -> bool:
    """Whether the node has one of the NoExecute taints that stand for being down."""
    return any((taint["key"], taint["effect"]) in _NO_EXECUTE for taint in taints_of(node))


def wanted_taints(node: Object, now: float, *, evict: bool) -> list[Object]:
    """The node's taints, with those that stand for conditions set right. The others stay as they are.

    NoSchedule follows a condition at once. NoExecute, which evicts pods, is for a node that is down, if `evict`.
    """
    keys = [TAINT_FOR_CONDITION.get((condition["type"], condition["status"])) for condition in conditions_of(node)]
    if node["spec"].get("unschedulable"):
        keys.append(TAINT_UNSCHEDULABLE)
    wanted = [(key, "NoSchedule") for key in dict.fromkeys(keys) if key]
    if evict and (key := TAINT_FOR_READINESS.get(readiness_of(node) or "")):
        wanted.append((key, "NoExecute"))
    present = {(taint["key"], taint["effect"]): taint for taint in taints_of(node)}
    kept = [taint for which, taint in present.items() if which in wanted or which not in _NO_SCHEDULE | _NO_EXECUTE]
    missing = [which for which in wanted if which not in present]
    return kept + [{"key": key, "effect": effect, "timeAdded": timestamp(now)} for key, effect in missing]
