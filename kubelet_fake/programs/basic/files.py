"""Making and removing files, and changing their modes and owners."""

import errno
import random
import string
from collections.abc import AsyncIterator

from ...system.errors import failure
from ...system.inodes import Directory, File, Link
from ..command import STEP, Command, command
from ..options import CommandError
from ..tree import Entry, base_name, join, walk
from ..units import byte_count
from .accounts import Accounts
from .clock import parse_time
from .metadata import changed_mode


async def confirmed(run: Command, question: str) -> bool:
    await run.write(f"{base_name(run.process.argv[0])}: {question}? ", 2)
    return (await run.process.stdin.readline()).strip().lower().startswith(b"y")


@command("p|parents m|mode= v|verbose", least=1)
async def mkdir(run: Command) -> None:
    for path in run.operands:
        parents = [path[: end + 1] for end in range(1, min(len(path.rstrip("/")), 4096)) if path[end] == "/"]
        for step in [*parents, path] if "p" in run else [path]:
            made = False
            async with run.attempt(f"can't create directory '{step}'"):
                if "p" not in run or not isinstance(run.files.find(step), Directory):
                    directory = run.files.make_directory(step)
                    if "m" in run and step == path:
                        directory.mode = changed_mode(run.get("m"), 0o777, directory=True)
                    if "v" in run:
                        await run.write(f"created directory: '{step}'\n")
                made = True
            if not made:
                break


@command("p|parents ignore-fail-on-non-empty", least=1)
async def rmdir(run: Command) -> None:
    for path in run.operands:
        while path:
            step, path = path, ""
            async with run.attempt(f"'{step}'"):
                if run.files.listing(step) and "ignore-fail-on-non-empty" in run:
                    continue
                if not isinstance(run.files.stat(step, follow=False), Directory):
                    raise failure(errno.ENOTDIR)
                run.files.remove(step)
                path = step.rstrip("/").rpartition("/")[0] if "p" in run else ""


@command("c|no-create a m d|date= t= r|reference=", least=1)
async def touch(run: Command) -> None:
    files, when = run.files, run.files.system.now()
    if "r" in run:
        when = files.stat(run.get("r")).mtime
    if option := run.last("d", "t"):
        when = parse_time(run.get(option), when)
    for path in run.operands:
        async with run.attempt(path):
            if (inode := files.find(path)) is None and "c" in run:
                continue
            if inode is None or (isinstance(inode, File) and inode.uid != files.user.uid):
                files.open(path, "a")
                inode = files.stat(path)
            else:
                files.alter(path)
            if "m" in run or "a" not in run:
                inode.mtime = when


@command("s|size= c|no-create", least=1)
async def truncate(run: Command) -> None:
    size = byte_count(run.get("s"))
    for path in run.operands:
        async with run.attempt(path):
            if "c" not in run or run.files.find(path):
                run.files.resize(path, size)


async def remove_tree(run: Command, top: str) -> None:
    async for entry in walk(run, top, about="can't remove '{}'", bottom_up=True):
        if run.last("f", "i") == "i" and not await confirmed(run, f"remove '{entry.path}'"):
            continue
        async with run.attempt(f"can't remove '{entry.path}'"):
            run.files.remove(entry.path)
            if "v" in run:
                await run.write(f"removed {'directory: ' * isinstance(entry.inode, Directory)}'{entry.path}'\n")


@command("r|R|recursive f|force i v|verbose no-preserve-root")
async def rm(run: Command) -> None:
    if not run.operands and "f" not in run:
        raise CommandError("missing operand")
    for path in run.operands:
        await run.process.work(STEP)
        inode = run.files.find(path, follow=False)
        if base_name(path) in (".", ".."):
            await run.complain("can't remove '.' or '..'")
        elif isinstance(inode, Directory) and "r" not in run:
            await run.complain(f"'{path}' is a directory")
        elif inode or "f" not in run:
            await remove_tree(run, path)


@command("s|symbolic f|force n|no-dereference T|no-target-directory v|verbose", least=1)
async def ln(run: Command) -> None:
    *targets, last = run.operands if run.operands[1:] else [*run.operands, "."]
    into = "T" not in run and isinstance(run.files.find(last, follow="n" not in run), Directory)
    for target in targets:
        path = join(last, base_name(target)) if into else last
        async with run.attempt(path if "s" in run or run.files.find(target) else target):
            if "f" in run and (old := run.files.find(path, follow=False)):
                if "s" not in run and run.files.stat(target, follow=False) is old:
                    await run.complain(f"'{target}' and '{path}' are the same file")
                    continue
                run.files.remove(path)
            if "s" in run:
                run.files.create(path, Link(target))
            else:
                run.files.link(target, path)
            if "v" in run:
                await run.write(f"'{path}' -> '{target}'\n")


async def _affected(run: Command) -> AsyncIterator[Entry]:
    for top in run.operands[1:]:
        async for entry in walk(run, top, follow="h" not in run, deepest=999 if "R" in run else 0):
            yield entry


def _mode_as_operand(arguments: list[str]) -> list[str]:
    return [f"a{word}" if word[:2] in ("-r", "-w", "-x") else word for word in arguments]


@command("R|recursive", least=2, rewrite=_mode_as_operand)
async def chmod(run: Command) -> None:
    async for entry in _affected(run):
        if not isinstance(entry.inode, Link):
            directory = isinstance(entry.inode, Directory)
            mode = changed_mode(run.operands[0], entry.inode.mode, directory=directory, umask=run.files.umask)
            async with run.attempt(entry.path):
                run.files.alter(entry.path).mode = mode


async def _give_away(run: Command, owner: str, group: str) -> None:
    accounts, user = Accounts(run.files), run.files.user
    uid, gid = accounts.uid(owner) if owner else None, accounts.gid(group) if group else None
    async for entry in _affected(run):
        async with run.attempt(entry.path):
            inode = run.files.alter(entry.path, follow=not isinstance(entry.inode, Link))
            if user.uid and (uid not in (None, user.uid) or gid not in (None, user.gid, *user.groups)):
                raise failure(errno.EPERM)
            inode.uid, inode.gid = inode.uid if uid is None else uid, inode.gid if gid is None else gid


@command("R|recursive h|no-dereference", least=2)
async def chown(run: Command) -> None:
    owner, colon, group = run.operands[0].partition(":")
    await _give_away(run, owner, group or (str(Accounts(run.files).login(owner).gid) if colon else ""))


@command("R|recursive h|no-dereference", least=2)
async def chgrp(run: Command) -> None:
    await _give_away(run, "", run.operands[0])


@command("d|directory p|tmpdir= t u|dry-run", most=1)
async def mktemp(run: Command) -> None:
    template = run.operands[0] if run.operands else "tmp.XXXXXX"
    if not template.endswith("XXX"):
        raise CommandError(f"{template}: Invalid argument")
    if not run.operands or run.last("p", "t"):
        template = join(run.get("p") or run.process.env.get("TMPDIR") or "/tmp", template)
    stem = template.rstrip("X")
    path = stem + "".join(random.choices(string.ascii_letters + string.digits, k=len(template) - len(stem)))
    if "u" not in run:
        run.files.create(path, Directory(mode=0o700) if "d" in run else File(mode=0o600))
    await run.write(f"{path}\n")
