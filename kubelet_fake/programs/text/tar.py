"""tar. The standard library reads and writes the headers, and the contents stream past."""

import contextlib
import re
import stat
import tarfile
from collections.abc import AsyncIterator
from tarfile import BLOCKSIZE, TarInfo

from ...system.inodes import Directory, File, Inode, Link
from ...system.streams import CHUNK, OpenFile, Stream
from ..basic.accounts import Accounts
from ..basic.clock import format_time
from ..command import STEP, Command, bounded, command, decoded
from ..options import CommandError
from ..shell.patterns import matches
from ..tree import directory_name, walk
from .compression import MAGIC, Deflated, Inflated

_KINDS = {tarfile.DIRTYPE: stat.S_IFDIR, tarfile.SYMTYPE: stat.S_IFLNK}
_LONG_NAMES = {tarfile.GNUTYPE_LONGNAME: "path", tarfile.GNUTYPE_LONGLINK: "linkpath"}


def _relative(name: str) -> str:
    """Without a leading slash, and without all that comes before the last `..`."""
    return f"/{name}/".rpartition("/../")[2].strip("/")


def _excluded(run: Command, name: str) -> bool:
    steps = name.strip("/").split("/")
    return any(matches(pattern, part) for pattern in run.all("exclude") for part in (name, *steps))


def _header(name: str, inode: Inode, accounts: Accounts) -> TarInfo:
    member = TarInfo(name)
    member.mode, member.uid, member.gid, member.mtime = inode.mode, inode.uid, inode.gid, int(inode.mtime)
    member.uname, member.gname = accounts.user(inode.uid), accounts.group(inode.gid)
    if isinstance(inode, Link):
        member.type, member.linkname = tarfile.SYMTYPE, inode.target
    elif isinstance(inode, File):
        member.size = len(inode.data)
    else:
        member.type = tarfile.DIRTYPE
    return member


async def _create(run: Command, archive: Stream) -> None:
    output, accounts, warned = Deflated(run, archive) if "z" in run else archive, Accounts(run.files), False
    itself = archive.file if isinstance(archive, OpenFile) else None
    for top in run.operands:
        async for entry in walk(run, top, follow=999 * ("h" in run)):
            name, inode = _relative(entry.path), entry.inode
            entry.pruned = _excluded(run, name)
            if (prefix := entry.path.rstrip("/").removesuffix(name)) and not warned:
                await run.process.fail(f"removing leading '{prefix}' from member names")
                warned = True
            if entry.pruned or not name or inode is itself or not isinstance(inode, File | Link | Directory):
                continue
            async with run.attempt(f"can't open '{entry.path}'"):
                content = run.files.read(entry.path) if isinstance(inode, File) else b""
                await output.write(_header(name, inode, accounts).tobuf(tarfile.GNU_FORMAT, "utf-8"))
                for start in range(0, len(content), CHUNK):
                    await run.send(output, content[start : start + CHUNK])
                await output.write(bytes(-len(content) % BLOCKSIZE))
                if "v" in run:
                    await run.write(name + "/" * isinstance(inode, Directory) + "\n", 1 + (run.get("f", "-") == "-"))
    await output.write(bytes(2 * BLOCKSIZE))
    if isinstance(output, Deflated):
        await output.finish()
    if run.exit_code:
        await run.complain("error exit delayed from previous errors")


async def _exactly(run: Command, archive: Stream, size: int) -> AsyncIterator[bytes]:
    while size > 0:
        if not (data := await archive.read(min(size, CHUNK))):
            raise CommandError("short read")
        size -= len(data)
        await run.process.work()
        yield data


async def _read(run: Command, archive: Stream, size: int) -> bytes:
    return b"".join([data async for data in _exactly(run, archive, bounded(size, CHUNK))])


async def _next_member(run: Command, archive: Stream, start: bytes) -> TarInfo | None:
    """Long names come in members of their own, ahead of the one that they belong to."""
    extended: dict[str, str] = {}
    while any(block := start + await _read(run, archive, BLOCKSIZE - len(start))):
        try:
            member, start = TarInfo.frombuf(block, "utf-8", "surrogateescape"), b""
        except tarfile.HeaderError:
            raise CommandError("invalid tar magic") from None
        if member.type not in (*_LONG_NAMES, tarfile.XHDTYPE, tarfile.XGLTYPE):
            member.name, member.linkname = extended.get("path", member.name), extended.get("linkpath", member.linkname)
            return member
        text = decoded(await _read(run, archive, member.size + -member.size % BLOCKSIZE)).rstrip("\0")
        if member.type in _LONG_NAMES:
            extended[_LONG_NAMES[member.type]] = text
        else:
            extended.update(re.findall(r"(?m)^[0-9]+ (path|linkpath)=(.*)$", text))
    return None


def _listed(member: TarInfo, *, verbose: bool) -> str:
    name = member.name.rstrip("/") + "/" * member.isdir()
    if not verbose:
        return f"{name}\n"
    mode = stat.filemode(_KINDS.get(member.type, stat.S_IFREG) | member.mode & 0o7777)
    owner, target = f"{member.uname or member.uid}/{member.gname or member.gid}", member.linkname
    return f"{mode} {owner} {member.size:9} {format_time('%F %T', member.mtime)} {name}{target and ' -> '}{target}\n"


def _make(run: Command, member: TarInfo, path: str) -> Stream:
    """Returns where the content goes."""
    files, output = run.files, Stream()
    files.make_directories(directory_name(path))
    if member.isdir():
        files.make_directories(path)
    else:
        if files.find(path, follow=False) and "k" not in run:
            files.remove(path)
        if member.islnk():
            files.link(_relative(member.linkname), path)
        elif member.issym():
            files.create(path, Link(member.linkname))
        else:
            output = OpenFile(files.create(path, File()), "w", files.system.now)
    return output


def _restore(run: Command, member: TarInfo, path: str) -> None:
    with contextlib.suppress(OSError):
        inode, is_root = run.files.alter(path, follow=False), run.files.user.uid == 0
        masked = "no-same-permissions" in run or not (is_root or "p" in run)
        # Its owner must still be able to fill a directory.
        inode.mode = member.mode & 0o7777 & ~(run.files.umask * masked) | 0o700 * (member.isdir() and not is_root)
        if is_root and "o" not in run:
            inode.uid, inode.gid = member.uid % 2**32, member.gid % 2**32
        if "m" not in run:
            inode.mtime = member.mtime


async def _unpack(run: Command, archive: Stream) -> None:
    if (start := await _read(run, archive, len(MAGIC))) == MAGIC:
        archive, start = Inflated(run, archive, start), b""
    missing = dict.fromkeys(run.operands)
    while member := await _next_member(run, archive, start):
        name, output, start = _relative(member.name), Stream(), b""
        asked = False
        for word in run.operands:
            await run.process.work(STEP)
            if f"{name}/".startswith(f"{_relative(word)}/") or matches(word, name):
                asked = True
                missing.pop(word, None)
        path = "/".join(name.split("/")[run.number("strip-components", 0) :])
        wanted = path and (asked or not run.operands) and not _excluded(run, name)
        if wanted and run.last("t", "v"):
            await run.write(_listed(member, verbose="t" in run and "v" in run))
        if wanted and "x" in run:
            async with run.attempt(f"can't open '{path}'"):
                output = run.process.stream(1) if "O" in run else _make(run, member, path)
        async for data in _exactly(run, archive, member.size):
            await output.write(data)
        await _read(run, archive, -member.size % BLOCKSIZE)
        if wanted and "x" in run and "O" not in run:
            _restore(run, member, path)
    for word in missing:
        await run.complain(f"{word}: not found in archive")


def _letters_as_options(arguments: list[str]) -> list[str]:
    """In `tar cfz NAME`, the letters that need a value take the next words."""
    if not arguments or arguments[0].startswith("-"):
        return arguments
    options, rest = [], arguments[1:]
    for letter in arguments[0][:32]:
        options += [f"-{letter}", *([rest.pop(0)] if letter in "fC" and rest else [])]
    return options + rest


@command(
    "c|create x|extract t|list f|file= C|directory= z|gzip v|verbose m|touch O|to-stdout k|keep-old-files "
    "h|dereference o|no-same-owner p|same-permissions no-same-permissions exclude= strip-components=",
    rewrite=_letters_as_options,
)
async def tar(run: Command) -> None:
    if sum(letter in run for letter in "cxt") != 1:
        raise CommandError("exactly one of -c, -x and -t is needed")
    if "c" in run and not run.operands:
        raise CommandError("empty archive")
    async with run.attempt(f"can't open '{run.get('f', '-')}'"):
        archive = run.open(run.get("f", "-"), "w" if "c" in run else "r")
    for directory in run.all("C"):
        async with run.attempt(f"can't change directory to '{directory}'"):
            run.files.change_directory(directory)
    if not run.exit_code:
        await (_create if "c" in run else _unpack)(run, archive)
