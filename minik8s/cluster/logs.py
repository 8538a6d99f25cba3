"""Log files of bounded size: a current one, and the one before it."""

import contextlib
import os
import time
from collections.abc import Iterator
from pathlib import Path

from .locks import is_still_at

LARGEST_LOG = 4 << 20


def append(path: Path, text: bytes) -> None:
    # A full disk must not take the supervisor down.
    with contextlib.suppress(OSError):
        if path.exists() and path.stat().st_size + len(text) > LARGEST_LOG:
            path.replace(_previous(path))
        with path.open("ab") as file:
            file.write(text)


def read(path: Path, last_lines: int | None = None, follow: bool = False) -> Iterator[bytes]:
    path.touch(0o600)
    file = path.open("rb")
    try:
        lines = ((_previous(path).read_bytes() if _previous(path).exists() else b"") + file.read()).splitlines(True)
        yield b"".join(lines if last_lines is None else lines[max(len(lines) - last_lines, 0) :])
        while follow:
            rotated = path.exists() and not is_still_at(file.fileno(), path)
            if text := file.read():
                yield text
            if rotated:
                file.close()
                file = path.open("rb")
            elif not os.path.lexists(path.parent):  # the cluster was deleted
                return
            else:
                time.sleep(0.1)
    finally:
        file.close()


def _previous(path: Path) -> Path:
    return path.with_suffix(".log.1")
