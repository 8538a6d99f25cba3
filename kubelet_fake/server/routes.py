"""What the kubelet serves under /nodes/. It checks no credentials: serve it behind `diagnostics`."""

from collections.abc import AsyncIterator
from dataclasses import dataclass

from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response, StreamingResponse
from starlette.types import Receive, Scope, Send

from minik8s.api.errors import ApiError, bad_request, no_such_path
from minik8s.api.objects import Key, key_of, name_of
from minik8s.api.streams import ExecOptions, LogOptions, Query, is_port
from minik8s.runtime.clock import Clock
from minik8s.runtime.serving import disconnected, race

from ..machines.control_plane import ControlPlane
from ..machines.login import etcd_container
from ..machines.manifests import ETCD
from ..machines.member import Member
from ..network import http
from ..network.interface import time_limit
from ..nodes.hosts import Host, Hosts
from ..nodes.machine import KUBELET_PORT
from ..pods.instance import Instance
from ..pods.sandbox import Sandbox, Sandboxes
from .console import attach, execute, serve_console
from .logs import read_log
from .portforward import serve_port_forward
from .usage import Meter

PROXY_SECONDS = 20
_OF_ONE_HOP = ("connection", "content-length", "date", "host", "keep-alive", "transfer-encoding", "upgrade")


@dataclass(frozen=True)
class Routes:
    hosts: Hosts
    sandboxes: Sandboxes
    clock: Clock
    control_plane: ControlPlane | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            response = await self._answer(Request(scope, receive), Query(scope["query_string"]))
        except ApiError as error:
            response = JSONResponse(error.status(), error.code)
        if isinstance(response, StreamingResponse):
            await race(response.stream_response(send), disconnected(receive))
        elif response:
            await response(scope, receive, send)

    async def _answer(self, request: Request, query: Query) -> Response | None:
        """None once the connection has been upgraded and served."""
        match request.scope["path"].split("/")[2:]:
            case ["usage"] if query.text("of") == "nodes":
                return JSONResponse(Meter(self.clock).nodes(self.sandboxes, self.hosts))
            case ["usage"]:
                return JSONResponse(Meter(self.clock).pods(self.sandboxes, query.text("namespace")))
            case [node, "log", namespace, pod, container]:
                log = self._log(node, Key(namespace, pod), container, LogOptions.of(query))
                return StreamingResponse(log, media_type="text/plain")
            case [node, "exec" | "attach" as verb, namespace, pod, container]:
                key, activity = Key(namespace, pod), execute if verb == "exec" else attach
                options = ExecOptions.of(query)
                await serve_console(
                    request.scope, options, lambda: self._instance(node, key, container, verb), activity
                )
            case [node, "portforward", namespace, pod]:
                await serve_port_forward(request.scope, query, self._sandbox(node, Key(namespace, pod)))
            case [node, "proxy", namespace, pod, scheme, port, *_] if is_port(port):
                return await self._proxy(request, self._sandbox(node, Key(namespace, pod)), scheme, int(port))
            case [node, "kubelet", *path]:
                return self._about_node(self._host(node), "/".join(path).strip("/"))
            case _:
                raise no_such_path()
        return None

    def _host(self, name: str) -> Host:
        if not (host := self.hosts.get(name)):
            raise ApiError(404, "NotFound", f'this kubelet does not host the node "{name}"')
        if not host.running:
            why = f"dial tcp {host.machine.address}:{KUBELET_PORT}: connect: connection refused"
            raise ApiError(500, "", f"error dialing backend: {why}")
        return host

    def _sandbox(self, node: str, key: Key) -> Sandbox:
        host, sandbox = self._host(node), self.sandboxes.get(key)
        if not sandbox or sandbox.host is not host:
            raise ApiError(404, "NotFound", f'pod "{key.name}" does not exist on the node "{node}"')
        return sandbox

    def _instance(self, node: str, key: Key, name: str, verb: str) -> Instance:
        if (member := self._member(node, key)) and self.control_plane:
            if member.name != ETCD or verb != "exec":
                raise bad_request("of the control plane's pods, only etcd's can run a command")
            return etcd_container(self.control_plane.node)
        container = self._sandbox(node, key).containers.get(name)
        if not container or not container.running:
            raise ApiError(404, "NotFound", f'unable to upgrade connection: container not found ("{name}")')
        return container.running

    def _member(self, node: str, key: Key) -> Member | None:
        own, host = self.control_plane, self._host(node)
        members = own.members.values() if own and own.node.host is host else ()
        return next((member for member in members if key_of(member.pod) == key), None)

    def _log(self, node: str, key: Key, name: str, options: LogOptions) -> AsyncIterator[bytes]:
        if member := self._member(node, key):
            return read_log(member.log(), options, self.clock.now())
        sandbox = self._sandbox(node, key)
        if not (container := sandbox.containers.get(name)):
            raise bad_request(f'container "{name}" in pod "{name_of(sandbox.pod)}" is not available')
        return read_log(container.log(previous=options.previous), options, self.clock.now())

    async def _proxy(self, request: Request, sandbox: Sandbox, scheme: str, port: int) -> Response:
        target = "/" + "".join(request.scope["raw_path"].decode().split("/", 8)[8:])
        if query := request.scope["query_string"].decode(errors="replace"):
            target += f"?{query}"
        headers = {name.title(): value for name, value in request.headers.items() if name not in _OF_ONE_HOP}
        sent = http.Request(request.method, target, await request.body(), secure=scheme == "https", headers=headers)
        address = sandbox.interface.address if sandbox.interface else ""
        try:
            async with time_limit(self.clock, PROXY_SECONDS):
                response = await http.fetch(sandbox.node_interface(), address, port, sent)
        except OSError as error:
            why = f"dial tcp {address}:{port}: connect: {(error.strerror or 'i/o timeout').lower()}"
            raise ApiError(503, "ServiceUnavailable", f"error trying to reach service: {why}") from error
        kept = {
            name: value
            for name, value in response.headers.items()
            if name.lower() not in _OF_ONE_HOP and name.replace("-", "").isalnum() and _is_plain(name + value)
        }
        # A pod must not be able to make the API server believe that the protocol has changed.
        status = response.status if 200 <= response.status < 600 else 502
        return Response(response.body, status, kept)

    def _about_node(self, host: Host, path: str) -> Response:
        if path == "healthz":
            return PlainTextResponse("ok")
        if path == "pods":
            pods = [sandbox.pod for sandbox in self.sandboxes if sandbox.host is host]
            return JSONResponse({"kind": "PodList", "apiVersion": "v1", "metadata": {}, "items": pods})
        raise ApiError(404, "NotFound", f"a simulated kubelet serves /healthz and /pods, but not /{path}")


def _is_plain(text: str) -> bool:
    return text.isascii() and text.isprintable()
