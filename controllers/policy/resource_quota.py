"""Keeps each ResourceQuota's status true.

Admission charges a quota for what is about to be created. Only this controller gives anything back.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from minik8s.api.objects import Key, Object, dig, key_of, namespace_of
from minik8s.api.quantity import Quantity, parse_quantity
from minik8s.api.quota import ZERO, Usage, charged_until, in_scope, total, usage_of, used_by
from minik8s.api.resources import PODS, RESOURCE_QUOTAS, Resource
from minik8s.runtime.actions import InOrder, Plan, Requeue, Together, update_status
from minik8s.runtime.informer import by_namespace

from ..base import ManagedController
from ..discovery import Watches
from ..pacing import rest_for
from ..workloads.status import nonzero

SETTLE = 0.5
"""Real seconds after a charge in which the object that was charged for may still be on its way to our cache."""
REST_PER_OBJECT = 0.0005


class Charge(NamedTuple):
    """A rise in a quota's figures."""

    time: float
    amounts: Usage


class ResourceQuotaController(ManagedController):
    name = "resourcequota-controller"
    aliases = ("resourcequota",)
    resource = RESOURCE_QUOTAS

    def set_up(self) -> None:
        self._charges: dict[Key, list[Charge]] = {}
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
        now = self.clock.now()
        unsettled = [charge for charge in self._charges.get(key_of(quota), ()) if 0 <= now - charge.time < SETTLE]
        self._charges[key_of(quota)] = unsettled
        # The write often conflicts with a charge, which must not cut the rest short.
        recount = InOrder(plan_quota(quota, counted, unsettled, now))
        return [Together([recount, *rest_for(sum(map(len, counted.values())), REST_PER_OBJECT)])]

    async def deleted(self, key: Key) -> Plan:
        self._charges.pop(key, None)
        return []

    def _resources_of(self, quota: Object) -> set[Resource]:
        served = (self.watches.catalog.served.get(used_by(name) or "") for name in _limits_of(quota))
        return {s.resource for s in served if s and s.resource.namespaced and s.verbs >= {"list", "watch", "create"}}

    def _note_charge(self, old: Object | None, new: Object | None) -> None:
        if new and (amounts := _rise(_used_of(old or {}), _used_of(new))):
            self._charges.setdefault(key_of(new), []).append(Charge(self.clock.now(), amounts))

    def _counted_object_changed(self, resource: Resource, old: Object | None, new: Object | None) -> None:
        for quota in self.objects.find(by_namespace, namespace_of(new or old or {})):
            if not (old and new) or self._share(quota, resource, old) != self._share(quota, resource, new):
                self.queue.add(key_of(quota))

    def _share(self, quota: Object, resource: Resource, obj: Object) -> tuple[Usage, float] | None:
        """What an object adds to a quota, and until when."""
        if not in_scope(quota, resource, obj):
            return None
        return usage_of(resource, obj, self.clock.now()), charged_until(obj)

    def _look_again(self) -> None:
        for quota in self.objects.all():
            self.queue.add(key_of(quota))


def plan_quota(
    quota: Object, counted: Mapping[Resource, Sequence[Object]], unsettled: Sequence[Charge], now: float
) -> Plan:
    """A figure falls no further than to what is counted and what the `unsettled` charges may yet bring.

    A name that nothing in `counted` uses keeps the figure that it has, or stays unknown.
    """
    hard, countable = _limits_of(quota), {str(resource) for resource in counted}
    used = {name: amount for name, amount in _used_of(quota).items() if name in hard}
    actual = total(_usages(quota, counted, now), (name for name in hard if used_by(name) in countable))
    at_most = total([actual, *(charge.amounts for charge in unsettled)], actual)
    for name, amount in actual.items():
        if name not in used or used[name].value < amount.value:
            used[name] = amount
        elif used[name].value > at_most[name].value:
            used[name] = at_most[name]
    status = nonzero(hard=hard, used={name: str(amount) for name, amount in used.items()})

    lapses = [charged_until(pod) for pod in counted.get(PODS, ())]
    if any(used[name].value > amount.value for name, amount in actual.items()):
        lapses.append(max(charge.time for charge in unsettled) + SETTLE)
    soonest = min((time for time in lapses if time >= now), default=math.inf)
    return [*update_status(RESOURCE_QUOTAS, quota, status), *([Requeue(soonest - now)] if soonest < math.inf else [])]


def _usages(quota: Object, counted: Mapping[Resource, Sequence[Object]], now: float) -> Iterable[Usage]:
    for resource, objects in counted.items():
        yield from (usage_of(resource, obj, now) for obj in objects if in_scope(quota, resource, obj))


def _limits_of(quota: Object) -> Mapping[str, str]:
    hard: Mapping[str, str] = dig(quota, "spec", "hard", default={})
    return hard


def _used_of(quota: Object) -> Usage:
    return {name: parse_quantity(text) for name, text in dig(quota, "status", "used", default={}).items()}


def _rise(before: Usage, after: Usage) -> Usage:
    changes = {name: amount.value - before.get(name, ZERO).value for name, amount in after.items()}
    return {name: Quantity(change, after[name].notation) for name, change in changes.items() if change > 0}
