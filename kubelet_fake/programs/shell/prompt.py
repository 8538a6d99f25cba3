"""A shell that reads its commands from standard input, and prompts for them if it is interactive."""

import contextlib
import re
from functools import partial

from ...system.inodes import Directory
from ...system.process import SIGINT
from ...system.terminal import Terminal
from ..command import decoded
from .builtins import BUILTINS
from .builtins.commands import search_path
from .builtins.processes import job_line
from .builtins.settings import working_directory
from .editor import Editor
from .errors import Interrupt
from .interpreter import Interpreter
from .patterns import unescape
from .session import Session
from .state import Shell
from .syntax import Dialect

_LONGEST_HISTORY = 500
_PROMPTS = {Dialect.BUSYBOX: r"\w \$ ", Dialect.DASH: r"\$ ", Dialect.BASH: r"\u@\h:\w\$ "}
_WORD = re.compile(r"(?:\\.|[^\s;&|<>()='\"])+")


async def converse(shell: Interpreter) -> int:
    session, process = Session(shell), shell.process
    with contextlib.ExitStack() as stack:
        if shell.interactive and isinstance(terminal := process.fds.get(0), Terminal):
            process.group = process.pid
            stack.enter_context(terminal.led_by(process))
        while True:
            try:
                line = await _next_line(shell, is_continued=bool(session.unfinished))
            except Interrupt:
                session.unfinished, shell.status = "", 128 + SIGINT
                continue
            await session.feed(line or "")
            if line == "":
                await shell.say("\n" * shell.interactive)
                return shell.status


async def _next_line(shell: Shell, *, is_continued: bool) -> str | None:
    """None if a signal came first."""
    stdin = shell.process.stdin
    if shell.interactive:
        for number in [number for number, job in shell.jobs.items() if not job.is_running]:
            await shell.say(job_line(shell, number))
            del shell.jobs[number]
        prompt = shell.variables.get("PS2") or "> " if is_continued else prompt_of(shell)
        if isinstance(stdin, Terminal):
            line = await Editor(shell.process, stdin, shell.history, partial(completions, shell)).read(prompt)
            if line.strip() and shell.history[-1:] != [line[:-1]]:
                shell.history[:] = [*shell.history, line[:-1]][-_LONGEST_HISTORY:]
            return line
        await shell.say(prompt)
    data = await shell.unless_signalled(stdin.readline())
    return None if data is None else decoded(data)


def prompt_of(shell: Shell) -> str:
    uid, directory, home = shell.process.files.user.uid, working_directory(shell), shell.variables.get("HOME")
    if home and home != "/" and f"{directory}/".startswith(f"{home}/"):
        directory = f"~{directory[len(home) :]}"
    hostname = shell.process.namespace.hostname
    meanings = {
        "w": directory,
        "W": directory.rpartition("/")[2] or "/",
        "u": shell.variables.get("USER") or ("I have no name!" if uid else "root"),
        "h": hostname.partition(".")[0],
        "H": hostname,
        "$": "$" if uid else "#",
    } | {"n": "\n", "e": "\x1b", "033": "\x1b", "[": "", "]": "", "\\": "\\"}
    template = _PROMPTS[shell.dialect] if (custom := shell.variables.get("PS1")) is None else custom[:1024]
    return re.sub(r"\\(033|.)", lambda escape: meanings.get(escape[1], escape[0])[:1024], template)


def completions(shell: Shell, before: str) -> tuple[str, list[str]]:
    """Each ends with what comes next: a slash after a directory, and otherwise a space."""
    word = next((found[0] for found in _WORD.finditer(before) if found.end() == len(before)), "")
    folder, slash, start = unescape(word).rpartition("/")
    files, choices = shell.process.files, set()
    is_command = not slash and before.removesuffix(word).rstrip()[-1:] in ";&|("
    place = re.sub("^~", lambda _: shell.variables.get("HOME") or "~", folder + slash) or "."
    for directory in search_path(shell) if is_command else [place]:
        with contextlib.suppress(OSError):
            for name in files.listing(directory):
                if name.startswith(start) and (start or not name.startswith(".")):
                    ending = "/" if isinstance(files.find(f"{directory}/{name}"), Directory) else " "
                    choices.add(re.sub(r"[^\w/.~+@:,%-]", r"\\\g<0>", folder + slash + name) + ending)
    if is_command:
        choices |= {f"{name} " for name in (*BUILTINS, *shell.functions, *shell.aliases) if name.startswith(start)}
    return word, sorted(choices)
