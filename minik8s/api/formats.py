"""The formats and the patterns that a schema or a CEL rule may ask of a string."""

import ipaddress
import re
from collections.abc import Callable
from datetime import date
from functools import lru_cache
from typing import Any
from urllib.parse import urlsplit

from .names import Rule, dns_label, dns_subdomain
from .times import parse_duration

_UUID = "(?i)[0-9a-f]{8}-?[0-9a-f]{4}-?%s[0-9a-f]{3}-?%s[0-9a-f]{3}-?[0-9a-f]{12}"
_HEX, _OCTET = "[0-9a-f]", r"\s*(25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)\s*"
_HOST_LABEL = r"[\pL\pS\d]([-\pL\pS\d]{0,61}[\pL\pS\d])?"
_TIME_OF_DAY = r"(?i)t([01]\d|2[0-3]):[0-5]\d:[0-5]\d(.\d+)?(z|[-+]\d\d:\d\d)"
_SECONDS_IN = {
    "ns|nano.*": 1e-9,
    "us|µs|micro.*": 1e-6,
    "ms|milli.*": 1e-3,
    "s|sec.*": 1,
    "m|min.*": 60,
    "h|hr|hour.*": 3600,
    "d|day.*": 86400,
    "w|wk|week.*": 7 * 86400,
}


@lru_cache(maxsize=1024)
def compile_pattern(pattern: str) -> Any:
    """RE2 has Go's syntax, and like Go takes linear time, so no pattern can stall the server. Raises ValueError."""
    import re2

    options = re2.Options()
    options.log_errors, options.never_capture = False, True
    try:
        return re2.compile(pattern, options)
    except re2.error as error:
        raise ValueError(f"error parsing regexp: {error.args[0].decode(errors='replace')}") from None


def has_match(pattern: str, text: str) -> bool:
    return compile_pattern(pattern).search(text.encode()) is not None  # with bytes, no offsets need converting


def parses(parse: Callable[[str], object]) -> Callable[[str], bool]:
    def check(text: str) -> bool:
        try:
            parse(text)
        except ValueError:
            return False
        return True

    return check


def parse_loose_duration(text: str) -> float:
    """Seconds in a duration as Go spells it, or as in `3 days`."""
    if parses(parse_duration)(text):
        return parse_duration(text)
    terms = [
        float(number) * seconds
        for number, unit in re.findall(r"(?<![0-9])([0-9]+)\s*([a-zµ]+)", text.lower())
        for units, seconds in _SECONDS_IN.items()
        if re.fullmatch(units, unit)
    ]
    if not terms:
        raise ValueError(f"unable to parse {text} as duration")
    return sum(terms)


def is_uri(text: str) -> bool:
    """An absolute URL, or an absolute path."""
    if not parses(urlsplit)(text) or re.search(r"[\0-\x1f\x7f]|^ ", text):
        return False
    url = urlsplit(text)
    has_sound_host = _matches(r"(.*@)?(\[.*\]|[^ :]*)(:\d*)?")(url.netloc)
    has_sound_escapes = not re.search("%(?![0-9a-fA-F]{2})", url.path)
    return bool(url.scheme or text.startswith("/")) and has_sound_host and has_sound_escapes


def is_local_multicast(address: ipaddress.IPv4Address | ipaddress.IPv6Address) -> bool:
    octets = address.packed
    return octets[:3] == b"\xe0\0\0" if address.version == 4 else (octets[0], octets[1] & 0x0F) == (0xFF, 2)


def as_prefix(rule: Rule) -> Rule:
    """The rule for the start of a generated name, which may end with a dash."""
    return lambda text: rule(text[:-2] + "a" if len(text) > 1 and text.endswith("-") else text)


def _is_date(text: str) -> bool:
    return _matches(r"\d{4}-\d\d-\d\d")(text) and parses(date.fromisoformat)(text)


def _matches(pattern: str) -> Callable[[str], bool]:
    return lambda text: compile_pattern(pattern).fullmatch(text) is not None


FORMATS: dict[str, Callable[[str], bool]] = {
    "bsonobjectid": _matches("(?i)[0-9a-f]{24}"),
    "byte": _matches(r"([A-Za-z0-9+/]{4})*[A-Za-z0-9+/]{2}(==|[A-Za-z0-9+/][A-Za-z0-9+/=])"),
    "cidr": lambda text: _matches(r".*/\d+")(text) and parses(ipaddress.ip_interface)(text),
    "date": _is_date,
    "datetime": lambda text: _is_date(text[:10]) and _matches(_TIME_OF_DAY)(text[10:]),
    "duration": parses(parse_loose_duration),
    "email": _matches(r"[^@\s]+@[^@\s]+|.*<[^@\s]+@[^@\s]+>"),
    "hexcolor": _matches("(?i)#?([0-9a-f]{3}|[0-9a-f]{6})"),
    "hostname": lambda text: len(text) <= 255 and _matches(rf"{_HOST_LABEL}|({_HOST_LABEL}\.)+\pL{{2,63}}")(text),
    "ipv4": parses(ipaddress.IPv4Address),
    "ipv6": lambda text: "%" not in text and parses(ipaddress.IPv6Address)(text),
    "k8slongname": lambda text: not dns_subdomain(text),
    "k8sshortname": lambda text: not dns_label(text),
    "mac": _matches(r"(?i)[0-9a-f]{2}([:-][0-9a-f]{2}){5,19}|[0-9a-f]{4}(\.[0-9a-f]{4}){2,9}"),
    **dict.fromkeys(("creditcard", "isbn", "isbn10", "isbn13", "password"), lambda _: True),
    "rgbcolor": _matches(rf"rgb\({_OCTET},{_OCTET},{_OCTET}\)"),
    "ssn": _matches(r"\d{3}[- ]\d\d[- ]\d{4}"),
    "uri": is_uri,
    "uuid": _matches(_UUID % (_HEX, _HEX)),
    "uuid3": _matches(_UUID % ("3", _HEX)),
    "uuid4": _matches(_UUID % ("4", "[89ab]")),
    "uuid5": _matches(_UUID % ("5", "[89ab]")),
}
"""By name, without hyphens. Any other format accepts every string."""
