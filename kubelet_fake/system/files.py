"""Paths: a tree of inodes with mounts, as one user sees it from one working directory."""

import errno
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeVar

from .errors import failure
from .inodes import Device, Directory, File, Inode, Link
from .streams import OpenFile, Stream

READ, WRITE, EXECUTE = 4, 2, 1
MOST_LINKS, DEEPEST_PATH, LONGEST_NAME, LONGEST_PATH = 40, 100, 255, 4096
STICKY = 0o1000

T = TypeVar("T", bound=Inode)


class User(NamedTuple):
    uid: int = 0
    gid: int = 0
    groups: tuple[int, ...] = ()

    def may(self, access: int, inode: Inode) -> bool:
        if self.uid == 0:
            return access != EXECUTE or isinstance(inode, Directory) or bool(inode.mode & 0o111)
        shift = 6 if inode.uid == self.uid else 3 if inode.gid in (self.gid, *self.groups) else 0
        return bool(inode.mode >> shift & access)


ROOT = User()


class Mount(NamedTuple):
    inode: Inode
    read_only: bool = False


@dataclass(eq=False, slots=True)
class FileSystem:
    """All that one container or node can reach. `..` at its root stays there."""

    mounts: dict[str, Mount]
    """By absolute path, with the root under `/`."""
    now: Callable[[], float] = time.time

    def mount(self, path: str, inode: Inode, *, read_only: bool = False) -> None:
        """Makes the mount point if it is missing, as a container runtime does."""
        writable = FileSystem({point: Mount(mount.inode) for point, mount in self.mounts.items()}, self.now)
        files = Files(writable)
        files.make_directories(path.rstrip("/").rpartition("/")[0] or "/")
        place = files.locate(path)
        if place.inode is None and place.parent:
            kind = File if isinstance(inode, File) else Directory
            place.parent.put(place.name, kind(disk=place.parent.disk))
        self.mounts[place.path] = Mount(inode, read_only)


class Place(NamedTuple):
    """Where a path leads. Its last step need not exist."""

    path: str
    parent: Directory | None
    inode: Inode | None
    read_only: bool

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]


@dataclass(slots=True)
class Files:
    """Every method raises OSError, with the path as it was given."""

    system: FileSystem
    user: User = ROOT
    cwd: str = "/"
    umask: int = field(default=0o022)

    def locate(self, path: str, *, follow: bool = True, peek: bool = False) -> Place:
        """Links are resolved inside this file system, the last one only with `follow`.

        With `peek` nothing is copied out of the image, and so what it finds must not be changed or kept.
        """
        if len(path) > LONGEST_PATH or not path:
            raise failure(errno.ENAMETOOLONG if path else errno.ENOENT, path)
        mounts, links, is_root = self.system.mounts, 0, self.user.uid == 0
        # Every start of a container comes here dozens of times, so the steps are plain tuples.
        trail: list[tuple[str, Directory | None, Inode | None, bool]] = [("", None, *mounts["/"])]
        pending = (path if path[0] == "/" else f"{self.cwd}/{path}").split("/")[::-1]
        while pending:
            if not (name := pending.pop()):
                continue
            above, _, directory, read_only = trail[-1]
            if not isinstance(directory, Directory):
                raise failure(errno.ENOTDIR if directory else errno.ENOENT, path)
            if not is_root:
                self._require(EXECUTE, directory, path)
            if name in (".", ".."):
                del trail[max(len(trail) - (name == ".."), 1) :]
                continue
            if len(trail) > DEEPEST_PATH or len(name) > LONGEST_NAME:
                raise failure(errno.ENAMETOOLONG, path)
            full = f"{above}/{name}"
            inode, read_only = mounts.get(full) or (directory.peek(name) if peek else directory.get(name), read_only)
            if isinstance(inode, Link) and (follow or pending):
                if (links := links + 1 + len(inode.target) // 256) > MOST_LINKS:
                    raise failure(errno.ELOOP, path)
                pending += inode.target.split("/")[::-1]
                trail = trail[:1] if inode.target.startswith("/") else trail
            else:
                trail.append((full, directory, inode, read_only))
        full, parent, inode, read_only = trail[-1]
        if path[-1] == "/" and inode and not isinstance(inode, Directory):
            raise failure(errno.ENOTDIR, path)
        return Place(full or "/", parent, inode, read_only)

    def stat(self, path: str, *, follow: bool = True, peek: bool = False) -> Inode:
        if inode := self.locate(path, follow=follow, peek=peek).inode:
            return inode
        raise failure(errno.ENOENT, path)

    def find(self, path: str, *, follow: bool = True, peek: bool = False) -> Inode | None:
        """Like `stat`, with None for any failure."""
        try:
            return self.locate(path, follow=follow, peek=peek).inode
        except OSError:
            return None

    def listing(self, path: str) -> list[str]:
        if not isinstance(directory := self.stat(path, peek=True), Directory):
            raise failure(errno.ENOTDIR, path)
        self._require(READ, directory, path)
        return directory.names()

    def change_directory(self, path: str) -> None:
        self.cwd = self.locate(f"{path}/." if path else path, peek=True).path

    def open(self, path: str, mode: Literal["r", "w", "a"] = "r") -> Stream:
        if isinstance(device := self.locate(path).inode, Device):
            self._require(READ if mode == "r" else WRITE, device, path)
            return device.open()
        return OpenFile(self._file(path, mode), mode, self.system.now)

    def read(self, path: str) -> bytes:
        """The whole of a plain file."""
        return bytes(self._file(path, "r", peek=True).data)

    def write(self, path: str, data: bytes) -> None:
        self._file(path, "w").write(0, data, self.system.now())

    def resize(self, path: str, size: int) -> None:
        self._file(path, "a").truncate(self.system.now(), size)

    def make_directory(self, path: str) -> Directory:
        return self.create(path, Directory(mode=0o777 & ~self.umask))

    def make_directories(self, path: str) -> None:
        steps = path[: LONGEST_PATH + 1].split("/")
        for end in range(1, len(steps) + 1):
            partial = "/".join(steps[:end])
            if steps[end - 1] not in ("", ".") and not isinstance(self.find(partial, peek=True), Directory):
                self.make_directory(partial)

    def create(self, path: str, inode: T) -> T:
        """Gives a new inode a name, an owner and a place on the directory's disk."""
        place = self.locate(path, follow=False)
        if place.inode:
            raise failure(errno.EEXIST, path)
        if isinstance(inode, Link) and len(inode.target) > LONGEST_PATH:
            raise failure(errno.ENAMETOOLONG, path)
        parent = self._writable_parent(place, path)
        inode.disk, inode.uid, inode.mtime = parent.disk, self.user.uid, self.system.now()
        inode.gid = parent.gid if parent.mode & 0o2000 else self.user.gid
        if isinstance(inode, Directory):
            inode.mode |= parent.mode & 0o2000
        parent.put(place.name, inode)
        parent.mtime = inode.mtime
        return inode

    def link(self, path: str, new_path: str) -> None:
        """A hard link."""
        inode, place = self.stat(path, follow=False), self.locate(new_path, follow=False)
        if place.inode or isinstance(inode, Directory):
            raise failure(errno.EEXIST if place.inode else errno.EPERM, new_path)
        if (parent := self._writable_parent(place, new_path)).disk is not inode.disk:
            raise failure(errno.EXDEV, new_path)
        parent.link(place.name, inode)

    def remove(self, path: str) -> None:
        """A file, a link or an empty directory."""
        place = self._removable(path)
        if isinstance(place.inode, Directory) and place.inode.names():
            raise failure(errno.ENOTEMPTY, path)
        self._writable_parent(place, path).remove(place.name)

    def rename(self, path: str, new_path: str) -> None:
        """Within one disk. Across two it raises EXDEV, and the caller copies."""
        old, new = self._removable(path), self.locate(new_path, follow=False)
        source, target = self._writable_parent(old, path), self._writable_parent(new, new_path)
        if old.inode is None or old.inode is new.inode:
            return
        if source.disk is not target.disk:
            raise failure(errno.EXDEV, path)
        if new.path.startswith(f"{old.path}/"):
            raise failure(errno.EINVAL, path)
        is_deeper = new.path.count("/") > old.path.count("/")
        below = old.inode.walk() if is_deeper and isinstance(old.inode, Directory) else ()
        if any(point.startswith(f"{old.path}/") for point in self.system.mounts):
            raise failure(errno.EBUSY, path)
        if any(new.path.count("/") + name.count("/") >= DEEPEST_PATH for name, _ in below):
            raise failure(errno.ENAMETOOLONG, new_path)
        if new.inode:
            if isinstance(new.inode, Directory) != isinstance(old.inode, Directory):
                raise failure(errno.EISDIR if isinstance(new.inode, Directory) else errno.ENOTDIR, new_path)
            self.remove(new_path)
        source.remove(old.name)
        target.link(new.name, old.inode)

    def alter(self, path: str, *, follow: bool = True) -> Inode:
        """An inode whose mode, owner or time the caller is about to change."""
        inode = self.stat(path, follow=follow)
        if self.locate(path, follow=follow).read_only:
            raise failure(errno.EROFS, path)
        if self.user.uid not in (0, inode.uid):
            raise failure(errno.EPERM, path)
        inode.disk.change()
        return inode

    def _file(self, path: str, mode: str, *, peek: bool = False) -> File:
        place = self.locate(path, peek=peek)
        if place.inode is None and mode != "r":
            if path.endswith("/"):
                raise failure(errno.EISDIR, path)
            self._writable_parent(place, path)
            return self.create(place.path, File(mode=0o666 & ~self.umask))
        if not isinstance(file := place.inode, File):
            raise failure(errno.EISDIR if isinstance(file, Directory) else errno.EINVAL if file else errno.ENOENT, path)
        if mode != "r" and place.read_only:
            raise failure(errno.EROFS, path)
        self._require(READ if mode == "r" else WRITE, file, path)
        if mode == "w":
            file.truncate(self.system.now())
        return file

    def _removable(self, path: str) -> Place:
        place = self.locate(path, follow=False)
        if place.inode is None:
            raise failure(errno.ENOENT, path)
        if place.path in self.system.mounts:
            raise failure(errno.EBUSY, path)
        if place.parent and place.parent.mode & STICKY and self.user.uid not in (0, place.parent.uid, place.inode.uid):
            raise failure(errno.EPERM, path)
        return place

    def _writable_parent(self, place: Place, path: str) -> Directory:
        if place.read_only or place.parent is None:
            raise failure(errno.EROFS, path)
        self._require(WRITE, place.parent, path)
        return place.parent

    def _require(self, access: int, inode: Inode, path: str) -> None:
        if not self.user.may(access, inode):
            raise failure(errno.EACCES, path)
