"""Ends a component's work when the cluster is restored, so that it can begin again knowing nothing."""

import asyncio
import gc
from collections.abc import Callable, Coroutine
from typing import Any

from .client import Client


async def work_through(epoch: str, client: Client, work: Callable[[Client], Coroutine[Any, Any, None]]) -> str:
    """Runs `work` until the API server says that the epoch is over, and returns the current one.

    The news comes at once, since a restore ends every watch and the list that follows is refused.
    """
    news: asyncio.Queue[str] = asyncio.Queue()
    async with asyncio.TaskGroup() as tasks:
        working = tasks.create_task(work(client.in_epoch(epoch, news.put_nowait)))
        current = await news.get()
        working.cancel()
    asyncio.get_running_loop().call_soon(gc.collect)  # caches and their handlers refer to each other
    return current
