"""Ingress and the Gateway API: what the controller that writes their status and the proxy must agree on."""

from collections.abc import Iterable, Mapping
from ipaddress import IPv4Network
from typing import NamedTuple

from .objects import Key, Object, annotations_of, dig, name_of, namespace_of
from .resources import Resource
from .selectors import from_label_selector

GROUP = "gateway.networking.k8s.io"
GATEWAY_CLASSES = Resource(GROUP, "v1", "gatewayclasses", "GatewayClass", namespaced=False)
GATEWAYS = Resource(GROUP, "v1", "gateways", "Gateway")
HTTP_ROUTES = Resource(GROUP, "v1", "httproutes", "HTTPRoute")
REFERENCE_GRANTS = Resource(GROUP, "v1beta1", "referencegrants", "ReferenceGrant")

GATEWAY_CONTROLLER = "minik8s.io/gateway-controller"
INGRESS_CONTROLLERS = ("minik8s.io/ingress-controller", "k8s.io/ingress-nginx")
PROTOCOLS = ("HTTP", "HTTPS")

PROXY_RANGE = IPv4Network("192.0.2.0/24")
"""Simulated addresses. All Ingresses share the first, and each Gateway gets one of the others."""
INGRESS_ADDRESS = str(PROXY_RANGE[1])


class Problem(NamedTuple):
    """As a condition states it."""

    reason: str
    message: str


def is_served(ingress: Object, classes: Iterable[Object]) -> bool:
    """Whether an Ingress is of a class of ours. One that names no class goes to the default class."""
    wanted = ingress["spec"].get("ingressClassName") or annotations_of(ingress).get("kubernetes.io/ingress.class")
    for ingress_class in classes:
        is_default = annotations_of(ingress_class).get("ingressclass.kubernetes.io/is-default-class") == "true"
        if name_of(ingress_class) == wanted if wanted else is_default:
            return ingress_class["spec"].get("controller") in INGRESS_CONTROLLERS
    return False


def addresses_of(gateway: Object) -> list[str]:
    return [entry["value"] for entry in dig(gateway, "status", "addresses", default=())]


def covers(pattern: str, host: str) -> bool:
    """Whether a hostname of the Gateway API matches a host. An empty one matches all."""
    return pattern in ("", host) or (pattern.startswith("*.") and host.endswith(pattern[1:]))


def key_in(reference: Object, referrer: Object) -> Key:
    return Key(reference.get("namespace") or namespace_of(referrer), reference["name"])


def parents_of(route: Object) -> list[Object]:
    """A route's references to Gateways."""
    references = dig(route, "spec", "parentRefs", default=())
    return [ref for ref in references if (ref.get("group", GROUP), ref.get("kind", "Gateway")) == (GROUP, "Gateway")]


def attachment(
    route: Object, parent: Object, gateway: Object, namespace_labels: Mapping[str, str]
) -> tuple[list[Object], Problem | None]:
    """The listeners that take a route: it must name them, they must allow it, and their hostnames must meet."""
    named = [
        listener
        for listener in gateway["spec"]["listeners"]
        if parent.get("sectionName") in (None, listener["name"]) and parent.get("port") in (None, listener["port"])
    ]
    if not named:
        return [], Problem("NoMatchingParent", "The Gateway has no listener with this name and port")
    if not (allowing := [entry for entry in named if _allows(entry, gateway, route, namespace_labels)]):
        return [], Problem("NotAllowedByListeners", "No listener allows this kind of route from this namespace")
    hostnames = route["spec"].get("hostnames") or [""]
    if not (meeting := [entry for entry in allowing if _meets(entry.get("hostname", ""), hostnames)]):
        return [], Problem("NoMatchingListenerHostname", "No listener has a hostname in common with the route")
    return meeting, None


def _meets(own: str, hostnames: Iterable[str]) -> bool:
    return any(covers(own, hostname) or covers(hostname, own) for hostname in hostnames)


def _allows(listener: Object, gateway: Object, route: Object, namespace_labels: Mapping[str, str]) -> bool:
    kinds = [entry["kind"] for entry in dig(listener, "allowedRoutes", "kinds", default=())] or [HTTP_ROUTES.kind]
    if listener["protocol"] not in PROTOCOLS or HTTP_ROUTES.kind not in kinds:
        return False
    namespaces = dig(listener, "allowedRoutes", "namespaces", default={})
    if namespaces.get("from") == "Selector":
        return from_label_selector(namespaces.get("selector")).matches(namespace_labels)
    return namespaces.get("from") == "All" or namespace_of(route) == namespace_of(gateway)


def is_granted(referrer: Object, kind: str, target: Key, grants: Iterable[Object]) -> bool:
    """A reference into another namespace needs a ReferenceGrant there."""
    source = {"group": GROUP, "kind": referrer["kind"], "namespace": namespace_of(referrer)}
    return target.namespace == source["namespace"] or any(
        namespace_of(grant) == target.namespace
        and source in grant["spec"]["from"]
        and any(to["kind"] == kind and to.get("name") in (None, target.name) for to in grant["spec"]["to"])
        for grant in grants
    )


def backend_problem(route: Object, backend: Object, service: Object | None, grants: Iterable[Object]) -> Problem | None:
    key = key_in(backend, route)
    if backend.get("group") or backend.get("kind", "Service") != "Service":
        return Problem("InvalidKind", f"The backend {key} is not a Service")
    if not is_granted(route, "Service", key, grants):
        return Problem("RefNotPermitted", f"No ReferenceGrant allows the reference to the Service {key}")
    if service is None:
        return Problem("BackendNotFound", f"The Service {key} does not exist")
    if not any(port["port"] == backend.get("port") for port in service["spec"].get("ports", ())):
        return Problem("BackendNotFound", f"The Service {key} has no port {backend.get('port', 'named in the route')}")
    return None
