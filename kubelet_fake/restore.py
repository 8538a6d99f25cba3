"""The kubelet's part in snapshots: all of --root-dir as one archive, and back.

A restore has two phases. First the files are staged here, under the name of an epoch that has not begun. Then
the API server swaps its objects and begins that epoch, in one commit. The kubelet puts staged files in place
only on hearing that their epoch has begun. So whichever process dies, and when, objects and files go together.
"""

import asyncio
import base64
import contextlib
import io
import os
import re
import shutil
from collections.abc import Callable, Coroutine, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

from minik8s.api import epochs
from minik8s.api.errors import bad_request, internal_error
from minik8s.api.objects import Object
from minik8s.runtime.client import Client
from minik8s.runtime.epochs import work_through
from minik8s.runtime.process import FatalError

from .pods.loop import PodLoop
from .volumes.disks import Disks

CONTENTS = ("disks", "stopped")
"""The folders that the kubelet makes. Whatever else --root-dir holds is not ours to save or to remove."""
_FILE_NAME = re.compile(r"(disks/[a-z]+|stopped)/\w[\w.-]{0,200}", re.ASCII)


class RootDir:
    def __init__(self, path: Path | None) -> None:
        self._path, self.epoch = path, epochs.FIRST
        """The epoch to which the files belong."""

    def resume(self) -> None:
        """Also finishes a swap that a crash cut short."""
        if self._path and (self._path / "epoch").exists():
            text = (self._path / "epoch").read_text(errors="replace")
            self.epoch = text if re.fullmatch(epochs.PATTERN, text) else epochs.FIRST
            self._swap()

    def enter(self, epoch: str) -> None:
        self.epoch = epoch
        if self._path:
            _write_durably(self._path / "epoch", epoch.encode())
            self._swap()

    def pack(self) -> bytes:
        import zipfile

        root, packed = self._required(), io.BytesIO()
        with zipfile.ZipFile(packed, "w", strict_timestamps=False) as archive:
            for path in sorted(path for name in CONTENTS for path in (root / name).rglob("*")):
                if _FILE_NAME.fullmatch(name := str(path.relative_to(root))):  # not, say, a .DS_Store
                    archive.write(path, name)
        return packed.getvalue()

    def stage(self, epoch: str, packed: bytes) -> None:
        """Replaces what an earlier restore staged and never committed."""
        if not re.fullmatch(epochs.PATTERN, epoch) or epoch == self.epoch:
            raise bad_request(f'"{epoch}" is not the name of a new epoch')
        for _ in _unpack(packed):  # once the objects are swapped, it is too late to find a fault
            pass
        shutil.rmtree(self._staged(epoch).parent, ignore_errors=True)
        _write_durably(self._staged(epoch), packed)

    def _swap(self) -> None:
        root, staged = self._required(), self._staged(self.epoch)
        if staged.exists():
            for name in CONTENTS:
                with contextlib.suppress(FileNotFoundError):
                    shutil.rmtree(root / name)
            for name, content in _unpack(staged.read_bytes()):
                _write_durably(root / name, content)
            _sync(root)
            staged.unlink()
            _sync(staged.parent)  # or a power cut could bring it back, to undo what is written from now on

    def _staged(self, epoch: str) -> Path:
        return self._required() / "staged" / f"{epoch}.zip"

    def _required(self) -> Path:
        if not self._path:
            raise bad_request("a kubelet without --root-dir has no files to save or restore")
        return self._path


@dataclass
class NodeFiles:
    """What the admin channel offers of a running kubelet's files."""

    root: RootDir
    disks: Disks
    pods: PodLoop | None = None
    """None until the API server has answered."""

    def progress(self) -> Object:
        return {"epoch": self.root.epoch, "resumed": bool(self.pods and self.pods.has_resumed)}

    def export(self) -> Object:
        """The files, and the last revision that can have had a bearing on them. No pod runs meanwhile."""
        if not self.disks.flush():
            raise internal_error("cannot write to --root-dir: see the kubelet's log")
        revision = self.pods.context.informers.version if self.pods else 0
        return {"revision": revision, "files": base64.b64encode(self.root.pack()).decode()}


async def work_in_each_epoch(
    client: Client, path: Path | None, work: Callable[[RootDir, Client], Coroutine[Any, Any, None]]
) -> NoReturn:
    root, ours = RootDir(path), asyncio.all_tasks()
    with using_root_dir(path):
        root.resume()
    while True:
        epoch = await work_through(root.epoch, client, partial(work, root))
        while processes := asyncio.all_tasks() - ours:  # those of the pods belong to no task group
            for task in processes:
                task.cancel()
            await asyncio.wait(processes, timeout=0.01)
        with using_root_dir(path):
            root.enter(epoch)


@contextlib.contextmanager
def using_root_dir(path: Path | None) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise FatalError(f"cannot use --root-dir {path}: {error.strerror}") from error


def _unpack(packed: bytes) -> Iterator[tuple[str, bytes]]:
    import zipfile

    try:
        with zipfile.ZipFile(io.BytesIO(packed)) as archive:
            for name in archive.namelist():
                if not _FILE_NAME.fullmatch(name):
                    raise bad_request(f'the nodes\' files cannot include "{name}"')
                yield name, archive.read(name)
    except zipfile.BadZipFile as error:
        raise bad_request(f"the nodes' files are damaged: {error}") from error


def _write_durably(path: Path, content: bytes) -> None:
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}")
    draft.write_bytes(content)
    _sync(draft)
    draft.replace(path)
    _sync(path.parent)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
