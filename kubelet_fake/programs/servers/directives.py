"""The syntax of nginx's configuration: directives that end in a semicolon or have a block."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import NamedTuple

from ...system.files import Files

LARGEST_CONFIGURATION, MOST_FILES, DEEPEST = 128 * 1024, 64, 16
_MOST_NAMES = 10_000
"""That the patterns of all `include`s may look at. Listing a folder counts for a hundred."""
_TOKEN = re.compile(
    r"""\s++|\#[^\n]*+|(?P<mark>[;{}])|"(?P<double>(?:\\.|[^"\\])*+)"|'(?P<single>(?:\\.|[^'\\])*+)'"""
    r"""|(?P<word>[^\s;{}"'](?:(?<=\$)\{|\\.|[^\s;{])*+)|(?P<open>["'])""",
    re.DOTALL,
)
_ESCAPE, _ESCAPED = re.compile(r"""\\([nrt"'\\])"""), {"n": "\n", "r": "\r", "t": "\t"}
_TOO_LARGE = "the configuration is larger than minik8s can read"
_CUT_SHORT = 'unexpected end of file, expecting ";" or "}"'


class Directive(NamedTuple):
    name: str
    arguments: tuple[str, ...]
    place: str
    """As in `/etc/nginx/nginx.conf:7`."""
    block: "tuple[Directive, ...] | None" = None


class ConfigurationError(Exception):
    def __init__(self, problem: str, place: str = "") -> None:
        super().__init__(f"{problem} in {place}" if place else problem)


def failed_call(call: str, path: str, error: OSError, place: str = "") -> ConfigurationError:
    return ConfigurationError(f'{call}() "{path}" failed ({error.errno}: {error.strerror})', place)


@lru_cache(maxsize=64)
def parse(path: str, content: bytes) -> tuple[Directive, ...]:
    words: list[str] = []
    current: list[Directive] = []
    outer: list[tuple[Directive, list[Directive]]] = []
    line = 1
    for token in _TOKEN.finditer(content.decode(errors="surrogateescape")):
        line += token[0].count("\n")
        kind, place = token.lastgroup, f"{path}:{line}"
        if kind == "open":
            raise ConfigurationError(_CUT_SHORT, place)
        if kind != "mark":
            words += [_ESCAPE.sub(lambda match: _ESCAPED.get(match[1], match[1]), token[kind])] if kind else []
        elif token[0] == "}" and outer and not words:
            block, (opening, current) = tuple(current), outer.pop()
            current.append(opening._replace(block=block))
        elif token[0] == "}" or not words or len(outer) > DEEPEST:
            raise ConfigurationError(f'unexpected "{token[0]}"', place)
        else:
            directive, words = Directive(words[0], tuple(words[1:]), place), []
            if token[0] == ";":
                current.append(directive)
            else:
                outer.append((directive, current))
                current = []
    if words or outer:
        raise ConfigurationError(_CUT_SHORT if words else 'unexpected end of file, expecting "}"', f"{path}:{line}")
    return tuple(current)


class Reader:
    """Reads a file with all that it includes."""

    def __init__(self, files: Files, folder: str) -> None:
        self.size, self._files, self._folder = 0, files, folder
        self.sources: list[tuple[str, bytes]] = []
        self._names_seen = 0

    def read(self, path: str, place: str = "", depth: int = 0) -> tuple[Directive, ...]:
        try:
            content = self._files.read(path)
        except OSError as error:
            raise failed_call("open", path, error, place) from None
        self.size += len(content)
        self.sources.append((path, content))
        if self.size > LARGEST_CONFIGURATION or len(self.sources) > MOST_FILES or depth > DEEPEST:
            raise ConfigurationError(_TOO_LARGE, place)
        return tuple(self._expanded(parse(path, content), depth + 1))

    def _expanded(self, directives: tuple[Directive, ...], depth: int) -> Iterator[Directive]:
        for directive in directives:
            if directive.name == "include" and len(directive.arguments) == 1:
                for path in self._matching(directive.arguments[0]):
                    yield from self.read(path, directive.place, depth)
            elif directive.block and directive.name != "types":
                yield directive._replace(block=tuple(self._expanded(directive.block, depth + 1)))
            else:
                yield directive

    def _matching(self, pattern: str) -> list[str]:
        folder, _, name = (pattern if pattern.startswith("/") else f"{self._folder}/{pattern}").rpartition("/")
        if "*" not in name:
            return [f"{folder}/{name}"]
        try:
            entries = self._files.listing(folder or "/")
        except OSError:
            entries = []
        self._names_seen += 100 + len(entries)
        if self._names_seen > _MOST_NAMES:
            raise ConfigurationError(_TOO_LARGE)
        return [f"{folder}/{entry}" for entry in entries if entry[0] != "." and fnmatchcase(entry, name[:255])]
