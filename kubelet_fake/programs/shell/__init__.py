"""The shell."""

PROGRAMS: dict[str, str] = {}
