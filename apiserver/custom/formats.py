"""The string formats and the patterns that a schema may ask for."""

import ipaddress
import re
from collections.abc import Callable
from datetime import date
from functools import lru_cache

from pydantic_core import SchemaError, SchemaValidator, core_schema

from minik8s.api.expressions import is_cidr, is_uri, parses
from minik8s.api.names import dns_label, dns_subdomain
from minik8s.api.times import parse_duration

from ..schema import scalars

_UUID = "(?i)[0-9a-f]{8}-?[0-9a-f]{4}-?%s[0-9a-f]{3}-?[0-9a-f]{4}-?[0-9a-f]{12}"
_HOST_LABEL = r"[^\W_]([\w-]{0,61}[^\W_])?"


@lru_cache(maxsize=4096)
def compile_pattern(pattern: str) -> Callable[[str], bool]:
    """Rust's engine has Go's syntax, and like it takes linear time, so no pattern can stall the server."""
    # Go reads a brace that starts no repetition, and a bracket inside a class, as itself.
    escaped = re.sub(r"\\[pPx]\{\w+\}|\\.|\[\^?\]?(?:\\.|\[:\w+:\]|[^\]])*+\]|\{\d+,?\d*\}|[{}]", _for_rust, pattern)
    try:
        return SchemaValidator(core_schema.str_schema(pattern=escaped, regex_engine="rust-regex")).isinstance_python
    except SchemaError as error:
        raise ValueError(f"error parsing regexp: {str(error).splitlines()[-1].removeprefix('error: ')}") from None


def _for_rust(token: re.Match[str]) -> str:
    text = token[0]
    if text in ("{", "}"):
        return f"\\{text}"
    if text[0] == "[":
        return "[" + re.sub(r"\\.|\[:\w+:\]|([\[&~])", lambda m: f"\\{m[1]}" if m[1] else m[0], text[1:])
    return {"\\d": "[0-9]", "\\w": "[0-9A-Za-z_]", "\\<": "<", "\\>": ">"}.get(text, text)


def _matches(pattern: str) -> Callable[[str], bool]:
    return lambda text: len(text) <= 255 and re.fullmatch(pattern, text) is not None


FORMATS: dict[str, Callable[[str], bool]] = {
    "byte": parses(scalars.binary),
    "cidr": is_cidr,
    "date": lambda text: len(text) == len("2006-01-02") and parses(date.fromisoformat)(text),
    "datetime": lambda text: parses(scalars.time)(text.upper()),
    "duration": lambda text: (
        parses(parse_duration)(text) or _matches(r"(\d+ ?(ns|us|ms|s|m|h|d|w|sec|min|hour|day|week)[a-z]* ?)+")(text)
    ),
    "email": _matches(r"[^@\s]+@[^@\s]+|.*<[^@\s]+@[^@\s]+>"),
    "hostname": _matches(rf"{_HOST_LABEL}(\.{_HOST_LABEL})*"),
    "ipv4": parses(ipaddress.IPv4Address),
    "ipv6": parses(ipaddress.IPv6Address),
    "k8slongname": lambda text: not dns_subdomain(text),
    "k8sshortname": lambda text: not dns_label(text),
    "mac": _matches(r"(?i)[0-9a-f]{2}([:-][0-9a-f]{2}){5,19}|[0-9a-f]{4}(\.[0-9a-f]{4}){2,9}"),
    "uri": is_uri,
    "uuid": _matches(_UUID % "[0-9a-f]"),
    "uuid3": _matches(_UUID % "3"),
    "uuid4": _matches(_UUID % "4"),
    "uuid5": _matches(_UUID % "5"),
}
"""By name, without hyphens. Any other format accepts every string."""
