"""Whether NetworkPolicies let a connection through, and which of them decide that."""

from collections.abc import Iterable, Mapping
from ipaddress import ip_address, ip_network
from typing import Literal, NamedTuple

from .objects import EMPTY, Object, labels_of, namespace_of
from .selectors import from_label_selector

Direction = Literal["Ingress", "Egress"]


class Peer(NamedTuple):
    """One end of a connection. A node has no `pod`, and nor has a pod on its node's network."""

    address: str
    node: str = ""
    pod: Object | None = None
    namespace_labels: Mapping[str, str] = EMPTY


class Flow(NamedTuple):
    """A connection as policies see it: after a Service's address has been replaced with a pod's."""

    source: Peer
    target: Peer
    port: int
    protocol: str = "TCP"


class Verdict(NamedTuple):
    allowed: bool
    direction: Direction
    policies: tuple[Object, ...] = ()
    """Those that allow the flow or, if it is denied, those that isolate the pod. None if nothing isolates it."""


def decide(flow: Flow, policies: Iterable[Object]) -> Verdict:
    """A flow must be allowed both to leave its source and to enter its target. Gives the side that has most to say."""
    policies = list(policies)
    leaving, entering = check("Egress", flow, policies), check("Ingress", flow, policies)
    return leaving if not leaving.allowed or not entering.policies else entering


def check(direction: Direction, flow: Flow, policies: Iterable[Object]) -> Verdict:
    """Policies only ever allow. A pod that none selects is open, and one that some select gets their union."""
    subject, other = (flow.target, flow.source) if direction == "Ingress" else (flow.source, flow.target)
    from_own_node = direction == "Ingress" and other.pod is None and other.node and other.node == subject.node
    if subject.pod is None or subject.address == other.address or from_own_node:
        return Verdict(True, direction)
    isolating = tuple(policy for policy in policies if isolates(policy, subject.pod, direction))
    allowing = tuple(policy for policy in isolating if _allows(policy, direction, other, flow))
    return Verdict(bool(allowing or not isolating), direction, allowing or isolating)


def isolates(policy: Object, pod: Object, direction: Direction) -> bool:
    return (
        namespace_of(policy) == namespace_of(pod)
        and direction in policy["spec"].get("policyTypes", ("Ingress",))
        and from_label_selector(policy["spec"].get("podSelector") or {}).matches(labels_of(pod))
    )


def _allows(policy: Object, direction: Direction, other: Peer, flow: Flow) -> bool:
    """In a rule, an empty list of peers or of ports stands for all."""
    for rule in policy["spec"].get(direction.lower()) or ():
        peers, ports = rule.get("from" if direction == "Ingress" else "to"), rule.get("ports")
        if (not peers or any(_names_peer(peer, namespace_of(policy), other) for peer in peers)) and (
            not ports or any(_names_port(port, flow) for port in ports)
        ):
            return True
    return False


def _names_peer(entry: Object, namespace: str, peer: Peer) -> bool:
    if block := entry.get("ipBlock"):
        return is_in_range(peer.address, block["cidr"]) and not any(
            is_in_range(peer.address, cidr) for cidr in block.get("except") or ()
        )
    if peer.pod is None:
        return False
    if (namespaces := entry.get("namespaceSelector")) is None:
        in_namespace = namespace_of(peer.pod) == namespace
    else:
        in_namespace = from_label_selector(namespaces).matches(peer.namespace_labels)
    return in_namespace and from_label_selector(entry.get("podSelector") or {}).matches(labels_of(peer.pod))


def is_in_range(address: str, cidr: str) -> bool:
    try:
        return ip_address(address) in ip_network(cidr, strict=False)
    except ValueError:  # the API server still accepts leading zeros
        return False


def _names_port(entry: Object, flow: Flow) -> bool:
    if entry.get("protocol", "TCP") != flow.protocol:
        return False
    if (port := entry.get("port")) is None:
        return True
    if isinstance(port, int):
        return bool(port <= flow.port <= entry.get("endPort", port))
    spec = flow.target.pod["spec"] if flow.target.pod else EMPTY
    return any(
        (declared.get("name"), declared["containerPort"], declared.get("protocol", "TCP"))
        == (port, flow.port, flow.protocol)
        for container in (*spec.get("containers", ()), *spec.get("initContainers", ()))
        for declared in container.get("ports", ())
    )
