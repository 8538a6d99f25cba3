"""An API server in memory, behind a real Client. It knows versions, conflicts and watches, and nothing else."""

import asyncio
import itertools
import json

import httpx
import pytest

from minik8s.api import errors
from minik8s.api.resources import CONFIG_MAPS
from minik8s.runtime.client import Client


class FakeServer:
    def __init__(self):
        self.objects, self.changes, self.requests = {}, [], []
        self.compacted, self.frozen = 0, False
        """A frozen server accepts writes, and holds them back from its watches."""
        self.interfere = lambda request: None
        """May raise an ApiError or an httpx error, in place of the answer."""
        self._news, self._uids, self._watch_epoch = asyncio.Event(), itertools.count(1), 0

    def client(self):
        return Client(httpx.MockTransport(self._answer), "https://server.invalid", "test")

    def put(self, resource, name, namespace="default", metadata=None, **fields):
        obj = {"apiVersion": resource.api_version, "kind": resource.kind, **fields}
        return self._store(
            resource.plural, obj | {"metadata": {"name": name, "namespace": namespace, **(metadata or {})}}
        )

    def remove(self, resource, name, namespace="default"):
        return self._remove((resource.plural, namespace, name))

    def all(self, resource):
        return [obj for key, obj in self.objects.items() if key[0] == resource.plural]

    def thaw(self):
        self.frozen = False
        self._announce()

    def end_watches(self):
        self._watch_epoch += 1
        self._announce()

    def _announce(self):
        self._news.set()
        self._news = asyncio.Event()

    def _record(self, plural, type_, obj):
        obj = obj | {"metadata": obj["metadata"] | {"resourceVersion": str(len(self.changes) + 1)}}
        self.changes.append((plural, {"type": type_, "object": obj}))
        self._announce()
        return obj

    def _store(self, plural, obj):
        old = self.objects.get(key := (plural, obj["metadata"]["namespace"], obj["metadata"]["name"]))
        uid = old["metadata"]["uid"] if old else f"uid-{next(self._uids)}"
        obj = obj | {"metadata": obj["metadata"] | {"uid": uid}}
        self.objects[key] = self._record(plural, "MODIFIED" if old else "ADDED", obj)
        return self.objects[key]

    def _remove(self, key):
        return self._record(key[0], "DELETED", self.objects.pop(key))

    async def _answer(self, request):
        self.requests.append(request)
        await asyncio.sleep(0.001)
        try:
            self.interfere(request)
            if "watch" in request.url.params:
                since, plural = int(request.url.params["resourceVersion"]), request.url.path.rpartition("/")[2]
                return httpx.Response(200, content=self._watch(plural, since))
            return httpx.Response(200, json=self._act(request))
        except errors.ApiError as error:
            return httpx.Response(error.code, json=error.status())

    def _act(self, request):
        if "/namespaces/" not in request.url.path:
            items = [obj for key, obj in self.objects.items() if request.url.path.endswith(key[0])]
            return {"items": items, "metadata": {"resourceVersion": str(len(self.changes))}}
        namespace, plural, *rest = request.url.path.partition("/namespaces/")[2].split("/")
        body = json.loads(request.content or "null")
        name = rest[0] if rest else body["metadata"].get("name") or f"generated-{len(self.changes)}"
        old = self.objects.get(key := (plural, namespace, name))
        if request.method == "POST":
            if old:
                raise errors.already_exists(CONFIG_MAPS, name)
            return self._store(plural, body | {"metadata": body["metadata"] | {"name": name}})
        if old is None:
            raise errors.not_found(CONFIG_MAPS, name)
        if request.method == "PUT" and body["metadata"]["resourceVersion"] != old["metadata"]["resourceVersion"]:
            raise errors.conflict(CONFIG_MAPS, name, "the object has been modified")
        if request.method == "DELETE":
            return self._remove(key)
        return old if request.method == "GET" else self._store(plural, old | body | {"metadata": old["metadata"]})

    async def _watch(self, plural, since):
        if since < self.compacted:
            yield json.dumps({"type": "ERROR", "object": errors.expired("too old").status()}).encode() + b"\n"
            return
        epoch = self._watch_epoch
        while epoch == self._watch_epoch:
            if self.frozen or since == len(self.changes):
                await self._news.wait()
                continue
            (about, event), since = self.changes[since], since + 1
            if about == plural:
                yield json.dumps(event).encode() + b"\n"


@pytest.fixture
def fake():
    return FakeServer()


@pytest.fixture
async def background():
    """Starts tasks that end with the test."""
    tasks = []

    def start(job):
        tasks.append(asyncio.create_task(job))
        return tasks[-1]

    yield start
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)
