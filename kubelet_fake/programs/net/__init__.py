"""Commands that use the network."""

PROGRAMS: dict[str, str] = {}
