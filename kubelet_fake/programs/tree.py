"""Walking a directory tree, for the commands that work recursively."""

import errno
import re
from collections.abc import AsyncIterator
from dataclasses import dataclass

from ..system.errors import failure
from ..system.inodes import Directory, Inode, Link
from .command import Command


@dataclass(slots=True)
class Entry:
    path: str
    inode: Inode
    depth: int
    pruned: bool = False
    """Set it to skip what is below."""


def join(directory: str, name: str) -> str:
    return f"{directory.rstrip('/')}/{name}"


def base_name(path: str) -> str:
    return path.rstrip("/").rpartition("/")[2] or path[:1]


def directory_name(path: str) -> str:
    return path.rstrip("/").rpartition("/")[0].rstrip("/") or ("/" if path.startswith("/") else ".")


async def walk(
    run: Command, top: str, *, about: str = "{}", follow: int = 0, deepest: int = 999, bottom_up: bool = False
) -> AsyncIterator[Entry]:
    """Reports and skips what it cannot read. Links are followed on the first `follow` levels."""

    async def visit(path: str, above: tuple[Inode, ...]) -> AsyncIterator[Entry]:
        entry, names = None, []
        async with run.attempt(about.format(path)):
            inode = (len(above) < follow and run.files.find(path)) or run.files.stat(path, follow=False)
            # On Linux /proc/PID/root is a link, which a walk does not follow.
            is_other_root = bool(above and re.search(r"proc/[0-9]+/root$", path))
            if inode in above and not is_other_root:
                raise failure(errno.ELOOP)
            entry = Entry(path, Link("/") if is_other_root else inode, len(above))
        if entry is None:
            return
        if not bottom_up:
            yield entry
        if isinstance(entry.inode, Directory) and not entry.pruned and entry.depth < deepest:
            async with run.attempt(about.format(path)):
                names = run.files.listing(path)
        for name in names:
            async for below in visit(join(path, name), (*above, entry.inode)):
                yield below
        if bottom_up:
            yield entry

    async for entry in visit(top, ()):
        yield entry
