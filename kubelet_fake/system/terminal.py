"""A terminal: the stream between a person's keyboard and screen, and the processes that run on it."""

import asyncio
import contextlib
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from .process import SIGHUP, SIGINT, SIGQUIT, Process
from .streams import CHUNK, Stream

END_OF_FILE, KILL_LINE, KILL_WORD = b"\x04", b"\x15", b"\x17"
ERASE = (b"\x7f", b"\x08")
CLEAR_SCREEN = "\x1b[H\x1b[J"
_SIGNALS = {b"\x03": SIGINT, b"\x1c": SIGQUIT}
_LONGEST_LINE, _MOST_WAITING = 4095, 4 * CHUNK


class Size(NamedTuple):
    columns: int = 80
    rows: int = 24


class Foreground:
    """Knows whom a person's keys interrupt."""

    leader: Process | None = None

    @contextlib.contextmanager
    def led_by(self, process: Process) -> Iterator[None]:
        """Meanwhile, Ctrl-C goes to that process's group."""
        before, self.leader = self.leader, process
        try:
            yield
        finally:
            self.leader = before


class Terminal(Stream, Foreground):
    """Give it to a process as streams 0, 1 and 2, make that process the `leader`, and `type` at it.

    In the usual, cooked mode it echoes, hands over whole lines, and turns Ctrl-C into a signal. In raw mode a
    program gets each key as it is, and does all that by itself.
    """

    __slots__ = ("_arrived", "_hung_up", "_line", "_raw", "_ready", "_screen", "_waiting", "echo", "leader", "size")
    is_terminal = True

    def __init__(self, screen: Stream) -> None:
        """It holds `screen` until the last process has let go of the terminal."""
        super().__init__()
        self._screen, self.size, self.echo = screen.hold(), Size(), True
        self._raw = self._hung_up = False
        self._line = b""
        self._ready: deque[bytes] = deque()
        self._waiting = 0  # the size of what is ready, with one more for each piece
        self._arrived = asyncio.Event()

    @property
    def raw(self) -> bool:
        return self._raw

    @raw.setter
    def raw(self, raw: bool) -> None:
        self._raw = raw
        if raw and self._line:
            self._deliver()

    async def type(self, keys: bytes) -> None:
        """Takes what the person typed. What no process reads is dropped, beyond a limit."""
        if not self._raw:
            echoed = b"".join(self._cook(keys[at : at + 1]) for at in range(len(keys)))
            if self.echo and echoed:
                with contextlib.suppress(OSError):
                    await self.write(echoed)
        elif keys:
            self._line = keys
            self._deliver()

    def end_input(self) -> None:
        """The keyboard is gone: readers get what was typed, and then the end."""
        self._hung_up = True
        self._arrived.set()

    def hang_up(self) -> None:
        """The person is gone."""
        self.end_input()
        self._signal(SIGHUP)

    async def receive(self) -> bytes:
        while not self._ready and not self._hung_up:
            self._arrived.clear()
            await self._arrived.wait()
        if not self._ready:
            return b""
        data = self._ready.popleft()
        self._waiting -= len(data) + 1
        return END_OF_FILE if self._raw and not data and not self._hung_up else data

    async def write(self, data: bytes) -> None:
        await self._screen.write(data.replace(b"\n", b"\r\n"))

    def close(self) -> None:
        self._screen.release()

    def _cook(self, key: bytes) -> bytes:
        """Returns the echo."""
        if key in _SIGNALS:
            self._line, self._waiting = b"", 0
            self._ready.clear()
            self._signal(_SIGNALS[key])
        elif key in (b"\r", b"\n"):
            self._line += b"\n"
            self._deliver()
            return b"\n"
        elif key == END_OF_FILE:
            self._deliver()
            return b""
        elif key in (*ERASE, KILL_LINE, KILL_WORD):
            text = self._line.decode(errors="surrogateescape")
            kept = text[:-1] if key in ERASE else text[: text.rstrip().rfind(" ") + 1] if key == KILL_WORD else ""
            self._line = kept.encode(errors="surrogateescape")
            return b"\b \b" * (len(text) - len(kept))
        else:
            self._line = (self._line + key)[:_LONGEST_LINE]
        return b"^%c" % (key[0] + 64) if key < b" " and key != b"\t" else key

    def _deliver(self) -> None:
        if self._waiting < _MOST_WAITING:
            self._ready.append(self._line)
            self._waiting += len(self._line) + 1
        self._line = b""
        self._arrived.set()

    def _signal(self, number: int) -> None:
        if self.leader:
            self.leader.signal_group(number)
