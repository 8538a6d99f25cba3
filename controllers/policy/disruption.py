"""Keeps the status of each PodDisruptionBudget, which the API server consults before it evicts a pod."""

from collections.abc import Sequence
from typing import NamedTuple

from minik8s.api.errors import ApiError, UnreachableError
from minik8s.api.objects import (
    Key,
    Object,
    controller_of,
    dig,
    is_deleting,
    key_of,
    labels_of,
    name_of,
    namespace_of,
    uid_of,
)
from minik8s.api.pods import is_ready
from minik8s.api.resources import (
    DEPLOYMENTS,
    POD_DISRUPTION_BUDGETS,
    PODS,
    REPLICA_SETS,
    REPLICATION_CONTROLLERS,
    STATEFUL_SETS,
    Resource,
)
from minik8s.api.selectors import Selector, format_label_selector, from_label_selector
from minik8s.runtime.actions import Event, Plan, Requeue
from minik8s.runtime.informer import by_namespace
from minik8s.runtime.process import run_together

from ..base import ManagedController
from ..discovery import Watches, group_of
from ..pacing import rest_for
from ..selecting import Place, place_of, places_of, selected
from .budgets import needs_scale, plan_budget, plan_failure
from .stale_targets import StaleTargets

BUILT_IN = (DEPLOYMENTS, REPLICA_SETS, STATEFUL_SETS, REPLICATION_CONTROLLERS)
"""The controllers whose scale can be read from a cache."""


class Scale(NamedTuple):
    uid: str
    replicas: int


class UnknownScaleError(Exception):
    """Its text goes into the budget's condition."""


class DisruptionController(ManagedController):
    name = "disruption-controller"
    aliases = ("disruption",)
    event_source = "controllermanager"
    resource = POD_DISRUPTION_BUDGETS

    def set_up(self) -> None:
        self._scaled_by: dict[Key, set[str]] = {}
        """For each budget that needs a scale, the UIDs of the owners that its last pass asked about."""
        self.pods = self.watch(PODS, self._budgets_of, lambda old, new: _standing(old) != _standing(new))
        self.watches = Watches(self.context, self._owner_changed, self._look_again)
        self.stale_targets = StaleTargets(self.context)

    async def run(self) -> None:
        await self.watches.catalog.ready.wait()
        await run_together(super().run(), self.stale_targets.run())

    def _budgets_of(self, pod: Object) -> list[Key]:
        if not self.objects.find(by_namespace, namespace_of(pod)):
            return []
        budgets = (budget for place in places_of(pod) for budget in self.objects.find(_by_selector, place))
        return [key_of(budget) for budget in budgets if _selector_of(budget).matches(labels_of(pod))]

    def _owner_changed(self, resource: Resource, old: Object | None, new: Object | None) -> None:
        if old and new and (old.get("spec"), controller_of(old)) == (new.get("spec"), controller_of(new)):
            return
        uid = uid_of(new or old or {})
        for key, owners in self._scaled_by.items():
            if uid in owners:
                self.queue.add(key)

    def _look_again(self) -> None:
        for budget in filter(needs_scale, self.objects.all()):
            self.queue.add(key_of(budget))

    async def reconcile(self, budget: Object) -> Plan:
        pods = selected(self.pods, namespace_of(budget), _selector_of(budget))
        self._scaled_by.pop(key_of(budget), None)
        return [*await self._plan(budget, pods), *rest_for(len(pods))]

    async def deleted(self, key: Key) -> Plan:
        self._scaled_by.pop(key, None)
        return []

    async def _plan(self, budget: Object, pods: Sequence[Object]) -> Plan:
        try:
            scale = await self._total_scale(key_of(budget), pods) if needs_scale(budget) else 0
        except UnknownScaleError as error:
            return plan_failure(budget, str(error), self.clock.now())
        except UnreachableError:
            raise
        except ApiError as error:
            return [*plan_failure(budget, error.message, self.clock.now()), Requeue(self.clock.wall(30))]
        plan = plan_budget(budget, pods, scale, self.clock.now())
        return [*plan, *warnings_for(budget, pods)] if plan else []

    async def _total_scale(self, budget: Key, pods: Sequence[Object]) -> int:
        one_pod_of_each = {owner["uid"]: (owner, pod) for pod in pods if (owner := controller_of(pod))}
        replicas: dict[str, int] = {}
        for owner, pod in one_pod_of_each.values():
            if not (scale := await self._scale_of(owner, budget)):
                raise UnknownScaleError(f'found no controllers for pod "{name_of(pod)}"')
            replicas[scale.uid] = scale.replicas
        return sum(replicas.values())

    async def _scale_of(self, reference: Object, budget: Key) -> Scale | None:
        """The ReplicaSets of a Deployment share its scale, which does not surge during a rollout."""
        self._scaled_by.setdefault(budget, set()).add(reference["uid"])
        group, key = group_of(reference["apiVersion"]), Key(budget.namespace, reference["name"])
        if not (served := self.watches.catalog.find(group, reference["kind"])):
            raise UnknownScaleError(f'no matches for kind "{reference["kind"]}" in group "{group}"')
        if not served.has_scale:
            raise UnknownScaleError(f"{served.resource} does not implement the scale subresource")
        owner = self.watches.open(served.resource).get(key) if served.resource in BUILT_IN else None
        if owner is None or uid_of(owner) != reference["uid"]:
            owner = await self._read_owner(served.resource, key)
        if owner is None or uid_of(owner) != reference["uid"]:
            return None
        if served.resource == REPLICA_SETS and (above := controller_of(owner)) and above["kind"] == DEPLOYMENTS.kind:
            return await self._scale_of(above, budget)
        return Scale(uid_of(owner), dig(owner, "spec", "replicas", default=0))

    async def _read_owner(self, resource: Resource, key: Key) -> Object | None:
        """Only the scale subresource knows where a custom resource keeps its replicas."""
        self.watches.open(resource)
        try:
            return await self.client.get(resource, key, "" if resource in BUILT_IN else "scale")
        except ApiError as error:
            if error.code != 404:
                raise
            return None


def _selector_of(budget: Object) -> Selector:
    return from_label_selector(budget["spec"].get("selector"))


def _by_selector(budget: Object) -> tuple[Place]:
    return (place_of(namespace_of(budget), _selector_of(budget)),)


def _standing(pod: Object) -> tuple[object, ...]:
    return labels_of(pod), is_deleting(pod), is_ready(pod), controller_of(pod)


def warnings_for(budget: Object, pods: Sequence[Object]) -> Plan:
    if not pods:
        return [Event(budget, "NoPods", "No matching pods found")]
    if not needs_scale(budget) or all(map(controller_of, pods)):
        return []
    message = (
        f"Pods selected by this PodDisruptionBudget (selector: {format_label_selector(budget['spec']['selector'])}) "
        "were found to be unmanaged. As a result, the status of the PDB cannot be calculated correctly, which may "
        'result in undefined behavior. To account for these pods please set ".spec.minAvailable" field of the PDB '
        "to an integer value."
    )
    return [Event(budget, "UnmanagedPods", message, warning=True)]
