"""Values that several network commands take."""

import base64
import re
from urllib.parse import urljoin

from ...network.http import Response
from ...network.urls import BadUrlError, Url, parse_url, port_number
from ..command import Command, encoded
from ..options import CommandError


def seconds(run: Command, name: str, default: float = 0) -> float:
    if name not in run:
        return default
    if not re.fullmatch(r"[0-9]{1,9}(\.[0-9]{0,9})?s?|\.[0-9]{1,9}", run.get(name)):
        raise CommandError(f"invalid number '{run.get(name)}'")
    return float(run.get(name).removesuffix("s"))


def port_of(text: str) -> int:
    if not (port := port_number(text) or {"http": 80, "https": 443, "ssh": 22, "domain": 53}.get(text)):
        raise CommandError(f"bad port '{text}'")
    return port


def headers_of(lines: list[str]) -> dict[str, str]:
    return {name.strip(): value.strip() for name, _, value in (line.partition(":") for line in lines)}


def basic_authorization(credentials: str) -> str:
    return f"Basic {base64.b64encode(encoded(credentials)).decode()}" if credentials else ""


def redirection(url: Url, response: Response) -> Url | None:
    if response.status not in (301, 302, 303, 307, 308) or not (location := response.header("location")):
        return None
    try:
        return parse_url(urljoin(str(url), location))
    except ValueError:
        raise BadUrlError(location) from None


def head_lines(first: str, headers: dict[str, str]) -> list[str]:
    return [first, *(f"{name}: {value}" for name, value in headers.items())]
