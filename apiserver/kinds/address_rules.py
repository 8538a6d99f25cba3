"""IP addresses and ranges in fields. Old fields accept sloppy spellings with a warning; new ones refuse them."""

import re
from collections.abc import Iterator
from functools import lru_cache
from ipaddress import IPv4Address, IPv4Interface, IPv6Address, IPv6Interface, ip_address, ip_interface

from minik8s.api.formats import is_local_multicast

from ..registry.invalid import Errors, invalid

Address = IPv4Address | IPv6Address
Interface = IPv4Interface | IPv6Interface

NOT_AN_IP = "must be a valid IP address, (e.g. 10.9.8.7 or 2001:db8::ffff)"
NOT_A_CIDR = "must be a valid CIDR value, (e.g. 10.9.8.0/24 or 2001:db8::/64)"
_LONGEST = 100
_LEADING_ZEROS = re.compile(r"(?<![0-9a-fA-F])0+(?=[0-9]+(?:\.|$))")


def parse_ip(text: str) -> Address | None:
    """As Kubernetes reads it: `010.0.0.1` and `::ffff:10.0.0.1` are both 10.0.0.1."""
    return _parse_ip(text) if len(text) <= _LONGEST and "%" not in text else None


@lru_cache(maxsize=16384)
def _parse_ip(text: str) -> Address | None:
    try:
        address = ip_address(_LEADING_ZEROS.sub("", text))
    except ValueError:
        return None
    return (address.ipv4_mapped or address) if isinstance(address, IPv6Address) else address


def parse_cidr(text: str) -> Interface | None:
    """An interface and not a network, since the address may have bits set beyond the prefix."""
    host, _, length = text.partition("/")
    if (address := parse_ip(host)) is None or not re.fullmatch("[0-9]{1,10}", length):
        return None
    bits = int(length) - (96 if address.version == 4 and ":" in host else 0)
    return ip_interface((address.packed, bits)) if 0 <= bits <= address.max_prefixlen else None


def family_of(text: str) -> str | None:
    address = parse_ip(text)
    return None if address is None else f"IPv{address.version}"


def validate_ip(path: str, text: str) -> Errors:
    if parse_ip(text) is None:
        yield invalid(path, text, NOT_AN_IP)


def canonical_ip(text: str) -> tuple[str, ...]:
    if (address := parse_ip(text)) is None:
        return (NOT_AN_IP,)
    return () if str(address) == text else (f'must be in canonical form ("{address}")',)


def validate_cidr(path: str, text: str) -> Errors:
    if parse_cidr(text) is None:
        yield invalid(path, text, NOT_A_CIDR)


def validate_endpoint_ip(path: str, text: str) -> Errors:
    """An address that traffic is sent to must mean the same on every node."""
    if (address := parse_ip(text)) is None:
        yield invalid(path, text, "must be a valid IP address")
    elif address.is_unspecified:
        yield invalid(path, text, f"may not be unspecified ({text})")
    elif address.is_loopback:
        yield invalid(path, text, "may not be in the loopback range (127.0.0.0/8, ::1/128)")
    elif address.is_link_local:
        yield invalid(path, text, "may not be in the link-local range (169.254.0.0/16, fe80::/10)")
    elif is_local_multicast(address):
        yield invalid(path, text, "may not be in the link-local multicast range (224.0.0.0/24, ff02::/10)")


def ip_warnings(path: str, text: str) -> Iterator[str]:
    if (address := parse_ip(text)) is not None and str(address) != text:
        yield _misspelled(path, "address", text, str(address))


def cidr_warnings(path: str, text: str) -> Iterator[str]:
    if (cidr := parse_cidr(text)) is None:
        return
    if cidr.ip != cidr.network.network_address:
        choices = f'"{cidr.network}" or "{cidr.ip}/{cidr.max_prefixlen}"'
        yield f'{path}: CIDR value "{text}" is ambiguous in this context (should be {choices}?)'
    if str(cidr) != text:
        yield _misspelled(path, "CIDR value", text, str(cidr.network))


def _misspelled(path: str, what: str, text: str, canonical: str) -> str:
    if ":" in canonical:
        return f'{path}: IPv6 {what} "{text}" should be in RFC 5952 canonical format ("{canonical}")'
    subject = f'non-standard {"IP address" if what == "address" else what} "{text}"'
    return f'{path}: {subject} will be considered invalid in a future Kubernetes release: use "{canonical}"'
