"""Gives Gateways their addresses, and says in the status of each Gateway API object whether it is in force.

The objects are few and all refer to each other, so any change has them all looked at together.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from minik8s.api import gateways as api
from minik8s.api.conditions import conditions_of, with_condition
from minik8s.api.gateways import GATEWAY_CLASSES, GATEWAY_CONTROLLER, GATEWAYS, HTTP_ROUTES, REFERENCE_GRANTS, Problem
from minik8s.api.objects import EMPTY, Key, Object, dig, key_of, labels_of, name_of, namespace_of
from minik8s.api.resources import NAMESPACES, SECRETS, SERVICES, Resource
from minik8s.runtime.actions import Action, Plan, Together, update_status
from minik8s.runtime.informer import Cache

from ..base import ManagedLoop
from ..discovery import Watches

_KINDS = (GATEWAY_CLASSES, GATEWAYS, HTTP_ROUTES, REFERENCE_GRANTS)
_EVERYTHING = "gateways"
_NO_ADDRESS = Problem("AddressNotAssigned", f"A Gateway's address must be a free one in {api.PROXY_RANGE}")


class GatewayController(ManagedLoop):
    name = "gateway-controller"

    def set_up(self) -> None:
        self._watches = Watches(self.context, lambda *_: self._look_again(), self._look_again)
        self._in_use = False
        self._others = {
            resource: self.watch(resource, lambda _: [_EVERYTHING] if self._in_use else [])
            for resource in (NAMESPACES, SECRETS, SERVICES)
        }

    def _look_again(self) -> None:
        self.queue.add(_EVERYTHING)

    async def sync(self, _: str) -> Plan:
        caches: dict[Resource, Cache] = {}
        for kind in _KINDS:
            served = self._watches.catalog.served.get(str(kind))
            caches[kind] = self._watches.open(served.resource) if served else Cache()
        if self._watches.filling:
            return []
        self._in_use = bool(caches[GATEWAYS].all())
        return [Together(list(Survey(caches | self._others, self.clock.now()).plan()))]


@dataclass(frozen=True)
class Survey:
    caches: Mapping[Resource, Cache]
    now: float

    def plan(self) -> Iterator[Action]:
        classes = [c for c in self.caches[GATEWAY_CLASSES].all() if c["spec"]["controllerName"] == GATEWAY_CONTROLLER]
        for gateway_class in classes:
            conditions = self._conditions(gateway_class, conditions_of(gateway_class), Accepted=None)
            yield from _report(GATEWAY_CLASSES, gateway_class, {"conditions": conditions})
        every, names = self.caches[GATEWAYS].all(), set(map(name_of, classes))
        ours = {key_of(gateway): gateway for gateway in every if gateway["spec"]["gatewayClassName"] in names}
        attached: Counter[tuple[Key, str]] = Counter()
        for route in self.caches[HTTP_ROUTES].all():
            yield from self._plan_route(route, ours, attached)
        taken = {api.INGRESS_ADDRESS, *(address for gateway in every for address in api.addresses_of(gateway))}
        for gateway in ours.values():
            status = self._gateway_status(gateway, _address(gateway, taken), attached)
            yield from _report(GATEWAYS, gateway, status)

    def _plan_route(self, route: Object, gateways: Mapping[Key, Object], attached: Counter[tuple[Key, str]]) -> Plan:
        """Each parent has an entry in a route's status. Those of other controllers are left as they are."""
        old = dig(route, "status", "parents", default=[])
        entries = [entry for entry in old if entry["controllerName"] != GATEWAY_CONTROLLER]
        namespace = self.caches[NAMESPACES].get(Key("", namespace_of(route)))
        for parent in api.parents_of(route):
            if gateway := gateways.get(api.key_in(parent, route)):
                listeners, refusal = api.attachment(
                    route, parent, gateway, labels_of(namespace) if namespace else EMPTY
                )
                attached.update((key_of(gateway), listener["name"]) for listener in listeners)
                before = [c for entry in old if entry["parentRef"] == parent for c in entry["conditions"]]
                conditions = self._conditions(route, before, Accepted=refusal, ResolvedRefs=self._broken_backend(route))
                entries.append({"parentRef": parent, "controllerName": GATEWAY_CONTROLLER, "conditions": conditions})
        unchanged = len(entries) == len(old) and all(entry in old for entry in entries)
        return [] if unchanged else _report(HTTP_ROUTES, route, {"parents": entries})

    def _broken_backend(self, route: Object) -> Problem | None:
        services, grants = self.caches[SERVICES], self.caches[REFERENCE_GRANTS].all()
        backends = (backend for rule in route["spec"].get("rules", ()) for backend in rule.get("backendRefs", ()))
        problems = (api.backend_problem(route, b, services.get(api.key_in(b, route)), grants) for b in backends)
        return next(filter(None, problems), None)

    def _gateway_status(self, gateway: Object, address: str | None, attached: Counter[tuple[Key, str]]) -> Object:
        before = {entry["name"]: entry["conditions"] for entry in dig(gateway, "status", "listeners", default=())}
        listeners = []
        for listener in gateway["spec"]["listeners"]:
            name, known = listener["name"], listener["protocol"] in api.PROTOCOLS
            unknown = None if known else Problem("UnsupportedProtocol", "minik8s simulates only HTTP and HTTPS")
            broken = self._broken_certificate(gateway, listener)
            invalid = (problem := unknown or broken) and Problem("Invalid", problem.message)
            states = {"Accepted": unknown, "Programmed": invalid, "ResolvedRefs": broken}
            listeners.append(
                {
                    "name": name,
                    "supportedKinds": [{"group": api.GROUP, "kind": HTTP_ROUTES.kind}] if known else [],
                    "attachedRoutes": attached[key_of(gateway), name],
                    "conditions": self._conditions(gateway, before.get(name, []), **states),
                }
            )
        homeless = None if address else _NO_ADDRESS
        conditions = self._conditions(gateway, conditions_of(gateway), Accepted=None, Programmed=homeless)
        addresses = [{"type": "IPAddress", "value": address}] if address else []
        return {"addresses": addresses, "conditions": conditions, "listeners": listeners}

    def _broken_certificate(self, gateway: Object, listener: Object) -> Problem | None:
        keys = [api.key_in(reference, gateway) for reference in dig(listener, "tls", "certificateRefs", default=())]
        for key in keys:
            if not api.is_granted(gateway, "Secret", key, self.caches[REFERENCE_GRANTS].all()):
                return Problem("RefNotPermitted", f"No ReferenceGrant allows the reference to the Secret {key}")
            if not self.caches[SECRETS].get(key):
                return Problem("InvalidCertificateRef", f"The Secret {key} does not exist")
        if listener["protocol"] == "HTTPS" and not keys:
            return Problem("InvalidCertificateRef", "An HTTPS listener needs tls.certificateRefs")
        return None

    def _conditions(self, obj: Object, before: Sequence[Object], **problems: Problem | None) -> list[Object]:
        """Each condition is True unless it is given a problem."""
        conditions = list(before)
        for type_, problem in problems.items():
            reason, message = problem or (type_, "")
            state = {"type": type_, "status": str(not problem), "reason": reason, "message": message}
            conditions = with_condition(
                conditions, state | {"observedGeneration": obj["metadata"]["generation"]}, self.now
            )
        return conditions


def _report(kind: Resource, obj: Object, status: Object) -> Plan:
    """The caches hold the stored version, which in older releases of the definitions is not ours."""
    return update_status(kind, obj | {"apiVersion": kind.api_version}, status)


def _address(gateway: Object, taken: set[str]) -> str | None:
    """The one that it asks for, else the one that it has, else the lowest free one, which is then taken."""
    held = api.addresses_of(gateway)
    requested = [entry["value"] for entry in gateway["spec"].get("addresses", ()) if "value" in entry]
    if held and (not requested or held[0] in requested):
        return held[0]
    for address in map(str, api.PROXY_RANGE.hosts()):
        if address not in taken and (not requested or address in requested):
            taken.add(address)
            return address
    return None
