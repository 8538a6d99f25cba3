"""Keeps the Endpoints of each Service: the addresses of its pods, in one object of the same name."""

from collections import defaultdict
from typing import NamedTuple

from minik8s.api.objects import Key, Object, annotations_of, is_deleting, key_of, labels_of
from minik8s.api.pods import is_ready
from minik8s.api.resources import ENDPOINTS
from minik8s.runtime.actions import Create, Delete, Plan, Update

from .backends import (
    BackendController,
    Port,
    address_of,
    families_of,
    identity_of,
    inherited_labels,
    ports_of,
    trigger_time,
)

MANAGED_BY, MANAGER = "endpoints.kubernetes.io/managed-by", "endpoint-controller"
OVER_CAPACITY, CAPACITY = "endpoints.kubernetes.io/over-capacity", 1000


class Backend(NamedTuple):
    ready: bool
    address: Object
    ports: tuple[Port, ...]


class EndpointsController(BackendController):
    name = "endpoints-controller"
    aliases = ("endpoint",)
    event_source = MANAGER
    failure = "FailedToUpdateEndpoint", "Failed to update endpoint"

    def set_up(self) -> None:
        super().set_up()
        self.endpoints = self.watch(ENDPOINTS, self._service_of, when=lambda old, new: False)

    def _service_of(self, endpoints: Object) -> list[Key]:
        """Endpoints that a user wrote may come before their Service, and must not be taken for left-overs."""
        key = key_of(endpoints)
        return [key] if self.objects.get(key) or labels_of(endpoints).get(MANAGED_BY) == MANAGER else []

    def publish(self, service: Object, pods: list[Object]) -> Plan:
        return plan_endpoints(service, pods, self.endpoints.get(key_of(service)))

    async def deleted(self, key: Key) -> Plan:
        endpoints = self.endpoints.get(key)
        return [Delete(ENDPOINTS, endpoints)] if endpoints else []


def plan_endpoints(service: Object, pods: list[Object], current: Object | None) -> Plan:
    backends = _backends(service, pods)
    subsets = _subsets(backends[:CAPACITY])
    labels = inherited_labels(service) | {MANAGED_BY: MANAGER}
    truncated = {OVER_CAPACITY: "truncated"} if len(backends) > CAPACITY else {}

    if current is None:
        annotations = trigger_time(service, pods) | truncated
        metadata = key_of(service)._asdict() | {"labels": labels, "annotations": annotations}
        return [Create(ENDPOINTS, {"metadata": metadata, "subsets": subsets})]
    annotations = {key: value for key, value in annotations_of(current).items() if key != OVER_CAPACITY} | truncated
    if (labels, annotations, subsets) == (labels_of(current), annotations_of(current), _in_order(current)):
        return []
    metadata = current["metadata"] | {"labels": labels, "annotations": annotations | trigger_time(service, pods)}
    return [Update(ENDPOINTS, current | {"metadata": metadata, "subsets": subsets})]


def _backends(service: Object, pods: list[Object]) -> list[Backend]:
    """The ready ones come first, since they are the ones to keep when not all fit."""
    publish_all, family = service["spec"].get("publishNotReadyAddresses", False), families_of(service)[0]
    backends = []
    for pod in pods:
        ip, ports = address_of(pod, family), ports_of(service, pod)
        if ip and (publish_all or not is_deleting(pod)) and (ports or not service["spec"].get("ports")):
            backends.append(Backend(publish_all or is_ready(pod), {"ip": ip} | identity_of(pod, service), ports))
    return sorted(backends, key=lambda b: (not b.ready, b.address["ip"], b.address["targetRef"]["uid"]))


def _subsets(backends: list[Backend]) -> list[Object]:
    """A subset means each of its addresses on each of its ports, so ports that the same pods serve share one."""
    serving: defaultdict[Port | None, list[int]] = defaultdict(list)
    for index, backend in enumerate(backends):
        for port in backend.ports or (None,):
            serving[port].append(index)
    shared: defaultdict[tuple[int, ...], list[Port]] = defaultdict(list)
    for port, members in serving.items():
        shared[tuple(members)] += [port] if port else []

    subsets = []
    for indexes, ports in sorted(shared.items(), key=lambda entry: sorted(entry[1])):
        subset = {
            "addresses": [backends[i].address for i in indexes if backends[i].ready],
            "notReadyAddresses": [backends[i].address for i in indexes if not backends[i].ready],
            "ports": [port.as_object() for port in sorted(ports)],
        }
        subsets.append({field: values for field, values in subset.items() if values})
    return subsets


def _in_order(endpoints: Object) -> list[Object]:
    """The subsets as `_subsets` would order them. Another writer's order is no reason to write again."""
    subsets = [
        subset | {"ports": sorted(subset["ports"], key=Port.read)} if "ports" in subset else subset
        for subset in endpoints.get("subsets") or ()
    ]
    return sorted(subsets, key=lambda subset: [Port.read(port) for port in subset.get("ports", ())])
