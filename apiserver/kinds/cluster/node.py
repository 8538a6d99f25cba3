"""Node."""

from collections.abc import Callable, Iterator

from minik8s.api.conditions import conditions_of, find_condition
from minik8s.api.names import label_value, qualified_name
from minik8s.api.nodes import TAINT_EFFECTS
from minik8s.api.objects import Object, labels_of

from ...registry.call import Call
from ...registry.columns import AGE, NAME, Column
from ...registry.invalid import Errors, duplicate, forbidden, invalid
from ...registry.metadata import follows
from ...registry.strategy import Strategy, field_at
from ...schema.defaults import defaults_for
from ..address_rules import cidr_warnings, parse_cidr, validate_cidr
from ..cells import NONE, UNKNOWN
from ..resource_rules import validate_resource_amount
from ..rules import each, must_be_one_of

_ROLE_PREFIX = "node-role.kubernetes.io/"


@defaults_for("core.v1.NodeStatus")
def _all_is_allocatable(status: Object) -> None:
    if "capacity" in status and "allocatable" not in status:
        status["allocatable"] = dict(status["capacity"])


@defaults_for("core.v1.NodeSpec")
def _align_ranges(spec: Object) -> None:
    """`podCIDR` is the first of `podCIDRs`. If they disagree, the older field wins."""
    if "podCIDR" in spec and spec.get("podCIDRs", [None])[0] != spec["podCIDR"]:
        spec["podCIDRs"] = [spec["podCIDR"]]
    elif "podCIDRs" in spec:
        spec["podCIDR"] = spec["podCIDRs"][0]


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
        """Configuring a kubelet through its Node is a feature that Kubernetes has removed."""
        obj["spec"].pop("configSource", None)
        obj["status"].pop("config", None)

    def prepare_update(self, call: Call, obj: Object, old: Object) -> None:
        obj["spec"].pop("configSource", None)

    def prepare_status(self, call: Call, obj: Object, old: Object) -> None:
        obj["status"].pop("config", None)

    def validate(self, obj: Object) -> Errors:
        yield from _taint_errors(obj["spec"])
        yield from _range_errors(obj["spec"].get("podCIDRs", []))
        yield from _resource_errors(obj["status"])

    def validate_update(self, obj: Object, old: Object) -> Errors:
        yield from self.validate(obj)
        spec, before = obj["spec"], old["spec"]
        for name, label in (("podCIDRs", "podCIDR"), ("providerID", "providerID")):
            if name in before and spec.get(name) != before[name]:
                yield forbidden(f"spec.{name}", f'node updates may not change {label} except from "" to valid')
        if spec.get("externalID") != before.get("externalID"):
            yield forbidden("spec.externalID", "may not be updated")

    def validate_status(self, obj: Object, old: Object) -> Errors:
        yield from _resource_errors(obj["status"])
        seen = set()
        for path, address in each(obj["status"], "addresses", "status"):
            if (identity := (address["type"], address["address"])) in seen:
                yield duplicate(path, {"Type": address["type"], "Address": address["address"]})
            seen.add(identity)

    def warnings(self, obj: Object, old: Object | None) -> Iterator[str]:
        if "externalID" in obj["spec"]:
            yield "spec.externalID: this field is deprecated, and is unused by Kubernetes"
        for path, cidr in each(obj["spec"], "podCIDRs", "spec"):
            yield from cidr_warnings(path, cidr)


def _taint_errors(spec: Object) -> Errors:
    seen = set()
    for path, taint in each(spec, "taints", "metadata"):  # the real server reports them there
        yield from follows(qualified_name, f"{path}.key", taint["key"])
        if complaints := label_value(taint.get("value", "")):
            yield invalid(f"{path}.value", taint["value"], ";".join(complaints))
        yield from must_be_one_of(f"{path}.effect", taint["effect"], TAINT_EFFECTS)
        if (taint["key"], taint["effect"]) in seen:
            shown = {"Key": taint["key"], "Value": taint.get("value", ""), "Effect": taint["effect"]}
            shown["TimeAdded"] = taint.get("timeAdded")
            yield duplicate(path, shown, "taints must be unique by key and effect pair")
        seen.add((taint["key"], taint["effect"]))


def _range_errors(ranges: list[str]) -> Errors:
    for index, cidr in enumerate(ranges):
        yield from validate_cidr(f"spec.podCIDRs[{index}]", cidr)
    if len(ranges) > 1 and (len(ranges) > 2 or {c.version for c in map(parse_cidr, ranges) if c} != {4, 6}):
        yield invalid("spec.podCIDRs", ranges, "may specify no more than one CIDR for each IP family")


def _resource_errors(status: Object) -> Errors:
    for part in ("capacity", "allocatable"):
        for name, amount in status.get(part, {}).items():
            yield from validate_resource_amount(name, amount, f"status.{part}.{name}")
