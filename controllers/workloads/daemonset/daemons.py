"""On which nodes a DaemonSet creates a pod next, and which pods it deletes."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from minik8s.api.objects import Object, dig, is_deleting, labels_of
from minik8s.api.pods import is_active, is_ready
from minik8s.api.quantity import scaled_count

from ..history import REVISION_LABEL
from ..pods import Availability
from .placement import Site


@dataclass
class Changes:
    create_on: list[str] = field(default_factory=list)
    delete: list[Object] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.create_on or self.delete)


@dataclass(frozen=True)
class Daemons:
    daemon_set: Object
    sites: Sequence[Site]
    revision_hash: str
    """That of the set's template."""
    availability: Availability

    def is_updated(self, pod: Object) -> bool:
        return labels_of(pod).get(REVISION_LABEL) == self.revision_hash

    def next_step(self) -> Changes:
        """First each node gets what it should have. Only then does an update move on."""
        if (changes := self._one_on_each()) or self.daemon_set["spec"]["updateStrategy"]["type"] == "OnDelete":
            return changes
        return self._surge() if self._max_surge else self._replace()

    def _one_on_each(self) -> Changes:
        changes = Changes()
        for site in self.sites:
            active = list(filter(is_active, site.pods))
            if not site.keeps_pod:
                changes.delete += (pod for pod in site.pods if not is_deleting(pod))
            elif len(active) > 1:
                changes.delete += self._duplicates(active)
            # Without a surge two daemons never overlap, not even while one terminates.
            elif site.wants_pod and not (self._remaining(site) if self._max_surge else site.pods):
                changes.create_on.append(site.node)
        return changes

    def _duplicates(self, pods: list[Object]) -> list[Object]:
        """During a surge, one old pod may stay beside a new one until that is available."""
        if not self._max_surge:
            return pods[1:]
        new, old = self._by_version(pods)
        is_relieved = new and old and (self.availability.holds_for(new[0]) or not is_ready(old[0]))
        return new[1:] + (old if is_relieved else old[1:])

    def _replace(self) -> Changes:
        """Deletes old pods as far as maxUnavailable allows. One that is unavailable already may always go."""
        broken, working, unavailable = [], [], 0
        for site in self.sites:
            new, old = self._by_version(self._remaining(site))
            if not any(map(self.availability.holds_for, new + old)):
                unavailable += bool(site.wants_pod or new or old)
                broken += old
            else:
                working += old
        room = max(self._allowance("maxUnavailable"), 1) - unavailable
        return Changes(delete=broken + working[: max(room, 0)])

    def _surge(self) -> Changes:
        """Starts new pods beside old ones as far as maxSurge allows, and at once beside those that are unavailable."""
        changes, surging = Changes(), 0
        working: list[str] = []
        for site in self.sites:
            new, old = self._by_version(self._remaining(site))
            if new:
                surging += not self.availability.holds_for(new[0]) and bool(old)
            elif old and not site.wants_pod:
                changes.delete += old  # no successor could be scheduled here
            elif old:
                (working if self.availability.holds_for(old[0]) else changes.create_on).append(site.node)
        changes.create_on += working[: max(self._max_surge - surging, 0)]
        return changes

    def _by_version(self, pods: list[Object]) -> tuple[list[Object], list[Object]]:
        """The new pods and the old ones."""
        return list(filter(self.is_updated, pods)), [pod for pod in pods if not self.is_updated(pod)]

    @staticmethod
    def _remaining(site: Site) -> list[Object]:
        return [pod for pod in site.pods if not is_deleting(pod)]

    @cached_property
    def _max_surge(self) -> int:
        return self._allowance("maxSurge")

    def _allowance(self, name: str) -> int:
        strategy = self.daemon_set["spec"]["updateStrategy"]
        value = dig(strategy, "rollingUpdate", name, default=0) if strategy["type"] == "RollingUpdate" else 0
        return scaled_count(value, sum(site.wants_pod for site in self.sites), round_up=True)
