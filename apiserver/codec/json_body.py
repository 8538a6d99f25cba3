"""JSON request bodies."""

import json
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any

import orjson

from .limits import DEEPEST_NESTING, MOST_NAMED, check_nesting, extended

_ALL_BUT_PUNCTUATION = bytes(byte for byte in range(256) if byte not in b"{[:")


def parse_json(body: bytes) -> tuple[Any, list[str]]:
    """The value, and the paths of keys that appear twice. Raises ValueError."""
    try:
        value = orjson.loads(body)
    except orjson.JSONDecodeError as error:
        raise ValueError(f"json parse error: {error}") from None
    punctuation = body.translate(None, _ALL_BUT_PUNCTUATION)
    colons = punctuation.count(b":")
    if len(punctuation) - colons > DEEPEST_NESTING:
        check_nesting(value)
    # Every key has a colon, so only a body with more colons than its value can have lost one.
    if colons <= orjson.dumps(value).count(b":"):
        return value, []
    paths = _duplicates(json.loads(body, object_pairs_hook=tuple), "")
    return value, [path.removeprefix(".") for path in islice(paths, MOST_NAMED)]


def _duplicates(value: Any, path: str) -> Iterator[str]:
    """Here an object is a tuple of its pairs."""
    if isinstance(value, tuple):
        counts = Counter(key for key, _ in value)
        yield from (extended(path, f".{key}") for key, count in counts.items() if count > 1)
        for key, child in dict(value).items():
            yield from _duplicates(child, extended(path, f".{key}"))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _duplicates(item, extended(path, f"[{index}]"))
