"""Whether one pod can reach another, or a Service. The verdicts are those of the simulated network's own functions."""

import re
from collections import defaultdict
from typing import NamedTuple

from minik8s.api.network_policy import Direction, Flow, Peer, Verdict, check
from minik8s.api.objects import Key, Object, dig, labels_of, name_of, namespace_of
from minik8s.api.pods import is_active, node_of
from minik8s.api.resources import NAMESPACES, NETWORK_POLICIES, PODS, REPLICATION_CONTROLLERS, SERVICES
from minik8s.api.selectors import format_label_selector
from minik8s.api.services import backends, find_port
from minik8s.cluster.home import ClusterError

from ..differences import listed
from ..narration import WORKLOADS
from ..reader import Reader, Target
from . import inquire
from .finding import Finding, describe, pairs, title
from .inquiry import Inquiry
from .services import explain_service, not_listening, slices_of

_DNS = Key("kube-system", "kube-dns")
_DIRECTIONS: tuple[Direction, ...] = ("Egress", "Ingress")


class Destination(NamedTuple):
    target: Target
    port: int | str | None
    protocol: str


def parse_destination(reader: Reader, text: str, namespace: str) -> Destination:
    parts = re.fullmatch(r"([^/:]+/[^/:]+)(?::([a-z0-9-]{1,15})(?:/(tcp|udp|sctp))?)?", text, re.IGNORECASE)
    if not parts:
        raise ClusterError(f'cannot read "{text}". Write TYPE/NAME[.NAMESPACE][:PORT[/UDP]], as in svc/web:80.')
    target, port = reader.target(parts[1], namespace), int(parts[2]) if (parts[2] or "").isdecimal() else parts[2]
    if isinstance(port, int) and not 0 < port < 65536:
        raise ClusterError(f"the port must be from 1 to 65535, not {port}")
    name, _, elsewhere = target.key.name.rpartition(".")
    if name and elsewhere and not reader.find(*target):  # a pod's own name may have dots
        target = target._replace(key=Key(elsewhere, name))
    return Destination(target, port, (parts[3] or "TCP").upper())


def explain_reach(reader: Reader, source: Target, to: Destination) -> Finding:
    inquiry, client = inquire(reader), _pod_of(reader, source)
    server = reader.require(to.target) if to.target.resource == SERVICES else _pod_of(reader, to.target)
    for pod in (client, server):
        if pod["kind"] == PODS.kind and not dig(pod, "status", "podIP"):
            cause = inquiry.explain(PODS, pod)
            return Finding(
                f"{title(client)} cannot reach {title(server)}: {title(pod)} has no address.", causes=[cause]
            )
    if to.target.resource == SERVICES:
        return _through_service(inquiry, client, server, to)
    flow = Flow(_peer(inquiry, client), _peer(inquiry, server), _pod_port(server, to), to.protocol)
    return _judge(inquiry, client, f"{title(server)} on {flow.port}/{flow.protocol}", [flow])


def _pod_of(reader: Reader, target: Target) -> Object:
    """A workload stands for one of its pods, as in `kubectl exec deploy/web`."""
    obj = reader.require(target)
    if target.resource == PODS:
        return obj
    if str(target.resource) not in WORKLOADS:
        raise ClusterError(f"{target} is not a pod, and has none. Traffic goes from a pod to a pod or a Service.")
    selector = obj["spec"]["selector"]
    text = pairs(selector) if target.resource == REPLICATION_CONTROLLERS else format_label_selector(selector)
    pods = reader.all(PODS, target.key.namespace, labelSelector=text)
    if not pods:
        raise ClusterError(f"{target} has no pods. See `minik8s why {target.resource.kind.lower()}/{target.key.name}`.")
    return max(pods, key=lambda pod: (is_active(pod), "podIP" in pod["status"]))


def _pod_port(pod: Object, to: Destination) -> int:
    if isinstance(to.port, int):
        return to.port
    ports = [port for container in pod["spec"]["containers"] for port in container.get("ports", ())]
    if len(matching := [port for port in ports if to.port in (None, port.get("name"))]) != 1:
        raise ClusterError(f"say which port of {title(pod)} by its number, as in pod/{name_of(pod)}:80")
    return int(matching[0]["containerPort"])


def _through_service(inquiry: Inquiry, client: Object, service: Object, to: Destination) -> Finding:
    ports, failure = service["spec"].get("ports", []), f"{title(client)} cannot reach {title(service)}"
    if service["spec"].get("type") == "ExternalName":
        raise ClusterError(f"{title(service)} is another name for {service['spec']['externalName']}. Ask about that.")
    offered = listed([f"{port['port']}/{port['protocol']}" for port in ports]) or "none"
    if to.port is None and len(ports) != 1:
        raise ClusterError(f"say which port of {title(service)}, as in svc/{name_of(service)}:80. It has: {offered}.")
    field = "name" if isinstance(to.port, str) else "port"
    if not (port := ports[0] if to.port is None else find_port(service, field, to.port, to.protocol)):
        return Finding(f"{failure}: it has no port {to.port}/{to.protocol}.", [f"Its ports: {offered}."])
    if not (flows := _flows(inquiry, client, service, port)):
        return Finding(f"{failure}: no endpoint serves it there.", causes=[explain_service(inquiry, service)])
    finding = _judge(inquiry, client, f"{title(service)} on {port['port']}/{port['protocol']}", flows)
    if blocked := _blocked_dns(inquiry, client):
        summary = f"{finding.summary[:-1]}, but only by its address." if finding.is_well else finding.summary
        return Finding(summary, finding.details, blocked, finding.commands)
    return finding


def _flows(inquiry: Inquiry, client: Object, service: Object, port: Object) -> list[Flow]:
    only_on = node_of(client) if service["spec"].get("internalTrafficPolicy") == "Local" else None
    pods = {dig(pod, "status", "podIP"): pod for pod in inquiry.all(PODS, namespace_of(service)) if is_active(pod)}
    source, ends = _peer(inquiry, client), backends(slices_of(inquiry, service), port, only_on)
    if service["spec"].get("clusterIP") == "None":  # the name leads straight to the pods, and nothing maps the port
        ends = [end._replace(port=port["port"]) for end in ends]
    peers = (_peer(inquiry, pods[end.address]) if end.address in pods else Peer(end.address) for end in ends)
    return [Flow(source, peer, end.port, port["protocol"]) for peer, end in zip(peers, ends, strict=True)]


def _blocked_dns(inquiry: Inquiry, client: Object) -> list[Finding]:
    dns = inquiry.reader.find(SERVICES, _DNS)
    if not (dns and (port := find_port(dns, "port", 53, "UDP"))):
        return []
    if not (flows := _flows(inquiry, client, dns, port)):
        return [Finding("Names do not resolve.", causes=[explain_service(inquiry, dns)])]
    finding = _judge(inquiry, client, "the cluster's DNS on 53/UDP", flows)
    return [] if finding.is_well else [finding]


def _peer(inquiry: Inquiry, pod: Object) -> Peer:
    address, node = pod["status"]["podIP"], node_of(pod)
    if pod["spec"].get("hostNetwork"):
        return Peer(address, node)
    namespace = next(obj for obj in inquiry.all(NAMESPACES) if name_of(obj) == namespace_of(pod))
    return Peer(address, node, pod, labels_of(namespace))


def _judge(inquiry: Inquiry, client: Object, destination: str, flows: list[Flow]) -> Finding:
    policies, allowed = inquiry.all(NETWORK_POLICIES), 0
    reasons: defaultdict[tuple[Direction, str], dict[str, None]] = defaultdict(dict)
    commands: dict[str, None] = {}
    for flow in flows:
        verdicts = [check(direction, flow, policies) for direction in _DIRECTIONS]
        allowed += all(verdict.allowed for verdict in verdicts)
        for verdict, end in zip(verdicts, (flow.source, flow.target), strict=True):
            reasons[verdict.direction, _in_words(verdict, flow)][name_of(end.pod) if end.pod else end.address] = None
            commands |= dict.fromkeys(describe(policy) for policy in verdict.policies if not verdict.allowed)
    way = {"Egress": "Out of", "Ingress": "Into"}
    details = [f"{way[direction]} {listed(list(ends))}: {words}" for (direction, words), ends in reasons.items()]
    if allowed == len(flows):
        if refusal := not_listening(inquiry, flows[0].target.pod, flows[0].port, flows[0].protocol):
            return Finding(f"{title(client)} is refused by {destination}: nothing listens there.", details + refusal)
        return Finding(f"{title(client)} can reach {destination}.", details, is_well=True)
    extent = f"can reach only {allowed} of {len(flows)} endpoints of" if allowed else "cannot reach"
    return Finding(f"{title(client)} {extent} {destination}.", details, commands=list(commands))


def _in_words(verdict: Verdict, flow: Flow) -> str:
    names = listed([f"{namespace_of(policy)}/{name_of(policy)}" for policy in verdict.policies])
    if verdict.allowed:
        return f"allowed by the NetworkPolicy {names}." if names else "allowed, since no NetworkPolicy applies."
    toward, other = ("to", flow.target) if verdict.direction == "Egress" else ("from", flow.source)
    who = other.address
    if other.pod:
        who = f"a pod in {namespace_of(other.pod)} with {pairs(labels_of(other.pod)) or 'no labels'}"
    traffic = f"{flow.port}/{flow.protocol} {toward} {who}"
    return f"denied. The NetworkPolicy {names} isolates it, and no rule allows {traffic}."
