"""Finds lab files, and reads them."""

import os
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from minik8s.cluster.home import ClusterError

from .fields import Loader
from .format import Lab

BUILT_IN = Path(__file__).with_name("catalogue")
_SUFFIXES = (".yaml", ".yml")
_MESSAGES = {
    "missing": "this field is required",
    "extra_forbidden": "there is no such field",
    "model_type": "this must be a mapping of fields",
}


def lab_files() -> dict[str, Path]:
    """By name: ours, then those in the folders of $MINIK8S_LABS, which may replace them."""
    folders = [BUILT_IN, *(Path(text).expanduser() for text in os.environ.get("MINIK8S_LABS", "").split(":") if text)]
    if missing := [folder for folder in folders if not folder.is_dir()]:
        raise ClusterError(f"MINIK8S_LABS names {missing[0]}, which is not a folder")
    paths = (path for folder in folders for path in sorted(folder.rglob("[!.]*")) if path.suffix in _SUFFIXES)
    return {path.stem: path.absolute() for path in paths}


def find_lab(name_or_path: str) -> Path:
    if name_or_path.endswith(_SUFFIXES):
        return Path(name_or_path).absolute()
    if path := (files := lab_files()).get(name_or_path):
        return path
    similar = [name for name in files if name_or_path in name][:3] or get_close_matches(name_or_path, files)
    advice = f"Did you mean {' or '.join(similar)}?" if similar else "`minik8s lab list` shows them."
    raise ClusterError(f'there is no lab "{name_or_path}". {advice}')


def load(path: Path) -> Lab:
    try:
        document = yaml.load(path.read_bytes(), Loader)
    except OSError as error:
        raise ClusterError(f"cannot read {path}: {error.strerror}") from None
    except yaml.MarkedYAMLError as error:
        raise ClusterError(_syntax_problem(path, error)) from None
    except (yaml.YAMLError, ValueError) as error:
        raise ClusterError(f"{path} is not YAML in UTF-8: {error}") from None
    try:
        return Lab.model_validate(document)
    except ValidationError as error:
        problems = (
            f"{path}: {_field(document, its['loc'])}: {_MESSAGES.get(its['type'], its['msg'])}"
            for its in error.errors()
        )
        raise ClusterError("\n".join(problems).replace("Value error, ", "")) from None


def _syntax_problem(path: Path, error: yaml.MarkedYAMLError) -> str:
    """With the line itself, in which a tab or a no-break space shows as an escape."""
    if not (mark := error.problem_mark):
        return f"{path}: {error.problem}"
    lines = path.read_text("utf-8", errors="replace").split("\n")
    shown = f"\n  {lines[mark.line][:120]!r}" if mark.line < len(lines) else ""
    return f"{path}, line {mark.line + 1}: {error.problem}{shown}"


def _field(value: Any, location: tuple[str | int, ...]) -> str:
    """The way to a field as the file spells it, without the levels that its short forms leave out."""
    path = ""
    for position, part in enumerate(location, 1):
        if isinstance(value, list) and isinstance(part, int):
            path, value = f"{path}[{part}]", value[part]
        elif isinstance(part, int) or part.startswith("<"):
            continue
        elif isinstance(value, dict) and (part in value or position == len(location)):
            path, value = f"{path}.{part}", value.get(part)
    return path.lstrip(".") or "the file"
