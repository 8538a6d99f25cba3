"""What `why` has to say, and the phrases that its parts share."""

import shlex
import time
from collections.abc import Mapping
from dataclasses import dataclass, field

from minik8s.api.objects import Object, name_of, namespace_of
from minik8s.api.times import age, parse_timestamp


@dataclass(frozen=True)
class Finding:
    summary: str
    details: list[str] = field(default_factory=list)
    causes: list["Finding"] = field(default_factory=list)
    commands: list[str] = field(default_factory=list)
    """To look further, or to mend it."""
    is_well: bool = False


def well(summary: str, *details: str) -> Finding:
    return Finding(summary, list(details), is_well=True)


def title(obj: Object) -> str:
    return f"{obj['kind']} {name_of(obj)}"


def kubectl(about: Object, arguments: str) -> str:
    """A command in an object's namespace."""
    return f"kubectl -n {namespace} {arguments}" if (namespace := namespace_of(about)) else f"kubectl {arguments}"


def reference(obj: Object) -> str:
    """Quoted, since the names of some kinds may hold what a shell would act on."""
    return shlex.quote(f"{obj['kind'].lower()}/{name_of(obj)}")


def describe(obj: Object) -> str:
    return kubectl(obj, f"describe {reference(obj)}")


def ago(stamp: str | None) -> str:
    return f"{age(time.time() - parse_timestamp(stamp))} ago" if stamp else "at an unknown time"


def pairs(labels: Mapping[str, str]) -> str:
    return ",".join(f"{key}={value}" for key, value in labels.items())


def said(condition: Object) -> str:
    """A condition's, a state's or an event's own words."""
    return ": ".join(str(condition[part]) for part in ("reason", "message") if condition.get(part))
