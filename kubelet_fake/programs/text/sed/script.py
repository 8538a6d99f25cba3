"""A sed script, read into a flat list of instructions."""

import re
from dataclasses import dataclass, field

from ...command import decoded
from ...options import CommandError
from ..escapes import unescaped
from ..regex import BRACKETS, Regex, literal


@dataclass(frozen=True, slots=True)
class Address:
    """A line number, `first~step`, `+count`, `$`, or `/` with a regular expression (None repeats the last one)."""

    kind: bytes
    number: int = 0
    step: int = 0
    regex: Regex | None = None


@dataclass(slots=True)
class Instruction:
    letter: str
    first: Address | None
    last: Address | None
    negated: bool
    text: bytes = b""
    """A label, a file name, text to add, or the table of `y`."""
    number: int = 0
    """Where a jump leads, which match `s` begins with, or the exit code of `q`."""
    regex: Regex | None = None
    replacement: list[bytes | int] = field(default_factory=list)
    flags: bytes = b""
    active_since: int | None = None
    """The line on which its range began, while it is inside that range."""
    has_begun: bool = False


def _replacement(text: bytes, regex: Regex | None) -> list[bytes | int]:
    parts: list[bytes | int] = []
    for token in re.findall(rb"(?s)\\x[0-9a-fA-F]{2}|\\.|&|[^\\&]+", text):
        if token == b"&" or re.fullmatch(rb"\\[0-9]", token):
            parts.append(group := int(token[1:] or 0))
            if regex and group > regex.groups:
                raise CommandError(f"invalid reference \\{group} on 's' command's RHS")
        elif re.fullmatch(rb"\\[ULul]", token):
            raise CommandError(f"minik8s does not simulate {decoded(token)} in a replacement")
        else:
            parts.append(unescaped(token) if re.match(rb"\\(x..|[ntr])", token) else token.removeprefix(b"\\"))
    return parts


class _Reader:
    def __init__(self, source: bytes, *, extended: bool) -> None:
        self.source, self.at, self.extended = source, 0, extended

    def take(self, pattern: bytes) -> bytes:
        match = re.compile(pattern, re.DOTALL).match(self.source, self.at)
        self.at = match.end() if match else self.at
        return match[0] if match else b""

    def has_more(self) -> bool:
        """After blanks, semicolons and comments."""
        self.take(rb"(?:[\s;]|#[^\n]*)*+")
        return self.at < len(self.source)

    def delimited(self, delimiter: bytes, *, is_regex: bool = False) -> bytes:
        pieces = []
        while (piece := self.take((BRACKETS + b"|") * is_regex + rb"\\.|.")) != delimiter:
            if not piece:
                raise CommandError(f"unmatched '{decoded(delimiter)}'")
            pieces.append(literal(delimiter) if piece == b"\\" + delimiter else piece)
        return b"".join(pieces)

    def regex(self, pattern: bytes, flags: bytes) -> Regex | None:
        return Regex(pattern, extended=self.extended, ignore_case=b"i" in flags.lower()) if pattern else None

    def address(self) -> Address | None:
        if self.take(rb"\$"):
            return Address(b"$")
        if count := self.take(rb"\+[0-9]{1,18}"):
            return Address(b"+", int(count))
        if number := self.take(rb"[0-9]{1,18}"):
            return Address(b"", int(number), int(self.take(rb"~[0-9]{1,18}")[1:] or 0))
        if opening := self.take(rb"/|\\."):
            return Address(b"/", regex=self.regex(self.delimited(opening[-1:], is_regex=True), self.take(b"I")))
        return None

    def instruction(self) -> Instruction:
        first = self.address()
        last = self.address() if first and (comma := self.take(rb"[ \t]*,[ \t]*")) else None
        if first and comma and not last:
            raise CommandError("no address after comma")
        negated = b"!" in self.take(rb"[ \t!]*")
        one = Instruction(decoded(self.take(rb"[^\n]")), first, last, negated)
        if not one.letter:
            raise CommandError("missing command")
        if one.letter in "sy":
            self.substitution(one)
        elif one.letter in "aic":
            self.take(rb"[ \t]*(\\\n|\\)?")
            text = self.take(rb"(?:\\.|[^\n\\])*+")
            one.text = re.sub(rb"(?s)\\(.)", lambda m: unescaped(m[0]) if m[1] in b"ntr" else m[1], text) + b"\n"
        elif one.letter in "btT:rw":
            one.text = self.take(rb"[^\n]*" if one.letter in "rw" else rb"[ \t]*[^\s;}]*").strip()
        elif one.letter in "qQ":
            one.number = int(self.take(rb"[ \t]*[0-9]{1,3}") or 0)
        elif one.letter not in "{}=dDgGhHlnNpPxz":
            raise CommandError(f"unsupported command {one.letter}")
        return one

    def substitution(self, one: Instruction) -> None:
        if not (delimiter := self.take(rb"[^\n\\]")):
            raise CommandError("bad format in substitution expression")
        old, new = self.delimited(delimiter, is_regex=one.letter == "s"), self.delimited(delimiter)
        if one.letter == "y":
            if len(old := unescaped(old)) != len(new := unescaped(new)):
                raise CommandError("strings for y command are different lengths")
            one.text = bytes.maketrans(old, new)
            return
        one.flags = self.take(rb"[gpiI0-9]{0,12}")
        one.number, one.regex = int(re.sub(rb"\D", b"", one.flags) or 1), self.regex(old, one.flags)
        one.replacement, one.text = _replacement(new, one.regex), self.take(rb"w[^\n]*")[1:].strip()
        if self.take(rb"[ \t]*+[^\n;}#]"):
            raise CommandError("bad option in substitution expression")


def read_script(source: bytes, *, extended: bool) -> list[Instruction]:
    reader, script, open_blocks = _Reader(source, extended=extended), [], []
    while reader.has_more():
        script.append(one := reader.instruction())
        if one.letter == "{":
            open_blocks.append(one)
        elif one.letter == "}":
            if not open_blocks:
                raise CommandError("unexpected }")
            open_blocks.pop().number = len(script)
    if open_blocks:
        raise CommandError("unterminated {")
    labels = {one.text: place for place, one in enumerate(script) if one.letter == ":"} | {b"": len(script)}
    for jump in (one for one in script if one.letter in "btT"):
        if jump.text not in labels:
            raise CommandError(f"can't find label for jump to '{decoded(jump.text)}'")
        jump.number = labels[jump.text]
    return script
