"""Why a Service has no endpoints, or an Ingress leads nowhere."""

from minik8s.api.objects import Key, Object, dig, labels_of, name_of, namespace_of
from minik8s.api.pods import is_finished
from minik8s.api.resources import ENDPOINT_SLICES, INGRESS_CLASSES, PODS, SERVICES
from minik8s.api.services import backends, find_port, is_ready

from ..differences import listed
from ..narration import counted
from .components import idle_controller
from .finding import Finding, describe, kubectl, pairs, title, well
from .inquiry import Inquiry
from .workloads import explain_unready

_SERVICE_NAME = "kubernetes.io/service-name"


def slices_of(inquiry: Inquiry, service: Object) -> list[Object]:
    slices = inquiry.all(ENDPOINT_SLICES, namespace_of(service))
    return [its for its in slices if labels_of(its).get(_SERVICE_NAME) == name_of(service)]


def explain_service(inquiry: Inquiry, service: Object) -> Finding:
    spec, slices = service["spec"], slices_of(inquiry, service)
    if spec.get("type") == "ExternalName":
        return well(f"{title(service)} is another name for {spec['externalName']}, and needs no endpoints.")
    ready = {e["addresses"][0] for its in slices for e in its.get("endpoints") or () if is_ready(e)}
    dead = [port for port in spec.get("ports", ()) if not backends(slices, port)]
    commands = [kubectl(service, f"get endpointslices -l {_SERVICE_NAME}={name_of(service)}")]
    if not (selector := spec.get("selector")):
        if ready and not dead:
            return well(f"{title(service)} has {counted(len(ready), 'ready endpoint')}, which no selector keeps.")
        details = ["It has no selector, so you must write its EndpointSlices, with ports named as its own are."]
        return Finding(f"{title(service)} has no endpoints.", details, commands=commands)
    pods = inquiry.reader.all(PODS, namespace_of(service), labelSelector=pairs(selector))
    pods, stopped = [pod for pod in pods if not is_finished(pod)], idle_controller(inquiry, "endpointslice")
    if not pods:
        details = [f"No running pod in the namespace {namespace_of(service)} has the labels {pairs(selector)}."]
        commands = [kubectl(service, "get pods --show-labels")]
        return Finding(
            f"{title(service)} has no endpoints.", details + _near_misses(inquiry, service), stopped, commands
        )
    if not ready:
        details = [f"Its selector finds {counted(len(pods), 'pod')}, and only those that are Ready get traffic."]
        return Finding(
            f"{title(service)} has no ready endpoints.", details, stopped + explain_unready(inquiry, pods), commands
        )
    if dead:
        details = [
            f'Port {p["port"]} leads to "{p["targetPort"]}", and no Ready pod has a port so named.' for p in dead
        ]
        return Finding(f"{title(service)} has ports without endpoints.", details, stopped, commands)
    summary = f"{title(service)} has {counted(len(ready), 'ready endpoint')}: {listed(sorted(ready))}"
    if doubts := [doubt for port in spec.get("ports", ()) for doubt in undeclared(pods[0], port["targetPort"])]:
        return Finding(f"{summary}, but perhaps on the wrong port.", doubts, commands=[describe(service)])
    if spec.get("type") == "LoadBalancer" and not dig(service, "status", "loadBalancer", "ingress"):
        causes = idle_controller(inquiry, "service-lb", "service")
        return Finding(f"{summary}, but no external address.", inquiry.warnings(service), causes, [describe(service)])
    return Finding(f"{summary}.", causes=stopped, is_well=not stopped)


def undeclared(pod: Object, port: int | str) -> list[str]:
    """A pod may listen on a port that it does not declare, but that is seldom so if it declares others."""
    containers = (*pod["spec"]["containers"], *pod["spec"].get("initContainers", ()))
    declared = [entry["containerPort"] for container in containers for entry in container.get("ports", ())]
    if isinstance(port, str) or not declared or port in declared:
        return []
    return [f"Traffic goes to port {port}, but {title(pod)} declares only {listed(list(map(str, declared)))}."]


def _near_misses(inquiry: Inquiry, service: Object) -> list[str]:
    selector = service["spec"]["selector"]
    if elsewhere := {namespace_of(pod) for pod in inquiry.reader.all(PODS, labelSelector=pairs(selector))} - {
        namespace_of(service)
    }:
        return [f"Pods in {listed(sorted(elsewhere))} have them, but a Service selects only in its own namespace."]

    def closeness(pod: Object) -> int:
        labels = labels_of(pod)
        return sum((key in labels) + (value in labels.values()) for key, value in selector.items())

    nearest = max(inquiry.all(PODS, namespace_of(service)), key=closeness, default=None)
    return (
        [f"The nearest is {title(nearest)}, with {pairs(labels_of(nearest))}."]
        if nearest and closeness(nearest)
        else []
    )


def explain_ingress(inquiry: Inquiry, ingress: Object) -> Finding:
    spec, details, causes = ingress["spec"], [], []
    if (name := spec.get("ingressClassName")) and not inquiry.reader.find(INGRESS_CLASSES, Key("", name)):
        details.append(f"There is no IngressClass {name}.")
    paths = (path for rule in spec.get("rules", ()) for path in dig(rule, "http", "paths", default=()))
    wanted = [dig(spec, "defaultBackend", "service"), *(dig(path, "backend", "service") for path in paths)]
    for backend in filter(None, wanted):
        port = backend["port"].get("number") or backend["port"]["name"]
        if not (service := inquiry.reader.find(SERVICES, Key(namespace_of(ingress), backend["name"]))):
            details.append(f"There is no Service {backend['name']}.")
        elif not find_port(service, "port" if isinstance(port, int) else "name", port):
            details.append(f"{title(service)} has no port {port}.")
        else:
            causes += inquiry.explain_some(SERVICES, [service])
    if details or causes:
        return Finding(f"{title(ingress)} cannot serve all its rules.", details, causes, [describe(ingress)])
    if not dig(ingress, "status", "loadBalancer", "ingress"):
        return Finding(
            f"{title(ingress)} has no address: no controller has taken it.", commands=["kubectl get ingressclasses"]
        )
    return well(f"{title(ingress)} has an address, and each of its Services has endpoints.")
