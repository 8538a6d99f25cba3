"""CoreDNS, with the plugins kubernetes, hosts, rewrite, forward, log, health, ready and reload."""

import contextlib
from functools import partial

from ...network.http import Request, Response, text
from ...network.interface import Connection
from ...network.listening import REQUEST, Listeners, until_stopped
from ...network.records import REVERSE_ZONE, cluster_answer, node_answer
from ...network.resolver import Answer, Record, ask, is_address, read_question, send_answer
from ...network.urls import port_number
from ...system.process import Process
from ..command import Command, command
from ..options import long_options
from .corefile import LARGEST_COREFILE, Block, CorefileError, is_within, parse_corefile

MOST_ALIASES = 8


@command("conf= dns.port=", most=0, rewrite=long_options)
async def coredns(run: Command) -> int:
    process = run.process
    try:
        server = Server(process, run.get("conf", "Corefile"))
    except (CorefileError, OSError) as error:
        missing = f"loading Caddyfile via flag: open {run.get('conf', 'Corefile')}: no such file or directory"
        await run.write(f"{missing if isinstance(error, OSError) else error}\n", 2)
        return 1
    listeners = Listeners(process)
    for port in {block.port for block in server.blocks}:
        for protocol in ("UDP", "TCP"):
            listeners.listen(port, partial(server.talk, port), protocol=protocol)
    for name, default in (("health", 8080), ("ready", 8181), ("prometheus", 9153)):
        if plugins := [plugin for block in server.blocks for plugin in block.all(name)]:
            chosen = port_number("".join(plugins[0].arguments).rpartition(":")[2])
            listeners.listen_http(chosen or default, _healthy)
    process.use_memory(14 * 1024 * 1024)
    zones = "".join(f"{block.zone}.:{block.port}\n" for block in server.blocks)
    await run.write(f"{zones}CoreDNS-1.12.1\nlinux/amd64, simulated by minik8s\n")
    return await until_stopped(process)


async def _healthy(request: Request) -> Response:
    return text("OK")


class Server:
    def __init__(self, process: Process, path: str) -> None:
        self._process, self._path, self._cluster = process, path, process.namespace.network.cluster
        self.blocks = self._read()

    def _read(self) -> list[Block]:
        return parse_corefile(self._path, self._process.files.read(self._path)[:LARGEST_COREFILE])

    async def talk(self, port: int, connection: Connection) -> None:
        name, type_ = await read_question(connection)
        await self._process.work(REQUEST / 5)
        await self._cluster.synced()
        if any(block.all("reload") for block in self.blocks):
            with contextlib.suppress(CorefileError, OSError):  # it carries on with the last good one
                self.blocks = self._read()
        answer = await self._answer(port, name, type_)
        for _ in range(MOST_ALIASES if type_ != "CNAME" else 0):
            last = answer.records[-1] if answer.records else None
            if not (last and last.type == "CNAME" and (more := (await self._answer(port, last.value, type_)).records)):
                break
            answer = Answer(records=answer.records + more)
        if (block := self._block(port, name)) and block.all("log"):
            await self._process.write(f'[INFO] {connection.peer} - "{type_} IN {name}. udp" {answer.code}\n')
        await send_answer(connection, answer)

    def _block(self, port: int, name: str) -> Block | None:
        blocks = [block for block in self.blocks if block.port == port and is_within(name, block.zone)]
        return max(blocks, key=lambda block: len(block.zone), default=None)

    async def _answer(self, port: int, name: str, type_: str) -> Answer:
        if not (block := self._block(port, name)):
            return Answer("REFUSED")
        rewritten = _rewritten(block, name)
        code, records = self._local(block, rewritten, type_) or await self._forwarded(block, rewritten, type_)
        return Answer(
            code, tuple(record._replace(name=name) if record.name == rewritten else record for record in records)
        )

    def _local(self, block: Block, name: str, type_: str) -> Answer | None:
        for hosts in block.all("hosts"):
            if addresses := [line[0] for line in hosts.lines if is_address(line[0]) and name in line[1:]]:
                return Answer(records=tuple(Record(name, "A", address) for address in addresses if type_ == "A"))
            if ["fallthrough"] not in hosts.lines and any(is_within(name, z) for z in hosts.arguments[1:] or [""]):
                return Answer("SERVFAIL")
        for plugin in block.all("kubernetes"):
            for zone in (zone.rstrip(".") for zone in plugin.arguments or [block.zone]):
                if not zone.endswith(".arpa") and (is_within(name, zone) or name.endswith(REVERSE_ZONE)):
                    return cluster_answer(self._cluster, zone, name, type_)
        return None

    async def _forwarded(self, block: Block, name: str, type_: str) -> Answer:
        for zone, *servers in (plugin.arguments for plugin in block.all("forward") if len(plugin.arguments) > 1):
            if is_within(name, zone):
                address, _, port = servers[0].partition(":")
                if not is_address(address):  # the node's resolv.conf
                    return node_answer(self._cluster, name, type_)
                with contextlib.suppress(OSError):
                    return await ask(self._process, address, name, type_, 2, port_number(port) or 53)
        return Answer("SERVFAIL")


def _rewritten(block: Block, name: str) -> str:
    for plugin in block.all("rewrite"):
        match [word.rstrip(".") for word in plugin.arguments if word not in ("stop", "continue", "exact")]:
            case ["name", "suffix", old, new, *_] if name.endswith(old):
                return name.removesuffix(old) + new
            case ["name", "substring", old, new, *_] if old and old in name:
                return name.replace(old, new, 1)
            case ["name", old, new, *_] if name == old:
                return new
    return name
