"""How large each ReplicaSet of a Deployment should be next."""

from typing import NamedTuple

from minik8s.api.objects import Object

from ..annotations import number_in
from .rollout import DESIRED_REPLICAS, MAX_REPLICAS, Rollout, age_order, count, is_current, is_empty, size


class Resize(NamedTuple):
    replica_set: Object
    replicas: int


class Step(NamedTuple):
    """One step of a rollout."""

    new: int | None
    """The size of the new ReplicaSet, or None if its time has not come."""
    old: list[Resize]


def recreate(rollout: Rollout, old_pods_remain: bool) -> Step:
    """All old pods go, and only then do the new ones come."""
    if old_pods_remain or not all(map(is_empty, rollout.old)):
        return Step(None, [Resize(replica_set, 0) for replica_set in rollout.old if size(replica_set)])
    return Step(rollout.replicas, [])


def roll(rollout: Rollout) -> Step:
    """The new ReplicaSet grows as far as maxSurge allows, and the old ones shrink as far as maxUnavailable does."""
    now = size(rollout.new) if rollout.new else 0
    if not all(map(is_current, rollout.all)):
        return Step(now, [])  # counts from before the last step could lead past either bound
    old_pods = sum(max(size(replica_set), replica_set["status"]["replicas"]) for replica_set in rollout.old)
    return Step(min(max(now, rollout.most_pods - old_pods), rollout.replicas), _shrink_old(rollout))


def _shrink_old(rollout: Rollout) -> list[Resize]:
    """Unavailable pods go first, as their loss costs nothing, and then the pods of the oldest ReplicaSet."""
    new_available = min(_available(rollout.new), rollout.replicas) if rollout.new else 0
    sizes = [size(replica_set) for replica_set in rollout.old]
    spare = max(sum(sizes) + new_available - rollout.fewest_available, 0)
    for floors in ([_available(replica_set) for replica_set in rollout.old], [0] * len(sizes)):
        for index, floor in enumerate(floors):
            cut = min(sizes[index] - floor, spare)
            sizes[index] -= cut
            spare -= cut
    return [Resize(rs, replicas) for rs, replicas in zip(rollout.old, sizes, strict=True) if replicas != size(rs)]


def _available(replica_set: Object) -> int:
    return min(count([replica_set], "availableReplicas"), size(replica_set))


def was_scaled(rollout: Rollout) -> bool:
    """Whether the Deployment's replicas have changed since it last sized its ReplicaSets."""
    return any(size(rs) and number_in(rs, DESIRED_REPLICAS) not in (None, rollout.replicas) for rs in rollout.all)


def rescale(rollout: Rollout) -> list[Resize]:
    """Follows a change of replicas without moving the rollout on."""
    active = [replica_set for replica_set in rollout.all if size(replica_set)]
    if len(active) <= 1:
        return [Resize(replica_set, rollout.replicas) for replica_set in active or rollout.all[-1:]]
    if (new := rollout.new) and size(new) == _available(new) == number_in(new, DESIRED_REPLICAS) == rollout.replicas:
        return [Resize(replica_set, 0) for replica_set in active if replica_set is not new]
    return _in_proportion(rollout, active) if rollout.is_rolling and was_scaled(rollout) else []


def _in_proportion(rollout: Rollout, active: list[Object]) -> list[Resize]:
    """Each ReplicaSet keeps its share of the pods, so scaling does not add to the risk of a bad version."""
    total, before = rollout.most_pods if rollout.replicas else 0, sum(map(size, active))
    left = total - before
    growing = left > 0
    # The largest comes first. Among equals, growth favours the newer and shrinking takes from the older.
    active = sorted(sorted(active, key=age_order, reverse=growing), key=size, reverse=True)
    sizes = []
    for replica_set in active:
        share = int(size(replica_set) * total / (number_in(replica_set, MAX_REPLICAS) or before) + 0.5)
        change = (min if growing else max)(share - size(replica_set), left) if total != before else 0
        sizes.append(size(replica_set) + change)
        left -= change
    for index, replicas in enumerate(sizes):  # what rounding left over
        sizes[index] = max(replicas + left, 0)
        left -= sizes[index] - replicas
    return list(map(Resize, active, sizes))
