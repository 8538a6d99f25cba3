"""Commands that ask a name server, and getent, which asks as any program would."""

from typing import NamedTuple

from ...network.resolver import (
    Answer,
    Record,
    UnknownHostError,
    ask,
    hosts_file,
    is_address,
    look_up,
    resolve,
    resolver_settings,
    reverse_name,
)
from ...system.process import Process
from ..command import Command, command, small_text
from ..options import CommandError, long_options
from .arguments import port_of, seconds

NO_SERVERS = ";; connection timed out; no servers could be reached\n"
TYPES = ("A", "AAAA", "ANY", "CNAME", "MX", "NS", "PTR", "SOA", "SRV", "TXT")


class Inquiry(NamedTuple):
    name: str
    type: str = "A"
    server: str = ""
    port: int = 53
    protocol: str = "UDP"
    search: bool = True
    patience: float = 5
    tries: int = 2


class Outcome(NamedTuple):
    server: str
    name: str
    """The last that was tried."""
    answer: Answer | None
    refused: bool = False


async def _inquire(process: Process, inquiry: Inquiry) -> Outcome:
    """Goes through the search path until a name exists. It does not read /etc/hosts."""
    settings = resolver_settings(process)
    server = (await resolve(process, inquiry.server or settings.servers[0]))[0]
    if is_address(inquiry.name):
        inquiry = inquiry._replace(name=reverse_name(inquiry.name), type="PTR", search=False)
    plain = inquiry.name.removesuffix(".")
    for name in settings.candidates(inquiry.name) if inquiry.search else [plain]:
        outcome = await _ask_patiently(process, server, name, inquiry)
        if outcome.answer is None or outcome.answer.code == "NOERROR":
            return outcome
    return outcome._replace(name=plain)


async def _ask_patiently(process: Process, server: str, name: str, inquiry: Inquiry) -> Outcome:
    refused = False
    for _ in range(max(inquiry.tries, 1)):
        try:
            answer = await ask(process, server, name, inquiry.type, inquiry.patience, inquiry.port, inquiry.protocol)
            return Outcome(server, name, answer)
        except OSError as error:
            refused = isinstance(error, ConnectionRefusedError)
    return Outcome(server, name, None, refused)


def _data(record: Record) -> str:
    """Names are printed with their final dot."""
    return record.value if record.type == "A" else f"{record.value}."


@command("type|query|querytype|q= timeout= retry= port= debug", least=1, most=2, rewrite=long_options)
async def nslookup(run: Command) -> int:
    name, server, *_ = *run.operands, ""
    inquiry = Inquiry(name, run.get("type", "A").lstrip("=").upper(), server, port_of(run.get("port", "53")))
    inquiry = inquiry._replace(patience=seconds(run, "timeout", 5), tries=run.number("retry", 2))
    server, name, answer, refused = await _inquire(run.process, inquiry)
    if answer is None:
        if refused:
            await run.process.fail(f"write to '{server}': Connection refused")
        await run.write(f"{NO_SERVERS}\n")
        return 1
    await run.write(f"Server:\t\t{server}\nAddress:\t{server}:{inquiry.port}\n\n")
    words = {"CNAME": "canonical name", "PTR": "name", "SRV": "service"}
    for record in answer.records:
        if record.type == "A":
            await run.write(f"Name:\t{record.name}\nAddress: {record.value}\n")
        else:
            await run.write(f"{record.name}\t{words.get(record.type, record.type)} = {record.value}\n")
    if answer.code != "NOERROR":
        await run.write(f"** server can't find {name}: {answer.code}\n")
    elif not answer.records:
        await run.write(f"*** Can't find {name}: No answer\n")
    await run.write("\n")
    return int(answer.code != "NOERROR")


@command("t= W= R= T 4 v", least=1, most=2)
async def host(run: Command) -> int:
    name, server, *_ = *run.operands, ""
    inquiry = Inquiry(name, run.get("t", "A").upper(), server, 53, "TCP" if "T" in run else "UDP")
    _server, name, answer, _refused = await _inquire(run.process, inquiry._replace(patience=seconds(run, "W", 5)))
    if answer is None:
        await run.write(NO_SERVERS)
        return 1
    if answer.code != "NOERROR":
        number = {"SERVFAIL": 2, "NXDOMAIN": 3}.get(answer.code, 5)
        await run.write(f"Host {name} not found: {number}({answer.code})\n")
        return 1
    words = {"A": "has address", "CNAME": "is an alias for", "PTR": "domain name pointer"}
    lines = [f"{r.name} {words.get(r.type, f'has {r.type} record')} {_data(r)}\n" for r in answer.records]
    await run.write("".join(lines) or f"{name} has no {inquiry.type} record\n")
    return 0


@command("t= x= p= q= 4")
async def dig(run: Command) -> int:
    """Unlike the others, it uses the search path only with +search."""
    flags = {name: value for name, _, value in (word[1:].partition("=") for word in run.operands if word[:1] == "+")}
    run.given += flags.items()
    inquiry = Inquiry(run.get("x") or run.get("q", "."), run.get("t", "A").upper(), port=port_of(run.get("p", "53")))
    for word in run.operands:
        if word.startswith("@"):
            inquiry = inquiry._replace(server=word[1:])
        elif word.upper() in TYPES:
            inquiry = inquiry._replace(type=word.upper())
        elif not word.startswith("+") and word != "IN":
            inquiry = inquiry._replace(name=f"{word}." if is_address(word) else word)
    patience = seconds(run, run.last("time", "timeout"), 5) or 1
    inquiry = inquiry._replace(search="search" in flags, patience=patience, tries=run.number("tries", 3))
    server, name, answer, refused = await _inquire(
        run.process, inquiry._replace(protocol="TCP" if "tcp" in flags else "UDP")
    )
    if answer is None:
        cause = "connection refused" if refused else "timed out"
        await run.write(
            f";; communications error to {server}#{inquiry.port}: {cause}\n;; no servers could be reached\n"
        )
        return 9
    records = "".join(f"{record.name}.\t30\tIN\t{record.type}\t{_data(record)}\n" for record in answer.records)
    if "short" in flags:
        await run.write("".join(f"{_data(record)}\n" for record in answer.records))
    elif "noall" in flags:
        await run.write(records if "answer" in flags else "")
    else:
        await run.write(
            f"\n; <<>> DiG 9.20.10 <<>> {' '.join(run.process.argv[1:])}\n;; global options: +cmd\n;; Got answer:\n"
            f";; ->>HEADER<<- opcode: QUERY, status: {answer.code}, id: {run.process.pid}\n"
            f";; flags: qr aa rd; QUERY: 1, ANSWER: {len(answer.records)}, AUTHORITY: 0, ADDITIONAL: 0\n\n"
            f";; QUESTION SECTION:\n;{name}.\t\tIN\t{'PTR' if 'x' in run else inquiry.type}\n\n"
            + (f";; ANSWER SECTION:\n{records}\n" if records else "")
            + f";; Query time: 0 msec\n;; SERVER: {server}#{inquiry.port}({server})\n\n"
        )
    return 0


@command(least=1)
async def getent(run: Command) -> int:
    database, *keys = run.operands
    if database in ("passwd", "group"):
        entries = small_text(run.files, f"/etc/{database}").splitlines()
        wanted = set(keys)  # each is a name or a number, the first or the third field
        found = [entry for entry in entries if not wanted or wanted.intersection(entry.split(":")[0:3:2])]
        await run.write("".join(f"{entry}\n" for entry in found))
        return 0 if found else 2
    if database not in ("hosts", "ahosts", "ahostsv4"):
        raise CommandError(f"Unknown database: {database} (or one that minik8s does not simulate)")
    for address, *names in () if keys else hosts_file(run.process):
        await run.write(f"{address:<15} {' '.join(names)}\n")
    for key in keys:
        await run.process.work()
        try:
            name, addresses = await look_up(run.process, key)
        except UnknownHostError:
            run.exit_code = 2
        else:
            await run.write("".join(f"{a:<15} {'' if database == 'hosts' else 'STREAM '}{name}\n" for a in addresses))
    return 0
