"""How a program turns a name into addresses: /etc/hosts, then the name servers of /etc/resolv.conf.

A question and its answer travel over the simulated network, as a line of text each, so DNS fails when that does.
"""

import contextlib
import errno
from ipaddress import ip_address
from typing import NamedTuple

import orjson

from ..system.errors import failure
from ..system.process import Process
from .interface import LOOPBACK, Connection, time_limit

LONGEST_FILE, LONGEST_NAME = 64 * 1024, 253


class Record(NamedTuple):
    name: str
    type: str
    value: str


class Answer(NamedTuple):
    code: str = "NOERROR"
    records: tuple[Record, ...] = ()

    def values(self, type_: str) -> list[str]:
        return [record.value for record in self.records if record.type == type_]


class UnknownHostError(OSError):
    def __init__(self, name: str) -> None:
        super().__init__(errno.EHOSTUNREACH, f"bad address '{name}'")


class ResolverSettings(NamedTuple):
    servers: tuple[str, ...] = (LOOPBACK,)
    search: tuple[str, ...] = ()
    ndots: int = 1
    timeout: int = 5
    attempts: int = 2

    def candidates(self, name: str) -> list[str]:
        """A name with fewer than `ndots` dots is tried in each search domain before it is tried as it is."""
        if name.endswith("."):
            return [name[:-1]]
        completed = [f"{name}.{domain.rstrip('.')}" for domain in self.search]
        return [name, *completed] if name.count(".") >= self.ndots else [*completed, name]


def _lines(process: Process, path: str) -> list[list[str]]:
    try:
        content = process.files.read(path)[:LONGEST_FILE].decode(errors="replace")
    except OSError:
        return []
    return [words for line in content.splitlines() if len(words := line.partition("#")[0].split()) > 1]


def resolver_settings(process: Process) -> ResolverSettings:
    servers, search, options = [], [], {}
    for keyword, *values in _lines(process, "/etc/resolv.conf"):
        if keyword == "nameserver":
            servers.append(values[0])
        elif keyword in ("search", "domain"):
            search = values[:32]
        elif keyword == "options":
            for name, _, number in (value.partition(":") for value in values):
                if name in ("ndots", "timeout", "attempts") and number.isdecimal() and len(number) < 3:
                    options[name] = int(number) if name == "ndots" else max(int(number), 1)
    return ResolverSettings(tuple(servers[:3]) or (LOOPBACK,), tuple(search), **options)


def hosts_file(process: Process) -> list[list[str]]:
    """Each IPv4 entry: an address, then its names."""
    return [words for words in _lines(process, "/etc/hosts") if is_address(words[0]) and ":" not in words[0]]


def is_address(text: str) -> bool:
    if "%" in text or not (text[:1].isdigit() or ":" in text):  # Python takes a zone after %, and then trips on it
        return False
    try:
        ip_address(text)
    except ValueError:
        return False
    return True


def reverse_name(address: str) -> str:
    return ip_address(address).reverse_pointer


async def resolve(process: Process, name: str) -> list[str]:
    """At least one address. Raises UnknownHostError."""
    return (await look_up(process, name))[1]


async def look_up(process: Process, name: str) -> tuple[str, list[str]]:
    """The canonical name, and the addresses."""
    if is_address(name):
        return name, [name]
    for address, *names in hosts_file(process):
        if name.lower() in map(str.lower, names):
            return names[0], [address]
    if name == "localhost":
        return name, [LOOPBACK]
    settings = resolver_settings(process)
    with contextlib.suppress(OSError):
        for candidate in settings.candidates(name) if 0 < len(name) <= LONGEST_NAME else ():
            answer = await _ask_any(process, settings, candidate)
            if addresses := answer.values("A"):
                return answer.records[-1].name, addresses
    raise UnknownHostError(name)


async def _ask_any(process: Process, settings: ResolverSettings, name: str) -> Answer:
    for server in settings.servers * min(settings.attempts, 5):
        with contextlib.suppress(OSError):
            return await ask(process, server, name, "A", settings.timeout)
    raise failure(errno.ETIMEDOUT)


async def ask(
    process: Process, server: str, name: str, type_: str, patience: float = 5, port: int = 53, protocol: str = "UDP"
) -> Answer:
    """One question to one server. Raises OSError, which is a TimeoutError if no answer comes."""
    await process.work()
    async with time_limit(process.namespace.clock, patience):
        connection = await process.namespace.network.connect(server, port, protocol)
        with contextlib.closing(connection.stream) as stream:
            await stream.write(f"{type_} {name}\n".encode(errors="replace"))
            try:
                code, records = orjson.loads(await stream.readline())
                return Answer(str(code), tuple(Record(*map(str, record)) for record in records))
            except (ValueError, TypeError):  # whatever listens there is no name server
                raise failure(errno.ETIMEDOUT) from None


async def read_question(connection: Connection) -> tuple[str, str]:
    """For a name server: the name and the type of record."""
    type_, _, name = (await connection.stream.readline())[:512].decode(errors="replace").strip().partition(" ")
    return name.lower(), type_


async def send_answer(connection: Connection, answer: Answer) -> None:
    await connection.stream.write(orjson.dumps([answer.code, [list(record) for record in answer.records]]) + b"\n")
