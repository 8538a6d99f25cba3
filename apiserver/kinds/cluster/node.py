"""Node."""

from collections.abc import Callable

from minik8s.api.conditions import conditions_of, find_condition
from minik8s.api.objects import Object, labels_of

from ...registry.call import Call
from ...registry.columns import AGE, NAME, Column
from ...registry.strategy import Strategy, field_at
from ...schema.defaults import defaults_for
from ..cells import NONE, UNKNOWN

_ROLE_PREFIX = "node-role.kubernetes.io/"


@defaults_for("core.v1.NodeStatus")
def _all_is_allocatable(status: Object) -> None:
    if "capacity" in status and "allocatable" not in status:
        status["allocatable"] = dict(status["capacity"])


def _status(node: Object) -> str:
    ready = find_condition(conditions_of(node), "Ready")
    state = "Unknown" if ready is None else "Ready" if ready["status"] == "True" else "NotReady"
    return f"{state},SchedulingDisabled" if node["spec"].get("unschedulable") else state


def _roles(node: Object) -> str:
    labels = labels_of(node)
    roles = {key.removeprefix(_ROLE_PREFIX) for key in labels if key.startswith(_ROLE_PREFIX)}
    return ",".join(sorted((roles | {labels.get("kubernetes.io/role", "")}) - {""})) or NONE


def _address(type_: str) -> Callable[[Object], str]:
    return lambda node: next((a["address"] for a in node["status"].get("addresses", ()) if a["type"] == type_), NONE)


def _info(name: str) -> Callable[[Object], str]:
    return lambda node: node["status"]["nodeInfo"][name] or UNKNOWN


class NodeStrategy(Strategy):
    serves = ("", "v1", "nodes")
    keeps_status_on_create = finalizers_need_domain = True
    selectable = {"spec.unschedulable": field_at("spec", "unschedulable", default="false")}
    columns = (
        NAME,
        Column("Status", _status),
        Column("Roles", _roles),
        AGE,
        Column("Version", field_at("status", "nodeInfo", "kubeletVersion")),
        Column("Internal-IP", _address("InternalIP"), priority=1),
        Column("External-IP", _address("ExternalIP"), priority=1),
        Column("OS-Image", _info("osImage"), priority=1),
        Column("Kernel-Version", _info("kernelVersion"), priority=1),
        Column("Container-Runtime", _info("containerRuntimeVersion"), priority=1),
    )

    def prepare_create(self, call: Call, obj: Object) -> None:
        _tidy(obj["spec"])
        obj["status"].pop("config", None)

    def prepare_update(self, call: Call, obj: Object, old: Object) -> None:
        _tidy(obj["spec"])


def _tidy(spec: Object) -> None:
    """`podCIDR` is the first of `podCIDRs`. If they disagree, the older field wins."""
    spec.pop("configSource", None)
    if "podCIDR" in spec and spec.get("podCIDRs", [None])[0] != spec["podCIDR"]:
        spec["podCIDRs"] = [spec["podCIDR"]]
    elif "podCIDRs" in spec:
        spec["podCIDR"] = spec["podCIDRs"][0]
