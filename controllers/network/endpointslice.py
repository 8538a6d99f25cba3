"""Keeps the EndpointSlices of each Service: its pods in groups of a hundred, each with its state and place."""

from collections import defaultdict

from minik8s.api.nodes import LABEL_ZONE
from minik8s.api.objects import Key, Object, is_deleting, key_of, labels_of, name_of
from minik8s.api.pods import by_node, is_ready, node_of
from minik8s.api.resources import ENDPOINT_SLICES, NODES
from minik8s.runtime.actions import Plan
from minik8s.runtime.informer import Cache

from .backends import (
    BackendController,
    address_of,
    families_of,
    identity_of,
    inherited_labels,
    ports_of,
    trigger_time,
)
from .slices import ManagedBy, Shape, Template, plan_slices

MANAGER, CAPACITY = "endpointslice-controller.k8s.io", 100
_by_service = ManagedBy(MANAGER)


class EndpointSliceController(BackendController):
    name = "endpointslice-controller"
    aliases = ("endpointslice",)
    event_source = "endpoint-slice-controller"
    failure = "FailedToUpdateEndpointSlices", "Error updating Endpoint Slices for Service"

    def set_up(self) -> None:
        super().set_up()
        self.slices = self.watch(ENDPOINT_SLICES, _by_service)
        self.nodes = self.watch(NODES, self._services_on, when=lambda old, new: _zone_of(old) != _zone_of(new))

    def _services_on(self, node: Object) -> list[Key]:
        return [key for pod in self.pods.find(by_node, name_of(node)) for key in self._services_of(pod)]

    def publish(self, service: Object, pods: list[Object]) -> Plan:
        return plan_service_slices(service, pods, self.nodes, self.slices.find(_by_service, key_of(service)))


def plan_service_slices(service: Object, pods: list[Object], nodes: Cache, slices: list[Object]) -> Plan:
    wanted: defaultdict[Shape, list[Object]] = defaultdict(list)
    for family in families_of(service):
        for pod in pods:
            if endpoint := _endpoint(service, pod, family, nodes.get(Key("", node_of(pod)))):
                wanted[Shape(family, ports_of(service, pod))].append(endpoint)
        if not any(shape.address_type == family for shape in wanted):
            wanted[Shape(family, ())] = []  # tells a proxy "no pods" from "not looked at yet"
    template = Template(service, MANAGER, CAPACITY, inherited_labels(service), stamp=trigger_time(service, pods))
    return plan_slices(template, wanted, slices)


def _endpoint(service: Object, pod: Object, family: str, node: Object | None) -> Object | None:
    """A terminating pod stays listed, so that a proxy with nothing better can still use it while it serves."""
    publish_all, address = service["spec"].get("publishNotReadyAddresses", False), address_of(pod, family)
    if address is None or not (node or publish_all):
        return None
    serving, terminating = is_ready(pod), is_deleting(pod)
    conditions = {"ready": publish_all or (serving and not terminating), "serving": serving, "terminating": terminating}
    endpoint = {"addresses": [address], "conditions": conditions} | identity_of(pod, service)
    if node and (zone := _zone_of(node)):
        endpoint["zone"] = zone
    if hints := _hints(service["spec"].get("trafficDistribution"), endpoint):
        endpoint["hints"] = hints
    return endpoint


def _hints(distribution: str | None, endpoint: Object) -> Object:
    """Tells proxies which clients should prefer this endpoint."""
    hints = {}
    if distribution in ("PreferClose", "PreferSameZone", "PreferSameNode") and "zone" in endpoint:
        hints["forZones"] = [{"name": endpoint["zone"]}]
    if distribution == "PreferSameNode" and "nodeName" in endpoint:
        hints["forNodes"] = [{"name": endpoint["nodeName"]}]
    return hints


def _zone_of(node: Object) -> str | None:
    return labels_of(node).get(LABEL_ZONE)
