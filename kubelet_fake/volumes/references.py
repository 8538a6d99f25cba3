"""The objects that pods refer to. A pod that has read one is woken when it changes, appears or goes."""

import base64
from collections import defaultdict
from collections.abc import Callable
from functools import partial

from minik8s.api.objects import Key, Object, key_of
from minik8s.api.resources import CONFIG_MAPS, PERSISTENT_VOLUME_CLAIMS, PERSISTENT_VOLUMES, SECRETS, Resource
from minik8s.runtime.client import Client
from minik8s.runtime.informer import Cache

Reference = tuple[Resource, Key]


class References:
    def __init__(self, cache_of: Callable[[Resource], Cache]) -> None:
        resources = (CONFIG_MAPS, SECRETS, PERSISTENT_VOLUME_CLAIMS, PERSISTENT_VOLUMES)
        self.caches = {resource: cache_of(resource) for resource in resources}
        self.readers: defaultdict[Reference, set[Reader]] = defaultdict(set)
        for resource, cache in self.caches.items():
            cache.subscribe(partial(self._changed, resource))

    def _changed(self, resource: Resource, old: Object | None, new: Object | None) -> None:
        for reader in self.readers.get((resource, key_of(new or old or {})), ()):
            reader.wake()


class Reader:
    """One pod's view."""

    __slots__ = ("_client", "_namespace", "_read", "_references", "wake")

    def __init__(self, references: References, client: Client, namespace: str, wake: Callable[[], None]) -> None:
        self._references, self._client, self._namespace, self.wake = references, client, namespace, wake
        self._read: list[Reference] = []

    async def get(self, resource: Resource, name: str, *, live: bool = False) -> Object | None:
        """What was made just before the pod may not be in the cache yet, so a first miss asks the server."""
        key = Key(self._namespace if resource.namespaced else "", name)
        found = self._references.caches[resource].get(key)
        is_first = (resource, key) not in self._read
        if is_first:
            self._read.append((resource, key))
            self._references.readers[resource, key].add(self)
        if name and (live or (is_first and not found)):
            return await self._client.find(resource, key)
        return found

    async def data(self, resource: Resource, name: str, *, binary: bool = True) -> dict[str, bytes] | None:
        """The contents of a ConfigMap or a Secret."""
        if not (obj := await self.get(resource, name)):
            return None
        texts, encoded = ({}, obj.get("data")) if resource is SECRETS else (obj.get("data"), obj.get("binaryData"))
        data = {key: text.encode() for key, text in (texts or {}).items()}
        if encoded and (binary or resource is SECRETS):
            data |= {key: base64.b64decode(value or "") for key, value in encoded.items()}
        return data

    def close(self) -> None:
        for reference in self._read:
            readers = self._references.readers[reference]
            readers.discard(self)
            if not readers:
                del self._references.readers[reference]
        self._read = []


def missing(resource: Resource, name: str) -> str:
    return f'{resource.kind.lower()} "{name}" not found'
