"""CoreDNS's configuration: blocks of zones, each with its plugins."""

from functools import lru_cache
from typing import NamedTuple

from ...network.urls import port_number

LARGEST_COREFILE, MOST_ZONES = 64 * 1024, 128
_PLUGINS = """acl any auto autopath bind bufsize cache cancel chaos debug dns64 dnssec dnstap erratic errors etcd file
    forward geoip grpc header health hosts import k8s_external kubernetes loadbalance local log loop metadata minimal
    multisocket nsid pprof prometheus ready reload rewrite root secondary sign template timeouts tls trace transfer
    tsig view whoami"""


class CorefileError(Exception):
    pass


class Plugin(NamedTuple):
    name: str
    arguments: list[str]
    lines: list[list[str]]
    """Of its own block."""


class Block(NamedTuple):
    zone: str
    """Without the final dot, so the root is empty."""
    port: int
    plugins: list[Plugin]

    def all(self, name: str) -> list[Plugin]:
        return [plugin for plugin in self.plugins if plugin.name == name]


def is_within(name: str, zone: str) -> bool:
    zone = zone.rstrip(".")
    return not zone or name == zone or name.endswith(f".{zone}")


@lru_cache(maxsize=8)
def parse_corefile(path: str, content: bytes) -> list[Block]:
    blocks: list[Block] = []
    plugins: list[Plugin] = []
    depth = number = 0

    def error(problem: str) -> CorefileError:
        return CorefileError(f"{path}:{number} - Error during parsing: {problem}")

    for line in content.decode(errors="replace").splitlines():
        number += 1
        tokens = line.partition("#")[0].split()
        words = [token for token in tokens if token not in ("{", "}")]
        if words and depth == 0:
            plugins = []
            for zone, _, port in (word.removeprefix("dns://").partition(":") for word in words):
                if not (valid := port_number(port or "53")):
                    raise error(f"Invalid port '{port}'")
                if len(blocks) == MOST_ZONES:
                    raise error(f"minik8s allows at most {MOST_ZONES} zones")
                blocks.append(Block(zone.rstrip(".").lower(), valid, plugins))
        elif words and depth == 1:
            if words[0] not in _PLUGINS.split():
                raise error(f"Unknown directive '{words[0]}'")
            plugins.append(Plugin(words[0], words[1:], []))
        elif words and plugins:
            plugins[-1].lines.append(words)
        if (depth := depth + tokens.count("{") - tokens.count("}")) < 0:
            raise error("Unexpected '}' because no matching opening brace")
    if depth or not blocks:
        raise error("Unexpected EOF")
    return blocks
