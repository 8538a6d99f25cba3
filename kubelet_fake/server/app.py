"""All that the kubelet's port serves, besides health and metrics."""

from starlette.types import ASGIApp, Receive, Scope, Send

from minik8s.runtime.clock import Clock

from ..nodes.hosts import Hosts
from ..pods.sandbox import Sandboxes


def kubelet_app(admin: ASGIApp, hosts: Hosts, sandboxes: Sandboxes, clock: Clock) -> ASGIApp:
    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        if not scope["path"].startswith("/nodes/"):
            return await admin(scope, receive, send)
        from .routes import Routes  # with the WebSocket library, which would slow every start

        return await Routes(hosts, sandboxes, clock)(scope, receive, send)

    return app
