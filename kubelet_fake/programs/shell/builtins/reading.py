"""Builtins that fill variables from input or from arguments."""

import re
from collections.abc import Sequence

from ....system.streams import LONGEST_LINE, Stream
from ....system.terminal import Terminal
from ...command import decoded, encoded
from ...options import CommandError
from ..conditions import integer
from ..fields import delimiter
from ..state import Shell
from ..variables import OVERHEAD
from .declarations import checked_name
from .options import parse_flags

_TIMED_OUT = 142


async def read(shell: Shell, arguments: Sequence[str]) -> int:
    flags, names = parse_flags(arguments, "rsa:d:n:p:t:u:")
    stream = shell.process.stream(integer(shell, flags.get("u", "0")))
    if not re.fullmatch(r"[0-9]{0,9}(\.[0-9]{1,9})?", seconds := flags.get("t", "")):
        raise CommandError("invalid timeout", 2)
    if stream.is_terminal and "p" in flags:
        await shell.say(flags["p"])
    if isinstance(stream, Terminal):
        stream.echo = "s" not in flags
    try:
        record = await shell.unless_signalled(_record(shell, stream, flags), float(seconds) if seconds else None)
    finally:
        if isinstance(stream, Terminal):
            stream.echo = True
    if record is None:
        in_bash = 128 + shell.pending[0] if shell.pending else _TIMED_OUT
        return in_bash if shell.is_bash else 1
    text, is_whole = record
    values = _split(text, shell.separators if names or "a" in flags else "", len(names), is_raw="r" in flags)
    shell.effort += 256 * len(values)
    if "a" in flags:
        shell.variables.assign(checked_name(flags["a"]), {str(index): value for index, value in enumerate(values)})
    for index, name in enumerate(names or ["REPLY"] * ("a" not in flags)):
        shell.variables.assign(checked_name(name), values[index] if index < len(values) else "")
    return int(not is_whole)


async def _record(shell: Shell, stream: Stream, flags: dict[str, str]) -> tuple[str, bool]:
    """Also tells whether it ended before the input did."""
    end = encoded(flags.get("d", "\n"))[:1] or b"\0"
    most, data = min(integer(shell, flags["n"]), LONGEST_LINE) if "n" in flags else LONGEST_LINE, bytearray()
    while len(data) < most:
        if not (piece := await (stream.read(1) if "n" in flags or "d" in flags else stream.readline())):
            return decoded(bytes(data)), False
        data += piece
        shell.effort += 256 + len(piece)
        await shell.work(0)
        if piece.endswith(end):
            data.pop()
            if "r" in flags or (len(data) - len(data.rstrip(b"\\"))) % 2 == 0:
                break
            data.pop()
    return decoded(bytes(data)), True


def _split(text: str, separators: str, most: int, *, is_raw: bool) -> list[str]:
    """The last of `most` fields gets the rest. With no limit, `most` is 0."""
    # In the mask, an escaped character is one that separates nothing.
    mask = text if is_raw else re.sub(r"(?s)\\.", "\0\0", text)
    white = "".join(character for character in separators if character in " \t\n")
    at, end = len(mask) - len(mask.lstrip(white)), len(mask.rstrip(white))
    spans: list[tuple[int, int]] = []
    for gap in delimiter(separators).finditer(mask, at, end):
        if len(spans) == most - 1 and gap.end() < end:
            break
        spans.append((at, gap.start()))
        at = gap.end()
    if at < end:
        spans.append((at, end))
    fields = [text[start:stop] for start, stop in spans]
    return fields if is_raw else [re.sub(r"(?s)\\(.?)", r"\1", field) for field in fields]


async def mapfile(shell: Shell, arguments: Sequence[str]) -> int:
    (flags, names), size = parse_flags(arguments, "t"), 0
    lines: dict[str, str] = {}
    while line := await shell.process.stdin.readline():
        shell.variables.require(size := size + len(line) + OVERHEAD)
        lines[str(len(lines))] = decoded(line.removesuffix(b"\n") if flags else line)
        shell.effort += 512
        await shell.work(0)
    shell.variables.assign(checked_name(names[0] if names else "MAPFILE"), lines)
    return 0


async def getopts(shell: Shell, arguments: Sequence[str]) -> int:
    if len(arguments) < 2:
        raise CommandError("usage: getopts optstring name [argument...]", 2)
    known, name, variables = arguments[0], checked_name(arguments[1]), shell.variables
    words = arguments[2:] or shell.arguments
    index = max(integer(shell, variables.get("OPTIND") or "1"), 1)
    word = words[index - 1] if index <= len(words) else ""
    if word == "--" or not word.startswith("-") or len(word) <= shell.option_offset + 1:
        variables.assign("OPTIND", str(index + (word == "--")))
        variables.assign(name, "?")
        return 1
    letter, rest = word[shell.option_offset + 1], word[shell.option_offset + 2 :]
    result, value, problem = letter, "", ""
    if letter == ":" or letter not in known:
        result, problem = "?", f"Illegal option -{letter}"
    elif f"{letter}:" in known:
        if rest or index < len(words):
            value, index, rest = rest or words[index], index + (not rest), ""
        else:
            result, problem = ":" if known[0] == ":" else "?", f"No arg for -{letter} option"
    if problem and known.startswith(":"):
        value = letter
    elif problem:
        await shell.say(f"{problem}\n")
    shell.option_offset = shell.option_offset + 1 if rest else 0
    for variable, text in ((name, result), ("OPTARG", value), ("OPTIND", str(index + (not rest)))):
        variables.assign(variable, text)
    return 0
