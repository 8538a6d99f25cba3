"""Line editing at a prompt, with Emacs's keys, history and completion."""

import re
import unicodedata
from collections.abc import Callable, Sequence

from ...system.process import Process
from ...system.terminal import CLEAR_SCREEN, Terminal
from ..command import decoded
from .errors import Interrupt

_LONGEST_LINE, _MOST_CHOICES = 4096, 300
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
# Each special key does what a control key does.
_SPECIAL_KEYS = {"A": "^P", "B": "^N", "C": "^F", "D": "^B", "H": "^A", "F": "^E", "1~": "^A", "4~": "^E"} | {
    "3~": "delete",
    "1;5D": "alt-b",
    "1;5C": "alt-f",
}

Completer = Callable[[str], tuple[str, Sequence[str]]]
"""From the text before the cursor to its last word, and what that word could become."""


def _width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in _COLOUR.sub("", text))


class Editor:
    """Edits one line."""

    def __init__(self, process: Process, terminal: Terminal, history: Sequence[str], complete: Completer) -> None:
        self._process, self._terminal, self._complete = process, terminal, complete
        self._lines, self._selected = [*history, ""], len(history)
        self._prompt = self._before = self._after = self._cut = ""
        self._row = 0
        """The cursor's, counted from the prompt's."""

    async def read(self, prompt: str) -> str:
        """The line with its newline, or nothing at the end of input. Ctrl-C raises Interrupt."""
        self._terminal.raw, self._prompt = True, prompt.rpartition("\n")[2]
        try:
            await self._show(prompt)
            while (key := await self._key()) not in ("^M", "^J", "^C"):
                if not key or (key == "^D" and not self._before + self._after):
                    return ""
                await self._press(key)
            await self._show(self._after + "^C" * (key == "^C") + "\n")
        finally:
            self._terminal.raw = False
        if key == "^C":
            raise Interrupt
        return f"{self._before}{self._after}\n"

    async def _show(self, text: str) -> None:
        await self._terminal.write(text.encode(errors="replace"))
        await self._process.work(len(text) / 1e6)

    async def _key(self) -> str:
        read = self._terminal.read
        if (data := await read(1)) == b"\x1b":
            if (data := await read(1)) not in (b"[", b"O"):
                return f"alt-{decoded(data)}"
            sequence = await read(1)
            while b"0" <= sequence[-1:] <= b"?" and len(sequence) < 16 and (data := await read(1)):
                sequence += data
            return _SPECIAL_KEYS.get(decoded(sequence), "unknown")
        if data and (data < b" " or data == b"\x7f"):
            return f"^{chr(data[0] ^ 64)}"
        for _ in range((data >= b"\xc0") + (data >= b"\xe0") + (data >= b"\xf0")):
            data += await read(1)
        return decoded(data)

    async def _press(self, key: str) -> None:
        if len(key) == 1 and len(self._before) + len(self._after) < _LONGEST_LINE:
            self._before += key
            if not self._after:
                self._row = (_width(self._prompt + self._before) - 1) // self._columns
                return await self._show(key)
        elif key == "^I":
            await self._tab()
        elif key == "^L":
            await self._show(CLEAR_SCREEN)
            self._row = 0
        elif key in ("^P", "^N"):
            self._lines[self._selected] = self._before + self._after
            self._selected = min(max(self._selected + (1 if key == "^N" else -1), 0), len(self._lines) - 1)
            self._before, self._after = self._lines[self._selected], ""
        else:
            self._edit(key)
        return await self._redraw()

    def _edit(self, key: str) -> None:
        line, at = self._before + self._after, len(self._before)
        word_start = self._before.rstrip().rfind(" ") + 1
        word_end = len(line) - len(self._after.lstrip()) + len(self._after.lstrip().partition(" ")[0])
        moves = {"^A": 0, "^E": len(line), "^B": at - 1, "^F": at + 1, "alt-b": word_start, "alt-f": word_end}
        cuts = {"^U": 0, "^K": len(line), "^W": word_start, "alt-d": word_end}
        deletions = cuts | {"^?": at - 1, "^H": at - 1, "^D": at + 1, "delete": at + 1}
        if key in moves:
            self._before, self._after = line[: max(moves[key], 0)], line[max(moves[key], 0) :]
        elif key in deletions:
            start, end = sorted((at, max(deletions[key], 0)))
            self._before, self._after = line[:start], line[end:]
            if key in cuts:
                self._cut = line[start:end]
        elif key == "^Y" and len(line) < _LONGEST_LINE:
            self._before += self._cut

    async def _tab(self) -> None:
        word, choices = self._complete(self._before)
        await self._process.work(0.01)
        if more := _common_start(choices)[len(word) :]:
            self._before += more
        elif len(choices) > 1:
            names = [choice[word.rfind("/") + 1 :].rstrip() for choice in choices[:_MOST_CHOICES]]
            width = max(map(len, names)) + 2
            count = max(self._columns // width, 1)
            rows = ("".join(name.ljust(width) for name in names[at : at + count]) for at in range(0, len(names), count))
            await self._show(self._after + "\n" + "".join(f"{row.rstrip()}\n" for row in rows))
            self._row = 0

    @property
    def _columns(self) -> int:
        return self._terminal.size.columns or 80

    async def _redraw(self) -> None:
        cursor = _width(self._prompt + self._before)
        end, (row, column) = cursor + _width(self._after), divmod(cursor, self._columns)
        # A terminal leaves the cursor on a row that is just full, so move on by hand.
        text = self._prompt + self._before + self._after + "\n" * (end > 0 and end % self._columns == 0)
        back = _move(end // self._columns - row, "A") + "\r" + _move(column, "C") if self._after else ""
        await self._show(f"{_move(self._row, 'A')}\r\x1b[J{text}{back}")
        self._row = row


def _move(count: int, direction: str) -> str:
    return f"\x1b[{count}{direction}" if count > 0 else ""


def _common_start(choices: Sequence[str]) -> str:
    first, last = min(choices, default=""), max(choices, default="")
    return next(first[:length] for length in range(len(first), -1, -1) if last.startswith(first[:length]))
