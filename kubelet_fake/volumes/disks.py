"""The files that outlast the kubelet process: each node's own, each PersistentVolume's and each emptyDir's.

A disk is one archive, FOLDER/KIND/NAME.tar. It is read when first used, and written soon after each change.
"""

import asyncio
import logging
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Literal, NamedTuple

from ..system.inodes import Directory, Disk
from . import archive

log = logging.getLogger(__name__)

SHORTEST_DELAY, LONGEST_DELAY = 0.2, 5
Kind = Literal["nodes", "systems", "volumes", "shares", "pods"]


class DiskName(NamedTuple):
    kind: str
    name: str
    """Never a user's text as it is, since it names a file of the host."""


class Disks:
    def __init__(self, folder: Path | None = None) -> None:
        """Without a folder, disks last as long as the process."""
        self._folder = folder
        self._open: dict[DiskName, Directory] = {}
        self._stored = {DiskName(path.parent.name, path.stem) for path in folder.glob("*/*.tar")} if folder else set()
        self._changed: set[DiskName] = set()
        self._alarm = asyncio.Event()
        self._writer = ThreadPoolExecutor(1)  # one, so that writes keep their order

    def names(self, kind: Kind) -> set[str]:
        return {disk.name for disk in (*self._open, *self._stored) if disk.kind == kind}

    def open(self, kind: Kind, name: str, mode: int = 0o777) -> Directory:
        """An empty one if it is new. Raises ValueError if its file cannot be read."""
        if (key := DiskName(kind, name)) not in self._open:
            root = Directory(mode=mode, mtime=time.time(), disk=Disk(capacity=sys.maxsize))
            if key in self._stored:
                archive.read(self._path(key), root)
            root.disk.capacity, root.disk.on_change = Disk().capacity, lambda: self._mark(key)
            self._open[key] = root
        return self._open[key]

    def drop(self, kind: Kind, name: str) -> None:
        if root := self._open.pop(key := DiskName(kind, name), None):
            root.disk.on_change = None
        if key in self._stored:
            self._stored.remove(key)
            self._mark(key)

    async def run(self) -> None:
        delay = SHORTEST_DELAY
        try:
            while await self._alarm.wait():
                await asyncio.sleep(delay)
                began = time.monotonic()
                saved = await self.save()
                # A large disk that changes all the time gets a twentieth of the time, or so.
                wanted = 20 * (time.monotonic() - began) if saved else LONGEST_DELAY
                delay = min(max(wanted, SHORTEST_DELAY), LONGEST_DELAY)
        finally:
            self._writer.submit(self._write, self._take_changes())
            self._writer.shutdown()

    async def save(self) -> bool:
        """On return the folder holds every change so far, unless the answer is False."""
        writing = self._writer.submit(self._write, self._take_changes())
        return self._retry_later(await asyncio.shield(asyncio.wrap_future(writing)))

    def flush(self) -> bool:
        """Like `save`, but nothing else runs meanwhile."""
        return self._retry_later(self._writer.submit(self._write, self._take_changes()).result())

    def _retry_later(self, failed: list[DiskName]) -> bool:
        for key in failed:
            self._mark(key)
        return not failed

    def _mark(self, key: DiskName) -> None:
        if self._folder:
            self._changed.add(key)
            self._alarm.set()

    def _take_changes(self) -> dict[DiskName, list[archive.Entry] | None]:
        changed, self._changed = self._changed, set()
        self._alarm.clear()
        self._stored |= changed & self._open.keys()
        return {key: archive.entries_of(self._open[key]) if key in self._open else None for key in changed}

    def _write(self, changes: dict[DiskName, list[archive.Entry] | None]) -> list[DiskName]:
        failed = []
        for key, entries in changes.items():
            try:
                if entries is None:
                    self._path(key).unlink(missing_ok=True)
                else:
                    archive.write(self._path(key), entries)
            except (OSError, ValueError, OverflowError) as error:
                log.warning("cannot store %s: %s", self._path(key), error)
                failed.append(key)
        return failed

    def _path(self, key: DiskName) -> Path:
        return Path(self._folder or "", key.kind, f"{key.name}.tar")
