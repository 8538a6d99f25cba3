"""File locks. The kernel drops one when its process ends, however it ends, so a lock is never stale."""

import contextlib
import fcntl
import os
from collections.abc import Iterator
from pathlib import Path

# A pid file has two locked bytes: one that a single process can hold, and one that vouches for the number in it.
_OWNED, _VOUCHED = 0, 1


@contextlib.contextmanager
def exclusively(path: Path) -> Iterator[None]:
    """Waits its turn. The holder may delete the file, and whoever waited then starts over."""
    while True:
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            if is_still_at(descriptor, path):
                yield
                return
        finally:
            os.close(descriptor)


def is_still_at(descriptor: int, path: Path) -> bool:
    try:
        return os.path.samestat(os.fstat(descriptor), path.stat())
    except FileNotFoundError:
        return False


def claim(pid_file: Path) -> int:
    """Makes this process the holder for life, or raises OSError if another is. Children do not inherit it."""
    descriptor = os.open(pid_file, os.O_RDWR | os.O_CREAT, 0o600)
    fcntl.lockf(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, _OWNED)
    os.ftruncate(descriptor, 0)
    os.write(descriptor, b"%d\n" % os.getpid())
    fcntl.lockf(descriptor, fcntl.LOCK_EX, 1, _VOUCHED)
    return descriptor


def holder(pid_file: Path) -> int | None:
    """The live process that claimed the file. The number in an unlocked file may by now be a stranger's.

    The holder itself must not ask: closing the file would drop its locks.
    """
    with contextlib.suppress(FileNotFoundError, ValueError), pid_file.open("rb") as file:
        try:
            fcntl.lockf(file, fcntl.LOCK_SH | fcntl.LOCK_NB, 1, _VOUCHED)
        except (BlockingIOError, PermissionError):
            return int(file.read())
    return None
