"""cp, mv and dd."""

import contextlib
import errno
from collections.abc import Iterator

from ...system.errors import failure
from ...system.inodes import Directory, File, Inode, Link
from ...system.streams import CHUNK, OpenFile, Stream
from ..command import STEP, Command, bounded, command
from ..options import CommandError
from ..tree import Entry, base_name, join, walk
from ..units import byte_count, human
from .files import confirmed


def _pairs(run: Command) -> Iterator[tuple[str, str]]:
    *sources, last = run.operands + run.all("t")[-1:]
    into = "T" not in run and isinstance(run.files.find(last), Directory)
    if not sources:
        raise CommandError("missing destination")
    if (sources[1:] or "t" in run) and not into:
        raise CommandError(f"target '{last}' is not a directory")
    return ((source, join(last, base_name(source)) if into else last) for source in sources)


async def _may_replace(run: Command, source: Inode | None, target: str) -> bool:
    if not source or not (old := run.files.find(target, follow=False)):
        return True
    if "u" in run and old.mtime >= source.mtime:
        return False
    choice = run.last("f", "i", "n")
    return await confirmed(run, f"overwrite '{target}'") if choice == "i" else choice != "n"


async def _copy_one(run: Command, entry: Entry, target: str) -> Inode | None:
    """Returns what it made, if the name was free."""
    files, inode, old = run.files, entry.inode, run.files.find(target)
    if isinstance(inode, Directory):
        return None if isinstance(old, Directory) else files.make_directory(target)
    if isinstance(inode, Link):
        if files.find(target, follow=False):
            files.remove(target)
        return files.create(target, Link(inode.target))
    source = files.open(entry.path)
    try:
        output = run.open(target, "w")
    except PermissionError:
        if "f" not in run or not old:
            raise
        files.remove(target)
        output = run.open(target, "w")
    async for data in run.chunks(source):
        await output.write(data)
    if isinstance(output, OpenFile) and isinstance(inode, File):
        output.file.program = inode.program
    return None if old else files.find(target)


async def _copy(run: Command, source: str, target: str, *, follow: int, preserve: bool) -> None:
    files, made = run.files, []
    async for entry in walk(run, source, about="can't stat '{}'", follow=follow):
        path = join(target, entry.path[len(source) :].lstrip("/")) if entry.depth else target
        entry.pruned = True
        async with run.attempt(f"can't create '{path}'"):
            if files.find(path, follow=not isinstance(entry.inode, Link)) is entry.inode:
                await run.complain(f"'{entry.path}' and '{path}' are the same file")
            elif f"{files.locate(target).path}/".startswith(join(files.locate(entry.path, follow=False).path, "")):
                await run.complain(f"recursion detected, omitting directory '{entry.path}'")
            elif isinstance(entry.inode, Directory) or await _may_replace(run, entry.inode, path):
                made.append((entry.inode, await _copy_one(run, entry, path), path))
                entry.pruned = False
                if "v" in run:
                    await run.write(f"'{entry.path}' -> '{path}'\n")
    # Modes come last, since a directory that is not writable could not be filled.
    for original, new, path in reversed(made):
        await run.process.work()
        if new and not isinstance(new, Link):
            new.mode = original.mode & ~files.umask
        with contextlib.suppress(OSError):
            if preserve:
                copy = files.alter(path, follow=False)
                copy.mode, copy.mtime = original.mode, original.mtime
                if files.user.uid == 0:
                    copy.uid, copy.gid = original.uid, original.gid


_SHARED = "f|force i|interactive n|no-clobber u|update v|verbose T|no-target-directory t|target-directory="


@command(f"{_SHARED} r|R|recursive a|archive p d|P|no-dereference L|dereference H", least=1)
async def cp(run: Command) -> None:
    follow = 999 if "L" in run else int("H" in run or not run.last("r", "a", "d"))
    for source, target in _pairs(run):
        if isinstance(run.files.find(source, follow=bool(follow)), Directory) and not run.last("r", "a"):
            await run.complain(f"omitting directory '{source}'")
        else:
            await _copy(run, source, target, follow=follow, preserve=bool(run.last("p", "a")))


async def _move(run: Command, source: str, target: str) -> None:
    if isinstance(moved := run.files.find(source, follow=False), Directory):
        # A rename looks at everything below, which counts as work.
        for _ in moved.walk():
            await run.process.work(STEP / 4)
    try:
        run.files.rename(source, target)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        earlier, run.exit_code = run.exit_code, 0
        await _copy(run, source, target, follow=0, preserve=True)
        if not run.exit_code:
            async for entry in walk(run, source, bottom_up=True):
                run.files.remove(entry.path)
        run.exit_code = run.exit_code or earlier
    else:
        if "v" in run:
            await run.write(f"'{source}' -> '{target}'\n")


@command(_SHARED, least=1)
async def mv(run: Command) -> None:
    for source, target in _pairs(run):
        async with run.attempt(f"can't rename '{source}'"):
            if await _may_replace(run, run.files.find(source, follow=False), target):
                await _move(run, source, target)


_LARGEST_BLOCK = 16 * 1024**3
_DD_FLAGS = {
    "conv": {"notrunc", "fsync", "fdatasync", "noerror"},
    "status": {"none", "noxfer", "progress"},
    "iflag": {"fullblock", "direct"},
    "oflag": {"append", "direct", "sync", "dsync"},
}


def _dd_settings(run: Command) -> tuple[dict[str, str], set[str]]:
    settings = dict(operand.partition("=")[::2] for operand in run.operands)
    flags = {flag for name in _DD_FLAGS if name in settings for flag in settings[name].split(",")}
    for name, value in settings.items():
        known = set(value.split(",")) <= _DD_FLAGS.get(name, set())
        if not known and name not in ("if", "of", "bs", "count", "skip", "seek"):
            raise CommandError(f"minik8s does not simulate '{name}={value}'")
    return settings, flags


def _dd_output(run: Command, path: str, offset: int, flags: set[str]) -> Stream:
    output = run.open(path, "a")
    if path == "-" or not isinstance(output, OpenFile):
        if offset:
            raise failure(errno.EINVAL, path)
        return output
    if "notrunc" not in flags:
        output.file.truncate(run.files.system.now(), offset)
    if "append" not in flags:
        output = OpenFile(output.file, "w", run.files.system.now)
        output.position = offset
    return output


@command()
async def dd(run: Command) -> None:
    settings, flags = _dd_settings(run)
    if not (size := byte_count(settings.get("bs", "512"))):
        raise CommandError("invalid number '0'")
    skip, seek = (byte_count(settings.get(name, "0")) * size for name in ("skip", "seek"))
    wanted = byte_count(settings.get("count", "1000T")) * size
    clock, copied = run.process.namespace.clock, 0
    began = clock.now()
    run.process.use_memory(bounded(size, _LARGEST_BLOCK))
    async with run.attempt(f"can't open '{settings.get('if', '-')}'"):
        source = run.open(settings.get("if", "-"))
    if run.exit_code:
        return
    output = _dd_output(run, settings.get("of", "-"), seek, flags)
    while skip and (data := await source.read(min(skip, CHUNK))):
        skip -= len(data)
        await run.process.work()
    async with run.attempt(f"error writing '{settings.get('of', 'standard output')}'"):
        while copied < wanted and (data := await source.read(min(wanted - copied, CHUNK))):
            await run.send(output, data)
            copied += len(data)
    records, seconds = f"{copied // size}+{int(copied % size > 0)} records", max(clock.now() - began, 1e-6)
    rate = f"{copied} bytes ({human(copied)}B) copied, {seconds:f} seconds, {human(int(copied / seconds))}B/s\n"
    if "none" not in flags:
        await run.write(f"{records} in\n{records} out\n" + rate * ("noxfer" not in flags), 2)
