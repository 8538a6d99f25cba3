"""Listing and signalling the processes of a container."""

import re

from ...system.process import Process
from ..command import Command, command, encoded
from ..options import CommandError
from ..shell.signals import number_of, refuse_stopping
from ..text.regex import Regex
from ..tree import base_name
from .accounts import Accounts

_BASE_MEMORY = 1024 * 1024
# By keyword: the title, and the alignment and width.
_COLUMNS = {
    "pid": ("PID", ">5"),
    "ppid": ("PPID", ">5"),
    "pgid": ("PGID", ">5"),
    "user": ("USER", "<8"),
    "uid": ("UID", ">5"),
    "group": ("GROUP", "<8"),
    "time": ("TIME", ">5"),
    "etime": ("ELAPSED", ">7"),
    "stat": ("STAT", "<4"),
    "vsz": ("VSZ", ">4"),
    "rss": ("RSS", ">4"),
    "tty": ("TT", "<6"),
    "comm": ("COMMAND", "<16"),
    **dict.fromkeys(("args", "cmd", "command"), ("COMMAND", "<1")),
}


def signal_number(name: str) -> int:
    if (number := number_of(name)) is None:
        raise CommandError(f"bad signal name '{name}'")
    refuse_stopping(number)
    return number


def short_name(command: str) -> str:
    """`/usr/sbin/nginx` and `nginx: master process` are both `nginx`."""
    return base_name(command.partition(": ")[0])


def _name(process: Process) -> str:
    return short_name(process.argv[0])


def facts_of(process: Process, run: Command, accounts: Accounts) -> dict[str, object]:
    """By the keywords of `ps -o`."""
    user, age = process.files.user, int(process.namespace.clock.now() - process.started)
    kilobytes = (process.memory + _BASE_MEMORY) // 1024
    return {
        "pid": process.pid,
        "ppid": process.parent_pid,
        "pgid": process.group,
        "user": accounts.user(user.uid),
        "uid": user.uid,
        "group": accounts.group(user.gid),
        "time": "0:00",
        "etime": f"{age // 60}:{age % 60:02}",
        "stat": "R" if process is run.process else "S",
        "tty": "?",
        "comm": _name(process)[:15],
        **dict.fromkeys(("vsz", "rss"), kilobytes if kilobytes < 10_000 else f"{kilobytes // 1024}m"),
        **dict.fromkeys(("args", "cmd", "command"), " ".join(process.argv)[:2048].replace("\n", " ")),
    }


@command("o|format= p|pid= a A e f l u w x no-headers")
async def ps(run: Command) -> None:
    """Like busybox's, it lists every process whatever `aux` or `-ef` ask."""
    columns, accounts = [], Accounts(run.files)
    for column in ",".join(run.all("o") or ["pid,user,time,args"]).split(",")[:32]:
        keyword, renamed, title = column.partition("=")
        if keyword not in _COLUMNS:
            raise CommandError(f"bad -o argument '{keyword}', supported arguments: {','.join(_COLUMNS)}")
        columns.append((keyword, title if renamed else _COLUMNS[keyword][0], _COLUMNS[keyword][1]))
    if any(title for _, title, _ in columns) and "no-headers" not in run:
        await run.write(" ".join(title.ljust(int(layout[1:])) for _, title, layout in columns).rstrip() + "\n")
    chosen = [p for p in run.process.namespace.processes.values() if str(p.pid) in run.get("p", str(p.pid)).split(",")]
    for process in chosen:
        facts = facts_of(process, run, accounts)
        await run.write(" ".join(f"{facts[keyword]!s:{layout}}" for keyword, _, layout in columns).rstrip() + "\n")
    run.exit_code = int(not chosen)


def _others(run: Command) -> list[Process]:
    return [process for process in run.process.namespace.processes.values() if process is not run.process]


@command("s", least=1)
async def pidof(run: Command) -> int:
    pids = [str(process.pid) for process in _others(run) if _name(process) in run.operands][::-1]
    if pids:
        await run.write(" ".join(pids[:1] if "s" in run else pids) + "\n")
    return int(not pids)


_SELECTION = "f|full x|exact v|inverse n|newest o|oldest P|parent= u|euid="


async def _selected(run: Command) -> list[Process]:
    if not run.operands and not run.last("P", "u"):
        raise CommandError("missing operand", 2)
    regex, found = Regex(encoded("".join(run.operands)), extended=True, whole="x" in run), []
    uid = Accounts(run.files).uid(run.get("u")) if "u" in run else None
    for process in _others(run):
        text = encoded(" ".join(process.argv) if "f" in run else _name(process))
        related = run.number("P", process.parent_pid) == process.parent_pid and uid in (None, process.files.user.uid)
        if (related and bool(await regex.search(run.process, text))) != ("v" in run):
            found.append(process)
    return found[-1:] if "n" in run else found[:1] if "o" in run else found


@command(f"{_SELECTION} l|list-name a|list-full c|count", most=1)
async def pgrep(run: Command) -> int:
    found = await _selected(run)
    if "c" in run:
        await run.write(f"{len(found)}\n")
    for process in () if "c" in run else found:
        detail = process.argv if "a" in run else [_name(process)] * ("l" in run)
        await run.write(" ".join([str(process.pid), *detail]) + "\n")
    return int(not found)


def _signal_as_option(arguments: list[str]) -> list[str]:
    return [re.sub(r"^-([0-9]+|[A-Z]{3}[A-Z0-9]*)$", r"--signal=\1", word) for word in arguments]


async def _signal(run: Command, processes: list[Process]) -> None:
    number = signal_number(run.get("signal", "TERM"))
    for process in processes:
        if run.files.user.uid in (0, process.files.user.uid):
            process.signal(number)
        else:
            await run.complain(f"can't kill pid {process.pid}: Operation not permitted")


@command(f"{_SELECTION} signal=", most=1, rewrite=_signal_as_option)
async def pkill(run: Command) -> int:
    await _signal(run, found := await _selected(run))
    return int(not found)


@command("q|quiet signal|s=", least=1, rewrite=_signal_as_option)
async def killall(run: Command) -> None:
    for name in run.operands:
        await run.process.work()
        await _signal(run, found := [process for process in _others(run) if _name(process) == name])
        if not found:
            run.exit_code = 1 if "q" in run else await run.process.fail(f"{name}: no process killed")
