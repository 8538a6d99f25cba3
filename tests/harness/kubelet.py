"""A kubelet in the test's own process, on a stand-in for the API server. Mark a test `looptime`, and time is free."""

import asyncio
import contextlib
import itertools
from collections import defaultdict

from minik8s.api import resources as r
from minik8s.api.errors import ApiError, not_found
from minik8s.api.objects import Key, clone, key_of, version_of
from minik8s.api.times import timestamp
from minik8s.kubelet_fake.images.catalogue import Catalogue
from minik8s.kubelet_fake.network.fabric import Network
from minik8s.kubelet_fake.nodes.hosts import Hosts
from minik8s.kubelet_fake.nodes.machine import Machine
from minik8s.kubelet_fake.pods.loop import PodLoop
from minik8s.kubelet_fake.pods.runtime import Runtime
from minik8s.kubelet_fake.pods.sandbox import Sandboxes
from minik8s.kubelet_fake.system.streams import Stream
from minik8s.kubelet_fake.volumes.disks import Disks
from minik8s.kubelet_fake.volumes.storage import Storage
from minik8s.runtime.clock import Clock
from minik8s.runtime.context import open_context
from tests.harness.machine import Capture, Result

EPOCH = 1_800_000_000
MACHINES = (Machine(1), Machine(2))


class Objects:
    """As much of a Client as the kubelet uses. It neither defaults nor validates."""

    def __init__(self, clock):
        self.stored, self.written, self.events, self.tokens = defaultdict(dict), [], [], 0
        self._clock, self._history, self._grown = clock, [], asyncio.Event()
        self._uids = itertools.count(1)

    def put(self, resource, obj, change="MODIFIED"):
        fresh = {"uid": f"uid-{next(self._uids)}"} | ({"namespace": "default"} if resource.namespaced else {})
        metadata = fresh | obj["metadata"] | {"resourceVersion": str(len(self._history) + 1)}
        obj = clone(obj | {"apiVersion": resource.api_version, "kind": resource.kind, "metadata": metadata})
        self.stored[resource][key_of(obj)] = obj
        if change == "DELETED":
            del self.stored[resource][key_of(obj)]
        self._history.append((resource, {"type": change, "object": obj}))
        self._grown.set()
        self._grown.clear()
        return obj

    def acting_as(self, _):
        return self

    async def list_all(self, resource, **_):
        return list(self.stored[resource].values()), len(self._history)

    async def watch(self, resource, _, **query):
        position = int(query["resourceVersion"])
        while True:
            news, position = self._history[position:], len(self._history)
            yield [event for its_resource, event in news if its_resource == resource]
            if position == len(self._history):
                await self._grown.wait()

    async def find(self, resource, key):
        return self.stored[resource].get(key)

    async def get(self, resource, key):
        if key not in self.stored[resource]:
            raise not_found(resource, key.name)
        return self.stored[resource][key]

    async def create(self, resource, obj, subresource=""):
        if subresource == "token":
            self.tokens += 1
            expiry = timestamp(self._clock.now() + obj["spec"]["expirationSeconds"])
            return {"status": {"token": f"token-{self.tokens}", "expirationTimestamp": expiry}}
        self.events.append(obj)
        return obj

    async def patch(self, _, key, patch):
        next(event for event in self.events if event["metadata"]["name"] == key.name).update(patch)

    async def update(self, resource, obj, _):
        if version_of(await self.get(resource, key_of(obj))) != version_of(obj):
            raise ApiError(409, "Conflict", "changed")
        self.written.append(obj)
        return self.put(resource, obj)

    async def delete(self, resource, key, _):
        return self.put(resource, await self.get(resource, key), "DELETED")


class Kubelet:
    """Hosts node01 and node02. A pod is named `web` unless the test says otherwise."""

    def __init__(self, folder=None, images=None):
        loop = asyncio.get_running_loop()
        self.clock = Clock(now=lambda: EPOCH + loop.time())
        self.api, self._folder, self._images = Objects(self.clock), folder, images
        for machine in MACHINES:
            self.api.put(r.NODES, machine.new_node(EPOCH))

    async def __aenter__(self):
        self.sandboxes, self.storage = Sandboxes(), Storage(Disks(self._folder))
        self.hosts = Hosts(MACHINES, self.api)
        self._task = asyncio.create_task(self._run())
        return self

    async def __aexit__(self, *_):
        self._task.cancel()
        with contextlib.suppress(asyncio.CancelledError):
            await self._task
        for sandbox in self.sandboxes:
            for container in sandbox.containers.values():
                if container.running:
                    container.running.kill()

    async def _run(self):
        async with open_context(self.api, self.clock) as context:
            runtime = Runtime(context, Network(context), Catalogue(self._images), self.storage)
            context.tasks.create_task(self.storage.disks.run())
            await PodLoop(runtime, self.hosts, self.sandboxes).run()

    async def restart(self):
        await self.__aexit__()
        await self.__aenter__()

    async def run(self, *containers, name="web", wait=1, metadata=None, **spec):
        """Returns the pod's status after `wait` seconds."""
        metadata = {"name": name, "generation": 1} | (metadata or {})
        spec = {"nodeName": "node01", "containers": containers} | spec
        self.api.put(r.PODS, {"metadata": metadata, "spec": spec, "status": {"phase": "Pending"}})
        return await self.after(wait, name)

    async def after(self, seconds, name="web"):
        await asyncio.sleep(seconds)
        return (self.pod(name) or {}).get("status")

    def pod(self, name="web"):
        return self.api.stored[r.PODS].get(Key("default", name))

    def change(self, name="web", **parts):
        pod = self.pod(name)
        self.api.put(r.PODS, pod | {part: pod[part] | fields for part, fields in parts.items()})

    def delete(self, name="web", grace=30):
        ending = {"deletionTimestamp": timestamp(self.clock.now() + grace), "deletionGracePeriodSeconds": grace}
        self.change(name, metadata=ending)

    def container(self, container="main", name="web"):
        return self.sandboxes.get(Key("default", name)).containers[container]

    def log(self, container="main", name="web", previous=False):
        return b"".join(line.text for line in self.container(container, name).log(previous).lines).decode()

    async def execute(self, *argv, container="main", name="web"):
        stdout, stderr = Capture(), Capture()
        process = await self.container(container, name).running.execute(argv, {0: Stream(), 1: stdout, 2: stderr})
        code = await process.wait()
        return Result(stdout.text, stderr.text, code)

    def reasons(self):
        return [event["reason"] for event in self.api.events]

    def messages(self, reason):
        return [event["message"] for event in self.api.events if event["reason"] == reason]


def box(script=None, name="main", image="busybox", **fields):
    """A container that runs a shell script, or else its image's own command."""
    return {"name": name, "image": image} | ({"command": ["sh", "-c", script]} if script else {}) | fields
