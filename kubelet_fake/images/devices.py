"""What every container has in /dev."""

import errno
import random
from collections.abc import Callable

from ..system.errors import failure
from ..system.streams import Stream

_BLOCK = 16 * 1024


class _Zeros(Stream):
    async def receive(self) -> bytes:
        return bytes(_BLOCK)


class _Noise(Stream):
    async def receive(self) -> bytes:
        return random.randbytes(_BLOCK)


class _Full(_Zeros):
    async def write(self, data: bytes) -> None:
        raise failure(errno.ENOSPC)


DEVICES: dict[str, Callable[[], Stream]] = {
    "null": Stream,
    "zero": _Zeros,
    "full": _Full,
    "random": _Noise,
    "urandom": _Noise,
}
