"""Keeps each ResourceQuota's status true.

Admission charges a quota for what is about to be created. Only this controller gives anything back.
"""

import math
from collections.abc import Iterable, Mapping, Sequence

from minik8s.api.objects import Key, Object, dig, key_of, namespace_of
from minik8s.api.quantity import parse_quantity
from minik8s.api.quota import ZERO, Usage, charged_until, in_scope, total, usage_of, used_by
from minik8s.api.resources import PODS, RESOURCE_QUOTAS, Resource
from minik8s.runtime.actions import Plan, Requeue, update_status
from minik8s.runtime.informer import by_namespace

from ..base import ManagedController
from ..discovery import Watches

SETTLE = 0.5
"""Real seconds after a charge in which the object that was charged for may still be on its way to our cache."""
PAUSE_PER_OBJECT = 0.0002
"""Real seconds. A large namespace is not recounted for each object that changes."""


class ResourceQuotaController(ManagedController):
    name = "resourcequota-controller"
    aliases = ("resourcequota",)
    resource = RESOURCE_QUOTAS

    def set_up(self) -> None:
        self._charged_at: dict[Key, float] = {}
        self._sizes: dict[Key, int] = {}
        self.watches = Watches(self.context, self._counted_object_changed, self._look_again)
        self.objects.subscribe(self._note_charge)

    async def run(self) -> None:
        await self.watches.catalog.ready.wait()
        await super().run()

    async def reconcile(self, quota: Object) -> Plan:
        caches = [self.watches.open(resource) for resource in self._resources_of(quota)]
        if any(cache.resource in self.watches.filling for cache in caches):
            return []
        counted = {c.resource: c.find(by_namespace, namespace_of(quota)) for c in caches if c.synced.is_set()}
        self._sizes[key_of(quota)] = sum(map(len, counted.values()))
        return plan_quota(quota, counted, self._charged_at.get(key_of(quota), -math.inf), self.clock.now())

    def _resources_of(self, quota: Object) -> set[Resource]:
        served = (self.watches.catalog.served.get(used_by(name) or "") for name in _limits_of(quota))
        return {s.resource for s in served if s and s.resource.namespaced and s.verbs >= {"list", "watch", "create"}}

    def _note_charge(self, old: Object | None, new: Object | None) -> None:
        if new and _has_risen(_used_of(old or {}), _used_of(new)):
            self._charged_at[key_of(new)] = self.clock.now()
        elif old and not new:
            self._charged_at.pop(key_of(old), None)
            self._sizes.pop(key_of(old), None)

    def _counted_object_changed(self, resource: Resource, old: Object | None, new: Object | None) -> None:
        for quota in self.objects.find(by_namespace, namespace_of(new or old or {})):
            if not (old and new) or self._share(quota, resource, old) != self._share(quota, resource, new):
                self.queue.add_after(key_of(quota), self._sizes.get(key_of(quota), 0) * PAUSE_PER_OBJECT)

    def _share(self, quota: Object, resource: Resource, obj: Object) -> tuple[Usage, float] | None:
        """What an object adds to a quota, and until when."""
        if not in_scope(quota, resource, obj):
            return None
        return usage_of(resource, obj, self.clock.now()), charged_until(obj)

    def _look_again(self) -> None:
        for quota in self.objects.all():
            self.queue.add(key_of(quota))


def plan_quota(quota: Object, counted: Mapping[Resource, Sequence[Object]], charged_at: float, now: float) -> Plan:
    """A name that nothing in `counted` uses keeps the figure that it has, or stays unknown."""
    hard, countable = _limits_of(quota), {str(resource) for resource in counted}
    recorded = {name: amount for name, amount in _used_of(quota).items() if name in hard}
    actual = total(_usages(quota, counted, now), (name for name in hard if used_by(name) in countable))
    waits = [charged_until(pod) - now for pod in counted.get(PODS, ())]
    for name, amount in actual.items():
        if name not in recorded or amount.value > recorded[name].value:
            recorded[name] = amount
        elif amount.value < recorded[name].value:
            if charged_at <= now < charged_at + SETTLE:
                waits.append(charged_at + SETTLE - now)
            else:
                recorded[name] = amount
    used = {name: str(amount) for name, amount in recorded.items()}
    status = {field: amounts for field, amounts in {"hard": hard, "used": used}.items() if amounts}
    soonest = min((wait for wait in waits if wait >= 0), default=math.inf)
    return [*update_status(RESOURCE_QUOTAS, quota, status), *([Requeue(soonest)] if soonest < math.inf else [])]


def _usages(quota: Object, counted: Mapping[Resource, Sequence[Object]], now: float) -> Iterable[Usage]:
    for resource, objects in counted.items():
        yield from (usage_of(resource, obj, now) for obj in objects if in_scope(quota, resource, obj))


def _limits_of(quota: Object) -> Mapping[str, str]:
    hard: Mapping[str, str] = dig(quota, "spec", "hard", default={})
    return hard


def _used_of(quota: Object) -> Usage:
    return {name: parse_quantity(text) for name, text in dig(quota, "status", "used", default={}).items()}


def _has_risen(before: Usage, after: Usage) -> bool:
    return any(amount.value > before.get(name, ZERO).value for name, amount in after.items())
