"""Why an object is invalid: a list of fields, each with a complaint."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import orjson

from minik8s.api.errors import ApiError

MOST_CAUSES = 200
NO_VALUE: Any = object()


class FieldError(NamedTuple):
    field: str
    reason: str
    message: str

    def __str__(self) -> str:
        return f"{self.field}: {self.message}"


Errors = Iterator[FieldError]
"""Validation functions are generators of this type."""


def show(value: Any) -> str:
    text = orjson.dumps(value).decode()
    return text if len(text) <= 2000 else f"{text[:2000]}..."


def _error(field: str, reason: str, summary: str, value: Any, detail: str) -> FieldError:
    parts = [summary, "" if value is NO_VALUE else show(value), detail]
    return FieldError(field, f"FieldValue{reason}", ": ".join(filter(None, parts)))


def required(field: str, detail: str = "") -> FieldError:
    return _error(field, "Required", "Required value", NO_VALUE, detail)


def invalid(field: str, value: Any, detail: str) -> FieldError:
    return _error(field, "Invalid", "Invalid value", value, detail)


def type_invalid(field: str, value: Any, detail: str) -> FieldError:
    return _error(field, "TypeInvalid", "Invalid value", value, detail)


def unsupported(field: str, value: Any, allowed: Iterable[Any]) -> FieldError:
    listed = ", ".join(map(show, allowed))
    return _error(field, "NotSupported", "Unsupported value", value, listed and f"supported values: {listed}")


def forbidden(field: str, detail: str) -> FieldError:
    return _error(field, "Forbidden", "Forbidden", NO_VALUE, detail)


def duplicate(field: str, value: Any, detail: str = "") -> FieldError:
    return _error(field, "Duplicate", "Duplicate value", value, detail)


def not_found(field: str, value: Any) -> FieldError:
    return _error(field, "NotFound", "Not found", value, "")


def too_long(field: str, limit: int) -> FieldError:
    return _error(field, "TooLong", "Too long", NO_VALUE, f"may not be more than {limit} byte{'s' * (limit != 1)}")


def too_many(field: str, count: int, limit: int) -> FieldError:
    return _error(field, "TooMany", "Too many", count, f"must have at most {limit} item{'s' * (limit != 1)}")


def refuse_if_invalid(group: str, kind: str, name: str, errors: Iterable[FieldError]) -> None:
    """Raises the 422 that lists `errors`, if there are any."""
    distinct: dict[FieldError, None] = {}
    for error in errors:
        distinct[error] = None
        if len(distinct) == MOST_CAUSES:
            break
    if distinct:
        summary = ", ".join(map(str, distinct))
        causes = [{"reason": error.reason, "message": error.message, "field": error.field} for error in distinct]
        details = {"name": name, "group": group, "kind": kind, "causes": causes}
        message = f'{kind}.{group} "{name}"' if group else f'{kind} "{name}"'
        message += f" is invalid: [{summary}]" if len(distinct) > 1 else f" is invalid: {summary}"
        raise ApiError(422, "Invalid", message, {key: value for key, value in details.items() if value})
