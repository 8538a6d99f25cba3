"""Empties a namespace that is being deleted, and then lets it go by removing the finalizer `kubernetes`."""

import asyncio
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from minik8s.api.conditions import conditions_of, with_condition
from minik8s.api.errors import ApiError
from minik8s.api.objects import Key, Object, dig, finalizers_of, is_deleting, key_of, name_of, namespace_of
from minik8s.api.resources import NAMESPACES, PODS, Resource
from minik8s.runtime.actions import Action, Delete, Execution, Plan, Requeue, Together, Update, update_status

from ..base import ManagedController
from ..discovery import Served, Watches
from ..pacing import rest_for

FINALIZER = "kubernetes"
EVENTS_AGAIN = "events.events.k8s.io"
"""The same objects as `events`, through another group."""
REST_PER_OBJECT = 0.0005

Contents = Mapping[Served, Sequence[Object]]
"""What is in a namespace. A resource with no objects is left out."""


@dataclass(frozen=True)
class DeleteAll(Action):
    resource: Resource
    namespace: str

    async def run(self, execution: Execution) -> None:
        await execution.client.delete(self.resource, Key(self.namespace, ""), {"propagationPolicy": "Background"})


class NamespaceController(ManagedController):
    name = "namespace-controller"
    aliases = ("namespace",)
    resource = NAMESPACES
    workers = 10

    def set_up(self) -> None:
        self.watches = Watches(self.context, self._content_changed, self._look_again)
        self.catalog = self.watches.catalog

    async def run(self) -> None:
        await self.catalog.ready.wait()
        await super().run()

    async def reconcile(self, namespace: Object) -> Plan:
        if not is_deleting(namespace) or FINALIZER not in dig(namespace, "spec", "finalizers", default=()):
            return []
        # Pods go first, so that none runs on without its NetworkPolicies. Lists are live: a cache could lag.
        contents = await self._list(namespace, [self.catalog.served[str(PODS)]])
        contents = contents or await self._list(namespace, self._deletable())
        if deletions := plan_deletions(namespace, contents):
            return deletions
        for served in contents:
            if "watch" in served.verbs and served in self._deletable():
                self.watches.open(served.resource)
        rest = rest_for(sum(map(len, contents.values())), REST_PER_OBJECT)
        return [*plan_finish(namespace, contents, self.catalog.stale, self.clock.now()), *rest]

    def on_refusal(self, key: Key, error: ApiError) -> Plan:
        if not (namespace := self.objects.get(key)):
            return []
        failure = f"Failed to delete all resource types, 1 remaining: {error.message}"
        return _set_conditions(namespace, [_condition(_CONTENT_FAILURE, failure)], self.clock.now())

    def _deletable(self) -> list[Served]:
        return [
            served
            for name, served in self.catalog.served.items()
            if served.resource.namespaced and served.verbs >= {"list", "delete"} and name != EVENTS_AGAIN
        ]

    async def _list(self, namespace: Object, among: Sequence[Served]) -> Contents:
        lists = await asyncio.gather(*(self.client.list_all(served.resource, name_of(namespace)) for served in among))
        return {served: objects for served, (objects, _) in zip(among, lists, strict=True) if objects}

    def _content_changed(self, resource: Resource, old: Object | None, new: Object | None) -> None:
        if old and (new is None or finalizers_of(old) != finalizers_of(new)):
            key = Key("", namespace_of(old))
            if (namespace := self.objects.get(key)) and is_deleting(namespace):
                self.queue.add(key)

    def _look_again(self) -> None:
        for namespace in filter(is_deleting, self.objects.all()):
            self.queue.add(key_of(namespace))


def plan_deletions(namespace: Object, contents: Contents) -> Plan:
    """Deletes whatever is not on its way out already."""
    deletions: list[Action] = []
    for served, objects in contents.items():
        staying = [obj for obj in objects if not is_deleting(obj)]
        if staying and "deletecollection" in served.verbs:
            deletions.append(DeleteAll(served.resource, name_of(namespace)))
        else:
            deletions += (Delete(served.resource, obj, propagation="Background") for obj in staying)
    return [Together(deletions), Requeue(0)] if deletions else []


def plan_finish(namespace: Object, contents: Contents, undiscovered: Sequence[str], now: float) -> Plan:
    """Says in the conditions what the namespace is waiting for or, if nothing, finalizes it."""
    report = _set_conditions(namespace, _conditions(contents, undiscovered), now)
    others = [finalizer for finalizer in namespace["spec"]["finalizers"] if finalizer != FINALIZER]
    # A namespace that is about to vanish needs no report.
    if contents or undiscovered or (report and (others or finalizers_of(namespace))):
        return report
    return [Update(NAMESPACES, namespace | {"spec": {"finalizers": others}}, "finalize")]


@dataclass(frozen=True)
class _Obstacle:
    """A condition that is True while something is in the way."""

    type: str
    reason: str
    reason_if_clear: str
    message_if_clear: str


_DISCOVERY_FAILURE = _Obstacle(
    "NamespaceDeletionDiscoveryFailure",
    "DiscoveryFailed",
    "ResourcesDiscovered",
    "All resources successfully discovered",
)
_PARSING_FAILURE = _Obstacle(
    "NamespaceDeletionGroupVersionParsingFailure",
    "GroupVersionParsingFailed",
    "ParsedGroupVersions",
    "All legacy kube types successfully parsed",
)
_CONTENT_FAILURE = _Obstacle(
    "NamespaceDeletionContentFailure",
    "ContentDeletionFailed",
    "ContentDeleted",
    "All content successfully deleted, may be waiting on finalization",
)
_CONTENT = _Obstacle(
    "NamespaceContentRemaining", "SomeResourcesRemain", "ContentRemoved", "All content successfully removed"
)
_FINALIZERS = _Obstacle(
    "NamespaceFinalizersRemaining",
    "SomeFinalizersRemain",
    "ContentHasNoFinalizers",
    "All content-preserving finalizers finished",
)


def _conditions(contents: Contents, undiscovered: Sequence[str]) -> list[Object]:
    counts = {f"{served.resource.plural}.{served.resource.group}": len(objects) for served, objects in contents.items()}
    holds = Counter(name for objects in contents.values() for obj in objects for name in finalizers_of(obj))
    stale = ", ".join(f"{version}: stale GroupVersion discovery: {version}" for version in undiscovered)
    remaining = ", ".join(sorted(f"{name} has {count} resource instances" for name, count in counts.items()))
    finalizers = ", ".join(sorted(f"{name} in {count} resource instances" for name, count in holds.items()))
    failing = f"{len(undiscovered)} failing: unable to retrieve the complete list of server APIs"
    return [
        _condition(_DISCOVERY_FAILURE, stale and f"Discovery failed for some groups, {failing}: {stale}"),
        _condition(_PARSING_FAILURE, ""),
        _condition(_CONTENT_FAILURE, ""),
        _condition(_CONTENT, remaining and f"Some resources are remaining: {remaining}"),
        _condition(_FINALIZERS, finalizers and f"Some content in the namespace has finalizers remaining: {finalizers}"),
    ]


def _condition(obstacle: _Obstacle, problem: str) -> Object:
    if problem:
        return {"type": obstacle.type, "status": "True", "reason": obstacle.reason, "message": problem}
    clear = {"reason": obstacle.reason_if_clear, "message": obstacle.message_if_clear}
    return {"type": obstacle.type, "status": "False"} | clear


def _set_conditions(namespace: Object, wanted: Sequence[Object], now: float) -> Plan:
    conditions = conditions_of(namespace)
    for condition in wanted:
        conditions = with_condition(conditions, condition, now)
    return update_status(NAMESPACES, namespace, namespace["status"] | {"conditions": conditions})
