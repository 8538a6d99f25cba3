"""Service."""

from collections.abc import Iterable

from minik8s.api.names import dns_1035_label
from minik8s.api.objects import Object, dig

from ...registry.call import Call
from ...registry.columns import AGE, NAME, Column
from ...registry.invalid import Errors, refuse_if_invalid
from ...registry.strategy import Strategy, field_at
from ...schema.defaults import default_values, defaults_for
from ..cells import NONE, pairs
from .allocation import assign_cluster_ip, assign_node_ports, record_allocations
from .ip_families import settle_families
from .load_balancer import balancer_addresses
from .service_types import (
    drop_leftovers,
    has_cluster_ip,
    has_health_check,
    has_node_ports,
    is_external,
    is_load_balancer,
    keep_allocated,
)
from .service_validation import service_warnings, validate_service, validate_service_change, validate_service_status

default_values("core.v1.ServiceSpec", type="ClusterIP", sessionAffinity="None")


@defaults_for("core.v1.ServicePort")
def _target_own_port(port: Object) -> None:
    port["targetPort"] = port["targetPort"] or port["port"]


@defaults_for("core.v1.Service")
def _defaults_by_type(service: Object) -> None:
    spec = service["spec"]
    if spec["sessionAffinity"] == "None":
        spec.pop("sessionAffinityConfig", None)
    elif spec["sessionAffinity"] == "ClientIP":
        spec.setdefault("sessionAffinityConfig", {}).setdefault("clientIP", {}).setdefault("timeoutSeconds", 10800)
    if is_external(spec):
        spec.setdefault("externalTrafficPolicy", "Cluster")
    if has_node_ports(spec) or spec["type"] == "ClusterIP":
        spec.setdefault("internalTrafficPolicy", "Cluster")
    if is_load_balancer(spec):
        spec.setdefault("allocateLoadBalancerNodePorts", True)
        for ingress in service["status"]["loadBalancer"].get("ingress", ()):
            if "ip" in ingress:
                ingress.setdefault("ipMode", "VIP")


def _external_addresses(service: Object) -> str:
    spec = service["spec"]
    if not has_cluster_ip(spec):
        return str(spec["externalName"])
    addresses = [*balancer_addresses(service), *spec.get("externalIPs", ())]
    return ",".join(addresses) or ("<pending>" if is_load_balancer(spec) else NONE)


def _ports(service: Object) -> str:
    def shown(port: Object) -> str:
        on_nodes = f":{port['nodePort']}" if port.get("nodePort", 0) > 0 else ""
        return f"{port['port']}{on_nodes}/{port['protocol']}"

    return ",".join(map(shown, service["spec"].get("ports", ()))) or NONE


class ServiceStrategy(Strategy):
    serves = ("", "v1", "services")
    name_rule = staticmethod(dns_1035_label)
    update_can_create = finalizers_need_domain = returns_deleted_object = True
    selectable = {"spec.clusterIP": field_at("spec", "clusterIP"), "spec.type": field_at("spec", "type")}
    columns = (
        NAME,
        Column("Type", field_at("spec", "type")),
        Column("Cluster-IP", field_at("spec", "clusterIP", default=NONE)),
        Column("External-IP", _external_addresses),
        Column("Port(s)", _ports),
        AGE,
        Column("Selector", lambda service: pairs(dig(service, "spec", "selector")), priority=1),
    )

    def prepare_create(self, call: Call, obj: Object) -> None:
        _allocate(call, obj["spec"], None)

    def prepare_update(self, call: Call, obj: Object, old: Object) -> None:
        keep_allocated(obj["spec"], old["spec"])
        drop_leftovers(obj["spec"], old["spec"])
        if not is_load_balancer(obj["spec"]):
            obj["status"] = obj["status"] | {"loadBalancer": {}}
        _allocate(call, obj["spec"], old)

    def validate(self, obj: Object) -> Errors:
        return validate_service(obj)

    def validate_update(self, obj: Object, old: Object) -> Errors:
        yield from validate_service_change(obj["spec"], old["spec"])
        yield from validate_service(obj)

    def validate_status(self, obj: Object, old: Object) -> Errors:
        return validate_service_status(obj)

    def warnings(self, obj: Object, old: Object | None) -> Iterable[str]:
        return service_warnings(obj)

    def stored(self, call: Call, obj: Object, old: Object | None) -> None:
        record_allocations(call, obj, old)

    def removed(self, call: Call, obj: Object) -> None:
        record_allocations(call, None, obj)


def _allocate(call: Call, spec: Object, old: Object | None) -> None:
    if "clusterIP" in spec:
        spec.setdefault("clusterIPs", [spec["clusterIP"]])
    if has_cluster_ip(spec):
        refuse_if_invalid("", "Service", call.name, settle_families(spec, old["spec"] if old else {}))
        if not (old and has_cluster_ip(old["spec"])):
            assign_cluster_ip(call, spec)
    elif spec.get("internalTrafficPolicy") in ("Cluster", "Local"):
        del spec["internalTrafficPolicy"]
    if has_node_ports(spec):
        assign_node_ports(call, spec, old, health_check=has_health_check(spec))
