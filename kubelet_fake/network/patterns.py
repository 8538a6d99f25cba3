"""The regular expressions in routing rules. RE2 takes linear time, whatever a user writes."""

import re
from functools import lru_cache
from typing import Any

LONGEST_PATTERN, LONGEST_TEXT = 1024, 2048


@lru_cache(maxsize=128)
def _compiled(pattern: str) -> Any:
    import re2

    options = re2.Options()
    options.max_mem, options.log_errors = 64 * 1024, False
    try:
        return re2.compile(pattern.encode(errors="replace"), options) if len(pattern) <= LONGEST_PATTERN else None
    except re2.error:
        return None


def captures(pattern: str, text: str) -> list[str] | None:
    """The first match and its groups. A pattern that is not valid matches nothing."""
    engine = _compiled(pattern)
    if not (match := engine and len(text) <= LONGEST_TEXT and engine.search(text.encode(errors="replace"))):
        return None
    return [(group or b"").decode(errors="replace") for group in (match.group(), *match.groups())]


def substituted(template: str, groups: list[str]) -> str:
    """With `$1` and the like filled in."""
    return re.sub(r"\$([0-9])", lambda m: "".join(groups[int(m[1]) : int(m[1]) + 1]), template[:LONGEST_PATTERN])
