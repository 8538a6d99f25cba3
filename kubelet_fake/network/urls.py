"""URLs, as clients take them: the scheme may be left out."""

import errno
from typing import NamedTuple
from urllib.parse import quote, unquote, urlsplit

_PORTS = {"http": 80, "https": 443, "telnet": 23}
LONGEST_URL = 8192


class BadUrlError(OSError):
    def __init__(self, text: str) -> None:
        super().__init__(errno.EINVAL, f"bad port spec or address '{text[:200]}'")


class Url(NamedTuple):
    scheme: str
    host: str
    port: int
    target: str
    credentials: str = ""

    @property
    def secure(self) -> bool:
        return self.scheme == "https"

    @property
    def authority(self) -> str:
        return self.host if self.port == _PORTS.get(self.scheme, 0) else f"{self.host}:{self.port}"

    @property
    def file_name(self) -> str:
        return self.target.partition("?")[0].rpartition("/")[2]

    def __str__(self) -> str:
        return f"{self.scheme}://{self.authority}{self.target}"


def parse_url(text: str) -> Url:
    try:
        parts = urlsplit(text if "://" in text else f"http://{text}")
        port = parts.port or _PORTS.get(parts.scheme, 0)
    except ValueError:
        raise BadUrlError(text) from None
    if len(text) > LONGEST_URL or (parts.scheme in _PORTS and not parts.hostname):
        raise BadUrlError(text)
    target = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
    escaped = quote(target, safe="%/?&=:;,+@!$'()*[]{}", errors="surrogateescape")
    return Url(parts.scheme, parts.hostname or "", port, escaped, unquote(parts.netloc.rpartition("@")[0]))


def port_number(text: str) -> int | None:
    return int(text) if text.isdecimal() and len(text) < 6 and 0 < int(text) < 65536 else None
