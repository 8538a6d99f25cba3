"""nc and telnet: the standard streams, joined to a connection."""

import asyncio
import contextlib
import errno

from ...network.interface import ANY, Connection, NotSimulatedError, time_limit
from ...network.resolver import resolve
from ...system.errors import failure
from ..command import Command, command
from ..options import CommandError
from .arguments import port_of, seconds


async def converse(run: Command, connection: Connection, patience: float = 0) -> None:
    """Lasts until the other end has no more to say, or has been silent for `patience` seconds."""
    process, stream = run.process, connection.stream

    async def upload() -> None:
        with contextlib.suppress(OSError):
            async for data in run.chunks(process.stdin):
                await stream.write(data)
            stream.end_writing()

    sending = asyncio.create_task(upload())
    try:
        with contextlib.suppress(TimeoutError):
            while True:
                async with time_limit(process.namespace.clock, patience):
                    data = await stream.read()
                if not data:
                    break
                await process.write(data)
    finally:
        sending.cancel()
        stream.close()


def _quote_program(words: list[str]) -> list[str]:
    """What follows -e is a command, with options of its own."""
    at = words.index("-e") if "-e" in words else len(words)
    return [*words[:at], *(f"--exec={word}" for word in words[at + 1 :])]


@command("l|listen k z v n u N 4 p= w= q= i= s= exec=", rewrite=_quote_program)
async def nc(run: Command) -> int:
    return await (_listen(run) if "l" in run else _call(run))


async def _attend(run: Command, connection: Connection) -> None:
    if program := run.all("exec"):
        with contextlib.closing(connection.stream):
            await run.process.spawn(program, {0: connection.stream, 1: connection.stream}).wait()
    else:
        await converse(run, connection, seconds(run, "w"))


async def _call(run: Command) -> int:
    if len(run.operands) < 2:
        raise CommandError("usage: nc [-z] [-v] [-u] [-w SECONDS] HOST PORT, or nc -l -p PORT")
    namespace, (host, *ports), code = run.process.namespace, run.operands, 1
    address = (await resolve(run.process, host))[0]
    ranges = (range(port_of(text.partition("-")[0]), port_of(text.rpartition("-")[2]) + 1) for text in ports)
    for port in (port for ports_in_range in ranges for port in ports_in_range):
        await run.process.work()
        patience = seconds(run, "w")
        try:
            async with time_limit(namespace.clock, patience):
                connection = await namespace.network.connect(address, port, "UDP" if "u" in run else "TCP")
        except OSError as error:
            if "v" in run or isinstance(error, NotSimulatedError):
                await run.process.fail(f"{host} ({address}:{port}): {error.strerror or 'Connection timed out'}")
            continue
        with contextlib.closing(connection.stream):
            code = 0
            if "v" in run:
                await run.write(f"{host} ({address}:{port}) open\n", 2)
            if "z" not in run:
                await _attend(run, connection)
    return code


async def _listen(run: Command) -> int:
    process, operands = run.process, [*run.operands, *run.all("p")]
    if not operands:
        raise CommandError("no port to listen on")
    host = (await resolve(process, operands[0]))[0] if len(operands) > 1 else run.get("s", ANY)
    port, waiting = port_of(operands[-1]), list[Connection]()
    arrived = asyncio.Event()

    def accept(connection: Connection) -> None:
        if len(waiting) >= 16:
            raise failure(errno.ECONNREFUSED)
        waiting.append(connection)
        arrived.set()

    try:
        stop = process.namespace.network.listen(port, accept, host, "UDP" if "u" in run else "TCP", "nc")
    except OSError as error:
        raise CommandError(f"bind: {error.strerror}") from None
    try:
        await run.write(f"listening on {host}:{port} ...\n" if "v" in run else "", 2)
        while await arrived.wait():
            connection = waiting.pop(0)
            if not waiting:
                arrived.clear()
            await _attend(run, connection)
            if "k" not in run:
                break
        return 0
    finally:
        stop()
        for connection in waiting:
            connection.stream.close()


@command(least=1, most=2)
async def telnet(run: Command) -> int:
    host, port, *_ = *run.operands, "23"
    address, number = (await resolve(run.process, host))[0], port_of(port)
    try:
        connection = await run.process.namespace.network.connect(address, number)
    except OSError as error:
        raise CommandError(f"can't connect to remote host ({address}): {error.strerror}") from None
    await run.write(f"Connected to {host}\n")
    await converse(run, connection)
    await run.write("Connection closed by foreign host\n")
    return 1
