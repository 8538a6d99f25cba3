"""Why a Service has no endpoints, or an Ingress leads nowhere."""

from minik8s.api.errors import ApiError
from minik8s.api.fit import ANY_ADDRESS
from minik8s.api.objects import Key, Object, dig, key_of, labels_of, name_of, namespace_of
from minik8s.api.pods import is_finished
from minik8s.api.resources import ENDPOINT_SLICES, INGRESS_CLASSES, PODS, SERVICES
from minik8s.api.services import SERVICE_NAME, backends, find_port, is_ready
from minik8s.cluster.components import KUBELET

from ..differences import listed
from ..narration import counted
from .components import idle_controller
from .finding import Finding, describe, kubectl, pairs, title, well
from .inquiry import Inquiry
from .workloads import explain_unready


def slices_of(inquiry: Inquiry, service: Object) -> list[Object]:
    slices = inquiry.all(ENDPOINT_SLICES, namespace_of(service))
    return [its for its in slices if labels_of(its).get(SERVICE_NAME) == name_of(service)]


def explain_service(inquiry: Inquiry, service: Object) -> Finding:
    spec, slices = service["spec"], slices_of(inquiry, service)
    if spec.get("type") == "ExternalName":
        return well(f"{title(service)} is another name for {spec['externalName']}, and needs no endpoints.")
    ready = {e["addresses"][0] for its in slices for e in its.get("endpoints") or () if is_ready(e)}
    dead = [port for port in spec.get("ports", ()) if not backends(slices, port)]
    commands = [kubectl(service, f"get endpointslices -l {SERVICE_NAME}={name_of(service)}")]
    if not (selector := spec.get("selector")):
        if ready and not dead:
            return well(f"{title(service)} has {counted(len(ready), 'ready endpoint')}, which no selector keeps.")
        details = ["It has no selector, so you must write its EndpointSlices, with ports named as its own are."]
        return Finding(f"{title(service)} has no endpoints.", details, commands=commands)
    selected = inquiry.reader.all(PODS, namespace_of(service), labelSelector=pairs(selector))
    pods = [pod for pod in selected if not is_finished(pod)]
    stopped = idle_controller(inquiry, "endpointslice")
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
    if refusals := _refusals(inquiry, service, pods):
        return Finding(f"{summary}, but it refuses connections.", refusals, commands=[describe(service)])
    if spec.get("type") == "LoadBalancer" and not dig(service, "status", "loadBalancer", "ingress"):
        causes = idle_controller(inquiry, "service-lb", "service")
        return Finding(f"{summary}, but no external address.", inquiry.warnings(service), causes, [describe(service)])
    return Finding(f"{summary}.", causes=stopped, is_well=not stopped)


def _refusals(inquiry: Inquiry, service: Object, pods: list[Object]) -> list[str]:
    """Tries the first endpoint of each port."""
    by_address, slices, refusals = {dig(pod, "status", "podIP"): pod for pod in pods}, slices_of(inquiry, service), []
    for port in service["spec"].get("ports", ()):
        address, number = backends(slices, port)[0]
        refusals += not_listening(inquiry, by_address.get(address), number, port["protocol"])
    return refusals


def not_listening(inquiry: Inquiry, pod: Object | None, port: int, protocol: str) -> list[str]:
    """Asks the kubelet, since the ports that a pod declares need not be those that it opens."""
    if pod is None or pod["spec"].get("hostNetwork"):
        return []
    try:
        sockets = inquiry.reader.admin.request("GET", f"/admin/sockets/{key_of(pod)}", component=KUBELET)
    except ApiError:
        return []
    if sockets is None or any([host, port, protocol] in sockets for host in (ANY_ADDRESS, pod["status"]["podIP"])):
        return []
    others = listed([f"{host}:{number}/{its_protocol}" for host, number, its_protocol in sockets]) or "no port"
    return [f"Traffic goes to port {port}/{protocol} of {title(pod)}, which listens on {others}."]


def _near_misses(inquiry: Inquiry, service: Object) -> list[str]:
    selector = service["spec"]["selector"]
    matching = inquiry.reader.all(PODS, labelSelector=pairs(selector))
    if elsewhere := {namespace_of(pod) for pod in matching} - {namespace_of(service)}:
        return [f"Pods in {listed(sorted(elsewhere))} have them, but a Service selects only in its own namespace."]

    def closeness(pod: Object) -> int:
        labels = labels_of(pod)
        return sum((key in labels) + (value in labels.values()) for key, value in selector.items())

    nearest = max(inquiry.all(PODS, namespace_of(service)), key=closeness, default=None)
    if not nearest or not closeness(nearest):
        return []
    return [f"The nearest is {title(nearest)}, with {pairs(labels_of(nearest))}."]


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
        return Finding(
            f"{title(ingress)} cannot serve all its rules.", list(dict.fromkeys(details)), causes, [describe(ingress)]
        )
    if not dig(ingress, "status", "loadBalancer", "ingress"):
        return Finding(
            f"{title(ingress)} has no address: no controller has taken it.", commands=["kubectl get ingressclasses"]
        )
    return well(f"{title(ingress)} has an address, and each of its Services has endpoints.")
