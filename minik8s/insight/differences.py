"""What differs between two versions of an object of any kind, in words."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from minik8s.api.objects import Object
from minik8s.api.secrets import CHANGED, HIDDEN

LONGEST_VALUE, MOST_NAMED = 60, 4

_BOOKKEEPING = {
    *("resourceVersion", "generation", "observedGeneration", "managedFields", "renewTime", "acquireTime"),
    *("lastTransitionTime", "lastUpdateTime", "lastHeartbeatTime", "lastProbeTime", "leaseTransitions"),
    "kubectl.kubernetes.io/last-applied-configuration",
    "endpoints.kubernetes.io/last-change-trigger-time",
    "deployment.kubernetes.io/desired-replicas",
    "deployment.kubernetes.io/max-replicas",
    "deployment.kubernetes.io/revision",
    "deprecated.daemonset.template.generation",
}
_NOUNS = {"labels": "label", "annotations": "annotation", "finalizers": "finalizer", "ownerReferences": "owner"}
_NOUNS |= {"taints": "taint", "data": "key"}


class Difference(NamedTuple):
    path: tuple[str, ...]
    old: Any
    new: Any

    def __str__(self) -> str:
        noun = _NOUNS.get(self.path[-2]) if len(self.path) in (2, 3) else None
        last = self.path[-1]
        field = f"the {noun} {last.strip('[]')}" if noun else ".".join(self.path).replace(".[", "[")
        if self.new is None:
            return f"removed {field}"
        if self.new in (HIDDEN, CHANGED) or self.new is ... or (noun and isinstance(self.new, dict)):
            return f"{'added' if self.old is None else 'changed'} {field}"
        if self.old is None:
            return f"set {field} to {_short(self.new)}"
        return f"changed {field} from {_short(self.old)} to {_short(self.new)}"


def differences(old: Any, new: Any, path: tuple[str, ...] = ()) -> Iterator[Difference]:
    if old == new:
        return
    before, after = _parts(old, path), _parts(new, path)
    is_whole_entry = (old is None or new is None) and bool(path) and path[-1].startswith("[")
    if before is None or after is None or before == after or is_whole_entry:
        yield Difference(path, old, new)
        return
    for name in before | after:
        if name not in _BOOKKEEPING:
            yield from differences(before.get(name), after.get(name), (*path, name))


def _parts(value: Any, path: tuple[str, ...]) -> Object | None:
    """A value by its fields, or a list by the names of its entries. None for what is compared whole."""
    if value is None or isinstance(value, dict):
        return value or {}
    if not isinstance(value, list):
        return None
    if path == ("metadata", "finalizers"):
        return dict.fromkeys(value, ...)
    if path == ("spec", "taints") and all(isinstance(t, dict) and {"key", "effect"} <= t.keys() for t in value):
        return {f"[{taint['key']}:{taint['effect']}]": taint for taint in value}
    for key in ("name", "type", "key", "port"):
        named = {f"[{entry[key]}]": entry for entry in value if isinstance(entry, dict) and key in entry}
        if len(named) == len(value):
            return named
    return None


def _short(value: Any) -> str:
    if isinstance(value, dict) and value.keys() == {"name", "value"}:  # the path has the name
        value = value["value"]
    text = value if isinstance(value, str) and value.isprintable() and value else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= LONGEST_VALUE else f"{text[: LONGEST_VALUE - 1]}…"


def listed(items: list[str], most: int = MOST_NAMED) -> str:
    return ", ".join(items[:most]) + (f" and {len(items) - most} more" if len(items) > most else "")
