"""Command lines of Kubernetes' own programs, as a unit or a manifest gives them."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

from .documents import FaultError, from_yaml


def parse_flags(program: str, arguments: Sequence[str]) -> dict[str, str]:
    """Raises FaultError, in the program's words."""
    flags: dict[str, str] = {}
    waiting = ""  # the flag whose value may be the next word
    for word in arguments:
        if not word.startswith("-"):
            if not waiting:
                raise FaultError(f'"{program}" does not take any arguments, got ["{word}"]')
            flags[waiting], waiting = word, ""
            continue
        name, equals, value = word.lstrip("-").partition("=")
        if name not in _known(program):
            unknown = "flag provided but not defined: -" if program == "etcd" else "unknown flag: --"
            raise FaultError(unknown + name)
        if name == "controllers" and name in flags:  # a list, which grows each time that it is given
            value = f"{flags[name]},{value}"
        flags[name], waiting = (value, "") if equals else ("true", name)
    return flags


@cache
def _known(program: str) -> frozenset[str]:
    return frozenset(from_yaml(Path(__file__).with_suffix(".yaml").read_text())[program].split())
