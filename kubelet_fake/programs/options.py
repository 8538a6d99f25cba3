"""Command-line options, read as getopt_long reads them."""

import re
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache

_MOST_OPTIONS = 128


class CommandError(OSError):
    """One command fails with `name: message`. A script that ran it goes on."""

    def __init__(self, message: str, exit_code: int | None = None) -> None:
        super().__init__(0, message)
        self.exit_code = exit_code

    def __str__(self) -> str:
        return str(self.strerror)


@dataclass(slots=True)
class Options:
    """An option goes by the first of its names."""

    given: list[tuple[str, str]] = field(default_factory=list)
    operands: list[str] = field(default_factory=list)

    def __contains__(self, name: str) -> bool:
        return bool(self.all(name))

    def all(self, name: str) -> list[str]:
        return [value for given, value in self.given if given == name]

    def get(self, name: str, default: str = "") -> str:
        return [default, *self.all(name)][-1]

    def number(self, name: str, default: int) -> int:
        return whole_number(self.get(name)) if name in self else default

    def last(self, *names: str) -> str:
        """Of options that override each other, the one that counts, if any."""
        return next((name for name, _ in reversed(self.given) if name in names), "")


def whole_number(text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 20):
        raise CommandError(f"invalid number '{text}'")
    return int(text)


@cache
def _declared(specification: str) -> dict[str, tuple[str, str]]:
    return {
        ("-" if len(alias) == 1 else "--") + alias: (names[0], entry[-1])
        for entry in specification.split()
        for names in [entry.rstrip("=?").split("|")]
        for alias in names
    }


def parse(arguments: Sequence[str], specification: str, *, in_order: bool = False) -> Options:
    """`v|verbose n|lines= color?` declares a flag, an option with a value, and one whose value may be attached.

    With `in_order` the options end at the first operand, as for a command that runs another.
    """
    declared, options, rest = _declared(specification), Options(), deque(arguments)
    while rest and (word := rest.popleft()) != "--":
        if word == "-" or not word.startswith("-"):
            options.operands.append(word)
            if in_order:
                break
            continue
        flag, _, attached = word.partition("=") if word.startswith("--") else (word[:2], "", word[2:])
        if flag not in declared:
            raise CommandError(f"unrecognized option: {flag.lstrip('-')} (or one that minik8s does not simulate)")
        name, kind = declared[flag]
        if kind == "=" and word == flag:
            if not rest:
                raise CommandError(f"option requires an argument: {flag.lstrip('-')}")
            attached = rest.popleft()
        elif kind not in "=?" and attached:
            if len(flag) > 2 or attached.startswith("-"):
                raise CommandError(f"option does not take an argument: {flag.lstrip('-')}")
            rest.appendleft(f"-{attached}")
            attached = ""
        options.given.append((name, attached))
        if len(options.given) > _MOST_OPTIONS:
            raise CommandError("too many options")
    options.operands += rest
    return options


def long_options(arguments: list[str]) -> list[str]:
    """For programs, such as those written in Go, whose long options have a single dash."""
    return [f"-{word}" if re.match("-[A-Za-z]{2}", word) else word for word in arguments]
