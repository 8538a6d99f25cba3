"""Redis, with strings, counters and expiry. It speaks the inline protocol, so `nc` can talk to it too."""

import contextlib
import math
import re
import shlex
import time
from collections.abc import Callable
from fnmatch import fnmatchcase

from ...network.interface import Connection
from ...network.listening import REQUEST, Listeners, until_stopped
from ...network.resolver import UnknownHostError, resolve
from ...network.urls import port_number
from ...system.process import Process
from ...system.streams import Stream
from ..command import Command, bounded, command, decoded, encoded
from ..options import CommandError

Reply = str | bytes | int | list[bytes | None] | None
"""A `str` is a status, and `bytes` a value."""

CAPACITY, MOST_KEYS, LONGEST_COMMAND = 4 * 1024 * 1024, 10_000, 16 * 1024


class RedisError(Exception):
    pass


def _integer(text: str) -> int:
    if not re.fullmatch(r"-?[0-9]{1,18}", text):
        raise RedisError("ERR value is not an integer or out of range")
    return int(text)


class Database:
    def __init__(self, process: Process, settings: dict[str, str]) -> None:
        self._process, self._settings, self._clock = process, settings, process.namespace.clock
        self._values: dict[str, tuple[bytes, float]] = {}  # each with the time at which it expires
        self._size = 0
        # Each command with the least number of arguments that it takes.
        self._commands: dict[str, tuple[int, Callable[[list[str]], Reply]]] = {
            "config": (2, self._config),
            "dbsize": (0, lambda _: len(self._keys("*"))),
            "decr": (1, lambda words: self._add(words[0], -1)),
            "del": (1, lambda keys: sum(map(self._delete, keys))),
            "echo": (1, lambda words: encoded(words[0])),
            "exists": (1, lambda keys: sum(self._get(key) is not None for key in keys)),
            "expire": (2, lambda words: self._expire(words[0], _integer(words[1]))),
            "flushall": (0, self._flush),
            "get": (1, lambda words: self._get(words[0])),
            "incr": (1, lambda words: self._add(words[0], 1)),
            "incrby": (2, lambda words: self._add(words[0], _integer(words[1]))),
            "keys": (1, lambda words: self._keys(words[0])),
            "ping": (0, lambda words: encoded(words[0]) if words else "PONG"),
            "set": (2, self._set),
            "ttl": (1, lambda words: self._ttl(words[0])),
        }

    async def talk(self, connection: Connection) -> None:
        password = self._settings.get("requirepass", "")
        known = not password
        async for line in connection.stream.lines():
            await self._process.work(REQUEST * (1 + len(self._values) / 100))
            try:
                name, *arguments = _words(line) or ["ping"]
                if name.lower() == "quit":
                    return await connection.stream.write(b"+OK\r\n")
                if name.lower() == "auth" and not (known := known or arguments[-1:] == [password]):
                    raise RedisError("WRONGPASS invalid username-password pair or user is disabled.")
                if not known:
                    raise RedisError("NOAUTH Authentication required.")
                reply = _serialized("OK" if name.lower() == "auth" else self._execute(name, arguments))
            except RedisError as error:
                reply = encoded(f"-{error}\r\n")
            await connection.stream.write(reply)
        return None

    def _execute(self, name: str, arguments: list[str]) -> Reply:
        if name.lower() not in self._commands:
            raise RedisError(f"ERR unknown command '{name}' (or one that minik8s does not simulate)")
        least, function = self._commands[name.lower()]
        if len(arguments) < least:
            raise RedisError(f"ERR wrong number of arguments for '{name.lower()}' command")
        return function(arguments)

    def _get(self, key: str) -> bytes | None:
        value, expires = self._values.get(key, (None, math.inf))
        return value if expires > self._clock.now() else None

    def _has_room(self, key: str, value: bytes) -> bool:
        return self._size + len(key) + len(value) <= CAPACITY and (len(self._values) < MOST_KEYS or key in self._values)

    def _put(self, key: str, value: bytes, expires: float = math.inf) -> None:
        if not self._has_room(key, value):
            for expired in [other for other in self._values if self._get(other) is None]:
                self._delete(expired)
        if not self._has_room(key, value):
            raise RedisError("OOM command not allowed when used memory > 'maxmemory'.")
        self._delete(key)
        self._values[key], self._size = (value, expires), self._size + len(key) + len(value)

    def _delete(self, key: str) -> bool:
        existed = self._get(key) is not None
        if key in self._values:
            self._size -= len(key) + len(self._values.pop(key)[0])
        return existed

    def _set(self, words: list[str]) -> Reply:
        key, value, *options = *words[:2], *map(str.lower, words[2:])
        if "nx" in options and self._get(key) is not None:
            return None
        seconds = _integer(options[options.index("ex") + 1]) if "ex" in options[:-1] else math.inf
        self._put(key, encoded(value), self._clock.now() + self._clock.wall(seconds))
        return "OK"

    def _add(self, key: str, step: int) -> int:
        old = self._get(key)
        total = _integer(decoded(old or b"0")) + step
        self._put(key, b"%d" % total, math.inf if old is None else self._values[key][1])
        return total

    def _expire(self, key: str, seconds: int) -> int:
        if (value := self._get(key)) is not None:
            self._values[key] = value, self._clock.now() + self._clock.wall(seconds)
        return int(value is not None)

    def _ttl(self, key: str) -> int:
        if self._get(key) is None:
            return -2
        left = (self._values[key][1] - self._clock.now()) * self._clock.speed
        return -1 if left == math.inf else round(left)

    def _keys(self, pattern: str) -> list[bytes | None]:
        return [encoded(k) for k in self._values if self._get(k) is not None and fnmatchcase(k[:255], pattern[:255])]

    def _flush(self, _: list[str]) -> Reply:
        self._values, self._size = {}, 0
        return "OK"

    def _config(self, words: list[str]) -> Reply:
        if words[0].lower() != "get":
            raise RedisError("ERR minik8s simulates only CONFIG GET")
        settings = {"maxmemory": "0", "maxmemory-policy": "noeviction"} | self._settings
        if size := re.fullmatch(r"([0-9]{1,9})([kmg])b", settings["maxmemory"].lower()):
            settings["maxmemory"] = str(int(size[1]) * 1024 ** " kmg".index(size[2]))
        return [encoded(words[1]), encoded(settings[words[1]])] if words[1] in settings else []


def _words(line: bytes) -> list[str]:
    if len(line) > LONGEST_COMMAND:
        raise RedisError("ERR Protocol error: too big inline request")
    try:
        return shlex.split(decoded(line))
    except ValueError:
        raise RedisError("ERR Protocol error: unbalanced quotes in request") from None


def _serialized(reply: Reply) -> bytes:
    if isinstance(reply, list):
        return b"*%d\r\n" % len(reply) + b"".join(map(_serialized, reply))
    if isinstance(reply, bytes):
        return b"$%d\r\n%b\r\n" % (len(reply), reply)
    return b"$-1\r\n" if reply is None else encoded(f"{':' if isinstance(reply, int) else '+'}{reply}\r\n")


async def redis_server(process: Process) -> int:
    first, *flags = f" {' '.join(process.argv[1:])}".split(" --")
    stamp = time.strftime(f"{process.pid}:M %d %b %Y %H:%M:%S.000", time.gmtime(process.namespace.clock.now()))
    try:
        lines = decoded(process.files.read(first.strip())[:65536]).splitlines() if first.strip() else []
    except OSError as error:
        await process.write(f"{stamp} # Fatal error, can't open config file '{first.strip()}': {error.strerror}\n")
        return 1
    pairs = (line.strip().partition(" ") for line in (*lines, *flags))
    settings = {"port": "6379"} | {name.lower(): value.strip(' "') for name, _, value in pairs}
    if not (port := port_number(settings["port"])):
        return await process.fail(f"*** FATAL CONFIG FILE ERROR *** invalid port '{settings['port']}'")
    try:
        Listeners(process).listen(port, Database(process, settings).talk)
    except OSError as error:
        await process.write(
            f"{stamp} # Could not create server TCP listening socket *:{port}: bind: {error.strerror}\n"
        )
        return 1
    process.use_memory(4 * 1024 * 1024)
    news = f"Running mode=standalone, port={port}.", "Server initialized", "Ready to accept connections tcp"
    await process.write("".join(f"{stamp} * {line}\n" for line in news))
    return await until_stopped(process)


@command("h= p= a|pass= n= no-auth-warning raw", in_order=True)
async def redis_cli(run: Command) -> int:
    process, host, port = run.process, run.get("h", "127.0.0.1"), run.number("p", 6379)
    try:
        stream = (await process.namespace.network.connect((await resolve(process, host))[0], port)).stream
    except OSError as error:
        cause = "Name or service not known" if isinstance(error, UnknownHostError) else error.strerror
        await run.write(f"Could not connect to Redis at {host}:{port}: {cause}\n", 2)
        return 1
    for_people = process.stream(1).is_terminal and "raw" not in run

    async def send(words: str) -> str:
        await stream.write(encoded(words.replace("\n", " ") + "\r\n"))
        return await _shown(stream, for_people) + "\n"

    with contextlib.closing(stream):
        if password := run.get("a", process.env.get("REDISCLI_AUTH", "")):
            await send(shlex.join(["auth", password]))
        if run.operands:
            await run.write(await send(shlex.join(run.operands)))
            return 0
        while True:
            await run.write(f"{host}:{port}> " if process.stdin.is_terminal else "")
            if not (line := await process.stdin.readline()) or line.strip().lower() in (b"quit", b"exit"):
                return 0
            if line.strip():
                await run.write(await send(decoded(line).strip()))


async def _shown(stream: Stream, for_people: bool, *, nested: bool = False) -> str:
    """A reply as redis-cli prints it: with its type at a terminal, and bare in a pipe."""
    line = decoded(await stream.readline()).rstrip("\r\n")
    kind, rest = line[:1], line[1:]
    if kind == "*" and not nested and rest.isdecimal() and len(rest) < 6:
        items, size = [], 0
        for _ in range(int(rest)):
            items.append(await _shown(stream, for_people, nested=True))
            size = bounded(size + len(items[-1]), 2 * CAPACITY)
        numbered = [f"{number}) {item}" for number, item in enumerate(items, 1)] or ["(empty array)"]
        return "\n".join(numbered if for_people else items)
    if line == "$-1":
        return "(nil)" if for_people else ""
    if kind == "$":
        value = decoded(await stream.readline()).removesuffix("\r\n")
        return f'"{value}"' if for_people else value
    if kind not in ("+", "-", ":"):
        raise CommandError(f'Protocol error, got "{kind}" as reply type byte')
    return {"-": "(error) ", ":": "(integer) "}.get(kind, "") + rest if for_people else rest
