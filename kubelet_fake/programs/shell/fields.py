"""The last steps of expansion: splitting at `$IFS`, and finding the files that a pattern names."""

import contextlib
import re
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from ...system.cpu import COMMAND
from . import patterns
from .state import Shell
from .variables import OVERHEAD


class Origin(Enum):
    QUOTED = auto()
    WRITTEN = auto()
    """Without quotes, in the script itself: it may be a pattern."""
    EXPANDED = auto()
    """Without quotes, from an expansion: it is also split."""
    BOUNDARY = auto()
    """What stands between the arguments in `$@`."""


class Piece(NamedTuple):
    text: str
    origin: Origin


@lru_cache(32)
def delimiter(separators: str) -> re.Pattern[str]:
    """Its group is set if it holds a separator other than white space, which ends even an empty field."""
    white = "".join(character for character in separators if character in " \t\n")
    others = "".join(character for character in separators if character not in white)
    blank, other = (f"[{re.escape(members)}]" if members else "(?!)" for members in (white, others))
    return re.compile(f"(?:{blank})*+({other})(?:{blank})*|(?:{blank})+")


def split(pieces: Iterable[Piece], separators: str) -> Iterator[list[Piece]]:
    field: list[Piece] = []
    for piece in pieces:
        if piece.origin is Origin.EXPANDED:
            at = 0
            for gap in delimiter(separators).finditer(piece.text):
                if gap.start() > at or gap[1]:
                    field.append(Piece(piece.text[at : gap.start()], Origin.WRITTEN))
                if field:
                    yield field
                field, at = [], gap.end()
            if at < len(piece.text):
                field.append(Piece(piece.text[at:], Origin.WRITTEN))
        elif piece.origin is not Origin.BOUNDARY:
            field.append(piece)
        elif field:
            yield field
            field = []
    if field:
        yield field


def as_pattern(pieces: Iterable[Piece]) -> str:
    return "".join(patterns.escape(text) if origin is Origin.QUOTED else text for text, origin in pieces)


async def pathnames(shell: Shell, field: list[Piece]) -> list[str]:
    """The files that a field matches, or else the field itself."""
    text = "".join(piece.text for piece in field)
    if "noglob" in shell.options or len(text) > 4096 or not ("*" in text or "?" in text or "[" in text):
        return [text]
    if not patterns.has_wildcards(pattern := as_pattern(field)):
        return [text]
    paths, files = [""], shell.process.files
    for number, step in enumerate(pattern.split("/")):
        folders, paths = [f"{path}/" for path in paths] if number else paths, []
        for folder in folders:
            paths += [folder + name for name in await _names(shell, folder, step)]
            shell.variables.require(len(paths) * (OVERHEAD + len(folder)))
    found = []
    for path in paths:
        await shell.work(COMMAND / 10)
        if files.find(path, follow=False):
            found.append(path)
    return sorted(found) if found or "nullglob" in shell.options else [text]


async def _names(shell: Shell, folder: str, pattern: str) -> list[str]:
    await shell.work(COMMAND / 10)
    if not patterns.has_wildcards(pattern):
        return [patterns.unescape(pattern)]
    names, shows_hidden = [], pattern.startswith(".") or "dotglob" in shell.options
    with contextlib.suppress(OSError):
        names = shell.process.files.listing(folder or ".")
    matching = []
    for name in names:
        await shell.work(COMMAND / 10)
        if (shows_hidden or name[0] != ".") and patterns.matches(pattern, name):
            matching.append(name)
    return matching
