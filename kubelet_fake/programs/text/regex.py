"""POSIX regular expressions, translated for RE2, which takes linear time whatever a user writes."""

import re
from collections.abc import AsyncIterator
from functools import lru_cache
from typing import Any, Protocol

from ...system.cpu import PER_BYTE
from ...system.process import Process
from ..command import STEP, decoded
from ..options import CommandError

_LONGEST_PATTERN, _MOST_STEPS = 32 * 1024, 50_000_000
BRACKETS = rb"\[\^?+\]?+(?:\[:[a-z]++:\]|[^]]){0,256}+\]"
_TOKEN = re.compile(BRACKETS + rb"|\\x[0-9a-fA-F]{2}|\\.|.", re.DOTALL)
_IN_BRACKETS = re.compile(rb"\[:[a-z]+:\]|\\[ntr]|\\.|.", re.DOTALL)
_ESCAPES = {b"<": rb"\b", b">": rb"\b", b"`": rb"\A", b"'": rb"\z"} | {
    bytes([letter]): b"\\%c" % letter for letter in b"wWsSbBntrfv"
}


class Match(Protocol):
    def span(self, group: int = 0) -> tuple[int, int]: ...
    def group(self, group: int = 0) -> bytes | None: ...


def check_size(size: int) -> None:
    if size > _LONGEST_PATTERN:
        raise CommandError("regular expression too big")


def literal(text: bytes) -> bytes:
    """An expression, basic or extended, that matches just this text."""
    return b"".join(b"\\x%02x" % byte for byte in text)


def _brackets(token: bytes, *, escapes: bool) -> bytes:
    """In POSIX a backslash is an ordinary member, but not in awk."""

    def member(match: re.Match[bytes]) -> bytes:
        text = match[0]
        if text in (b"-", b"^", rb"\n", rb"\t", rb"\r") or text.startswith(b"[:"):
            return text
        if len(text) == 2:
            return literal(text[1:]) if escapes else literal(b"\\") + (b"-" if text[1:] == b"-" else literal(text[1:]))
        return literal(text)

    return b"[" + _IN_BRACKETS.sub(member, token[1:-1]) + b"]"


def _translated(pattern: bytes, *, extended: bool, escapes: bool) -> bytes:
    tokens, out = _TOKEN.findall(pattern), [b"("]
    if not extended:
        # A basic expression has the same operators, with the backslashes the other way round.
        swapped = {bytes([c]): b"\\%c" % c for c in b"(){}|+?"}
        swapped |= {escaped: plain for plain, escaped in swapped.items()}
        tokens = [swapped.get(token, token) for token in tokens]
    for token, following in zip(tokens, [*tokens[1:], b")"], strict=False):
        at_start = out[-1] in (b"(", b"|")
        if token.startswith(b"[") and len(token) > 1:
            token = _brackets(token, escapes=escapes)
        elif re.fullmatch(rb"\\[1-9]", token):
            raise CommandError("minik8s does not simulate back-references in a regular expression")
        elif token.startswith(b"\\") and len(token) == 2:
            token = _ESCAPES.get(token[1:]) or literal(token[1:])
        elif (token in (b"*", b"+", b"?") and (at_start or out[-1] == b"^")) or (
            not extended and ((token == b"^" and not at_start) or (token == b"$" and following not in (b")", b"|")))
        ):
            token = literal(token)
        elif token == b"," and out[-1] == b"{":
            token = b"0,"
        elif token == out[-1] == b"*":
            continue
        out.append(token)
    return b"".join(out[1:])


@lru_cache(maxsize=64)
def _compiled(pattern: bytes, extended: bool, perl: bool, escapes: bool, ignore_case: bool, whole: bool) -> Any:
    import re2

    options = re2.Options()
    options.encoding, options.max_mem, options.log_errors = re2.Options.Encoding.LATIN1, 512 * 1024, False
    options.longest_match, options.dot_nl, options.case_sensitive = not perl, True, not ignore_case
    check_size(len(pattern))
    source = pattern if perl else _translated(pattern, extended=extended, escapes=escapes)
    try:
        return re2.compile(b"^(?:%s)$" % source if whole else source, options)
    except re2.error as error:
        reason = error.args[0] if isinstance(error.args[0], str) else decoded(error.args[0])
        raise CommandError(f"bad regex '{decoded(pattern)}': {reason.partition(':')[0]}") from None


class Regex:
    def __init__(
        self,
        pattern: bytes,
        *,
        extended: bool = False,
        perl: bool = False,
        escapes: bool = False,
        ignore_case: bool = False,
        whole: bool = False,
    ) -> None:
        self._engine = _compiled(pattern, extended, perl, escapes, ignore_case, whole)
        self.groups: int = self._engine.groups
        self._size: int = self._engine.programsize
        self._unpaid = (len(pattern) + self._size) * STEP / 16

    async def search(self, process: Process, text: bytes, start: int = 0) -> Match | None:
        if (len(text) - start) * self._size * (1 + self.groups // 10) > _MOST_STEPS:
            raise CommandError("line too long for this regular expression")
        match: Match | None = self._engine.search(text, start)
        passed = (match.span()[1] if match else len(text)) - start
        compiling, self._unpaid = self._unpaid, 0
        await process.work(compiling + STEP * 2 + passed * self._size * PER_BYTE / 16)
        return match

    async def matches(self, process: Process, text: bytes) -> AsyncIterator[Match]:
        """As in sed, there is no empty match right after another match."""
        start, previous_end = 0, -1
        while start <= len(text) and (match := await self.search(process, text, start)):
            begin, end = match.span()
            if end != previous_end:
                yield match
            start, previous_end = end + (begin == end), end
