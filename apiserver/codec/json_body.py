"""JSON request bodies."""

import json
from collections import Counter
from collections.abc import Iterator
from typing import Any

import orjson

from .limits import DEEPEST_NESTING, check_nesting


def parse_json(body: bytes) -> tuple[Any, list[str]]:
    """The value, and the paths of keys that appear twice. Raises ValueError."""
    try:
        value = orjson.loads(body)
    except orjson.JSONDecodeError as error:
        raise ValueError(f"json parse error: {error}") from None
    if body.count(b"{") + body.count(b"[") > DEEPEST_NESTING:
        check_nesting(value)
    # Every key has a colon, so only a body with more colons than its value can have lost one.
    if body.count(b":") <= orjson.dumps(value).count(b":"):
        return value, []
    return value, list(_duplicates(json.loads(body, object_pairs_hook=tuple), ""))


def _duplicates(value: Any, path: str) -> Iterator[str]:
    if isinstance(value, tuple):
        prefix = f"{path}." if path else ""
        yield from (prefix + key for key, count in Counter(key for key, _ in value).items() if count > 1)
        for key, child in dict(value).items():
            yield from _duplicates(child, prefix + key)
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _duplicates(item, f"{path}[{index}]")
