"""What nginx's directives mean: servers, their locations, and the settings that each inherits."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from ...network.http import TLS_VERSIONS, Tls
from ...network.interface import ANY, LOOPBACK
from ...network.patterns import captures
from ...network.urls import port_number
from .directives import ConfigurationError, Directive

# The directives that are acted on: where each may stand, and the least and the most arguments.
_WEB = "http server location"
_SIMULATED = {
    "access_log": (_WEB, 1, 9),
    "add_header": (_WEB, 2, 3),
    "alias": ("location", 1, 1),
    "allow": (_WEB, 1, 1),
    "client_body_temp_path": (_WEB, 1, 4),
    "daemon": ("main", 1, 1),
    "default_type": (_WEB, 1, 1),
    "deny": (_WEB, 1, 1),
    "error_log": (f"main {_WEB}", 1, 2),
    "error_page": (_WEB, 2, 99),
    "events": ("main", 0, 0),
    "http": ("main", 0, 0),
    "index": (_WEB, 1, 99),
    "listen": ("server", 1, 99),
    "location": ("server location", 1, 2),
    "pid": ("main", 1, 1),
    "proxy_pass": ("location", 1, 1),
    "proxy_set_header": (_WEB, 2, 2),
    "return": ("server location", 1, 2),
    "rewrite": ("server location", 2, 3),
    "root": (_WEB, 1, 1),
    "server": ("http", 0, 0),
    "server_name": ("server", 1, 999),
    "stub_status": ("server location", 0, 1),
    "try_files": ("server location", 2, 99),
    "upstream": ("http", 1, 1),
    "user": ("main", 1, 2),
    "worker_processes": ("main", 1, 1),
}
MOST_PATTERNS = 64
_BLOCKS = ("events", "http", "server", "location", "upstream")
_NOT_INHERITED = {"alias", "listen", "proxy_pass", "return", "rewrite", "server_name", "try_files"}
_INHERITED = (_SIMULATED.keys() - _NOT_INHERITED) | {"log_format", "ssl_certificate", "ssl_protocols"}
# How the names of the other directives begin. The first would change an answer, so their use is pointed out.
_MISSED = "auth_ autoindex break fastcgi_pass grpc_pass if internal limit_ map set stream"
_HARMLESS = """absolute_redirect add_ aio charset chunked_ client_ connection_pool debug_ directio disable_symlinks
    env etag expires fastcgi_ geo grpc_ gunzip gzip http2 http3 ignore_invalid_headers keepalive_ large_client_header
    lingering_ load_module lock_file log_ master_process max_ranges merge_slashes mirror msie_ open_ output_buffers
    pcre_jit port_in_ postpone_output proxy_ real_ip_ recursive_error_pages rewrite_log reset_timedout resolver
    satisfy scgi_ send_ sendfile server_name server_tokens source_charset split_clients ssi ssl sub_filter tcp_no
    thread_pool timer_resolution types underscores_in_headers uwsgi_ valid_referers variables_hash worker_"""
_LISTEN_FLAGS = ("default", "default_server", "ssl", "http2", "quic", "reuseport", "deferred", "proxy_protocol", "bind")


@dataclass(eq=False, slots=True)
class Scope:
    """The top level, `http`, a server or a location."""

    settings: Mapping[str, list[Directive]]
    match: tuple[str, ...] = ()
    """A location's modifier, if any, and its path."""
    children: list["Scope"] = field(default_factory=list)

    def all(self, name: str) -> list[tuple[str, ...]]:
        return [directive.arguments for directive in self.settings.get(name, ())]

    def get(self, name: str, *default: str) -> tuple[str, ...]:
        return self.settings[name][0].arguments if name in self.settings else default

    def location(self, path: str) -> "Scope":
        """An exact match, else the first regular expression, else the longest prefix, which `^~` puts before those."""
        prefixes = []
        for child in self.children:
            if child.match == ("=", path):
                return child
            if child.match[:-1] in ((), ("^~",)) and path.startswith(child.match[-1]):
                prefixes.append(child)
        longest = max(prefixes, key=lambda child: len(child.match[-1]), default=None)
        for child in () if longest and longest.match[0] == "^~" else self.children:
            flags = {"~": "", "~*": "(?i)"}.get("".join(child.match[:-1]))
            if flags is not None and captures(flags + child.match[-1], path):
                return child
        return longest.location(path) if longest else self


class Listener(NamedTuple):
    host: str
    port: int


@dataclass(eq=False, slots=True)
class Configuration:
    """Containers with the same files share one."""

    main: Scope = field(default_factory=lambda: Scope({}))
    servers: dict[Listener, list[Scope]] = field(default_factory=dict)
    """The default server comes first."""
    tls: dict[Listener, Tls] = field(default_factory=dict)
    upstreams: dict[str, list[str]] = field(default_factory=dict)
    everywhere: dict[str, list[Directive]] = field(default_factory=dict)
    """All directives, by name."""
    missed: list[str] = field(default_factory=list)


@lru_cache(maxsize=64)
def configuration_of(directives: tuple[Directive, ...]) -> Configuration:
    configuration = Configuration()
    configuration.main = _scope(configuration, Directive("main", (), "", directives), {})
    if "events" not in configuration.everywhere:
        raise ConfigurationError('no "events" section in configuration')
    locations, rewrites = (configuration.everywhere.get(name, []) for name in ("location", "rewrite"))
    if sum(entry.arguments[0][:1] == "~" for entry in locations) + len(rewrites) > MOST_PATTERNS:
        raise ConfigurationError(f"minik8s allows at most {MOST_PATTERNS} regular expressions")
    return configuration


def _scope(configuration: Configuration, opening: Directive, inherited: Mapping[str, list[Directive]]) -> Scope:
    own: dict[str, list[Directive]] = {}
    for directive in opening.block or ():
        if missed := _check(directive, opening.name):
            configuration.missed.append(f"{missed} in {directive.place}")
        configuration.everywhere.setdefault(directive.name, []).append(directive)
        own.setdefault("allow" if directive.name == "deny" else directive.name, []).append(directive)  # one list
    settings = {name: inherited[name] for name in _INHERITED if name in inherited} | own
    scope = Scope(settings, opening.arguments)
    for inner in (directive for name in ("http", "server", "location") for directive in own.get(name, ())):
        scope.children.append(_scope(configuration, inner, settings))
    for upstream in own.get("upstream", ()):
        members = [entry.arguments[0] for entry in upstream.block or () if entry.name == "server" and entry.arguments]
        if not members:
            raise ConfigurationError("no servers are inside upstream", upstream.place)
        configuration.upstreams[upstream.arguments[0]] = members
    if opening.name == "server":
        for listen in own.get("listen") or [Directive("listen", ("80",), opening.place)]:
            _add_listener(configuration, scope, listen)
    return scope


def _check(directive: Directive, context: str) -> str:
    """Raises what nginx would. Names the directive if it is valid, would change an answer, and is not simulated."""
    name, arguments, place, block = directive
    if name not in _SIMULATED:
        if name.startswith(tuple(_MISSED.split())):
            return f'"{name}"'
        if not name.startswith(tuple(_HARMLESS.split())):
            raise ConfigurationError(f'unknown directive "{name}"', place)
        return ""
    contexts, least, most = _SIMULATED[name]
    if context not in contexts.split():
        raise ConfigurationError(f'"{name}" directive is not allowed here', place)
    if (block is not None) != (name in _BLOCKS):
        problem = 'has no opening "{"' if block is None else 'is not terminated by ";"'
        raise ConfigurationError(f'directive "{name}" {problem}', place)
    if not least <= len(arguments) <= most:
        raise ConfigurationError(f'invalid number of arguments in "{name}" directive', place)
    if name == "proxy_pass" and not arguments[0].startswith(("http://", "https://", "$")):
        raise ConfigurationError("invalid URL prefix", place)
    if name == "return" and not (is_status(arguments[0]) or arguments[0].startswith(("http", "$"))):
        raise ConfigurationError(f'invalid return code "{arguments[0]}"', place)
    return ""


def is_status(text: str) -> bool:
    return len(text) == 3 and text.isdecimal() and int(text) >= 100


def _add_listener(configuration: Configuration, server: Scope, listen: Directive) -> None:
    where, *flags = listen.arguments
    if unknown := [flag for flag in flags if flag not in _LISTEN_FLAGS and "=" not in flag]:
        raise ConfigurationError(f'invalid parameter "{unknown[0]}"', listen.place)
    if where.startswith(("[", "unix:")):  # pods have no IPv6 address
        return
    host, _, port = (where if ":" in where or where.isdecimal() else f"{where}:80").rpartition(":")
    if not (number := port_number(port)):
        raise ConfigurationError(f'invalid port in "{where}" of the "listen" directive', listen.place)
    listener = Listener({"": ANY, "*": ANY, "localhost": LOOPBACK}.get(host, host), number)
    servers = configuration.servers.setdefault(listener, [])
    servers.insert(0 if {"default", "default_server"} & {*flags} else len(servers), server)
    if "ssl" in flags:
        if "ssl_certificate" not in server.settings:
            problem = 'no "ssl_certificate" is defined for the "listen ... ssl" directive'
            raise ConfigurationError(problem, listen.place)
        configuration.tls.setdefault(listener, Tls(server.get("ssl_protocols", *TLS_VERSIONS)))
