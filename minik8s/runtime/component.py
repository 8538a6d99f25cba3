"""What the controller manager and the scheduler share: flags, connecting, election, health and metrics."""

import asyncio
import contextlib
import logging
from argparse import Namespace
from collections.abc import AsyncIterator

import prometheus_client
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from minik8s.api.errors import ApiError
from minik8s.api.streams import KUBELET_CLIENT

from .client import Client
from .clock import Clock
from .context import Context, open_context
from .events import Source
from .flags import Flags
from .kubeconfig import load_kubeconfig
from .leader import Candidacy, Election, add_election_flags
from .process import FatalError
from .serving import ADMIN_GROUP, listen, peer_of, serve, server_tls

log = logging.getLogger(__name__)

MONITORING_GROUP = "system:monitoring"


def component_flags(name: str, description: str) -> Flags:
    """The flags that `leading` reads. `name` is `controller-manager` or `scheduler`."""
    flags = Flags(name, description)
    flags.add_client_flags()
    flags.add_serving_flags(port=0)
    add_election_flags(flags, lease=f"kube-{name}")
    flags.add_argument("--check-flags", action="store_true", help="check the flags, and exit")
    return flags


@contextlib.asynccontextmanager
async def leading(flags: Namespace, name: str, admin: ASGIApp | None = None) -> AsyncIterator[Context]:
    """Serves health and metrics, connects, and waits to be the leader. The body does the component's work.

    Check your own flags first: with `--check-flags`, the process ends here.
    """
    candidacy = Candidacy.from_flags(flags) if flags.leader_elect else None
    if flags.check_flags:
        raise asyncio.CancelledError  # ends the process as a signal does, with exit code 0
    async with contextlib.AsyncExitStack() as stack:
        client = await stack.enter_async_context(Client.connect(load_kubeconfig(flags.kubeconfig), f"kube-{name}"))
        await stack.enter_async_context(serving_diagnostics(flags, admin))
        await wait_for_apiserver(client)
        lease = await stack.enter_async_context(Election(client, candidacy).lead()) if candidacy else None
        # Entered last and so left first: all work has stopped by the time the lease is released.
        context = await stack.enter_async_context(open_context(client, Clock(flags.speed)))
        if lease:
            news = f"{lease['spec']['holderIdentity']} became leader"
            context.events.record(client, Source(f"kube-{name}"), lease, "LeaderElection", news)
        yield context


async def wait_for_apiserver(client: Client) -> None:
    """Asks often at first, since a server that started with us is only a moment away."""
    now, complained = asyncio.get_running_loop().time, False
    began = now()
    while True:
        try:
            await client.request("GET", "/version")
            return
        except ApiError as error:
            if error.code == 401:
                raise FatalError("the API server does not accept the credentials in the kubeconfig") from error
            if now() - began > 3 and not complained:
                log.warning("waiting for the API server: %s", error)
                complained = True
        await asyncio.sleep(min(0.01 + (now() - began) / 25, 1))


@contextlib.asynccontextmanager
async def serving_diagnostics(flags: Namespace, admin: ASGIApp | None = None) -> AsyncIterator[None]:
    """Serves `diagnostics` in the background, as the serving flags say."""
    async with asyncio.TaskGroup() as tasks:
        if not flags.secure_port:
            yield
            return
        tls = server_tls(flags)
        server = tasks.create_task(serve(diagnostics(admin), listen(flags), tls))
        yield
        server.cancel()


def diagnostics(admin: ASGIApp | None = None) -> ASGIApp:
    """Health is open to all, metrics to admins and monitors, and every other path, `admin`'s, to admins alone.

    But a kubelet serves its nodes and their containers under /nodes/, and the API server may use that too.
    """

    def route(scope: Scope) -> ASGIApp:
        path, peer = scope["path"], peer_of(scope)
        if path in ("/healthz", "/livez"):
            return PlainTextResponse("ok")
        if peer is None:
            return PlainTextResponse("Unauthorized", 401)
        monitors = path == "/metrics" and MONITORING_GROUP in peer.groups
        relays = path.startswith("/nodes/") and peer.name == KUBELET_CLIENT
        if not (ADMIN_GROUP in peer.groups or monitors or relays):
            return PlainTextResponse(f'Forbidden: user "{peer.name}" cannot use the path "{path}"', 403)
        if path == "/metrics":
            return Response(prometheus_client.generate_latest(), media_type="text/plain; version=0.0.4")
        return admin or PlainTextResponse("404 page not found", 404)

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        await route(scope)(scope, receive, send)

    return app
