"""Draws an exam's tasks, and works out its result."""

import random
from collections.abc import Mapping
from typing import NamedTuple

from minik8s.cluster.home import ClusterError

from .format import Domain, Lab

TASKS, SECONDS, PASS_MARK = 16, 2 * 60 * 60, 66
WEIGHTS: dict[Domain, int] = {
    "troubleshooting": 30,
    "architecture": 25,
    "networking": 20,
    "workloads": 15,
    "storage": 10,
}
_NEEDED_BY_ALL = {"apiserver", "etcd", "scheduler", "controller-manager", "dns", "node01"}
_ODDS = {"beginner": 1, "intermediate": 3, "exam": 6}


def can_share_a_cluster(lab: Lab) -> bool:
    return not _NEEDED_BY_ALL & set(lab.monopolises)


def coexist(one: Lab, other: Lab) -> bool:
    if {*one.monopolises} & {*other.needs, *other.monopolises} or {*other.monopolises} & {*one.needs}:
        return False
    return one.namespace != other.namespace or one.namespace in ("default", "kube-system")


def quotas() -> dict[Domain, int]:
    """The tasks of each domain, by the method of the largest remainder."""
    exact = {domain: TASKS * weight / 100 for domain, weight in WEIGHTS.items()}
    rounded_up = sorted(exact, key=lambda domain: -(exact[domain] % 1))[: TASKS - sum(map(int, exact.values()))]
    return {domain: int(share) + (domain in rounded_up) for domain, share in exact.items()}


def draw(labs: Mapping[str, Lab], seed: int) -> dict[str, Lab]:
    """Harder labs are likelier. One that takes a node to itself comes first, before the student has pods there."""
    chance, room, chosen = random.Random(seed), quotas(), dict[str, Lab]()
    for name in sorted(sorted(labs), key=lambda name: chance.expovariate(_ODDS[labs[name].level])):
        lab = labs[name]
        if room[lab.domain] and can_share_a_cluster(lab) and all(coexist(lab, other) for other in chosen.values()):
            room[lab.domain] -= 1
            chosen[name] = lab
    if short := [domain for domain, left in room.items() if left]:
        raise ClusterError(f"there are too few labs for an exam in: {', '.join(short)}.")
    order = sorted(chosen, key=lambda name: ("node02" not in chosen[name].monopolises, chance.random()))
    return {name: chosen[name] for name in order}


def shares(labs: Mapping[str, Lab]) -> dict[str, int]:
    """Each task's part of the whole, in whole percent. What a domain has left over goes to its first tasks."""
    found = {}
    for domain, weight in WEIGHTS.items():
        names = [name for name, lab in labs.items() if lab.domain == domain]
        for place, name in enumerate(names):
            each, left_over = divmod(weight, len(names))
            found[name] = each + 1 if place < left_over else each
    return found


class Mark(NamedTuple):
    earned: float
    possible: float

    @property
    def percent(self) -> int:
        """Rounded down, so that no one who is shown the pass mark has failed."""
        return int(100 * self.earned / self.possible + 1e-9) if self.possible else 0


def mark(labs: Mapping[str, Lab], scores: Mapping[str, float], domain: Domain | None = None) -> Mark:
    """A task that has no score, because its checks could not be run, is left out of both sides."""
    counted = {
        name: its for name, its in shares(labs).items() if name in scores and domain in (None, labs[name].domain)
    }
    return Mark(sum(share * scores[name] for name, share in counted.items()), sum(counted.values()))
