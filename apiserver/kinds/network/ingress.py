"""Ingress and IngressClass."""

from collections.abc import Iterator

from minik8s.api.names import dns_1035_label, dns_label, dns_subdomain, path_segment, pattern_rule
from minik8s.api.objects import Object, annotations_of

from ...admission.default_ingress_class import LEGACY_CLASS
from ...registry.columns import AGE, NAME, Column
from ...registry.invalid import Errors, forbidden, invalid, required
from ...registry.metadata import follows
from ...registry.strategy import Strategy, field_at
from ...schema.defaults import default_values
from ..address_rules import parse_ip
from ..cells import NONE, first_few
from ..rules import domain_prefixed_path, each, if_set, immutable, must_follow, no_longer, one_of, port_or_name
from .load_balancer import balancer_addresses, validate_ingress_point

_PATH_TYPES = ("Exact", "ImplementationSpecific", "Prefix")
_LABEL = "[a-z0-9]([-a-z0-9]*[a-z0-9])?"
_wildcard_host = pattern_rule(
    rf"\*\.{_LABEL}(\.{_LABEL})*",
    "a wildcard DNS-1123 subdomain must start with '*.', followed by a valid DNS subdomain, which must consist of "
    "lower case alphanumeric characters, '-' or '.' and end with an alphanumeric character",
    "*.example.com",
    limit=253,
)

default_values("networking.v1.IngressClassParametersReference", scope="Cluster")


def _hosts(ingress: Object) -> str:
    rules = ingress["spec"].get("rules", [])
    hosts = [rule["host"] for rule in rules if "host" in rule]
    # Once the cell is full, the rules without a host count as more, too.
    is_full = sum("host" in rule for rule in rules[:-1]) >= 3
    return first_few(hosts + [""] * (len(rules) - len(hosts)) * is_full, "*")


class IngressStrategy(Strategy):
    serves = ("networking.k8s.io", "v1", "ingresses")
    has_generation = finalizers_need_domain = True
    columns = (
        NAME,
        Column("Class", field_at("spec", "ingressClassName", default=NONE)),
        Column("Hosts", _hosts),
        Column("Address", lambda ingress: ",".join(balancer_addresses(ingress))),
        Column("Ports", lambda ingress: "80, 443" if "tls" in ingress["spec"] else "80"),
        AGE,
    )

    def validate(self, obj: Object) -> Errors:
        yield from _spec_errors(obj["spec"])
        annotated = annotations_of(obj).get(LEGACY_CLASS)
        if annotated is not None and obj["spec"].get("ingressClassName", annotated) != annotated:
            detail = "must match `ingressClassName` when both are specified"
            yield invalid(f"annotations.{LEGACY_CLASS}", annotated, detail)

    def validate_update(self, obj: Object, old: Object) -> Errors:
        return _spec_errors(obj["spec"])

    def validate_status(self, obj: Object, old: Object) -> Errors:
        for path, point in each(obj["status"]["loadBalancer"], "ingress", "status.loadBalancer"):
            yield from validate_ingress_point(point, path)

    def warnings(self, obj: Object, old: Object | None) -> Iterator[str]:
        if old is None and LEGACY_CLASS in annotations_of(obj) and "ingressClassName" not in obj["spec"]:
            yield f"annotation \"{LEGACY_CLASS}\" is deprecated, please use 'spec.ingressClassName' instead"


def _spec_errors(spec: Object) -> Errors:
    if "defaultBackend" in spec:
        yield from _backend_errors(spec["defaultBackend"], "spec.defaultBackend")
    elif "rules" not in spec:
        yield invalid("spec", None, "either `defaultBackend` or `rules` must be specified")
    for path, rule in each(spec, "rules", "spec"):
        if host := rule.get("host"):
            if parse_ip(host) is not None:
                yield invalid(f"{path}.host", host, "must be a DNS name, not an IP address")
            yield from _host_errors(f"{path}.host", host)
        if "http" in rule and not rule["http"]["paths"]:
            yield required(f"{path}.http.paths")
        for here, route in each(rule.get("http", {}), "paths", f"{path}.http"):
            yield from _route_errors(route, here)
    for path, tls in each(spec, "tls", "spec"):
        for here, host in each(tls, "hosts", path):
            yield from _host_errors(here, host)
        yield from if_set(dns_subdomain, f"{path}.secretName", tls.get("secretName"))
    yield from if_set(dns_subdomain, "spec.ingressClassName", spec.get("ingressClassName"))


def _host_errors(path: str, host: str) -> Errors:
    return follows(_wildcard_host if "*" in host else dns_subdomain, path, host)


def _route_errors(route: Object, path: str) -> Errors:
    if route["pathType"] is None:
        yield required(f"{path}.pathType", "pathType must be specified")
        return
    yield from one_of(f"{path}.pathType", route["pathType"], _PATH_TYPES)
    url, is_literal = route.get("path", ""), route["pathType"] in ("Exact", "Prefix")
    if not url.startswith("/") and (is_literal or (url and route["pathType"] in _PATH_TYPES)):
        yield invalid(f"{path}.path", url, "must be an absolute path")
    if is_literal:
        complaints = [f"must not contain '{part}'" for part in ("//", "/./", "/../", "%2f", "%2F") if part in url]
        complaints += [f"cannot end with '{end}'" for end in ("/..", "/.") if url.endswith(end)]
        yield from (invalid(f"{path}.path", url, complaint) for complaint in complaints)
    yield from _backend_errors(route["backend"], f"{path}.backend")


def _backend_errors(backend: Object, path: str) -> Errors:
    if len(backend) != 1:
        both = "cannot set both resource and service backends"
        yield invalid(path, "", both if backend else "resource or service backend is required")
    elif "resource" in backend:
        yield from _reference_errors(backend["resource"], f"{path}.resource")
    else:
        name, port = backend["service"]["name"], backend["service"]["port"]
        yield from must_follow(dns_1035_label, f"{path}.service.name", name)
        if len(port) == 2:
            yield invalid(path, "", "cannot set both port name & port number")
        elif not port:
            yield required(path, "port name or number is required")
        else:
            [(field, value)] = port.items()
            yield from port_or_name(f"{path}.service.port.{field}", value)


def _reference_errors(reference: Object, path: str) -> Errors:
    yield from if_set(dns_subdomain, f"{path}.apiGroup", reference.get("apiGroup"))
    for name in ("kind", "name"):
        yield from must_follow(path_segment, f"{path}.{name}", reference[name])


def _parameters(ingress_class: Object) -> str:
    if (parameters := ingress_class["spec"].get("parameters")) is None:
        return NONE
    return f"{'.'.join(filter(None, (parameters['kind'], parameters.get('apiGroup'))))}/{parameters['name']}"


class IngressClassStrategy(Strategy):
    serves = ("networking.k8s.io", "v1", "ingressclasses")
    has_generation = finalizers_need_domain = True
    columns = (
        NAME,
        Column("Controller", field_at("spec", "controller")),
        Column("Parameters", _parameters),
        AGE,
    )

    def validate(self, obj: Object) -> Errors:
        controller = obj["spec"].get("controller", "")
        yield from no_longer("spec.controller", controller, 250)
        yield from domain_prefixed_path("spec.controller", controller)
        if parameters := obj["spec"].get("parameters"):
            yield from _parameter_errors(parameters, "spec.parameters")

    def validate_update(self, obj: Object, old: Object) -> Errors:
        yield from self.validate(obj)
        yield from immutable("spec.controller", obj["spec"].get("controller", ""), old["spec"]["controller"])


def _parameter_errors(parameters: Object, path: str) -> Errors:
    yield from _reference_errors(parameters, path)
    yield from one_of(f"{path}.scope", scope := parameters["scope"], ("Cluster", "Namespace"))
    if scope == "Namespace":
        if "namespace" not in parameters:
            yield required(f"{path}.namespace", "`parameters.scope` is set to 'Namespace'")
        yield from if_set(dns_label, f"{path}.namespace", parameters.get("namespace"))
    elif scope == "Cluster" and "namespace" in parameters:
        yield forbidden(f"{path}.namespace", "`parameters.scope` is set to 'Cluster'")
