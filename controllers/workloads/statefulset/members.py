"""Which of a StatefulSet's pods to create or delete next."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

from minik8s.api.objects import Object, dig, is_deleting, labels_of, name_of
from minik8s.api.pods import is_finished, phase_of
from minik8s.api.resources import PODS
from minik8s.runtime.actions import Action, Create, Delete, Event, InOrder, Patch, Plan, Requeue, Together

from ..history import REVISION_LABEL
from ..pods import BURST, Availability, is_stillborn
from .identity import count_at, identity_labels, new_pod, ordinals_of, pod_name
from .volumes import Volumes


@dataclass(frozen=True)
class Members:
    stateful_set: Object
    pods: Mapping[int, Object]
    """By ordinal."""
    current: Object
    """The revision that was last rolled out whole."""
    update: Object
    """The revision with the set's template."""
    volumes: Volumes
    availability: Availability

    def repairs(self) -> Plan:
        """Puts right each pod's labels and claims."""
        repairs: list[Action] = []
        for ordinal, pod in self.pods.items():
            labels = identity_labels(self.stateful_set, ordinal)
            if not labels.items() <= labels_of(pod).items():
                repairs.append(Patch(PODS, pod, {"metadata": {"labels": labels}}))
            if phase_of(pod) == "Pending" and not is_deleting(pod):
                repairs += self.volumes.create_missing(name_of(pod))
            repairs += self.volumes.apply_retention(pod)
        return repairs

    def next_step(self) -> Plan:
        """First every ordinal gets its pod, then surplus pods go, and last the outdated ones are replaced."""
        if self.stateful_set["spec"]["podManagementPolicy"] == "Parallel":
            return self._all_at_once() or self._replace_outdated()
        for ordinal in ordinals_of(self.stateful_set):
            if not self._is_sound(ordinal):
                return self._provide(ordinal)
        return self._remove_highest(surplus) if (surplus := self._surplus()) else self._replace_outdated()

    def _all_at_once(self) -> Plan:
        provided = islice(filter(None, map(self._provide, ordinals_of(self.stateful_set))), BURST)
        removed = (action for ordinal in self._surplus() for action in self._delete(ordinal))
        actions = [*map(InOrder, provided), *islice(removed, BURST)]
        return [Together(actions, slow_start=True)] if actions else []

    def _provide(self, ordinal: int) -> Plan:
        """A pod that has finished must go before another can have its name."""
        if pod := self.pods.get(ordinal):
            if is_stillborn(pod, self.availability.now):
                return [Requeue(1)]  # its node is likely to reject the next too
            return self._delete(ordinal) if is_finished(pod) else []
        name = pod_name(self.stateful_set, ordinal)
        if obstacles := self.volumes.obstacles(name):
            return obstacles
        pod = new_pod(self.stateful_set, ordinal, self.current if self._is_held_back(ordinal) else self.update)
        return [*self.volumes.create_missing(name), Create(PODS, pod, **self._events("create", name))]

    def _remove_highest(self, surplus: list[int]) -> Plan:
        """A pod that is itself unhealthy may go only if all before it are sound."""
        highest, *others = surplus
        return self._delete(highest) if self._is_sound(highest) or all(map(self._is_sound, others)) else []

    def _replace_outdated(self) -> Plan:
        """From the highest ordinal down to the partition, one at a time, each after the last is available."""
        strategy = self.stateful_set["spec"]["updateStrategy"]
        if strategy["type"] == "OnDelete":
            return []
        partition = dig(strategy, "rollingUpdate", "partition", default=0)
        for ordinal in reversed(ordinals_of(self.stateful_set)[partition:]):
            if labels_of(self.pods[ordinal]).get(REVISION_LABEL) != name_of(self.update):
                return self._delete(ordinal)
            if not self._is_sound(ordinal):
                break
        return []

    def _is_held_back(self, ordinal: int) -> bool:
        """Whether the update is not to reach this ordinal yet, so that a lost pod comes back as it was."""
        strategy = self.stateful_set["spec"]["updateStrategy"]
        partition = dig(strategy, "rollingUpdate", "partition", default=self._still_current)
        return strategy["type"] == "RollingUpdate" and ordinal in ordinals_of(self.stateful_set)[:partition]

    @cached_property
    def _still_current(self) -> int:
        return count_at(self.current, self.pods.values())

    def _is_sound(self, ordinal: int) -> bool:
        pod = self.pods.get(ordinal)
        return (
            pod is not None and phase_of(pod) == "Running" and not is_deleting(pod) and self.availability.holds_for(pod)
        )

    def _surplus(self) -> list[int]:
        """The ordinals of the pods that should not exist, highest first."""
        wanted = ordinals_of(self.stateful_set)
        return sorted((ordinal for ordinal in self.pods if ordinal not in wanted), reverse=True)

    def _delete(self, ordinal: int) -> Plan:
        pod = self.pods[ordinal]
        return [] if is_deleting(pod) else [Delete(PODS, pod, **self._events("delete", name_of(pod)))]

    def _events(self, verb: str, pod: str) -> dict[str, Any]:
        owner, deed = self.stateful_set, f"{verb} Pod {pod} in StatefulSet {name_of(self.stateful_set)}"
        return {
            "on_success": Event(owner, f"Successful{verb.title()}", f"{deed} successful"),
            "on_failure": Event(owner, f"Failed{verb.title()}", f"{deed} failed error: {{error}}", warning=True),
        }
