"""Names and lists as Go prints them, since clients match on these messages."""

from collections.abc import Iterable

import orjson


def quoted(text: str) -> str:
    return orjson.dumps(text).decode()


def quoted_list(texts: Iterable[str]) -> str:
    return f"[{' '.join(map(quoted, texts))}]"


def aggregate(messages: Iterable[str]) -> str:
    """Several errors as one."""
    distinct = list(dict.fromkeys(messages))
    return f"[{', '.join(distinct)}]" if len(distinct) > 1 else "".join(distinct)
