"""Puts the API server together."""

import contextlib
import logging
import time
from argparse import Namespace
from collections.abc import Callable, Sequence

from starlette.types import ASGIApp

from minik8s.runtime.process import FatalError, run_process, run_together
from minik8s.runtime.serving import listen, serve, server_tls

from . import kinds
from .admission.chain import Chain
from .admission.plugins import PLUGINS
from .bootstrap import bootstrap, keep_essentials
from .custom.definition import DefinitionStrategy
from .custom.kinds import CustomKinds
from .expiry import expire_events
from .http.gateway import Gateway
from .http.routes import build_routes
from .kubelets.metrics import install_metrics
from .registry.catalog import Catalog
from .registry.registry import Registry
from .settings import Settings, flag_parser
from .store.log import Log, LogError
from .store.store import Retention, Store

log = logging.getLogger(__name__)


async def open_registry(disk: Log, flags: Namespace, now: Callable[[], float] = time.time) -> Registry:
    store = Store(disk, Retention(flags.history_changes, flags.history_duration), now)
    catalog = Catalog((*kinds.STRATEGIES, DefinitionStrategy), CustomKinds(store))
    registry = Registry(store, Settings.of(flags), now, catalog, Chain(PLUGINS))
    bootstrap(registry)
    if flags.kubelet_client_certificate:
        install_metrics(registry)
    try:
        await store.durable()
    except LogError as error:
        raise FatalError(f"cannot write {flags.database}: {error}") from error
    return registry


async def run(flags: Namespace) -> None:
    tls = server_tls(flags)
    with listen(flags) as listener, contextlib.closing(Log(flags.database)) as disk:
        registry = await open_registry(disk, flags)
        log.info("serving on %s:%d at revision %d", *listener.getsockname()[:2], registry.store.revision)
        routes = build_routes(registry)
        app: ASGIApp = Gateway(registry, routes)
        if flags.enable_fault_injection:
            from .http.faults import FaultInjector

            app = FaultInjector(app, routes, registry.store)
        serving = serve(app, listener, tls)
        await run_together(serving, expire_events(registry), keep_essentials(registry))


def main(arguments: Sequence[str]) -> None:
    flags = flag_parser().parse_args(arguments)
    run_process(run(flags), flags.v)
