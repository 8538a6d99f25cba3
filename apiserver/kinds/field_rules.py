"""Small rules for ranges, alternatives and file paths, which several kinds share."""

from collections.abc import Callable, Mapping

from minik8s.api.objects import Object

from ..registry.invalid import Errors, forbidden, invalid
from .rules import one_of

Check = Callable[[Object, str], Errors]
"""Takes a value and its path."""
LARGEST_INT32 = 2**31 - 1


def between(path: str, value: int | None, least: int, most: int) -> Errors:
    if value is not None and not least <= value <= most:
        yield invalid(path, value, f"must be between {least} and {most}, inclusive")


def token_lifetime(path: str, seconds: int) -> Errors:
    if not 600 <= seconds <= 2**32:
        bound = "less than 10 minutes" if seconds < 600 else "larger than 2^32 seconds"
        yield invalid(path, seconds, f"may not specify a duration {bound}")


def choices(holder: Object, path: str, allowed: Mapping[str, tuple[str, ...]]) -> Errors:
    """Each of these fields, if it is set, has one of its allowed values."""
    for name, values in allowed.items():
        if name in holder and holder[name] not in values:
            yield from one_of(f"{path}.{name}", holder[name], values)


def at_most_one(holder: Object, path: str, checks: Mapping[str, Check], what: str) -> Errors:
    """For a struct whose fields are alternatives: the first is checked, and any other is refused."""
    for position, name in enumerate([name for name in holder if name in checks]):
        if position:
            yield forbidden(f"{path}.{name}", f"may not specify more than 1 {what} type")
        else:
            yield from checks[name](holder[name], f"{path}.{name}")


def no_backsteps(path: str, value: str) -> Errors:
    if ".." in value and ".." in value.split("/"):
        yield invalid(path, value, "must not contain '..'")


def descending(path: str, value: str) -> Errors:
    """A file path that stays below the folder that it starts from."""
    if value.startswith("/"):
        yield invalid(path, value, "must be a relative path")
    yield from no_backsteps(path, value)
