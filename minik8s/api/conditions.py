"""The `status.conditions` list that most kinds have."""

from collections.abc import Sequence

from .objects import Object
from .times import timestamp


def conditions_of(obj: Object) -> list[Object]:
    status = obj.get("status")
    return (status and status.get("conditions")) or []


def find_condition(conditions: Sequence[Object], type_: str) -> Object | None:
    for condition in conditions:
        if condition["type"] == type_:
            return condition
    return None


def is_true(obj: Object, type_: str) -> bool:
    condition = find_condition(conditions_of(obj), type_)
    return condition is not None and condition["status"] == "True"


def with_condition(conditions: Sequence[Object], condition: Object, now: float) -> list[Object]:
    """A new list with `condition` in it. Its lastTransitionTime moves only when its status does."""
    old = find_condition(conditions, condition["type"])
    since = old.get("lastTransitionTime") if old and old["status"] == condition["status"] else None
    new = condition | {"lastTransitionTime": since or timestamp(now)}
    return [new if c is old else c for c in conditions] if old else [*conditions, new]


def without_condition(conditions: Sequence[Object], type_: str) -> list[Object]:
    return [condition for condition in conditions if condition["type"] != type_]
