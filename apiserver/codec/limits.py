"""The limits on what a request may carry. Each is far above real use."""

from typing import Any

from minik8s.api.errors import ApiError, bad_request

LARGEST_BODY = 3 * 1024 * 1024
LARGEST_OBJECT = 3 * 1024 * 1024
DEEPEST_NESTING = 120
MOST_PATCH_OPERATIONS = 10_000
MOST_NAMED = 1000
"""How many fields one answer complains of."""
LONGEST_PATH = 1000
"""Where a field's path is cut off. Each path repeats the keys above it, so one long key could fill any memory."""


def too_deep() -> ApiError:
    return bad_request(f"the request is nested more than {DEEPEST_NESTING} levels deep")


def extended(path: str, step: str) -> str:
    return (path + step)[:LONGEST_PATH]


def check_nesting(value: Any) -> None:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(DEEPEST_NESTING):
        children = (child for parent in level for child in (parent.values() if isinstance(parent, dict) else parent))
        if not (level := [child for child in children if isinstance(child, dict | list)]):
            return
    raise too_deep()
