"""What the controller manager and the scheduler share: flags, connecting, election, health and metrics."""

import asyncio
import contextlib
import logging
from argparse import Namespace
from collections.abc import AsyncIterator, Awaitable, Callable

import prometheus_client
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from minik8s.api import epochs
from minik8s.api.errors import ApiError
from minik8s.api.objects import Object
from minik8s.api.streams import KUBELET_CLIENT

from .client import Client
from .clock import Clock
from .context import Context, open_context
from .epochs import work_through
from .events import Source
from .flags import Flags
from .kubeconfig import load_kubeconfig
from .leader import Candidacy, Election, add_election_flags
from .process import FatalError
from .serving import ADMIN_GROUP, listen, peer_of, serve, server_tls

log = logging.getLogger(__name__)

MONITORING_GROUP = "system:monitoring"


def component_flags(name: str, description: str) -> Flags:
    """The flags that `lead` reads. `name` is `controller-manager` or `scheduler`."""
    flags = Flags(name, description)
    flags.add_client_flags()
    flags.add_serving_flags(port=0)
    add_election_flags(flags, lease=f"kube-{name}")
    flags.add_argument("--check-flags", action="store_true", help="check the flags, and exit")
    return flags


async def lead(
    flags: Namespace, name: str, work: Callable[[Context], Awaitable[None]], admin: ASGIApp | None = None
) -> None:
    """Serves health and metrics, connects, waits to be the leader, and does the `work`: anew after each restore.

    Check your own flags first: with `--check-flags`, this is all.
    """
    candidacy = Candidacy.from_flags(flags) if flags.leader_elect else None
    if flags.check_flags:
        return
    lease: Object | None = None

    async def work_with(client: Client) -> None:
        nonlocal lease
        await wait_for_apiserver(client)  # which also finds out if this is the wrong epoch
        async with open_context(client, Clock(flags.speed)) as context:
            if lease:
                news = f"{lease['spec']['holderIdentity']} became leader"
                context.events.record(client, Source(f"kube-{name}"), lease, "LeaderElection", news)
                lease = None
            await work(context)

    async with contextlib.AsyncExitStack() as stack:
        client = await stack.enter_async_context(Client.connect(load_kubeconfig(flags.kubeconfig), f"kube-{name}"))
        await stack.enter_async_context(serving_diagnostics(flags, admin))
        await wait_for_apiserver(client)
        # Leadership outlasts a restore, and all work has stopped by the time the lease is released.
        lease = await stack.enter_async_context(Election(client, candidacy).lead()) if candidacy else None
        epoch = epochs.FIRST
        while True:
            epoch = await work_through(epoch, client, work_with)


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
