"""Everyday commands for files, processes and the system."""

PROGRAMS: dict[str, str] = {}
