"""Checks a request for a log, an exec, an attach, a port-forward or a proxy, and finds where it is served."""

import random
from collections.abc import Callable
from typing import NamedTuple
from urllib.parse import quote, urlencode

from minik8s.api.errors import bad_request, not_found
from minik8s.api.objects import Key, Object, dig, labels_of, name_of, namespace_of
from minik8s.api.pods import node_of
from minik8s.api.resources import ENDPOINT_SLICES, NODES, PODS, SERVICES, Resource
from minik8s.api.services import SERVICE_NAME, is_ready
from minik8s.api.streams import ExecOptions, LogOptions, Query, is_port

from ..http.request import Request
from ..registry.call import Call
from ..registry.invalid import Errors, forbidden, invalid, refuse_if_invalid
from .directory import unavailable


class Location(NamedTuple):
    node: str
    steps: tuple[str, ...]
    rest: str
    """What follows the steps in the URL, already quoted."""

    @property
    def target(self) -> str:
        return "".join(f"/{quote(step, safe='')}" for step in ("nodes", self.node, *self.steps)) + self.rest


def locate(request: Request, call: Call) -> Location | None:
    """None for the log of a pod that has no node, which is empty."""
    query = Query(request.scope["query_string"])
    if call.subresource == "proxy":
        return _PROXIES[call.resource](call, _proxied_part(request))
    if call.subresource == "log":
        refuse_if_invalid("", "PodLogOptions", call.name, _log_errors(LogOptions.of(query)))
    pod = call.registry.read(call)
    container = () if call.subresource == "portforward" else (choose_container(pod, query.text("container")),)
    if call.subresource == "log" and not node_of(pod):
        return None
    if not node_of(pod):
        raise bad_request(f"pod {call.name} does not have a host assigned")
    if not call.registry.collection(NODES).get(node_of(pod)):
        raise not_found(PODS, node_of(pod))  # the real server, too, says "pods" here
    if call.subresource != "log" and b"upgrade" not in request.headers:
        raise bad_request("Upgrade request required")
    if call.subresource in ("exec", "attach"):
        ExecOptions.of(query)
    return Location(node_of(pod), (call.subresource, *call.key, *container), f"?{urlencode(query.values, doseq=True)}")


def choose_container(pod: Object, name: str) -> str:
    spec = pod["spec"]
    names = [c["name"] for part in ("initContainers", "containers", "ephemeralContainers") for c in spec.get(part, ())]
    if not name and len(spec["containers"]) > 1:
        choices = " ".join(names)
        raise bad_request(f"a container name must be specified for pod {name_of(pod)}, choose one of: [{choices}]")
    if name and name not in names:
        raise bad_request(f"container {name} is not valid for pod {name_of(pod)}")
    return name or str(spec["containers"][0]["name"])


def _log_errors(options: LogOptions) -> Errors:
    if options.tail_lines is not None and options.tail_lines < 0:
        yield invalid("tailLines", options.tail_lines, "must be greater than or equal to 0")
    if options.limit_bytes is not None and options.limit_bytes < 1:
        yield invalid("limitBytes", options.limit_bytes, "must be greater than 0")
    if options.since_seconds is not None and options.since_time is not None:
        yield forbidden("", "at most one of `sinceTime` or `sinceSeconds` may be specified")
    elif options.since_seconds is not None and options.since_seconds < 1:
        yield invalid("sinceSeconds", options.since_seconds, "must be greater than 0")


def _read(call: Call, resource: Resource, key: Key) -> Object:
    if not (record := call.registry.collection(resource).get(str(key))):
        raise not_found(resource, key.name)
    return record.object()


def _proxied_part(request: Request) -> str:
    """What follows `proxy` in /api/v1/namespaces/NAMESPACE/pods/NAME/proxy, or in /api/v1/nodes/NAME/proxy."""
    steps = 7 if request.namespace else 5
    tail = request.path.lstrip("/").split("/", steps)[steps:]
    query = quote(request.scope["query_string"], safe="%&=+/:,;@?")
    return f"/{quote(''.join(tail), safe='/:@,;=+')}{'?' if query else ''}{query}"


def _split(call: Call) -> tuple[str, str, str]:
    """A proxy's name is `name`, `name:port` or `scheme:name:port`."""
    match call.name.split(":"):
        case [name]:
            return "http", name, ""
        case [name, port] if name:
            return "http", name, port
        case ["" | "http" | "https" as scheme, name, port] if name:
            return scheme or "http", name, port
    raise bad_request(f'invalid {call.resource.kind.lower()} request "{call.name}"')


def _in_pod(pod: Object, scheme: str, port: str, rest: str) -> Location:
    if not is_port(port):
        raise bad_request(f'invalid port "{port}"')
    if not node_of(pod) or not pod["status"].get("podIP"):
        raise bad_request("address not allowed")
    return Location(node_of(pod), ("proxy", namespace_of(pod), name_of(pod), scheme, port), rest)


def _pod_proxy(call: Call, rest: str) -> Location:
    scheme, name, port = _split(call)
    pod = _read(call, PODS, Key(call.namespace, name))
    declared = (str(port["containerPort"]) for c in pod["spec"]["containers"] for port in c.get("ports", ()))
    return _in_pod(pod, scheme, port or next(declared, "443" if scheme == "https" else "80"), rest)


def _service_proxy(call: Call, rest: str) -> Location:
    scheme, name, wanted = _split(call)
    service = _read(call, SERVICES, Key(call.namespace, name))
    names = {str(port["port"]): port.get("name", "") for port in service["spec"].get("ports", ())}
    if wanted.isdecimal() and wanted not in names:
        raise unavailable(f'no service port {wanted} found for service "{name}"')
    backends = [
        (record, str(port.get("port")))
        for slice_ in call.registry.views(ENDPOINT_SLICES, call.namespace)
        if labels_of(slice_).get(SERVICE_NAME) == name
        for port in slice_.get("ports") or ()
        if port.get("name", "") == names.get(wanted, wanted)
        for endpoint in slice_.get("endpoints") or ()
        if is_ready(endpoint)
        # Only a pod of the same namespace: a user can write anything into an EndpointSlice.
        if (record := call.registry.collection(PODS).get(f"{call.namespace}/{dig(endpoint, 'targetRef', 'name')}"))
    ]
    if not backends:
        raise unavailable(f'no endpoints available for service "{call.name}"')
    record, port = random.choice(backends)
    return _in_pod(record.object(), scheme, port, rest)


def _node_proxy(call: Call, rest: str) -> Location:
    return Location(name_of(_read(call, NODES, Key("", _split(call)[1]))), ("kubelet",), rest)


_PROXIES: dict[Resource, Callable[[Call, str], Location]] = {
    PODS: _pod_proxy,
    SERVICES: _service_proxy,
    NODES: _node_proxy,
}
