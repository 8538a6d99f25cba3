"""How nginx answers one request."""

import contextlib
import random
import re
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from minik8s.api.network_policy import is_in_range

from ...network.http import Request, Response, text
from ...network.patterns import captures, substituted
from ...network.proxying import error_page, gateway_status, redirect, relay
from ...network.resolver import resolve
from ...network.urls import Url, parse_url
from ...system.cpu import PER_BYTE
from ...system.files import User
from ...system.process import Process
from ...system.streams import UNLOGGED, Stream
from .nginx_configuration import Configuration, Listener, Scope, is_status
from .web import common_log_line, log_time, normalized, signed, static_file

_VARIABLE = re.compile(r"\$\{?(\w++)\}?")
_WORKER = User(101, 101)
LONGEST_EXPANSION, MOST_REDIRECTS = 256 * 1024, 10


def version_of(process: Process) -> str:
    return f"nginx/{process.env.get('NGINX_VERSION', '1.29.1')}"


def error_line(process: Process, level: str, message: str) -> str:
    now = time.strftime("%Y/%m/%d %H:%M:%S", time.gmtime(process.namespace.clock.now()))
    return f"{now} [{level}] {process.pid}#{process.pid}: {message}\n"


@dataclass(eq=False, slots=True)
class Site:
    """A configuration as one nginx has loaded it."""

    configuration: Configuration
    sources: Sequence[tuple[str, bytes]]
    logs: Mapping[str, Stream]
    addresses: Mapping[str, list[str]]
    """Of the hosts that it proxies to. It looks them up once, as nginx does."""


@dataclass(eq=False, slots=True)
class Visit:
    process: Process
    site: Site
    listener: Listener
    request: Request
    target: str = ""
    """Once it has been rewritten."""
    status: int = 0
    size: int = 0
    expanded: int = 0
    """How much its variables have come to so far."""

    async def respond(self) -> Response:
        path, now = normalized(self.request.path), self.process.namespace.clock.now
        server = self._server()
        scope, path, moved = self._rewritten(server, path)
        response = moved or await self._content(server, scope, path)
        for *codes, page in scope.all("error_page"):
            if str(response.status) in codes and not {"return", "proxy_pass"} & scope.settings.keys():
                custom = self._file(server.location(page), page)
                response = replace(custom, status=response.status) if custom.status == 200 else response
                break
        for name, value, *always in scope.all("add_header"):
            if response.status < 400 or always:
                response.headers |= {name: self._expand(value)}
        await self._log_access(scope, response)
        await self.process.work((sum(len(source) for _, source in self.site.sources) + self.expanded) * PER_BYTE)
        return signed(response, version_of(self.process), now())

    def _server(self) -> Scope:
        servers, host = self.site.configuration.servers[self.listener], self.request.host
        for wanted in (host, f"*.{host.partition('.')[2]}"):
            for server in servers:
                if any(wanted in names for names in server.all("server_name")):
                    return server
        return servers[0]

    def _rewritten(self, server: Scope, path: str) -> tuple[Scope, str, Response | None]:
        """Follows the server's `rewrite`s and then each location's, to the last location or to a redirect."""
        scope = server
        for _ in range(MOST_REDIRECTS):
            changed = False
            for pattern, replacement, *flag in scope.all("rewrite"):
                if groups := captures(pattern, path):
                    new, changed = self._expand(substituted(replacement, groups)), True
                    if flag in (["permanent"], ["redirect"]) or "://" in new:
                        return scope, path, redirect(new, 301 if flag == ["permanent"] else 302)
                    path = normalized(new.partition("?")[0])
                    self.target = new if "?" in new or not self.request.query else f"{new}?{self.request.query}"
                    if flag == ["break"] and scope is not server:
                        return scope, path, None
                    if flag:
                        break
            if ("return" in scope.settings or scope is not server) and not changed:
                return scope, path, None
            if (scope := server.location(path)) is server:
                return scope, path, None
        return scope, path, self._page(500)

    def _admits(self, scope: Scope) -> bool:
        """The first `allow` or `deny` that covers the client decides."""

        def covers(clients: str) -> bool:
            return clients == "all" or is_in_range(self.request.peer, clients)

        rules = (rule for rule in scope.settings.get("allow", ()) if covers(*rule.arguments))
        return next((rule.name == "allow" for rule in rules), True)

    async def _content(self, server: Scope, scope: Scope, path: str, retries: int = MOST_REDIRECTS) -> Response:
        if arguments := scope.get("return"):
            return self._returned(scope, *arguments)
        if not self._admits(scope):
            return self._page(403)
        if "stub_status" in scope.settings:
            return text("Active connections: 1\nReading: 0 Writing: 1 Waiting: 0\n")
        if arguments := scope.get("proxy_pass"):
            return await self._proxy(scope, arguments[0])
        if self.request.method not in ("GET", "HEAD"):
            return self._page(405)
        if arguments := scope.get("try_files"):
            *candidates, last = map(self._expand, arguments)
            if found := next((c for c in candidates if self._file(scope, c).status in (200, 403)), None):
                path = found
            elif last[:1] == "=" or not retries:
                return self._page(int(last[1:]) if is_status(last[1:]) else 500)
            else:
                last = last.partition("?")[0]
                return await self._content(server, server.location(last), last, retries - 1)
        response = self._file(scope, path)
        if response.status == 301:
            return redirect(f"{self._expand('$scheme://$http_host')}{path}/", 301, version_of(self.process))
        if response.status != 200:
            file = self._translated(scope, path)
            missing = f'open() "{file}" failed (2: No such file or directory)'
            await self._complain(scope, missing if response.status == 404 else f'access to "{file}" is forbidden')
            return self._page(response.status)
        return response

    def _translated(self, scope: Scope, path: str) -> str:
        if alias := scope.get("alias"):
            return alias[0] + path.removeprefix(scope.match[-1])
        (root,) = scope.get("root", "html")
        return (root if root.startswith("/") else f"/etc/nginx/{root}").rstrip("/") + path

    def _file(self, scope: Scope, path: str) -> Response:
        files = self.process.files
        if files.user.uid == 0 and scope.get("user")[:1] != ("root",):
            files = replace(files, user=_WORKER)
        return static_file(files, self._translated(scope, path), scope.get("index", "index.html"))

    def _returned(self, scope: Scope, code: str, value: str | None = None) -> Response:
        status, value = (int(code), value) if is_status(code) else (302, code)
        if status in (301, 302, 303, 307, 308):
            return redirect(self._expand(value or ""), status, version_of(self.process))
        if value is None and status >= 400:
            return self._page(status)
        return text(self._expand(value or ""), status, scope.get("default_type", "text/plain")[0])

    async def _proxy(self, scope: Scope, destination: str) -> Response:
        process, request = self.process, self.request
        try:
            url = parse_url(self._expand(destination))
            target = self.target or request.target
            if not self.target and "/" in destination.partition("//")[2]:  # with a path, it replaces the location's
                target = url.target + ("" if "$" in destination else target.removeprefix(scope.match[-1]))
            headers = {name: self._expand(value) for name, value in scope.all("proxy_set_header")}
            headers = request.with_headers({"Host": url.authority}) | headers
            member = random.choice(members_of(self.site.configuration, url))
            addresses = self.site.addresses.get(member.host) or await resolve(process, member.host)
            onward = replace(request, target=target, headers=headers, secure=url.secure)
            namespace = process.namespace
            return await relay(namespace.network, namespace.clock, random.choice(addresses), member.port, onward)
        except OSError as error:
            cause = "upstream timed out" if isinstance(error, TimeoutError) else f"connect() failed ({error.strerror})"
            await self._complain(scope, f'{cause} while connecting to upstream "{destination}"')
            return self._page(gateway_status(error))

    def _page(self, status: int) -> Response:
        return error_page(status, version_of(self.process))

    def _expand(self, template: str) -> str:
        if "$" not in template:
            return template
        request, namespace = self.request, self.process.namespace
        values = {
            "args": request.query,
            "body_bytes_sent": str(self.size),
            "host": request.host,
            "hostname": namespace.hostname,
            "proxy_add_x_forwarded_for": ", ".join(filter(None, (request.header("x-forwarded-for"), request.peer))),
            "remote_addr": request.peer,
            "request": request.line,
            "request_method": request.method,
            "request_uri": request.target,
            "scheme": "https" if request.secure else "http",
            "server_addr": namespace.network.address,
            "server_port": str(self.listener.port),
            "status": str(self.status),
            "time_local": log_time(namespace.clock.now()),
            "uri": normalized(request.path),
        }
        pieces = _VARIABLE.split(template)
        for index in range(1, len(pieces), 2):
            name = pieces[index]
            value = request.header(name[5:].replace("_", "-")) if name.startswith("http_") else values.get(name, "")
            self.expanded += len(value)
            pieces[index] = value if self.expanded < LONGEST_EXPANSION else ""
        return "".join(pieces)

    async def _log_access(self, scope: Scope, response: Response) -> None:
        self.status, self.size = response.status, len(response.body)
        path, *chosen = scope.get("access_log", "/var/log/nginx/access.log")
        formats = {entry[0]: "".join(entry[1:]) for entry in scope.all("log_format") if entry}
        if chosen and chosen[0] != "main" and chosen[0] in formats:
            line = self._expand(formats[chosen[0]])
        else:
            quoted = (f' "{self.request.header(name, "-")}"' for name in ("referer", "user-agent", "x-forwarded-for"))
            line = common_log_line(self.request, response, self.process.namespace.clock.now()) + "".join(quoted)
        await self._write(path, line + "\n")

    async def _complain(self, scope: Scope, problem: str) -> None:
        line = error_line(
            self.process, "error", f'{problem}, client: {self.request.peer}, request: "{self.request.line}"'
        )
        await self._write(scope.get("error_log", "stderr")[0], line)

    async def _write(self, path: str, line: str) -> None:
        with contextlib.suppress(OSError):  # a full disk does not stop it serving
            if (log := self.site.logs.get(path)) and not UNLOGGED.get():
                await log.write(line.encode(errors="surrogateescape"))


def members_of(configuration: Configuration, url: Url) -> list[Url]:
    """The servers of the `upstream` that a URL names, or else the URL's own."""
    return [parse_url(member) for member in configuration.upstreams.get(url.host, ())] or [url]
