"""Commands that only nodes have."""

PROGRAMS: dict[str, str] = {}
