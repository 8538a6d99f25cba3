"""NetworkPolicy."""

from collections.abc import Iterator

from minik8s.api.objects import Object
from minik8s.api.selectors import format_label_selector

from ...registry.columns import AGE, NAME, Column
from ...registry.invalid import Errors, forbidden, invalid, required
from ...registry.strategy import Strategy
from ...schema.defaults import default_values, defaults_for
from ..address_rules import cidr_warnings, parse_cidr, validate_cidr
from ..cells import NONE
from ..rules import each, one_of, port_number, port_or_name, validate_label_selector

_DIRECTIONS = (("ingress", "from"), ("egress", "to"))

default_values("networking.v1.NetworkPolicyPort", protocol="TCP")


@defaults_for("networking.v1.NetworkPolicySpec")
def _policy_types(spec: Object) -> None:
    spec.setdefault("policyTypes", ["Ingress", "Egress"] if "egress" in spec else ["Ingress"])


def _peers(spec: Object) -> Iterator[tuple[str, Object]]:
    for direction, side in _DIRECTIONS:
        for path, rule in each(spec, direction, "spec"):
            yield from each(rule, side, path)


class NetworkPolicyStrategy(Strategy):
    serves = ("networking.k8s.io", "v1", "networkpolicies")
    has_generation = finalizers_need_domain = True
    columns = (NAME, Column("Pod-Selector", lambda obj: format_label_selector(obj["spec"]["podSelector"]) or NONE), AGE)

    def validate(self, obj: Object) -> Errors:
        spec = obj["spec"]
        yield from validate_label_selector(spec["podSelector"], "spec.podSelector")
        for direction, _ in _DIRECTIONS:
            for path, rule in each(spec, direction, "spec"):
                for here, port in each(rule, "ports", path):
                    yield from _port_errors(port, here)
        for path, peer in _peers(spec):
            yield from _peer_errors(peer, path)
        if len(spec["policyTypes"]) > 2:
            yield invalid("spec.policyTypes", spec["policyTypes"], "may not specify more than two policyTypes")
            return
        for path, type_ in each(spec, "policyTypes", "spec"):
            yield from one_of(path, type_, ("Ingress", "Egress"))

    def warnings(self, obj: Object, old: Object | None) -> Iterator[str]:
        for path, peer in _peers(obj["spec"]):
            if block := peer.get("ipBlock"):
                for here, cidr in ((f"{path}.ipBlock.cidr", block["cidr"]), *each(block, "except", f"{path}.ipBlock")):
                    yield from cidr_warnings(here, cidr)


def _port_errors(port: Object, path: str) -> Errors:
    yield from one_of(f"{path}.protocol", port["protocol"], ("TCP", "UDP", "SCTP"))
    if (first := port.get("port")) is not None:
        yield from port_or_name(f"{path}.port", first)
    if (last := port.get("endPort")) is None:
        return
    if isinstance(first, int):
        if last < first:
            yield invalid(f"{path}.endPort", first, "must be greater than or equal to `port`")
        yield from port_number(f"{path}.endPort", last)
    else:
        why = "not specified" if first is None else "non-numeric"
        yield invalid(f"{path}.endPort", last, f"may not be specified when `port` is {why}")


def _peer_errors(peer: Object, path: str) -> Errors:
    for name in ("podSelector", "namespaceSelector"):
        yield from validate_label_selector(peer.get(name), f"{path}.{name}")
    if not peer:
        yield required(path, "must specify a peer")
    elif "ipBlock" in peer:
        yield from _block_errors(peer["ipBlock"], f"{path}.ipBlock")
        if len(peer) > 1:
            yield forbidden(path, "may not specify both ipBlock and another peer")


def _block_errors(block: Object, path: str) -> Errors:
    if (whole := parse_cidr(block["cidr"])) is None:
        yield from validate_cidr(f"{path}.cidr", block["cidr"]) if block["cidr"] else [required(f"{path}.cidr")]
        return
    for here, text in each(block, "except", path):
        if (part := parse_cidr(text)) is None:
            yield from validate_cidr(here, text)
        elif part.ip not in whole.network or part.network.prefixlen <= whole.network.prefixlen:
            yield invalid(here, text, "must be a strict subset of `cidr`")
