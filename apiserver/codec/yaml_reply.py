"""YAML replies. The emitter gets its events from here: PyYAML's own way to them takes five times as long."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import orjson
import yaml
from yaml.representer import SafeRepresenter
from yaml.resolver import Resolver

from .yaml_body import reads_as_text

_MAP, _END_OF_MAP = yaml.MappingStartEvent(None, None, True), yaml.MappingEndEvent()
_LIST, _END_OF_LIST = yaml.SequenceStartEvent(None, None, True), yaml.SequenceEndEvent()
_LONGEST_REMEMBERED = 100


def dump_yaml(json_text: bytes) -> bytes:
    text: str = yaml.emit(_document(orjson.loads(json_text)), Dumper=yaml.CSafeDumper, allow_unicode=True)
    return text.encode()


def _document(root: Any) -> Iterator[yaml.Event]:
    yield from (yaml.StreamStartEvent(), yaml.DocumentStartEvent())
    pending = [root]
    while pending:
        value = pending.pop()
        if type(value) is dict:
            yield _MAP
            pending.append(_END_OF_MAP)
            for key in sorted(value, reverse=True):
                pending += value[key], key
        elif type(value) is list:
            yield _LIST
            pending += _END_OF_LIST, *reversed(value)
        elif value is _END_OF_MAP or value is _END_OF_LIST:
            yield value
        else:
            yield _scalar(value) if type(value) is str and len(value) > _LONGEST_REMEMBERED else _remembered(value)
    yield from (yaml.DocumentEndEvent(), yaml.StreamEndEvent())


def _scalar(value: Any) -> yaml.ScalarEvent:
    """Text is quoted if either PyYAML or Kubernetes would read it as something else."""
    node = SafeRepresenter().represent_data(value)
    is_plain = node.tag == Resolver().resolve(yaml.ScalarNode, node.value, (True, False))
    return yaml.ScalarEvent(
        None, None, (is_plain and (type(value) is not str or reads_as_text(value)), True), node.value
    )


_remembered = lru_cache(maxsize=4096, typed=True)(_scalar)
