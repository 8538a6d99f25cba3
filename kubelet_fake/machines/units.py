"""systemd's unit files, and the command that one runs."""

import contextlib
import re
import shlex

from ..system.files import Files
from .documents import LARGEST, FaultError, text_of
from .layout import template

FOLDERS = ("/usr/lib/systemd/system", "/etc/systemd/system")
"""A file in the second hides one of the same name in the first."""
_MOST_DROP_INS = 32


def paths_of(files: Files, unit: str) -> list[str]:
    """The unit's file, and then its drop-ins."""
    main = [path for folder in FOLDERS if files.find(path := f"{folder}/{unit}.service")]
    drop_ins: dict[str, str] = {}
    for folder in (f"{folder}/{unit}.service.d" for folder in FOLDERS):
        with contextlib.suppress(OSError):
            drop_ins |= {name: f"{folder}/{name}" for name in files.listing(folder) if name.endswith(".conf")}
    return [main[-1], *(drop_ins[name] for name in sorted(drop_ins)[:_MOST_DROP_INS])] if main else []


def definition_of(files: Files, unit: str) -> str:
    """As `systemctl cat` shows it."""
    return "\n".join(f"# {path}\n{text_of(files, path, '')}" for path in paths_of(files, unit))[:LARGEST]


def first_definition(unit: str) -> str:
    own = (item for item in template()["files"].items() if item[0].startswith(f"{FOLDERS[0]}/{unit}.service"))
    return "\n".join(f"# {path}\n{text}" for path, text in own)


def command_of(files: Files, definition: str) -> list[str]:
    """Environment files are read now, at the start, and win over `Environment=`. Raises FaultError."""
    settings: dict[str, list[str]] = {"Environment": [], "EnvironmentFile": [], "ExecStart": []}
    for line in definition.replace("\\\n", " ").splitlines():
        name, _, value = map(str.strip, line.partition("="))
        if name in settings:
            settings[name] = [*settings[name], value][-64:] if value else []
    if len(settings["ExecStart"]) != 1:
        count = "more than one ExecStart= setting" if settings["ExecStart"] else "no ExecStart="
        raise FaultError(f"Service has {count}. Refusing.")
    assignments = [word for value in settings["Environment"] for word in _words(value)]
    for path in settings["EnvironmentFile"][:8]:
        lines = text_of(files, path.removeprefix("-"), "" if path.startswith("-") else None).splitlines()
        assignments += (" ".join(_words(line)) for line in lines[:256] if not line.startswith("#"))
    variables = {name: value[:4096] for name, _, value in (word.partition("=") for word in assignments)}
    command = []
    for word in _words(settings["ExecStart"][0])[:64]:
        named = re.fullmatch(r"\$\{?(\w+)\}?", word)
        command += _words(variables.get(named[1], "")) if named else [word]
    return command[:256] or [""]


def _words(text: str) -> list[str]:
    try:
        return shlex.split(text[:4096])
    except ValueError:
        return []
