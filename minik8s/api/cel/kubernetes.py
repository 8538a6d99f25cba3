"""The functions that Kubernetes adds: quantities, URLs, addresses, versions and formats."""

import operator
import re
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from ipaddress import IPv4Address, IPv4Interface, IPv6Address, IPv6Interface, ip_address, ip_interface
from typing import Any
from urllib.parse import SplitResult, parse_qs, quote, urlsplit

from ..formats import FORMATS, as_prefix, is_local_multicast, is_uri, parses
from ..names import Rule, dns_1035_label, dns_label, dns_subdomain, label_value, qualified_name
from ..quantity import parse_quantity
from .overloads import Table
from .values import Format, Optional, Semver

Address = IPv4Address | IPv6Address
Range = IPv4Interface | IPv6Interface
_NUMBER, _WORD = "(0|[1-9][0-9]{0,17})", "(?:0|[1-9][0-9]{0,17}|[0-9]*[-a-zA-Z][-0-9a-zA-Z]*)"
_SEMVER = rf"{_NUMBER}\.{_NUMBER}\.{_NUMBER}(?:-({_WORD}(?:\.{_WORD})*))?(?:\+[-0-9a-zA-Z]+(?:\.[-0-9a-zA-Z]+)*)?"


def _compare(left: Any, right: Any) -> int:
    return int(left > right) - int(left < right)


def _is_integer(amount: Fraction) -> bool:
    return amount.denominator == 1 and abs(amount) < 2**63


def _as_integer(amount: Fraction) -> int:
    if not _is_integer(amount):
        raise ValueError("cannot convert value to integer")
    return int(amount)


def _url(text: str) -> SplitResult:
    if not is_uri(text):
        raise ValueError(f'URL parse error during conversion from string: parse "{text}": invalid URI for request')
    return urlsplit(text)


def _host_and_port(url: SplitResult) -> tuple[str, str]:
    host, colon, port = url.netloc.rpartition("@")[2].rpartition(":")
    return (host, port) if colon and not port.endswith("]") else (host + colon + port, "")


def _address(text: str) -> Address:
    if "%" in text or not parses(ip_address)(text) or getattr(ip_address(text), "ipv4_mapped", None):
        raise ValueError(f'IP Address "{text}" parse error during conversion from string')
    return ip_address(text)


def _range(text: str) -> Range:
    host, _, length = text.partition("/")
    if not re.fullmatch("0|[1-9][0-9]{0,2}", length) or not parses(_address)(host) or not parses(ip_interface)(text):
        raise ValueError(f'network address "{text}" parse error during conversion from string')
    return ip_interface(text)


def _is_global_unicast(address: Address) -> bool:
    special = address.is_unspecified, address.is_loopback, address.is_multicast, address.is_link_local
    return not any(special) and str(address) != "255.255.255.255"


def _contains(outer: Range, inner: Range) -> bool:
    return inner.ip in outer.network and inner.network.prefixlen >= outer.network.prefixlen


def _semver(text: str, normalize: bool = False) -> Semver:
    """To normalize is to take `v01.2` for `1.2.0`."""
    if normalize and (loose := re.fullmatch(r"v?([0-9]{1,18}(?:\.[0-9]{1,18}){0,2})([-+].*)?", text)):
        numbers = [*map(int, loose[1].split(".")), 0, 0][:3]
        text = ".".join(map(str, numbers)) + (loose[2] or "")
    if not (match := re.fullmatch(_SEMVER, text)):
        raise ValueError(f'"{text}" is not a semantic version')
    words = tuple((False, int(word)) if word.isdigit() else (True, word) for word in (match[4] or "").split("."))
    return Semver(int(match[1]), int(match[2]), int(match[3]), not match[4], words)


def _in_format(name: str) -> Rule:
    return lambda text: () if FORMATS[name](text) else (f"invalid {name}",)


_NAMES = {"dns1123Label": dns_label, "dns1123Subdomain": dns_subdomain, "dns1035Label": dns_1035_label}
_RULES: dict[str, Callable[[str], tuple[str, ...]]] = {
    **_NAMES,
    **{f"{name}Prefix": as_prefix(rule) for name, rule in _NAMES.items()},
    **{name: _in_format(name) for name in ("uri", "uuid", "byte", "date", "datetime")},
    "qualifiedName": qualified_name,
    "labelValue": label_value,
}


def _named_format(name: str) -> Optional:
    return Optional(True, Format(name)) if name in _RULES else Optional()


def _validate(format_: Format, text: str) -> Optional:
    return Optional(True, list(complaints)) if (complaints := _RULES[format_.name](text)) else Optional()


FUNCTIONS: Table = {
    **{f"{type_}.isGreaterThan({type_}) -> bool": operator.gt for type_ in ("Quantity", "Semver")},
    **{f"{type_}.isLessThan({type_}) -> bool": operator.lt for type_ in ("Quantity", "Semver")},
    **{f"{type_}.compareTo({type_}) -> int": _compare for type_ in ("Quantity", "Semver")},
    "quantity(string) -> Quantity": lambda text: parse_quantity(text).value,
    "isQuantity(string) -> bool": parses(parse_quantity),
    "sign(Quantity) -> int": lambda amount: _compare(amount, 0),
    "Quantity.isInteger() -> bool": _is_integer,
    "Quantity.asInteger() -> int": _as_integer,
    "Quantity.asApproximateFloat() -> double": float,
    **{f"Quantity.add({other}) -> Quantity": operator.add for other in ("Quantity", "int")},
    **{f"Quantity.sub({other}) -> Quantity": operator.sub for other in ("Quantity", "int")},
    "url(string) -> URL": _url,
    "isURL(string) -> bool": is_uri,
    "URL.getScheme() -> string": lambda url: url.scheme,
    "URL.getHost() -> string": lambda url: url.netloc.rpartition("@")[2],
    "URL.getHostname() -> string": lambda url: _host_and_port(url)[0].strip("[]"),
    "URL.getPort() -> string": lambda url: _host_and_port(url)[1],
    "URL.getEscapedPath() -> string": lambda url: quote(url.path, "/%$&+,:;=@!'()*[]"),
    "URL.getQuery() -> map(string, list(string))": lambda url: parse_qs(url.query, keep_blank_values=True),
    "ip(string) -> IP": _address,
    "isIP(string) -> bool": parses(_address),
    "ip.isCanonical(string) -> bool": lambda text: str(_address(text)) == text,
    "string(IP) -> string": str,
    "IP.family() -> int": lambda address: address.version,
    "IP.isUnspecified() -> bool": lambda address: address.is_unspecified,
    "IP.isLoopback() -> bool": lambda address: address.is_loopback,
    "IP.isLinkLocalUnicast() -> bool": lambda address: address.is_link_local,
    "IP.isLinkLocalMulticast() -> bool": is_local_multicast,
    "IP.isGlobalUnicast() -> bool": _is_global_unicast,
    "cidr(string) -> CIDR": _range,
    "isCIDR(string) -> bool": parses(_range),
    "string(CIDR) -> string": str,
    "CIDR.ip() -> IP": lambda cidr: cidr.ip,
    "CIDR.masked() -> CIDR": lambda cidr: ip_interface(str(cidr.network)),
    "CIDR.prefixLength() -> int": lambda cidr: cidr.network.prefixlen,
    "CIDR.containsIP(IP) -> bool": lambda cidr, address: address in cidr.network,
    "CIDR.containsIP(string) -> bool": lambda cidr, text: _address(text) in cidr.network,
    "CIDR.containsCIDR(CIDR) -> bool": _contains,
    "CIDR.containsCIDR(string) -> bool": lambda cidr, text: _contains(cidr, _range(text)),
    "semver(string) -> Semver": _semver,
    "semver(string, bool) -> Semver": _semver,
    "isSemver(string) -> bool": parses(_semver),
    "isSemver(string, bool) -> bool": lambda text, normalize: parses(partial(_semver, normalize=normalize))(text),
    **{f"Semver.{part}() -> int": operator.attrgetter(part) for part in ("major", "minor", "patch")},
    **{f"format.{name}() -> Format": partial(Format, name) for name in _RULES},
    "format.named(string) -> optional_type(Format)": _named_format,
    "Format.validate(string) -> optional_type(list(string))": _validate,
}
