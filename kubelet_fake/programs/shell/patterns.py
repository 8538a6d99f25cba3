"""Patterns with `*`, `?` and `[...]`, in which a backslash quotes.

What lies between two stars has a fixed length, and the leftmost place for it is always the best. So no pattern
needs backtracking.
"""

import re
from functools import lru_cache

from .errors import ShellError

_LONGEST, _MOST_STEPS = 8192, 50_000_000
_CLASSES = {
    "alnum": "a-zA-Z0-9",
    "alpha": "a-zA-Z",
    "blank": r" \t",
    "cntrl": r"\x00-\x1f\x7f",
    "digit": "0-9",
    "graph": "!-~",
    "lower": "a-z",
    "print": " -~",
    "punct": r"!-/:-@\[-`{-~",
    "space": r" \t-\r",
    "upper": "A-Z",
    "xdigit": "0-9a-fA-F",
}
_ATOM = re.compile(r"\[([!^]?+)(]?+(?:\[:[a-z]+:]|\\.|[^]]){0,256}+)]|\\?(.)", re.DOTALL)
_MEMBER = re.compile(r"\[:([a-z]+):]|\\?(.)(?:-\\?(.))?", re.DOTALL)
_LITERAL = re.compile(r"(?:[^*?[\\]++|\\.?)*+", re.DOTALL)


def escape(text: str) -> str:
    for special in "\\[]*?!^-":
        text = text.replace(special, f"\\{special}")
    return text


def unescape(pattern: str) -> str:
    return "\\".join(part.replace("\\", "") for part in pattern.split("\\\\"))


def has_wildcards(pattern: str) -> bool:
    return any(atom[0] in ("*", "?") or atom[2] for atom in _ATOM.finditer(pattern))


def matches(pattern: str, text: str) -> bool:
    if len(pattern) > _LONGEST and _LITERAL.fullmatch(pattern):
        return unescape(pattern) == text
    return prefix_end(pattern, text, longest=True) == len(text)


def prefix_end(pattern: str, text: str, *, longest: bool) -> int | None:
    return _end(_stretches(pattern, text), text, 0, longest)


def suffix_start(pattern: str, text: str, *, longest: bool) -> int | None:
    length = _end(_stretches(pattern, text, backwards=True), text[::-1], 0, longest)
    return None if length is None else len(text) - length


def split(pattern: str, text: str, most: int) -> list[str]:
    """The text around the first `most` matches, each as long as it can be."""
    stretches, at = _stretches(pattern, text), 0
    pieces: list[str] = []
    while pattern and len(pieces) < most and at < len(text) and (first := stretches[0].search(text, at)):
        if (end := _end(stretches, text, first.start(), longest=True)) is None:
            break
        pieces.append(text[at : first.start()])
        at = end
    return [*pieces, text[at:]]


def _end(stretches: tuple[re.Pattern[str], ...], text: str, start: int, longest: bool) -> int | None:
    found = stretches[0].match(text, start)
    for number, stretch in enumerate(stretches[1:], 2):
        if found and longest and number == len(stretches):
            found = re.compile(f".*{stretch.pattern}", re.DOTALL).match(text, found.end())
        elif found:
            found = stretch.search(text, found.end())
    return found.end() if found else None


def _stretches(pattern: str, text: str, *, backwards: bool = False) -> tuple[re.Pattern[str], ...]:
    if len(pattern) > _LONGEST or len(pattern) * len(text) > _MOST_STEPS:
        raise ShellError("pattern too long")
    return _compile(pattern, backwards)


@lru_cache(256)
def _compile(pattern: str, backwards: bool) -> tuple[re.Pattern[str], ...]:
    stretches = [""]
    for atom in list(_ATOM.finditer(pattern))[:: -1 if backwards else 1]:
        if atom[0] == "?":
            stretches[-1] += "."
        elif atom[0] != "*":
            stretches[-1] += re.escape(atom[3]) if atom[3] else _set(atom[1], atom[2])
        elif stretches[-1] or len(stretches) == 1:  # several stars in a row are one
            stretches.append("")
    return tuple(re.compile(stretch, re.DOTALL) for stretch in stretches)


def _set(negation: str, members: str) -> str:
    ranges = "".join(
        _CLASSES.get(name, "") if name else f"{re.escape(low)}-{re.escape(high or low)}"
        for name, low, high in _MEMBER.findall(members)
        if not high or low <= high
    )
    if not ranges:
        return "." if negation else "(?!)"
    return f"[{'^' if negation else ''}{ranges}]"
