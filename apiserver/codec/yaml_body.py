"""YAML as Kubernetes reads it: version 1.1, with nothing that JSON could not hold."""

import base64
import math
import re
from dataclasses import dataclass, field
from typing import Any

import orjson
import yaml

from .limits import DEEPEST_NESTING, LARGEST_BODY, LONGEST_PATH, MOST_NAMED, check_nesting, too_deep

_TRUE = "y Y yes Yes YES true True TRUE on On ON"
_FALSE = "n N no No NO false False FALSE off Off OFF"
_WORDS = dict.fromkeys(_TRUE.split(), True) | dict.fromkeys(_FALSE.split(), False)
_NULLS = ("", "~", "null", "Null", "NULL")
_INTEGER = re.compile(r"([-+]?)(0x[0-9a-f]{1,16}|0b[01]{1,64}|0o?[0-7]{1,22}|0|[1-9][0-9]{0,19})", re.IGNORECASE)
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")
_NOT_FINITE = re.compile(r"[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)")
_TAG_DIRECTIVE, _MOST_TAG_DIRECTIVES = re.compile(rb"%TAG[ \t]+!"), 1000
_MERGE, _NO_KEY = object(), object()


@dataclass
class _Open:
    """A map or a list whose end has not come yet."""

    value: Any
    anchor: str | None
    size_before: int
    key: Any = _NO_KEY
    given: set[str] = field(default_factory=set)

    @property
    def step(self) -> str:
        """The way to the part that is being read."""
        return f"[{len(self.value)}]" if isinstance(self.value, list) else f".{str(self.key)[:LONGEST_PATH]}"


class _Reader:
    """Builds values from the parser's events. PyYAML's own loader recurses, and would expand an alias bomb."""

    def __init__(self) -> None:
        self.open = [_Open([], None, 0)]
        self.anchors: dict[str | None, tuple[Any, int]] = {}
        self.size = 0
        self.duplicates: list[str] = []

    def read(self, event: Any) -> None:
        if isinstance(event, yaml.ScalarEvent):
            self.add(_scalar(event), event.anchor, self.grow(len(event.value) + 1))
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise ValueError(f"unknown anchor '{event.anchor}' referenced")
            value, size = self.anchors[event.anchor]
            self.add(value, None, self.grow(size))
        elif isinstance(event, yaml.CollectionStartEvent):
            if len(self.open) > DEEPEST_NESTING:
                raise too_deep()
            self.open.append(_Open({} if isinstance(event, yaml.MappingStartEvent) else [], event.anchor, self.grow(1)))
        elif isinstance(event, yaml.CollectionEndEvent):
            ended = self.open.pop()
            self.add(ended.value, ended.anchor, ended.size_before)

    def grow(self, size: int) -> int:
        """Counts what the document would be with its aliases written out. Returns the count before."""
        self.size += size
        if self.size > LARGEST_BODY:
            raise ValueError("document contains excessive aliasing")
        return self.size - size

    def add(self, value: Any, anchor: str | None, size_before: int) -> None:
        parent = self.open[-1]
        if value is _MERGE and not (isinstance(parent.value, dict) and parent.key is _NO_KEY):
            value = "<<"
        if anchor:
            self.anchors[anchor] = value, self.size - size_before
        if isinstance(parent.value, list):
            parent.value.append(value)
        elif parent.key is _NO_KEY:
            if value is None or isinstance(value, dict | list):
                raise ValueError("a key must be a string, a number or a boolean")
            parent.key = value if value is _MERGE or isinstance(value, str) else orjson.dumps(value).decode()
        else:
            self.assign(parent, value)
            parent.key = _NO_KEY

    def assign(self, parent: _Open, value: Any) -> None:
        if parent.key is _MERGE:
            for merged in reversed(value) if isinstance(value, list) else [value]:
                if not isinstance(merged, dict):
                    raise ValueError("map merge requires map or sequence of maps as the value")
                parent.value.update(merged)
            return
        if parent.key in parent.given and len(self.duplicates) < MOST_NAMED:
            path = "".join(outer.step for outer in self.open[1:])
            self.duplicates.append(path.removeprefix(".")[:LONGEST_PATH])
        parent.given.add(parent.key)
        parent.value[parent.key] = value


def _scalar(event: yaml.ScalarEvent) -> Any:
    if event.tag is None:
        is_unquoted = event.implicit[0]
        return _unquoted(event.value) if is_unquoted else event.value
    match event.tag.rpartition(":")[2]:
        case "int" | "float" | "bool" | "null" as type_:
            if isinstance(value := _unquoted(event.value), str):
                raise ValueError(f"cannot decode !!str `{value[:100]}` as a !!{type_}")
            return value
        case "binary":
            return base64.b64decode(event.value.replace("\n", ""), validate=True).decode(errors="replace")
    return event.value


def _unquoted(text: str) -> Any:
    if text in _WORDS or text in _NULLS:
        return _WORDS.get(text)
    if text[0] not in "+-.0123456789":
        return _MERGE if text == "<<" else text
    if _NOT_FINITE.fullmatch(text):
        raise ValueError(f"unsupported value: {text}")
    digits = re.sub(r"(?<=[0-9])_(?=[0-9])", "", text) if text[0] == "." else text.replace("_", "")
    if integer := _INTEGER.fullmatch(digits):
        number = int(digits, 8 if re.fullmatch("0[0-7]+", integer[2]) else 0)
        return number if -(2**63) <= number < 2**64 else float(number)
    if _FLOAT.fullmatch(digits) and math.isfinite(real := float(digits)):
        return int(real) if real.is_integer() and abs(real) < 2**63 else real
    return text


def reads_as_text(unquoted: str) -> bool:
    return _NOT_FINITE.fullmatch(unquoted) is None and isinstance(_unquoted(unquoted), str)


def parse_yaml(body: bytes) -> tuple[Any, list[str]]:
    """The first document that is not empty, and the paths of keys that appear twice. Raises ValueError."""
    reader = _Reader()
    documents = reader.open[0].value
    try:
        # libyaml compares each with all those before it. The zeros are those of UTF-16.
        if len(_TAG_DIRECTIVE.findall(body.replace(b"\0", b""))) > _MOST_TAG_DIRECTIVES:
            raise ValueError(f"more than {_MOST_TAG_DIRECTIVES} %TAG directives")
        for event in yaml.parse(body, yaml.CSafeLoader):
            reader.read(event)
            if documents and documents[-1] is not None:
                break
    except (yaml.YAMLError, ValueError) as error:
        raise ValueError(f"error converting YAML to JSON: yaml: {' '.join(str(error).split())}") from None
    value = documents[-1] if documents else None
    if reader.anchors:
        check_nesting(value)
        value = orjson.loads(orjson.dumps(value))  # so that no part of it is shared
    return value, reader.duplicates
