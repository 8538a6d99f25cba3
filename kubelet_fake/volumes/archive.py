"""A disk as a file: a tar archive, with the format's version in its global header."""

import io
import os
from pathlib import Path
from typing import NamedTuple

from ..system.inodes import Directory, File, Inode, Link

FORMAT = "1"
_FORMAT_KEY, _PROGRAM_KEY = "MINIK8S.format", "MINIK8S.program"


class Entry(NamedTuple):
    path: str
    inode: Inode
    data: bytes = b""


def entries_of(root: Directory) -> list[Entry]:
    """The contents at this moment, for another thread to write."""
    every = ((".", root), *root.walk())
    return [Entry(path, inode, bytes(inode.data) if isinstance(inode, File) else b"") for path, inode in every]


def write(path: Path, entries: list[Entry]) -> None:
    """Whoever reads `path` finds the old archive or the new one, whole."""
    import tarfile

    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    unfinished = path.with_suffix(".new")
    with unfinished.open("wb") as output:
        with tarfile.open(fileobj=output, mode="w", pax_headers={_FORMAT_KEY: FORMAT}) as archive:
            for name, inode, data in entries:
                info = tarfile.TarInfo(name)
                info.mode, info.uid, info.gid, info.mtime = inode.mode, inode.uid, inode.gid, int(inode.mtime)
                if isinstance(inode, Directory):
                    info.type = tarfile.DIRTYPE
                elif isinstance(inode, Link):
                    info.type, info.linkname = tarfile.SYMTYPE, inode.target
                elif isinstance(inode, File):
                    info.size, info.pax_headers = len(data), {_PROGRAM_KEY: inode.program} if inode.program else {}
                else:
                    continue
                archive.addfile(info, io.BytesIO(data))
        output.flush()
        os.fsync(output.fileno())
    unfinished.replace(path)


def read(path: Path, root: Directory) -> None:
    """Fills `root`. Raises ValueError for a file that is damaged, or of another format."""
    import tarfile

    directories = {"": root}
    try:
        with tarfile.open(path, "r:") as archive:
            if (found := archive.pax_headers.get(_FORMAT_KEY)) != FORMAT:
                raise ValueError(f"{path} has format {found}, and this version of minik8s reads format {FORMAT}")
            for info in archive:
                inode: Inode
                if info.isdir():
                    inode = directories[info.name] = root if info.name == "." else Directory()
                elif info.issym():
                    inode = Link(info.linkname)
                else:
                    content = archive.extractfile(info)
                    inode = File(content.read() if content else b"", info.pax_headers.get(_PROGRAM_KEY, ""))
                inode.mode, inode.uid, inode.gid, inode.mtime = info.mode, info.uid, info.gid, info.mtime
                if inode is not root:
                    inode.disk, (parent, _, name) = root.disk, info.name.rpartition("/")
                    directories[parent].put(name, inode)
    except (tarfile.TarError, OSError, KeyError) as error:
        raise ValueError(f"cannot read {path}: {error}") from error
