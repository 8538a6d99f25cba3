"""Commands that read, filter and write text and archives."""

PROGRAMS: dict[str, str] = {}
