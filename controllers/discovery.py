"""Which resources the server has, for the controllers that work on every kind.

Built-in resources come from discovery. Custom ones come straight from their definitions, which are
watched, so a kind is known the moment it is served and nothing has to poll.
"""

import asyncio
import contextlib
import logging
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from typing import NamedTuple

from minik8s.api.conditions import is_true
from minik8s.api.errors import ApiError, UnreachableError
from minik8s.api.objects import Object, dig, name_of
from minik8s.api.resources import AGGREGATED_DISCOVERY, API_SERVICES, CUSTOM_RESOURCE_DEFINITIONS, Resource
from minik8s.runtime.context import Context
from minik8s.runtime.informer import Informer

log = logging.getLogger("minik8s.discovery")

FIRST_RETRY, LONGEST_RETRY = 0.1, 30.0
LIST_PATIENCE = 10
_ALL_VERBS = frozenset(("create", "delete", "deletecollection", "get", "list", "patch", "update", "watch"))


class Served(NamedTuple):
    """A resource, in its preferred version, and what can be done with it."""

    resource: Resource
    verbs: frozenset[str] = _ALL_VERBS
    has_scale: bool = False


def discovered(groups: list[Object]) -> Iterator[Served]:
    """Reads aggregated discovery, in which each group lists its versions best first."""
    for group in groups:
        name, seen = group["metadata"].get("name", ""), set()
        for version in group.get("versions") or ():
            for entry in version.get("resources") or ():
                if (kind := dig(entry, "responseKind", "kind")) and entry["resource"] not in seen:
                    seen.add(entry["resource"])
                    resource = Resource(name, version["version"], entry["resource"], kind, entry["scope"] != "Cluster")
                    has_scale = any(sub["subresource"] == "scale" for sub in entry.get("subresources") or ())
                    yield Served(resource, frozenset(entry["verbs"]), has_scale)


def defined(definition: Object) -> Served | None:
    """What a CustomResourceDefinition serves. The storage version needs no conversion, so it is preferred."""
    spec, names = definition["spec"], dig(definition, "status", "acceptedNames")
    versions = [version for version in spec["versions"] if version["served"]]
    if not versions or not is_true(definition, "Established"):
        return None
    version = max(versions, key=lambda version: version["storage"])
    resource = Resource(spec["group"], version["name"], names["plural"], names["kind"], spec["scope"] != "Cluster")
    return Served(resource, has_scale=dig(version, "subresources", "scale") is not None)


def group_of(api_version: str) -> str:
    return api_version.rpartition("/")[0]


class Catalog:
    def __init__(self, context: Context) -> None:
        self.ready = asyncio.Event()
        self.served: dict[str, Served] = {}
        """By `str(Resource)`, which is also the name of a custom resource's definition."""
        self.stale: list[str] = []
        """Group versions whose resources the server could not tell."""
        self.retired: set[tuple[str, str]] = set()
        """Groups and kinds whose definition was deleted, and all their objects with it."""
        self._context = context
        self._built_in: dict[str, Served] = {}
        self._custom: dict[str, Served | None] = {}
        self._kinds: dict[tuple[str, str], Served] = {}
        self._listeners: list[Callable[[], None]] = []
        self._outdated = asyncio.Event()

    def find(self, group: str, kind: str) -> Served | None:
        return self._kinds.get((group, kind))

    def is_custom(self, resource: Resource) -> bool:
        return str(resource) in self._custom

    def supporting(self, *verbs: str) -> list[Resource]:
        return [served.resource for served in self.served.values() if served.verbs.issuperset(verbs)]

    def subscribe(self, listener: Callable[[], None]) -> None:
        self._listeners.append(listener)

    async def run(self) -> None:
        definitions = self._context.informers.get(CUSTOM_RESOURCE_DEFINITIONS)
        definitions.subscribe(self._definition_changed)
        self._context.informers.get(API_SERVICES).subscribe(lambda old, new: self._outdated.set())
        await definitions.synced.wait()
        retry = FIRST_RETRY
        while True:
            self._outdated.clear()
            complete = await self._discover()
            retry = FIRST_RETRY if complete else min(retry * 2, LONGEST_RETRY)
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(None if complete else retry):
                    await self._outdated.wait()

    async def _discover(self) -> bool:
        """Returns whether it learned of every group."""
        try:
            lists = [
                await self._context.client.request("GET", path, accept=AGGREGATED_DISCOVERY)
                for path in ("/api", "/apis")
            ]
        except ApiError as error:
            log.log(logging.DEBUG if isinstance(error, UnreachableError) else logging.WARNING, "failed: %s", error)
            return False
        groups = [group for listed in lists for group in listed["items"]]
        self._built_in = {str(served.resource): served for served in discovered(groups)}
        stale = [
            f"{group['metadata'].get('name', '')}/{version['version']}"
            for group in groups
            for version in group.get("versions") or ()
            if version.get("freshness") == "Stale"
        ]
        self.ready.set()
        self._publish(stale)
        return not stale

    def _definition_changed(self, old: Object | None, new: Object | None) -> None:
        # A deleted definition stays as None, to overrule a discovery document that still lists it.
        if new:
            self._custom[name_of(new)] = defined(new)
            self.retired.discard((new["spec"]["group"], new["spec"]["names"]["kind"]))
        elif old:
            self._custom[name_of(old)] = None
            self.retired.add((old["spec"]["group"], old["spec"]["names"]["kind"]))
        if self.ready.is_set():
            self._publish(self.stale)

    def _publish(self, stale: list[str]) -> None:
        served = {name: entry for name, entry in (self._built_in | self._custom).items() if entry}
        if (served, stale) == (self.served, self.stale):
            return
        for resource in {s.resource for s in self.served.values()} - {s.resource for s in served.values()}:
            # Other controllers hold the informers of built-in kinds, which a restarting server may fail to list.
            if self.is_custom(resource) and self._context.informers.running(resource):
                self._context.informers.stop(resource)
        self.served, self.stale = served, stale
        self._kinds = {(entry.resource.group, entry.resource.kind): entry for entry in served.values()}
        for listener in self._listeners:
            listener()


@lru_cache(maxsize=1)  # the context is replaced at each restore
def catalog_of(context: Context) -> Catalog:
    """The one catalog of a process."""
    catalog = Catalog(context)
    context.tasks.create_task(catalog.run())
    return catalog


class Watches:
    """A controller's watches on resources that it learns of as it runs. They are the shared informers.

    `on_change` gets every change to an object. `on_news` is called when a cache has filled, and when
    resources have come or gone.
    """

    def __init__(
        self,
        context: Context,
        on_change: Callable[[Resource, Object | None, Object | None], None],
        on_news: Callable[[], None],
    ) -> None:
        self.catalog = catalog_of(context)
        self.caches: dict[Resource, Informer] = {}
        self.filling: dict[Resource, asyncio.Task[None]] = {}
        """The caches that are still worth waiting for."""
        self._context, self._on_change, self._on_news = context, on_change, on_news
        self.catalog.subscribe(self._catalog_changed)

    def open(self, resource: Resource) -> Informer:
        if resource not in self.caches:
            informer = self.caches[resource] = self._context.informers.get(resource)
            self.filling[resource] = self._context.tasks.create_task(self._fill(informer))
            informer.subscribe(partial(self._on_change, resource))
        return self.caches[resource]

    async def _fill(self, informer: Informer) -> None:
        while not informer.synced.is_set():
            try:
                async with asyncio.timeout(LIST_PATIENCE):
                    await informer.synced.wait()
            except TimeoutError:
                if await self._is_refused(informer.resource):
                    break
        del self.filling[informer.resource]
        self._on_news()
        if not informer.synced.is_set():
            await informer.synced.wait()
            self._on_news()

    async def _is_refused(self, resource: Resource) -> bool:
        """One broken resource must not hold up all the others. A server that is away is no such case."""
        try:
            await self._context.client.request("GET", resource.path(), query={"limit": "1"})
        except ApiError as error:
            return not isinstance(error, UnreachableError)
        return False

    def _catalog_changed(self) -> None:
        for resource, informer in list(self.caches.items()):
            if self._context.informers.running(resource) is not informer:
                del self.caches[resource]
                if task := self.filling.pop(resource, None):
                    task.cancel()
                for obj in informer.all():  # its watch may have ended before the last deletions came
                    self._on_change(resource, obj, None)
        self._on_news()
