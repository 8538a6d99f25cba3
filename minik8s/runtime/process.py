"""How a component runs as a process: its event loop, log, signals and exit code."""

import asyncio
import contextlib
import gc
import logging
import signal
import sys
from collections.abc import Coroutine
from typing import Any

import uvloop

COLLECTION_PERIOD, WORTH_COLLECTING, MOST_UNCOLLECTED = 5, 5000, 300_000


class FatalError(Exception):
    """Ends the process with a message for the user, and no traceback."""


def run_process(main: Coroutine[Any, Any, None], verbosity: int = 0) -> None:
    """Runs `main` until it ends, or until SIGTERM or SIGINT cancels it."""
    logging.basicConfig(format="%(asctime)s %(levelname).1s %(name)s: %(message)s", level=logging.WARNING)
    logging.getLogger("minik8s").setLevel(logging.DEBUG if verbosity >= 4 else logging.INFO)
    gc.freeze()
    gc.set_threshold(MOST_UNCOLLECTED, 0, 0)
    try:
        uvloop.run(_until_signalled(main))
    except* FatalError as errors:
        error: BaseException = errors
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        print(f"error: {error}", file=sys.stderr)
    else:
        return
    sys.exit(1)


async def _until_signalled(main: Coroutine[Any, Any, None]) -> None:
    asyncio.get_running_loop().set_exception_handler(_report)
    task, collector = asyncio.create_task(main), asyncio.create_task(_collect_cycles())
    task.add_done_callback(lambda _: collector.cancel())
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, task.cancel)
    with contextlib.suppress(asyncio.CancelledError):
        await task


async def _collect_cycles() -> None:
    """Objects are trees, which reference counts free, so the cycle collector has little to find but tracebacks.

    Left to itself it would run whenever the heap grows, and so walk every new pod several times during a rollout.
    """
    while True:
        await asyncio.sleep(COLLECTION_PERIOD)
        growth, young_collections, _ = gc.get_count()
        if growth > WORTH_COLLECTING:
            gc.collect(2 if young_collections >= 3 else 0)


def _report(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
    """uvloop takes it for a fatal error when a request is cancelled just as its handshake ends."""
    if not (context["message"] == "Fatal error on SSL protocol" and "handler is closed" in str(context["exception"])):
        loop.default_exception_handler(context)


async def run_together(*jobs: Coroutine[Any, Any, Any]) -> None:
    """Runs jobs side by side. When one fails, the others are cancelled."""
    async with asyncio.TaskGroup() as group:
        for job in jobs:
            group.create_task(job)
