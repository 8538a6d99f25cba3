"""What the controllers of one process share."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from dataclasses import dataclass

from .client import Client
from .clock import Clock
from .events import EventRecorder
from .informer import Informers
from .lull import Lull


@dataclass(frozen=True)
class Context:
    client: Client
    clock: Clock
    informers: Informers
    events: EventRecorder
    lull: Lull
    tasks: asyncio.TaskGroup
    """For work in the background. It ends with the context, and its failure ends the context."""


class _ClosedError(Exception):
    """Raised inside a task group to cancel all its tasks."""


@contextlib.asynccontextmanager
async def open_context(client: Client, clock: Clock) -> AsyncIterator[Context]:
    try:
        async with asyncio.TaskGroup() as tasks:
            events = EventRecorder(clock, lull := Lull())
            tasks.create_task(events.run())
            yield Context(client, clock, Informers(client, tasks), events, lull, tasks)
            raise _ClosedError
    except* _ClosedError:
        pass
