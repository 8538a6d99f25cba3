"""MySQL and PostgreSQL: they insist on a password, keep a mark in their data folder and listen. They run no SQL."""

import contextlib
import itertools
import time

from ...network.interface import Connection, time_limit
from ...network.listening import Listeners, until_stopped
from ...network.resolver import UnknownHostError, resolve
from ...network.urls import port_number
from ...system.process import Process
from ..command import Command, command
from ..options import CommandError

_MYSQL_PASSWORDS = ("ROOT_PASSWORD", "ALLOW_EMPTY_PASSWORD", "RANDOM_ROOT_PASSWORD")
_MARIADB_PASSWORDS = ("ROOT_PASSWORD", "ROOT_PASSWORD_HASH", "ALLOW_EMPTY_ROOT_PASSWORD", "RANDOM_ROOT_PASSWORD")


def _stamp(process: Process) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S", time.gmtime(process.namespace.clock.now()))


def _is_set(process: Process, *names: str) -> bool:
    return any(process.env.get(name) or process.env.get(f"{name}_FILE") for name in names)


def _setting(process: Process, flags: tuple[str, ...], default: str) -> str:
    """The servers have hundreds of flags, of which only the port matters here."""
    words = [part for word in process.argv[1:] for part in word.split("=", 1)]
    return next((value for flag, value in itertools.pairwise(words) if flag in flags), default)


async def _run_server(process: Process, mark: str, port: str, ready: str, memory: int) -> int:
    async def greet(connection: Connection) -> None:
        await connection.stream.write(b"minik8s simulates this database as far as accepting connections\n")

    if not (number := port_number(port)):
        return await process.fail(f'invalid port "{port}"')
    if not process.files.find(mark):
        with contextlib.suppress(PermissionError):  # the real image's folder belongs to its own user
            process.files.make_directories(mark.rpartition("/")[0])
            process.files.write(mark, b"")
    Listeners(process).listen(number, greet)
    process.use_memory(memory * 1024 * 1024)
    await process.write(ready, 2)
    return await until_stopped(process)


async def mysqld(process: Process) -> int:
    mark = "/var/lib/mysql/ibdata1"
    port = _setting(process, ("--port", "-P"), process.env.get("MYSQL_TCP_PORT", "3306"))
    ours, theirs = [f"MYSQL_{name}" for name in _MYSQL_PASSWORDS], [f"MARIADB_{name}" for name in _MARIADB_PASSWORDS]
    if not process.files.find(mark) and not _is_set(process, *ours, *theirs):
        choices = "".join(f"    - {name}\n" for name in (theirs if "mariadb" in process.argv[0] else ours))
        problem = "[ERROR] [Entrypoint]: Database is uninitialized and password option is not specified"
        advice = "    You need to specify one of the following as an environment variable:"
        await process.write(f"{_stamp(process)}+00:00 {problem}\n{advice}\n{choices}", 2)
        return 1
    ready = f"{_stamp(process)} 0 [System] [Server] {process.argv[0]}: ready for connections. port: {port}\n"
    return await _run_server(process, mark, port, ready, 100)


mariadbd = mysqld


async def postgres(process: Process) -> int:
    mark = f"{process.env.get('PGDATA', '/var/lib/postgresql/data')}/PG_VERSION"
    trusting = process.env.get("POSTGRES_HOST_AUTH_METHOD") == "trust"
    if not process.files.find(mark) and not trusting and not _is_set(process, "POSTGRES_PASSWORD"):
        problem = "Error: Database is uninitialized and superuser password is not specified."
        advice = "You must specify POSTGRES_PASSWORD to a non-empty value for the superuser."
        await process.write(f"{problem}\n       {advice}\n", 2)
        return 1
    port = _setting(process, ("-p", "port", "--port"), process.env.get("PGPORT", "5432"))
    news = f'listening on IPv4 address "0.0.0.0", port {port}', "database system is ready to accept connections"
    ready = "".join(f"{_stamp(process)}.000 UTC [{process.pid}] LOG:  {line}\n" for line in news)
    return await _run_server(process, mark, port, ready, 24)


async def _knock(process: Process, host: str, port: int, patience: int) -> None:
    address = (await resolve(process, "localhost" if host.startswith("/") else host))[0]
    async with time_limit(process.namespace.clock, patience):
        (await process.namespace.network.connect(address, port)).stream.close()


@command("h|host= p|port= U|username= d|dbname= t|timeout= q|quiet", failure_code=3)
async def pg_isready(run: Command) -> int:
    host = run.get("h", run.process.env.get("PGHOST", "/var/run/postgresql"))
    port = run.number("p", port_number(run.process.env.get("PGPORT", "")) or 5432)
    try:
        await _knock(run.process, host, port, run.number("t", 3))
        code, state = 0, "accepting connections"
    except OSError:
        code, state = 2, "no response"
    await run.write("" if "q" in run else f"{host}:{port} - {state}\n")
    return code


@command("h|host= P|port= u|user= p|password? s|silent protocol= connect-timeout= w|wait?", least=1)
async def mysqladmin(run: Command) -> int:
    if run.operands not in (["ping"], ["status"]):
        raise CommandError("minik8s simulates only the commands ping and status")
    host, port = run.get("h", "localhost"), run.number("P", 3306)
    try:
        await _knock(run.process, host, port, run.number("connect-timeout", 0))
    except OSError as error:
        unknown = isinstance(error, UnknownHostError)
        cause = (
            f"Unknown MySQL server host '{host}'" if unknown else f"Can't connect to MySQL server on '{host}:{port}'"
        )
        raise CommandError(f"connect to server at '{host}' failed\nerror: '{cause}'") from None
    await run.write("mysqld is alive\n")
    return 0
