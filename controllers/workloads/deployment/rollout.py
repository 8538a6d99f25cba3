"""A Deployment and its ReplicaSets, as the controller sees them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

from minik8s.api.objects import Object, labels_of, name_of
from minik8s.api.quantity import scaled_count

from ..annotations import number_in

HASH_LABEL = "pod-template-hash"
REVISION = "deployment.kubernetes.io/revision"
REVISION_HISTORY = "deployment.kubernetes.io/revision-history"
DESIRED_REPLICAS = "deployment.kubernetes.io/desired-replicas"
MAX_REPLICAS = "deployment.kubernetes.io/max-replicas"


@dataclass(frozen=True)
class Rollout:
    deployment: Object
    new: Object | None
    """The ReplicaSet with the Deployment's template, once there is one."""
    old: list[Object]
    """All others, oldest first."""

    @classmethod
    def of(cls, deployment: Object, replica_sets: Iterable[Object]) -> "Rollout":
        """The hash label aside, equal templates are one version, so a rollback finds its earlier ReplicaSet."""
        by_age, template = sorted(replica_sets, key=age_order), _unhashed(deployment)
        new = next((replica_set for replica_set in by_age if _unhashed(replica_set) == template), None)
        return cls(deployment, new, [replica_set for replica_set in by_age if replica_set is not new])

    @property
    def all(self) -> list[Object]:
        return [*self.old, self.new] if self.new else self.old

    @property
    def replicas(self) -> int:
        return size(self.deployment)

    @property
    def is_rolling(self) -> bool:
        return bool(self.deployment["spec"]["strategy"]["type"] == "RollingUpdate")

    @property
    def is_paused(self) -> bool:
        return bool(self.deployment["spec"].get("paused"))

    @cached_property
    def most_pods(self) -> int:
        """The upper bound of a rollout: the replicas and maxSurge."""
        return self.replicas + self._allowance("maxSurge", round_up=True)

    @cached_property
    def fewest_available(self) -> int:
        """Its lower bound: the replicas less maxUnavailable. With no room on either side, nothing could move."""
        unavailable = self._allowance("maxUnavailable", round_up=False)
        if self.is_rolling and not unavailable and self.most_pods == self.replicas:
            unavailable = 1
        return max(self.replicas - unavailable, 0)

    @property
    def revision(self) -> int:
        """The number that the new ReplicaSet has, or is due."""
        after_old = max(map(revision_of, self.old), default=0) + 1
        return max(after_old, revision_of(self.new)) if self.new else after_old

    def _allowance(self, field: str, *, round_up: bool) -> int:
        if not self.is_rolling:
            return 0
        return scaled_count(
            self.deployment["spec"]["strategy"]["rollingUpdate"][field], self.replicas, round_up=round_up
        )


def size(obj: Object) -> int:
    replicas: int = obj["spec"]["replicas"]
    return replicas


def count(replica_sets: Iterable[Object], field: str) -> int:
    """The sum of one field of their status."""
    return sum(replica_set["status"].get(field, 0) for replica_set in replica_sets)


def is_current(replica_set: Object) -> bool:
    """Whether its status was written with its present size in view."""
    return bool(replica_set["status"].get("observedGeneration", 0) >= replica_set["metadata"]["generation"])


def is_empty(replica_set: Object) -> bool:
    return not size(replica_set) and not replica_set["status"].get("replicas") and is_current(replica_set)


def revision_of(replica_set: Object) -> int:
    return number_in(replica_set, REVISION) or 0


def age_order(replica_set: Object) -> tuple[str, int, str]:
    return replica_set["metadata"]["creationTimestamp"], revision_of(replica_set), name_of(replica_set)


def _unhashed(obj: Object) -> tuple[Object, Object, Mapping[str, str]]:
    template = obj["spec"]["template"]
    labels = {key: value for key, value in labels_of(template).items() if key != HASH_LABEL}
    return template["spec"], template["metadata"] | {"labels": None}, labels
