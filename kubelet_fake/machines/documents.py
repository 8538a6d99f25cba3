"""Reads a node's text and YAML files, which a user may have filled with anything."""

from functools import cache, lru_cache
from typing import Any

import orjson
import yaml

from minik8s.api.objects import Object

from ..system.files import Files

LARGEST = 64 * 1024


class FaultError(Exception):
    """Why a service cannot start, in the words of its log."""


def text_of(files: Files, path: str, default: str | None = None) -> str:
    """Without a `default`, a file that cannot be read is a FaultError in Go's words."""
    try:
        return files.read(path)[: LARGEST + 1].decode(errors="replace")
    except OSError as error:
        if default is None:
            raise FaultError(f"open {path}: {str(error.strerror).lower()}") from error
        return default


def put(files: Files, path: str, content: str | bytes, mode: int = 0o644) -> None:
    files.make_directories(path.rpartition("/")[0])
    files.write(path, content.encode(errors="replace") if isinstance(content, str) else content)
    files.stat(path).mode = mode


def to_yaml(document: Object) -> str:
    return yaml.safe_dump(orjson.loads(orjson.dumps(document)), width=1 << 20)


def from_yaml(text: str) -> Object:
    """Raises FaultError."""
    if isinstance(parsed := _parse(text), str):
        raise FaultError(parsed)
    document: Object = orjson.loads(parsed)
    return document


def at(document: Any, *path: str) -> Any:
    """Whatever is there, or None, however wrong the types on the way."""
    for name in path:
        document = document.get(name) if isinstance(document, dict) else None
    return document


def entries(document: Any, *path: str) -> list[Object]:
    found = at(document, *path)
    return [entry for entry in found if isinstance(entry, dict)] if isinstance(found, list) else []


@lru_cache(maxsize=256)
def _parse(text: str) -> bytes | str:
    """JSON, or what is wrong."""
    try:
        if len(text) > LARGEST or _size_without_aliases(text) > 4 * LARGEST:
            return "yaml: the document is too large, or has too many aliases"
        document = next(yaml.safe_load_all(text), None)
        if not isinstance(document, dict):
            return "yaml: the document is not a mapping"
        return orjson.dumps(document, option=orjson.OPT_NON_STR_KEYS)
    except yaml.MarkedYAMLError as error:
        return f"yaml: line {error.problem_mark.line + 1 if error.problem_mark else 1}: {error.problem}"
    except (yaml.YAMLError, TypeError, ValueError, LookupError, AttributeError, RecursionError):
        return "yaml: the document cannot be converted to JSON"


def _size_without_aliases(text: str) -> int:
    """About how long the first document is once each alias is written out. A few lines can make that gigabytes."""

    @cache
    def size(node: yaml.Node) -> int:
        if isinstance(node, yaml.MappingNode):
            return 1 + sum(size(key) + size(value) for key, value in node.value)
        if isinstance(node, yaml.SequenceNode):
            return 1 + sum(map(size, node.value))
        return 1 + len(node.value)

    root = next(yaml.compose_all(text, yaml.SafeLoader), None) if "&" in text else None
    return size(root) if root else len(text)
