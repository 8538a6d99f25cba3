"""The main programs of images."""

PROGRAMS: dict[str, str] = {}
