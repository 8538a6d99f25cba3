"""A Service's cluster IPs and their families, on a cluster that has IPv4 alone."""

from minik8s.api.objects import Object

from ...registry.invalid import Errors, invalid
from ..address_rules import family_of, validate_ip
from ..rules import distinct, each, one_of
from .service_types import is_headless

_FAMILIES = ("IPv4", "IPv6")
_NEEDS_DUAL_STACK = "must be 'RequireDualStack' or 'PreferDualStack' when multiple {} are specified"


def settle_families(spec: Object, old: Object) -> Errors:
    """Fills in `ipFamilyPolicy` and `ipFamilies`, or says why this cluster cannot give what is asked for."""
    # Such a Service is only a name for endpoints that its owner writes, so it may be of any family.
    only_a_name = is_headless(spec) and "selector" not in spec
    policy = spec.setdefault("ipFamilyPolicy", "RequireDualStack" if only_a_name else "SingleStack")
    if errors := list(_malformed(spec)):
        yield from errors
        return
    if policy == "SingleStack" and spec.get("ipFamilies", ()) == old.get("ipFamilies"):
        spec["ipFamilies"] = spec["ipFamilies"][:1]
    if errors := list(_against_policy(spec, old)):
        yield from errors
        return
    families = spec.setdefault("ipFamilies", ["IPv4"])
    if only_a_name:
        families += [family for family in _FAMILIES if family not in families and policy != "SingleStack"]
        return
    if policy == "RequireDualStack":
        yield invalid("spec.ipFamilyPolicy", policy, "this cluster is not configured for dual-stack services")
    if "IPv6" in families:
        yield invalid(f"spec.ipFamilies[{families.index('IPv6')}]", "IPv6", "not configured on this cluster")


def _malformed(spec: Object) -> Errors:
    addresses, families = spec.get("clusterIPs", []), spec.get("ipFamilies", [])
    if addresses and "clusterIP" not in spec:
        yield invalid("spec.clusterIPs", addresses, "must be empty when `clusterIP` is not specified")
    elif addresses and addresses[0] != spec["clusterIP"]:
        yield invalid("spec.clusterIPs", addresses, "first value must match `clusterIP`")
    for index, family in enumerate(families):
        yield from one_of(f"spec.ipFamilies[{index}]", family, _FAMILIES)
    yield from distinct(each(spec, "ipFamilies", "spec"))
    yield from one_of(
        "spec.ipFamilyPolicy", spec["ipFamilyPolicy"], ("PreferDualStack", "RequireDualStack", "SingleStack")
    )
    yield from _malformed_addresses(addresses, families)


def _malformed_addresses(addresses: list[str], families: list[str]) -> Errors:
    if len(addresses) > 2:
        yield invalid("spec.clusterIPs", addresses, "may only hold up to 2 values")
    if addresses[:1] == ["None"]:
        if len(addresses) > 1:
            yield invalid("spec.clusterIPs", addresses, "'None' must be the first and only value")
        return
    actual = [family_of(address) for address in addresses]
    if None in actual:
        for index, address in enumerate(addresses):
            yield from validate_ip(f"spec.clusterIPs[{index}]", address)
        return
    if len(actual) > 1 and len(set(actual)) == 1:
        yield invalid("spec.clusterIPs", addresses, "may specify no more than one IP for each IP family")
    for index, (address, family) in enumerate(zip(addresses, families, strict=False)):
        if family in _FAMILIES and family != actual[index]:
            detail = f"expected an {family} value as indicated by `ipFamilies[{index}]`"
            yield invalid(f"spec.clusterIPs[{index}]", address, detail)


def _against_policy(spec: Object, old: Object) -> Errors:
    policy, addresses, families = spec["ipFamilyPolicy"], spec.get("clusterIPs", []), spec.get("ipFamilies", [])
    if policy == "SingleStack":
        for what, values in (("cluster IPs", addresses), ("IP families", families)):
            if len(values) == 2:
                yield invalid("spec.ipFamilyPolicy", policy, _NEEDS_DUAL_STACK.format(what))
    elif 0 < len(families) < len(old.get("ipFamilies", ())):
        yield invalid("spec.ipFamilyPolicy", policy, "must be 'SingleStack' to release the secondary IP family")
    for index, address in enumerate(addresses):
        if index >= len(families) and family_of(address) == "IPv6":
            yield invalid(f"spec.clusterIPs[{index}]", addresses, "IPv6 is not configured on this cluster")
