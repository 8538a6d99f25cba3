"""All that the kubelet's port serves, besides health and metrics."""

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from minik8s.api import loans
from minik8s.api.objects import Key

from ..machines.node import Fleet
from ..pods.sandbox import Sandboxes

SOCKETS = "/admin/sockets/"


def kubelet_app(admin: ASGIApp, fleet: Fleet) -> ASGIApp:
    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        fleet.loan = Headers(scope=scope).get(loans.HEADER, fleet.loan)
        if scope["path"].startswith(SOCKETS):
            return await _sockets(fleet.sandboxes, scope["path"].removeprefix(SOCKETS))(scope, receive, send)
        if not scope["path"].startswith("/nodes/"):
            return await admin(scope, receive, send)
        from .routes import Routes  # with the WebSocket library, which would slow every start

        return await Routes(fleet.hosts, fleet.sandboxes, fleet.clock, fleet.control_plane)(scope, receive, send)

    return app


def _sockets(sandboxes: Sandboxes, key: str) -> JSONResponse:
    """Where a pod listens, for `minik8s why`. Null for a pod that has no network here."""
    namespace, _, name = key.partition("/")
    sandbox = sandboxes.get(Key(namespace, name))
    return JSONResponse(sandbox.interface.sockets() if sandbox and sandbox.interface else None)
