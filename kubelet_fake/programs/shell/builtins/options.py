"""The options of builtins, which all come before the operands."""

from collections.abc import Sequence

from ...options import CommandError


def parse_flags(arguments: Sequence[str], known: str) -> tuple[dict[str, str], list[str]]:
    """In `known`, a colon follows each letter that takes a value."""
    flags, rest = {}, list(reversed(arguments))
    while rest and rest[-1].startswith("-") and rest[-1] != "-" and (word := rest.pop()) != "--":
        for after, letter in enumerate(word[1:64], 2):
            if letter == ":" or letter not in known:
                raise CommandError(f"illegal option -{letter}", 2)
            flags[letter] = ""
            if f"{letter}:" in known:
                if not word[after:] and not rest:
                    raise CommandError(f"no argument for -{letter}", 2)
                flags[letter] = word[after:] or rest.pop()
                break
    return flags, rest[::-1]
