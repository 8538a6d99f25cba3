"""What a PolicyRule allows."""

from collections.abc import Sequence
from typing import NamedTuple

from minik8s.api.objects import Object


class Access(NamedTuple):
    """One thing that a user asks to do: to a resource, or else to a path such as /healthz."""

    verb: str
    group: str = ""
    resource: str = ""
    subresource: str = ""
    namespace: str = ""
    name: str = ""
    path: str | None = None

    @property
    def target(self) -> str:
        """As rules spell it: `pods`, `pods/log`."""
        return f"{self.resource}/{self.subresource}" if self.subresource else self.resource


def applies(rule: Object, access: Access) -> bool:
    """Whether the rule allows this, leaving aside the object's name."""
    if not _lists(rule["verbs"] or (), access.verb):
        return False
    if (path := access.path) is not None:
        patterns = rule.get("nonResourceURLs", ())
        return any(path.startswith(p.rstrip("*")) if p.endswith("*") else path == p for p in patterns)
    resources = rule.get("resources", ())
    return _lists(rule.get("apiGroups", ()), access.group) and (
        _lists(resources, access.target) or (access.subresource != "" and f"*/{access.subresource}" in resources)
    )


def _lists(values: Sequence[str], value: str) -> bool:
    return value in values or "*" in values
