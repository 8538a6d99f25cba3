"""Files, directories and links, apart from the paths that lead to them."""

import asyncio
import errno
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from .errors import failure

if TYPE_CHECKING:
    from .streams import Stream

ENTRY_SIZE = 512
"""What a name costs on a disk, so that empty files cannot fill the memory either."""


@dataclass(eq=False, slots=True)
class Disk:
    """The space that a container's own files, a volume or a node's files share."""

    capacity: int = 64 * 1024 * 1024
    used: int = 0
    on_change: Callable[[], None] | None = None

    def change(self, growth: int = 0) -> None:
        if growth > 0 and self.used + growth > self.capacity:
            raise failure(errno.ENOSPC)
        self.used = max(self.used + growth, 0)
        if self.on_change:
            self.on_change()


@dataclass(eq=False, slots=True, kw_only=True)
class Inode:
    disk: Disk = field(default_factory=Disk)
    mode: int = 0o644
    uid: int = 0
    gid: int = 0
    mtime: float = 0
    links: int = field(default=1, init=False)
    """How many names it has."""

    def layered(self, disk: Disk) -> "Inode":
        """A copy to write to. It shares its content with the original until then."""
        return replace(self, disk=disk)

    def footprint(self) -> int:
        return ENTRY_SIZE


@dataclass(eq=False, slots=True)
class File(Inode):
    data: bytes | bytearray = b""
    program: str = ""
    """The simulated program that runs when this file is executed. Without one it is a script."""
    _changed: asyncio.Event | None = field(default=None, init=False)

    def write(self, offset: int, data: bytes, now: float) -> None:
        self.disk.change(max(offset + len(data) - len(self.data), 0))
        if not isinstance(self.data, bytearray):
            self.data = bytearray(self.data)
        self.data += bytes(max(offset - len(self.data), 0))
        self.data[offset : offset + len(data)] = data
        self._touched(now)

    def truncate(self, now: float, size: int = 0) -> None:
        self.disk.change(size - len(self.data))
        self.data, self.program = self.data[:size].ljust(size, b"\0"), ""
        self._touched(now)

    def __del__(self) -> None:
        # A removed file takes up its space for as long as someone has it open.
        if not self.links:
            self.disk.used = max(self.disk.used - len(self.data), 0)

    async def changed(self) -> None:
        """Waits for the next write, as `tail -f` does."""
        self._changed = self._changed or asyncio.Event()
        await self._changed.wait()

    def _touched(self, now: float) -> None:
        self.mtime, waiting, self._changed = now, self._changed, None
        if waiting:
            waiting.set()

    def layered(self, disk: Disk) -> "File":
        data = bytes(self.data)
        return File(data, self.program, disk=disk, mode=self.mode, uid=self.uid, gid=self.gid, mtime=self.mtime)

    def footprint(self) -> int:
        return ENTRY_SIZE + len(self.data)


@dataclass(eq=False, slots=True)
class Link(Inode):
    target: str
    mode: int = field(default=0o777, kw_only=True)


@dataclass(eq=False, slots=True)
class Device(Inode):
    """A file such as /dev/zero or /proc/meminfo, whose content is made when it is opened."""

    open: "Callable[[], Stream]"
    mode: int = field(default=0o666, kw_only=True)


@dataclass(eq=False, slots=True)
class Directory(Inode):
    """It may lie over a directory of an image, so that a thousand containers share one copy of their files."""

    entries: dict[str, Inode | None] = field(default_factory=dict)
    """None hides an entry of `lower`."""
    lower: "Directory | None" = None
    mode: int = field(default=0o755, kw_only=True)

    def get(self, name: str) -> Inode | None:
        if self.lower and name not in self.entries and (shared := self.lower.get(name)):
            self.entries[name] = shared.layered(self.disk)
        return self.entries.get(name)

    def peek(self, name: str) -> Inode | None:
        """Like `get`, for one who will change nothing: it may be the image's own inode."""
        return self.lower.peek(name) if self.lower and name not in self.entries else self.get(name)

    def names(self) -> list[str]:
        every = {*self.entries, *(self.lower.names() if self.lower else ())}
        return sorted(name for name in every if self.entries.get(name, self) is not None)

    def put(self, name: str, inode: Inode) -> None:
        if (old := self.get(name)) is not inode:
            self.disk.change(inode.footprint() - (old.footprint() if old else 0))
            self.entries[name] = inode

    def link(self, name: str, inode: Inode) -> None:
        """A further name for an inode of this disk."""
        self.disk.change(ENTRY_SIZE)
        self.entries[name] = inode
        inode.links += 1

    def remove(self, name: str) -> None:
        if old := self.get(name):
            old.links -= 1
            self.disk.change(-ENTRY_SIZE)
            if self.lower and self.lower.get(name):
                self.entries[name] = None
            else:
                del self.entries[name]

    def walk(self, prefix: str = "") -> Iterator[tuple[str, Inode]]:
        """Everything below, each directory before its content, by relative path."""
        for name in self.names():
            if inode := self.get(name):
                yield prefix + name, inode
                if isinstance(inode, Directory):
                    yield from inode.walk(f"{prefix}{name}/")

    def layered(self, disk: Disk) -> "Directory":
        return Directory({}, self, disk=disk, mode=self.mode, uid=self.uid, gid=self.gid, mtime=self.mtime)
