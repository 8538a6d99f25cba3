"""The columns that `kubectl get` prints. The server chooses them, not kubectl."""

import time
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any

from minik8s.api.objects import Object, name_of
from minik8s.api.times import age, parse_timestamp


@dataclass(frozen=True)
class Column:
    name: str
    cell: Callable[[Object], Any]
    type: str = "string"
    _: KW_ONLY
    priority: int = 0
    """Above zero, the column is shown only with `-o wide`."""
    format: str = ""
    description: str = ""

    def definition(self) -> Object:
        return {field: getattr(self, field) for field in ("name", "type", "format", "description", "priority")}


def since(stamp: str | None) -> str:
    return age(time.time() - parse_timestamp(stamp)) if stamp else "<unknown>"


NAME = Column("Name", name_of, format="name")
AGE = Column("Age", lambda obj: since(obj["metadata"].get("creationTimestamp")))
CREATED_AT = Column("Created At", lambda obj: obj["metadata"].get("creationTimestamp"), "date")
