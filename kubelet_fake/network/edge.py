"""The proxy behind Ingresses and Gateways. It has no pod, but NetworkPolicies see one, as they would for real."""

import random
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import partial

from minik8s.api import gateways as api
from minik8s.api.conditions import is_true
from minik8s.api.gateways import GATEWAYS, HTTP_ROUTES, INGRESS_ADDRESS, REFERENCE_GRANTS
from minik8s.api.objects import Key, Object, dig, key_of, name_of, namespace_of
from minik8s.api.resources import INGRESS_CLASSES, INGRESSES
from minik8s.api.services import backends, find_port

from .cluster import Cluster
from .http import Request, Response, Tls, answer
from .ingress_rules import choose_backend, insists_on_tls
from .interface import Interface
from .listening import Conversations
from .proxying import error_page, gateway_status, redirect, relay
from .route_rules import change_headers, choose_rule, filter_request, specificity

CONNECT_TIMEOUT = 15


@dataclass(frozen=True)
class Proxy(ABC):
    cluster: Cluster

    @property
    @abstractmethod
    def pod(self) -> Object: ...

    @abstractmethod
    def ports(self) -> dict[int, bool]:
        """Whether each uses TLS."""

    @abstractmethod
    async def respond(self, interface: Interface, port: int, request: Request) -> Response: ...

    def listen(self, interface: Interface, conversations: Conversations) -> None:
        for port, secure in self.ports().items():
            talk = partial(answer, handler=partial(self.respond, interface, port), tls=Tls() if secure else None)
            interface.listen(port, partial(conversations.accept, talk))

    async def _forward(self, interface: Interface, service: Object, port: Object | None, request: Request) -> Response:
        """Straight to an endpoint, past the Service's own address."""
        if not (candidates := port and backends(self.cluster.slices_of(service), port)):
            return error_page(503)
        scheme, request.secure = "https" if request.secure else "http", False
        request.headers = request.with_headers({"X-Forwarded-For": request.peer, "X-Forwarded-Proto": scheme})
        try:
            return await relay(
                interface, self.cluster.context.clock, *random.choice(candidates), request, CONNECT_TIMEOUT
            )
        except OSError as error:
            return error_page(gateway_status(error))


class IngressProxy(Proxy):
    @property
    def pod(self) -> Object:
        labels = {"app.kubernetes.io/name": "ingress-nginx", "app.kubernetes.io/component": "controller"}
        return _imagined_pod("ingress-nginx", labels)

    def ports(self) -> dict[int, bool]:
        return {80: False, 443: True}

    async def respond(self, interface: Interface, port: int, request: Request) -> Response:
        classes = await self.cluster.every(INGRESS_CLASSES)
        ingresses = [ingress for ingress in await self.cluster.every(INGRESSES) if api.is_served(ingress, classes)]
        if not (choice := choose_backend(ingresses, request)):
            return error_page(404)
        if not request.secure and insists_on_tls(choice.ingress, request.host):
            return redirect(f"https://{request.host}{request.target}", 308)
        named, request.target = choice.backend.get("service", {}), choice.target
        if not (service := self.cluster.services.get(Key(namespace_of(choice.ingress), named.get("name", "")))):
            return error_page(503)
        number = dig(named, "port", "number")
        entry = find_port(service, "port", number) if number else find_port(service, "name", named["port"]["name"])
        return await self._forward(interface, service, entry, request)


@dataclass(frozen=True)
class GatewayProxy(Proxy):
    gateway: Object

    @property
    def pod(self) -> Object:
        return _imagined_pod(namespace_of(self.gateway), {f"{api.GROUP}/gateway-name": name_of(self.gateway)})

    def ports(self) -> dict[int, bool]:
        return {listener["port"]: listener["protocol"] == "HTTPS" for listener in self._listeners()}

    def _listeners(self) -> list[Object]:
        """Those that the controller found in order."""
        statuses = dig(self.gateway, "status", "listeners", default=())
        programmed = {status["name"] for status in statuses if is_true({"status": status}, "Programmed")}
        return [listener for listener in self.gateway["spec"]["listeners"] if listener["name"] in programmed]

    def _is_attached(self, route: Object, listener: Object) -> bool:
        labels = self.cluster.namespace_labels(namespace_of(route))
        parents = (parent for parent in api.parents_of(route) if api.key_in(parent, route) == key_of(self.gateway))
        return any(listener in api.attachment(route, parent, self.gateway, labels)[0] for parent in parents)

    async def respond(self, interface: Interface, port: int, request: Request) -> Response:
        listeners = [
            e for e in self._listeners() if e["port"] == port and api.covers(e.get("hostname", ""), request.host)
        ]
        listener = max(listeners, key=lambda entry: specificity(entry.get("hostname", "")), default={})
        routes = [route for route in await self.cluster.every(HTTP_ROUTES) if self._is_attached(route, listener)]
        if not (choice := choose_rule(routes, request)):
            return error_page(404)
        weighted = [backend for backend in choice.rule.get("backendRefs", ()) if backend.get("weight", 1)]
        backend = random.choices(weighted, [entry.get("weight", 1) for entry in weighted])[0] if weighted else {}
        filters = [*choice.rule.get("filters", ()), *backend.get("filters", ())]
        response = filter_request(filters, request, choice.prefix, port)
        response = response or await self._to_backend(interface, choice.route, backend, request)
        for entry in filters:
            change_headers(response, entry.get("responseHeaderModifier", {}))
        return response

    async def _to_backend(self, interface: Interface, route: Object, backend: Object, request: Request) -> Response:
        service = self.cluster.services.get(api.key_in(backend, route)) if backend else None
        if not service or api.backend_problem(route, backend, service, await self.cluster.every(REFERENCE_GRANTS)):
            return error_page(500)
        return await self._forward(interface, service, find_port(service, "port", backend["port"]), request)


async def proxy_at(cluster: Cluster, address: str) -> Proxy | None:
    if address == INGRESS_ADDRESS:
        return IngressProxy(cluster)
    gateway = next((g for g in await cluster.every(GATEWAYS) if address in api.addresses_of(g)), None)
    return GatewayProxy(cluster, gateway) if gateway else None


def _imagined_pod(namespace: str, labels: dict[str, str]) -> Object:
    return {"metadata": {"namespace": namespace, "name": "", "labels": labels}, "spec": {}}
