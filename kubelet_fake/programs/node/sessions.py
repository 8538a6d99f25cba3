"""A login shell, and the ways to another: sudo, su and ssh."""

import asyncio
import re
from functools import partial

from ...machines.login import log_in
from ...machines.node import Node
from ...server.visitor import Keyboard
from ...system.files import ROOT, Files
from ...system.inodes import Directory
from ...system.process import SIGHUP, SIGINT, Process
from ..command import Command, command
from ..options import CommandError
from ..shell.errors import ShellError
from ..shell.interpreter import Interpreter
from ..shell.prompt import completions, prompt_of
from ..shell.session import Session
from ..shell.syntax import Dialect
from .access import node_of

_SHELLS = ("bash", "sh", "/bin/bash", "/bin/sh")


async def login(process: Process, script: str = "") -> int:
    """At a person's keyboard it takes whole lines, which their own program edits and so knows to be theirs."""
    keyboard = process.fds.get(0)
    if script or not (isinstance(keyboard, Keyboard) and keyboard.is_terminal):
        return await process.execute(["/bin/bash", *(["-c", script] if script else [])])
    shell = Interpreter(process, Dialect.BASH, "-bash")
    return await shell.live(partial(_converse, shell, keyboard))


async def _converse(shell: Interpreter, keyboard: Keyboard) -> int:
    shell.interactive, shell.options, session = True, shell.options | {"expand_aliases"}, Session(shell)
    shell.listen()
    shell.process.group = shell.process.pid
    try:
        await shell.evaluate("[ ! -f ~/.bashrc ] || . ~/.bashrc")
    except ShellError as error:
        await shell.report(error)
    with keyboard.visitor.led_by(shell.process):
        while True:
            prompt = "> " if session.unfinished else prompt_of(shell)
            line = await keyboard.visitor.prompt(prompt, bool(session.unfinished), partial(completions, shell))
            shell.pending.clear()
            if line is None:
                session.unfinished, shell.status = "", 128 + SIGINT
                continue
            shell.history[:] = [*shell.history[-500:], *filter(None, [line.strip()])]
            await session.feed(line)
            if not line:
                return shell.status


@command("i|login s|shell E|preserve-env H n u|user=", in_order=True)
async def sudo(run: Command) -> int:
    """Everyone who logs in is root already."""
    if run.get("u", "root") != "root":
        raise CommandError(f"unknown user {run.get('u')}")
    process, run.files.user = run.process, ROOT
    if "i" in run:
        run.files.change_directory("/root")
    if (not run.operands and run.last("i", "s")) or " ".join(run.operands) in _SHELLS:
        return await login(process)
    if not run.operands:
        raise CommandError("usage: sudo -i | sudo COMMAND")
    try:
        return await process.execute(run.operands)
    except FileNotFoundError:
        raise CommandError(f"{run.operands[0]}: command not found") from None


@command("l|login c|command=")
async def su(run: Command) -> int:
    if others := set(run.operands) - {"-", "root"}:
        raise CommandError(f"user {min(others)} does not exist")
    if "-" in run.operands or "l" in run:
        run.files.change_directory("/root")
    return await login(run.process, run.get("c"))


@command("t T q n v A o= i= l= p=", least=1, in_order=True, failure_code=255)
async def ssh(run: Command) -> int:
    target, *words = run.operands
    script = " ".join(words[1:] if words[:1] == ["--"] else words)
    remote = log_in(_node_named(run, target), partial(login, script=script), ["bash"], run.process.fds)
    run.process.handlers[SIGINT] = partial(remote.signal_group, SIGINT)
    try:
        return await remote.wait()
    except asyncio.CancelledError:
        remote.signal_group(SIGHUP)
        raise


@command("r p q o= i=", least=2, most=1000)
async def scp(run: Command) -> None:
    *sources, (files, target) = (_place(run, operand) for operand in run.operands)
    for origin, path in sources:
        top = f"{target}/{path.rstrip('/').rpartition('/')[2]}" if isinstance(files.find(target), Directory) else target
        inode = origin.stat(path)
        if isinstance(inode, Directory) and "r" not in run:
            raise CommandError(f"{path}: not a regular file")
        for name, below in [("", inode), *(inode.walk("/") if isinstance(inode, Directory) else ())]:
            async with run.attempt(path + name):
                if isinstance(below, Directory):
                    files.make_directories(top + name)
                else:
                    files.write(top + name, origin.read(path + name))


def _place(run: Command, operand: str) -> tuple[Files, str]:
    host, colon, path = operand.partition(":")
    if not colon or "/" in host:
        return run.files, operand
    from_home = re.sub("^~/?", "", path) or "."
    return Files(_node_named(run, host).namespace.files, cwd="/root"), from_home


def _node_named(run: Command, target: str) -> Node:
    own, name = node_of(run.process), target.rpartition("@")[2]
    name = next((host.name for host in own.fleet.hosts if host.machine.address == name), name)
    if not (node := own if name == "localhost" else own.fleet.get(name)):
        raise CommandError(f"Could not resolve hostname {name}: Name or service not known")
    return node
