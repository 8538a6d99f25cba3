"""Limits how fast nodes that are down lose their pods.

When many nodes fail at once, the fault is likelier in the network or the control plane, and evicting
would only make things worse.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum

from minik8s.api.conditions import conditions_of, find_condition
from minik8s.api.nodes import LABEL_ZONE
from minik8s.api.objects import Object, labels_of, name_of

from .taints import is_down, is_evicting, readiness_of

LABEL_REGION = "topology.kubernetes.io/region"
LABEL_EXCLUDE = "node.kubernetes.io/exclude-disruption"
"""A node with this label does not count toward its zone's health."""

Zone = tuple[str, str]


class Health(Enum):
    NORMAL = "Normal"
    PARTIAL_DISRUPTION = "PartialDisruption"
    FULL_DISRUPTION = "FullDisruption"


@dataclass(frozen=True)
class Limits:
    """Rates are in nodes per simulated second."""

    rate: float
    secondary_rate: float
    large_size: int
    unhealthy_share: float

    def health(self, nodes: Sequence[Object]) -> Health:
        unready = sum(readiness_of(node) != "True" for node in nodes)
        if nodes and unready == len(nodes):
            return Health.FULL_DISRUPTION
        is_unhealthy = unready >= 3 and unready / len(nodes) >= self.unhealthy_share
        return Health.PARTIAL_DISRUPTION if is_unhealthy else Health.NORMAL

    def rate_for(self, nodes: Sequence[Object]) -> float:
        """A zone that is wholly down is emptied at the usual rate, since the other zones can take its pods."""
        if self.health(nodes) is not Health.PARTIAL_DISRUPTION:
            return self.rate
        return self.secondary_rate if len(nodes) > self.large_size else 0


class Zones:
    def __init__(self, limits: Limits) -> None:
        self.all_down = False
        self._limits = limits
        self._allowances: dict[Zone, float] = {}
        self._due: set[str] = set()
        """Nodes whose turn has come, and whose taint is on its way."""

    def may_evict(self, node: Object) -> bool:
        return not self.all_down and (is_evicting(node) or name_of(node) in self._due)

    def check(self, nodes: Iterable[Object], elapsed: float) -> None:
        """Gives their turn to as many waiting nodes as each zone's rate allows after `elapsed` simulated seconds."""
        zones: defaultdict[Zone, list[Object]] = defaultdict(list)
        for node in nodes:
            zones[labels_of(node).get(LABEL_REGION, ""), labels_of(node).get(LABEL_ZONE, "")].append(node)
        counted = {zone: [n for n in members if LABEL_EXCLUDE not in labels_of(n)] for zone, members in zones.items()}
        everywhere = [node for members in counted.values() for node in members]
        self.all_down = self._limits.health(everywhere) is Health.FULL_DISRUPTION
        if self.all_down:
            self._due, self._allowances = set(), {}
            return

        due, allowances = set(), {}
        for zone, members in zones.items():
            waiting = sorted((node for node in members if is_down(node) and not is_evicting(node)), key=_down_since)
            names = [name_of(node) for node in waiting]
            due |= self._due.intersection(names)
            earned = self._limits.rate_for(counted[zone]) * elapsed
            allowance = min(round(self._allowances.get(zone, 1) + earned, 9), max(1, math.ceil(earned)))
            turns = [name for name in names if name not in due][: int(allowance)] if earned else []
            due.update(turns)
            allowances[zone] = allowance - len(turns)
        self._due, self._allowances = due, allowances


def _down_since(node: Object) -> tuple[str, str]:
    ready = find_condition(conditions_of(node), "Ready") or {}
    return ready.get("lastTransitionTime") or "", name_of(node)
