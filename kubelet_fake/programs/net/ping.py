"""busybox's ping."""

import asyncio
import contextlib
import itertools

from ...network.resolver import resolve
from ...system.process import SIGINT
from ..command import Command, command
from ..options import CommandError
from .arguments import seconds

ROUND_TRIP = "0.080"


@command("c= i= W= w= s= q n 4", least=1, most=1)
async def ping(run: Command) -> int:
    process, (name,), namespace = run.process, run.operands, run.process.namespace
    count, interval, size = run.number("c", 0), seconds(run, "i", 1), run.number("s", 56)
    linger, deadline = seconds(run, "W", 10), seconds(run, "w")
    address, sent, received = (await resolve(process, name))[0], 0, 0
    await run.write(f"PING {name} ({address}): {size} data bytes\n")
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(namespace.clock.wall(deadline) or None) as limit:
            process.handlers[SIGINT] = lambda: None if limit.expired() else limit.reschedule(0)
            try:
                for sequence in range(count) if count else itertools.count():
                    await process.work()
                    await process.sleep(interval if sequence else 0)
                    try:
                        answered = await namespace.network.ping(address)
                    except OSError as error:
                        raise CommandError(f"sendto: {error.strerror}") from None
                    sent, received = sent + 1, received + answered
                    if answered and "q" not in run:
                        await run.write(
                            f"{size + 8} bytes from {address}: seq={sequence} ttl=63 time={ROUND_TRIP} ms\n"
                        )
                await process.sleep(0 if received else linger)
            finally:
                del process.handlers[SIGINT]
    loss = 100 * (sent - received) // max(sent, 1)
    await run.write(
        f"\n--- {name} ping statistics ---\n"
        f"{sent} packets transmitted, {received} packets received, {loss}% packet loss\n"
        + (f"round-trip min/avg/max = {'/'.join([ROUND_TRIP] * 3)} ms\n" if received else "")
    )
    return 0 if received else 1
