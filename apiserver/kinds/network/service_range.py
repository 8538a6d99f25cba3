"""ServiceCIDR, a range for cluster IPs, and IPAddress, one address that is taken."""

from minik8s.api.names import dns_subdomain, path_segment
from minik8s.api.objects import Key, Object, name_of
from minik8s.api.resources import SERVICES

from ...registry.call import Call
from ...registry.columns import AGE, NAME, Column
from ...registry.invalid import Errors, invalid, required
from ...registry.strategy import Strategy
from ..address_rules import NOT_A_CIDR, canonical_ip, parse_cidr
from ..rules import each, if_set, immutable, must_follow
from .allocation import claim_address, cluster_ip_of


def _parent(address: Object) -> str:
    parent = address["spec"]["parentRef"]
    resource = ".".join(filter(None, (parent["resource"], parent.get("group")))).lower()
    return "/".join(filter(None, (resource, parent.get("namespace"), parent["name"])))


class IPAddressStrategy(Strategy):
    serves = ("networking.k8s.io", "v1", "ipaddresses")
    name_rule = staticmethod(canonical_ip)
    finalizers_need_domain = True
    columns = (NAME, Column("ParentRef", _parent))

    def validate(self, obj: Object) -> Errors:
        if (parent := obj["spec"].get("parentRef")) is None:
            yield required("spec.parentRef")
            return
        yield from if_set(dns_subdomain, "spec.parentRef.group", parent.get("group"))
        for name in ("resource", "name"):
            yield from must_follow(path_segment, f"spec.parentRef.{name}", parent.get(name))
        yield from if_set(path_segment, "spec.parentRef.namespace", parent.get("namespace"))

    def validate_update(self, obj: Object, old: Object) -> Errors:
        yield from self.validate(obj)
        yield from immutable("spec.parentRef", obj["spec"].get("parentRef"), old["spec"]["parentRef"])

    def removed(self, call: Call, obj: Object) -> None:
        """An address that a Service still has comes back at once, or a second Service could get it."""
        parent = obj["spec"]["parentRef"]
        key = Key(parent.get("namespace", ""), parent["name"])
        service = call.registry.collection(SERVICES).get(str(key))
        if service and cluster_ip_of(service.object()) == name_of(obj):
            claim_address(call, name_of(obj), key)


class ServiceCIDRStrategy(Strategy):
    serves = ("networking.k8s.io", "v1", "servicecidrs")
    finalizers_need_domain = True
    columns = (NAME, Column("CIDRs", lambda obj: ",".join(obj["spec"]["cidrs"])), AGE)

    def validate(self, obj: Object) -> Errors:
        cidrs = obj["spec"].get("cidrs", [])
        if not cidrs:
            yield required("spec.cidrs", "at least one CIDR required")
        elif len(cidrs) > 2:
            yield invalid("spec.cidrs", cidrs, "may only hold up to 2 values")
        else:
            for path, text in each(obj["spec"], "cidrs", "spec"):
                yield from _range_errors(path, text)
            if len(cidrs) == 2 and {cidr.version for cidr in map(parse_cidr, cidrs) if cidr} != {4, 6}:
                detail = "may specify no more than one IP for each IP family, i.e 192.168.0.0/24 and 2001:db8::/64"
                yield invalid("spec.cidrs", cidrs, detail)

    def validate_update(self, obj: Object, old: Object) -> Errors:
        """A range of the other family may be added. Nothing else may change."""
        cidrs, before = obj["spec"].get("cidrs", []), old["spec"]["cidrs"]
        if not len(before) <= len(cidrs) <= 2:
            yield from immutable("spec.cidrs", cidrs, before)
        elif cidrs[: len(before)] == before:
            yield from self.validate(obj)
        else:
            for index, (new, previous) in enumerate(zip(cidrs, before, strict=False)):
                yield from immutable(f"spec.cidrs[{index}]", new, previous)


def _range_errors(path: str, text: str) -> Errors:
    if (cidr := parse_cidr(text)) is None:
        yield invalid(path, text, NOT_A_CIDR)
    elif cidr.ip != cidr.network.network_address:
        yield invalid(path, text, "must not have bits set beyond the prefix length")
    elif str(cidr) != text:
        yield invalid(path, text, f'must be in canonical form ("{cidr}")')
