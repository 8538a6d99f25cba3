"""The garbage collector: watches every kind, and applies the rules of ownership to whatever names an owner."""

import asyncio
import contextlib
from typing import NamedTuple

from minik8s.api.errors import ApiError
from minik8s.api.names import path_segment
from minik8s.api.objects import Key, Object, is_deleting, key_of, namespace_of, owners_of, uid_of
from minik8s.api.resources import Resource
from minik8s.runtime.actions import Action, Event, Plan, Requeue
from minik8s.runtime.informer import by_owner

from ..base import ManagedLoop
from ..discovery import Watches, group_of
from ..pacing import rest_for
from .ownership import FOREGROUND, Item, Owner, plan_dependent, plan_owner, state_of, waits_for

IGNORED = ("events", "events.events.k8s.io")
FIRST_PAUSE, PAUSE = 1.0, 0.01
"""Real seconds before the first watch that no other controller needs, and between those that follow."""
LONGEST_WAIT = 3.0
"""Until so long after the start, those watches also give way to other controllers' writes."""
RECHECK_SOON, RECHECK = 1.0, 60.0
REST_PER_DEPENDENT = 10e-6


class Identity(NamedTuple):
    resource: Resource
    key: Key
    uid: str

    def __str__(self) -> str:
        return f"{self.resource} {self.key}"


def _identity(resource: Resource, obj: Object) -> Identity:
    return Identity(resource, key_of(obj), uid_of(obj))


def _by_uid(obj: Object) -> tuple[str]:
    return (uid_of(obj),)


class GarbageCollector(ManagedLoop):
    name = "garbage-collector-controller"
    aliases = ("garbagecollector",)

    def set_up(self) -> None:
        self.workers = self.options.concurrent_gc_syncs
        self.watches = Watches(self.context, self._changed, self._on_news)
        self.catalog = self.watches.catalog
        self._needed = asyncio.Event()
        self._parked: set[Identity] = set()
        """Objects that cannot be judged until a cache fills, or a kind is defined."""
        self._departed: dict[Identity, Owner] = {}
        """The answers of the server in this burst of work: a thousand pods need not each ask about their owner."""

    async def run(self) -> None:
        await self.catalog.ready.wait()
        for resource in filter(self.context.informers.running, self._unwatched()):
            self.watches.open(resource)
            if not self.catalog.is_custom(resource):
                self.cache(resource)  # or each object would ask the server about an owner that is on its way
        self.context.tasks.create_task(self._watch_the_rest())
        await super().run()

    async def _watch_the_rest(self) -> None:
        """Sixty new connections would slow a cluster's start, so they open late and one by one, unless needed."""
        pause, lull = FIRST_PAUSE, self.context.lull
        deadline = lull.now() + LONGEST_WAIT
        while self._unwatched() and not self._needed.is_set():
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(pause):
                    await self._needed.wait()
            pause = PAUSE
            for resource in self._unwatched()[:1] if lull.has_lasted(0) or lull.now() > deadline else ():
                self.watches.open(resource)
        self._needed.set()
        self._on_news()

    def _unwatched(self) -> list[Resource]:
        collectable = self.catalog.supporting("list", "watch", "delete")
        return [r for r in collectable if r not in self.watches.caches and str(r) not in IGNORED]

    def _on_news(self) -> None:
        if self._needed.is_set():
            for resource in self._unwatched():
                self.watches.open(resource)
        if not self.watches.filling:
            while self._parked:
                self.queue.add(self._parked.pop())

    def _changed(self, resource: Resource, old: Object | None, new: Object | None) -> None:
        if old and new and owners_of(old) == owners_of(new) and waits_for(old) == waits_for(new):
            return
        if new:
            if waits_for(new) or not all(self._is_cached(new, reference) for reference in owners_of(new)):
                self.queue.add(_identity(resource, new))
            if waits_for(new) == FOREGROUND:
                self._queue_dependents(new)
        elif old:
            self._parked.discard(_identity(resource, old))
            self._queue_dependents(old)
        if old:
            self._queue_waiting_owners(old)

    def _queue_dependents(self, owner: Object) -> None:
        for dependent in self._dependents(owner):
            self.queue.add(_identity(*dependent))

    def _queue_waiting_owners(self, obj: Object) -> None:
        for reference in owners_of(obj):
            if (owner := self._cached_owner(obj, reference)) and waits_for(owner.obj):
                self.queue.add(_identity(*owner))

    def _dependents(self, owner: Object) -> list[Item]:
        """A namespaced object can own only what is in its own namespace."""
        uid, namespace = uid_of(owner), namespace_of(owner)
        return [
            Item(resource, obj)
            for resource, cache in self.watches.caches.items()
            for obj in cache.find(by_owner, uid)
            if namespace in ("", namespace_of(obj)) and uid_of(obj) != uid
        ]

    def _named_by(self, obj: Object, reference: Object) -> Identity | None:
        """Where the owner should be, if the server has such a kind."""
        if not (served := self.catalog.find(group_of(reference["apiVersion"]), reference["kind"])):
            return None
        namespace = namespace_of(obj) if served.resource.namespaced else ""
        return Identity(served.resource, Key(namespace, reference["name"]), reference["uid"])

    def _cached(self, identity: Identity) -> Item | None:
        cache = self.watches.caches.get(identity.resource)
        obj = cache and cache.get(identity.key)
        return Item(identity.resource, obj) if obj and uid_of(obj) == identity.uid else None

    def _cached_owner(self, obj: Object, reference: Object) -> Item | None:
        identity = self._named_by(obj, reference)
        return identity and self._cached(identity)

    def _is_cached(self, obj: Object, reference: Object) -> bool:
        """Whether the caches show the owner alive, and so will also show it go."""
        owner = self._cached_owner(obj, reference)
        return owner is not None and state_of(owner.obj, reference) is Owner.PRESENT

    async def sync(self, identity: Identity) -> Plan:
        try:
            return await self._plan(identity)
        finally:
            if not len(self.queue):
                self._departed.clear()

    async def _plan(self, identity: Identity) -> Plan:
        if not (item := self._cached(identity)):
            return []
        if not waits_for(item.obj):
            return [] if is_deleting(item.obj) else await self._judge(identity, item)
        if not self._sees_all(identity):
            return []
        dependents = self._dependents(item.obj)
        return [*plan_owner(item, dependents), *rest_for(len(dependents), REST_PER_DEPENDENT)]

    def _sees_all(self, identity: Identity) -> bool:
        """Whether every kind is cached, so that no dependent can be missed. If not, `identity` waits for that."""
        self._needed.set()
        if self.watches.filling or self._unwatched():
            self._park(identity)
            return False
        return True

    def _park(self, identity: Identity) -> None:
        if self._cached(identity):  # it may have gone while the server was asked about an owner
            self._parked.add(identity)

    async def _judge(self, identity: Identity, item: Item) -> Plan:
        owners: dict[str, Owner] = {}
        also: list[Action] = []
        for reference in owners_of(item.obj):
            state, owner = Owner.PRESENT, self._named_by(item.obj, reference)
            if owner is None and (group_of(reference["apiVersion"]), reference["kind"]) in self.catalog.retired:
                state = Owner.ABSENT
            elif owner is None:
                self._park(identity)
            elif owner.resource.namespaced and not identity.resource.namespaced:
                also.append(_misplaced(item.obj, reference))
            elif not self._is_cached(item.obj, reference):
                state = await self._ask_server(owner, reference)
                also += self._afterthoughts(item.obj, reference, owner, state)
            owners[reference["uid"]] = state
        if Owner.WAITING in owners.values() and not self._sees_all(identity):
            return []
        return [*also, *plan_dependent(item, owners, self._dependents(item.obj))]

    async def _ask_server(self, owner: Identity, reference: Object) -> Owner:
        """A cache may lag, so only the server can say that an owner is gone."""
        if owner in self._departed:
            return self._departed[owner]
        if path_segment(owner.key.name):  # nothing can have such a name
            return Owner.ABSENT
        try:
            state = state_of(await self.client.get(owner.resource, owner.key), reference)
        except ApiError as error:
            # A 404 that names no object means that the path is not served, which says nothing of the owner.
            if error.code != 404 or not (error.details or {}).get("name"):
                raise
            state = Owner.ABSENT
        if state is not Owner.PRESENT:
            self._departed[owner] = state
        return state

    def _afterthoughts(self, obj: Object, reference: Object, owner: Identity, state: Owner) -> Plan:
        cache = self.watches.caches.get(owner.resource)
        if state is Owner.PRESENT:  # until a cache has the owner, its deletion would go unseen
            return [Requeue(RECHECK_SOON if cache or not self._needed.is_set() else RECHECK)]
        namesakes = cache.find(_by_uid, owner.uid) if cache and state is Owner.ABSENT else ()
        return [_misplaced(obj, reference) for other in namesakes if namespace_of(other) != owner.key.namespace]


def _misplaced(obj: Object, reference: Object) -> Event:
    namespace = namespace_of(obj)
    owner = "{apiVersion}/{kind}, namespace: {0}, name: {name}, uid: {uid}".format(namespace, **reference)
    message = f'ownerRef [{owner}] does not exist in namespace "{namespace}"'
    return Event(obj, "OwnerRefInvalidNamespace", message, warning=True)
