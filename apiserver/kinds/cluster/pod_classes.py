"""PriorityClass and RuntimeClass: what a pod can name to get a priority, or a runtime."""

from minik8s.api.errors import forbidden as refused
from minik8s.api.names import dns_label
from minik8s.api.objects import Object

from ...registry.call import Call
from ...registry.columns import AGE, NAME, Column
from ...registry.invalid import Errors, duplicate, forbidden
from ...registry.metadata import follows, validate_labels
from ...registry.strategy import Strategy, field_at
from ...schema.defaults import default_values
from ..resource_rules import is_huge_pages, validate_container_resource_name, validate_resource_amount
from ..rules import each, immutable, must_be_one_of
from ..scheduling_rules import validate_tolerations

SYSTEM_PRIORITIES = {"system-cluster-critical": 2_000_000_000, "system-node-critical": 2_000_001_000}
HIGHEST_USER_PRIORITY = 1_000_000_000

default_values("scheduling.v1.PriorityClass", preemptionPolicy="PreemptLowerPriority")


class PriorityClassStrategy(Strategy):
    serves = ("scheduling.k8s.io", "v1", "priorityclasses")
    has_generation = finalizers_need_domain = True
    columns = (
        NAME,
        Column("Value", lambda obj: obj["value"], "integer"),
        Column("Global-Default", lambda obj: obj.get("globalDefault", False), "boolean"),
        AGE,
        Column("PreemptionPolicy", field_at("preemptionPolicy")),
    )

    def spec_changed(self, obj: Object, old: Object) -> bool:
        return False

    def validate(self, obj: Object) -> Errors:
        name = obj["metadata"].get("name", "")
        if name.startswith("system-"):
            if SYSTEM_PRIORITIES.get(name) != obj["value"] or obj.get("globalDefault"):
                reserved = "priority class names with 'system-' prefix are reserved for system use only"
                yield forbidden("metadata.name", f"{reserved}. error: {name} is not a known system priority class")
        elif obj["value"] > HIGHEST_USER_PRIORITY:
            yield forbidden("value", f"maximum allowed value of a user defined priority is {HIGHEST_USER_PRIORITY}")
        yield from must_be_one_of("preemptionPolicy", obj["preemptionPolicy"], ("PreemptLowerPriority", "Never"))

    def validate_update(self, obj: Object, old: Object) -> Errors:
        if obj["value"] != old["value"]:
            yield forbidden("value", "may not be changed in an update.")
        yield from immutable("preemptionPolicy", obj["preemptionPolicy"], old["preemptionPolicy"])

    def prepare_delete(self, call: Call, obj: Object) -> None:
        if call.name in SYSTEM_PRIORITIES:
            raise refused(call.resource, call.name, "this is a system priority class and cannot be deleted")


class RuntimeClassStrategy(Strategy):
    serves = ("node.k8s.io", "v1", "runtimeclasses")
    update_can_create = update_needs_version = True
    columns = (NAME, Column("Handler", field_at("handler")), AGE)

    def validate(self, obj: Object) -> Errors:
        yield from follows(dns_label, "handler", obj["handler"])
        overhead = obj.get("overhead", {}).get("podFixed", {})
        for name, amount in overhead.items():
            yield from validate_container_resource_name(name, f"overhead.limits[{name}]")
            yield from validate_resource_amount(name, amount, f"overhead.limits[{name}]")
        if any(map(is_huge_pages, overhead)) and not overhead.keys() & {"cpu", "memory"}:
            yield forbidden("overhead", "HugePages require cpu or memory")
        scheduling, seen = obj.get("scheduling", {}), set()
        yield from validate_labels(scheduling.get("nodeSelector", {}), "scheduling.nodeSelector")
        yield from validate_tolerations(scheduling.get("tolerations", ()), "scheduling.tolerations.tolerations")
        for path, toleration in each(scheduling, "tolerations", "scheduling"):
            if (identity := tuple(toleration.get(name) for name in ("key", "operator", "value", "effect"))) in seen:
                yield duplicate(path, toleration)
            seen.add(identity)

    def validate_update(self, obj: Object, old: Object) -> Errors:
        yield from self.validate(obj)
        yield from immutable("handler", obj["handler"], old["handler"])
