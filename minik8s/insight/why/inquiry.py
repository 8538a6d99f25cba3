"""One question, and what it has read of the cluster so far."""

from collections.abc import Callable, Collection
from functools import cache

from minik8s.api.objects import Key, Object, controller_of, key_of, namespace_of, uid_of
from minik8s.api.resources import Resource

from ..reader import Reader
from .finding import Finding, said, title, well

MOST_EXPLAINED = 3


class Inquiry:
    def __init__(self, reader: Reader, explainer: Callable[["Inquiry", Resource, Object], Finding]) -> None:
        self.reader, self._explainer = reader, explainer
        self._asked: set[tuple[Resource, Key]] = set()
        self.all = cache(reader.all)
        self.is_running = cache(reader.admin.is_healthy)

    def explain(self, resource: Resource, obj: Object) -> Finding:
        """Causes may form a ring: a claim waits for its pod, which waits for the claim."""
        if (resource, key_of(obj)) in self._asked:
            return well(f"{title(obj)} is explained elsewhere.")
        self._asked.add((resource, key_of(obj)))
        return self._explainer(self, resource, obj)

    def explain_some(self, resource: Resource, objects: list[Object], most: int = MOST_EXPLAINED) -> list[Finding]:
        """The troubles of the first few."""
        findings = (self.explain(resource, obj) for obj in objects[:most])
        return [finding for finding in findings if not finding.is_well]

    def owned(self, resource: Resource, owner: Object) -> list[Object]:
        candidates = self.all(resource, namespace_of(owner))
        return [obj for obj in candidates if (controller_of(obj) or {}).get("uid") == uid_of(owner)]

    def warnings(
        self, obj: Object, reasons: Collection[str] = (), container: str = "", void_after: str = ""
    ) -> list[str]:
        """The newest warning for each reason: of all, or of those named.

        An event with the reason `void_after` shows that the troubles before it are over.
        """
        newest: dict[str, str] = {}
        for event in self.reader.events(obj):
            reason, part = event.get("reason", ""), event["involvedObject"].get("fieldPath", "")
            is_wanted = (not reasons or reason in reasons) and (not container or f"{{{container}}}" in part)
            if void_after and reason == void_after:
                newest.clear()
            elif is_wanted and event.get("type") == "Warning":
                newest[reason] = said(event)
        return list(newest.values())
