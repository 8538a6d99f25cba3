"""Bash's `{a,b}` and `{1..5}`, which make several words of one before any other expansion."""

import re
from collections.abc import Iterator, Sequence

from .errors import ShellError
from .syntax import Literal, Part

_MOST_PARTS = 200
_OPEN, _COMMA, _CLOSE = Literal("{"), Literal(","), Literal("}")
_RANGE = re.compile(r"(?:(-?[0-9]{1,18})\.\.(-?[0-9]{1,18})|([A-Za-z])\.\.([A-Za-z]))(?:\.\.-?([0-9]{1,18}))?")


def alternatives(parts: Sequence[Part]) -> Iterator[Sequence[Part]]:
    """They are made one by one, since there may be more than fit anywhere."""
    tokens: list[Part] = []
    for part in parts:
        if isinstance(part, Literal) and not part.quoted:
            tokens += [Literal(text) for text in re.split("([{,}])", part.text) if text]
        else:
            tokens.append(part)
    if _OPEN in tokens and len(tokens) > _MOST_PARTS:
        raise ShellError("brace expansion too long")
    return _expand(tokens)


def _expand(tokens: list[Part]) -> Iterator[Sequence[Part]]:
    for start, token in enumerate(tokens):
        if token == _OPEN and (group := _group(tokens, start)):
            choices, end = group
            for choice in choices:
                for rest in _expand([*choice, *tokens[end:]]):
                    yield [*tokens[:start], *rest]
            return
    yield tokens


def _group(tokens: list[Part], start: int) -> tuple[Iterator[list[Part]], int] | None:
    """The choices between the brace at `start` and its partner, and the place after that."""
    choices: list[list[Part]] = [[]]
    depth = 0
    for end, token in enumerate(tokens[start + 1 :], start + 2):
        if depth == 0 and token == _CLOSE:
            match choices:
                case [[Literal(text, False)]] if bounds := _RANGE.fullmatch(text):
                    return ([Literal(item)] for item in _range(bounds)), end
            return (iter(choices), end) if len(choices) > 1 else None
        depth += (token == _OPEN) - (token == _CLOSE)
        if depth == 0 and token == _COMMA:
            choices.append([])
        else:
            choices[-1].append(token)
    return None


def _range(bounds: re.Match[str]) -> Iterator[str]:
    first, last = map(int, bounds.group(1, 2)) if bounds[1] else map(ord, bounds.group(3, 4))
    direction = 1 if first <= last else -1
    numbers = range(first, last + direction, (int(bounds[5] or 1) or 1) * direction)
    if not bounds[1]:
        return map(chr, numbers)
    is_padded = any(re.match("-?0.", bound) for bound in bounds.group(1, 2))
    return (str(number).zfill(max(map(len, bounds.group(1, 2))) * is_padded) for number in numbers)
