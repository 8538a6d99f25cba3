"""The functions of strings and bytes. An index counts characters."""

import json
import operator
import re
import string
from collections.abc import Iterator
from datetime import datetime, timedelta
from decimal import Decimal
from functools import partial
from itertools import islice
from typing import Any

from ..formats import compile_pattern, has_match
from .overloads import Table
from .times import duration_text, timestamp_text

_TO_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
_TO_UPPER = str.maketrans(string.ascii_lowercase, string.ascii_uppercase)


def _text_of(value: Any) -> str:
    match value:
        case bool() | None:
            return json.dumps(value)
        case float():
            digits = Decimal(repr(value)).normalize()
            return f"{digits:f}" if -4 <= digits.adjusted() < 6 else f"{value:.{len(digits.as_tuple().digits) - 1}e}"
        case bytes():
            return value.decode()
        case datetime():
            return timestamp_text(value)
        case timedelta():
            return duration_text(value)
        case list():
            return f"[{', '.join(map(_quoted_if_string, value))}]"
        case dict():
            return f"{{{', '.join(sorted(':'.join(map(_quoted_if_string, entry)) for entry in value.items()))}}}"
    return str(value)


def _quoted_if_string(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, str) else _text_of(value)


def _format(template: str, arguments: list[Any]) -> str:
    numbered = enumerate(arguments)

    def filled(clause: re.Match[str]) -> str:
        precision, verb = clause.groups("")
        if verb == "%":
            return "%"
        if (argument := next(numbered, None)) is None:
            raise ValueError(f"index {len(arguments)} out of range")
        if verb in "xX" and isinstance(value := argument[1], str | bytes):
            digits = (value.encode() if isinstance(value, str) else value).hex()
            return digits if verb == "x" else digits.upper()
        return _text_of(argument[1]) if verb == "s" else format(argument[1], precision + verb)

    return re.sub(r"%(\.[0-9]{1,2})?([%sdfeboxX])", filled, template)


def _within(text: str, index: int) -> int:
    if not 0 <= index <= len(text):
        raise ValueError(f"index out of range: {index}")
    return index


def _index_of(text: str, part: str, start: int, *, last: bool = False) -> int:
    if not part:
        return start
    if start >= len(text):
        return -1
    return text.rfind(part, 0, _within(text, start) + len(part)) if last else text.find(part, _within(text, start))


def _substring(text: str, start: int, end: int) -> str:
    if _within(text, start) > _within(text, end):
        raise ValueError(f"invalid substring range. start: {start}, end: {end}")
    return text[start:end]


def _split(text: str, separator: str, most: int = -1) -> list[str]:
    if not most:
        return []
    if separator:
        return text.split(separator, max(most - 1, -1))
    return list(text) if not 0 < most < len(text) else [*text[: most - 1], text[most - 1 :]]


def _found(text: str, pattern: str) -> Iterator[str]:
    return (match.group() for match in compile_pattern(pattern).finditer(text))


def _find_all(text: str, pattern: str, most: int = -1) -> list[str]:
    return list(islice(_found(text, pattern), None if most < 0 else most))


def _matches(text: str, pattern: str) -> bool:
    return has_match(pattern, text)


FUNCTIONS: Table = {
    "string + string -> string": operator.add,
    "bytes + bytes -> bytes": operator.add,
    "string(Number) -> string": _text_of,
    "string(Ordered) -> string": _text_of,
    "bytes(string) -> bytes": str.encode,
    "bytes(bytes) -> bytes": bytes,
    "string.contains(string) -> bool": operator.contains,
    "string.startsWith(string) -> bool": str.startswith,
    "string.endsWith(string) -> bool": str.endswith,
    "string.matches(string) -> bool": _matches,
    "matches(string, string) -> bool": _matches,
    "string.find(string) -> string": lambda text, pattern: next(_found(text, pattern), ""),
    "string.findAll(string) -> list(string)": _find_all,
    "string.findAll(string, int) -> list(string)": _find_all,
    "string.charAt(int) -> string": lambda text, index: text[_within(text, index) : index + 1],
    "string.indexOf(string) -> int": str.find,
    "string.indexOf(string, int) -> int": _index_of,
    "string.lastIndexOf(string) -> int": str.rfind,
    "string.lastIndexOf(string, int) -> int": partial(_index_of, last=True),
    "string.substring(int) -> string": lambda text, start: text[_within(text, start) :],
    "string.substring(int, int) -> string": _substring,
    "string.lowerAscii() -> string": lambda text: text.translate(_TO_LOWER),
    "string.upperAscii() -> string": lambda text: text.translate(_TO_UPPER),
    "string.trim() -> string": str.strip,
    "string.replace(string, string) -> string": str.replace,
    "string.replace(string, string, int) -> string": str.replace,
    "string.split(string) -> list(string)": _split,
    "string.split(string, int) -> list(string)": _split,
    "list(string).join() -> string": "".join,
    "list(string).join(string) -> string": lambda items, separator: separator.join(items),
    "string.format(list(dyn)) -> string": _format,
    "strings.quote(string) -> string": _quoted_if_string,
}
