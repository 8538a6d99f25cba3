"""Rows of text in columns, as kubectl prints them."""

from collections.abc import Sequence


def table(rows: Sequence[Sequence[str]], gap: int = 3) -> str:
    widths = [max(map(len, column)) + gap for column in zip(*rows, strict=True)]
    return "".join("".join(map(str.ljust, row, widths)).rstrip() + "\n" for row in rows)
