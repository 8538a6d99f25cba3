"""`stress`, which declares the CPU and memory that it would use and takes neither."""

import asyncio
import re

from ...network.listening import until_stopped
from ..command import Command, command
from ..options import CommandError, long_options
from ..units import duration

_SIZES: dict[str, int] = {unit: 1024**power for power, unit in enumerate(("b", "k", "m", "g", "t"))}


def _size(text: str) -> int:
    match = re.fullmatch(r"([0-9]{1,15})([a-z]?)i?b?", text.lower())
    if not match or (match[2] and match[2] not in _SIZES):
        raise CommandError(f"FAIL: invalid number: {text}")
    return int(match[1]) * _SIZES.get(match[2], 1)


# The options from `cpus` on are those of the Go program of this name, which Kubernetes' own tasks use.
@command(
    "c|cpu|cpus= m|vm= i|io= d|hdd= t|timeout= vm-bytes= vm-hang= vm-stride= vm-keep hdd-bytes= backoff="
    " v|verbose q|quiet mem-total= mem-alloc-size= mem-alloc-sleep= logtostderr",
    most=0,
    rewrite=long_options,
)
async def stress(run: Command) -> int:
    process, cpu = run.process, run.process.namespace.cpu
    spinning, holding, io, disk = (min(run.number(name, 0), 1024) for name in "cmid")
    memory = holding * _size(run.get("vm-bytes", "256M")) + _size(run.get("mem-total", "0"))
    if not (spinning or io or disk or memory):
        raise CommandError("nothing to impose: give --cpu N, or --vm N with --vm-bytes B")
    seconds, info = duration(run.get("t", "0")), f"stress: info: [{process.pid}]"
    await run.write(f"{info} dispatching hogs: {spinning} cpu, {io} io, {holding} vm, {disk} hdd\n")
    cores = spinning + holding * (0.05 if "vm-hang" in run else 1)
    cpu.steady += cores
    try:
        process.use_memory(memory)
        async with asyncio.timeout(process.namespace.clock.wall(seconds) or None):
            return await until_stopped(process)
    except TimeoutError:
        await run.write(f"{info} successful run completed in {seconds:.0f}s\n")
        return 0
    finally:
        cpu.steady -= cores
