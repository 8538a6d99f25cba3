"""Copies the Endpoints that a user wrote for a Service without a selector into slices, which proxies read."""

from collections import defaultdict

from minik8s.api.objects import Key, Object, annotations_of, key_of, labels_of
from minik8s.api.resources import ENDPOINT_SLICES, ENDPOINTS, SERVICES
from minik8s.runtime.actions import Delete, Plan

from ..base import ManagedLoop
from .backends import TRIGGER_TIME, Port, family_of
from .slices import ManagedBy, Shape, Template, plan_slices

MANAGER, CAPACITY = "endpointslicemirroring-controller.k8s.io", 1000
SKIP_MIRROR = "endpointslice.kubernetes.io/skip-mirror"
LEADER_RECORD = "control-plane.alpha.kubernetes.io/leader"
_NOT_COPIED = (TRIGGER_TIME, "kubectl.kubernetes.io/last-applied-configuration")
_by_service = ManagedBy(MANAGER)


class MirroringController(ManagedLoop):
    name = "endpointslice-mirroring-controller"
    aliases = ("endpointslicemirroring",)

    def set_up(self) -> None:
        self.services = self.watch(SERVICES, lambda service: [key_of(service)])
        self.endpoints = self.watch(ENDPOINTS, lambda endpoints: [key_of(endpoints)])
        self.slices = self.watch(ENDPOINT_SLICES, _by_service)

    async def sync(self, key: Key) -> Plan:
        return plan_mirror(self.services.get(key), self.endpoints.get(key), self.slices.find(_by_service, key))


def plan_mirror(service: Object | None, endpoints: Object | None, slices: list[Object]) -> Plan:
    if service is None or service["spec"].get("selector") or endpoints is None or _opts_out(endpoints):
        return [Delete(ENDPOINT_SLICES, slice_) for slice_ in slices]

    wanted: defaultdict[Shape, list[Object]] = defaultdict(list)
    for subset in endpoints.get("subsets") or ():
        ports = tuple(map(Port.read, subset.get("ports", ())))
        mirrored = [_endpoint(address, ready=True) for address in subset.get("addresses", ())]
        mirrored += [_endpoint(address, ready=False) for address in subset.get("notReadyAddresses", ())]
        for endpoint in mirrored[:CAPACITY]:
            wanted[Shape(family_of(endpoint["addresses"][0]), ports)].append(endpoint)
    annotations = {key: value for key, value in annotations_of(endpoints).items() if key not in _NOT_COPIED}
    return plan_slices(Template(endpoints, MANAGER, CAPACITY, labels_of(endpoints), annotations), wanted, slices)


def _opts_out(endpoints: Object) -> bool:
    return labels_of(endpoints).get(SKIP_MIRROR) == "true" or LEADER_RECORD in annotations_of(endpoints)


def _endpoint(address: Object, *, ready: bool) -> Object:
    identity = {field: address[field] for field in ("hostname", "nodeName", "targetRef") if field in address}
    return {"addresses": [address["ip"]], "conditions": {"ready": ready}} | identity
