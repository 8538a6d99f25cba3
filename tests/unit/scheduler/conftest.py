import collections
import itertools

import pytest

from minik8s.api.objects import key_of
from minik8s.runtime.informer import Cache
from minik8s.scheduler.cache import Cluster
from minik8s.scheduler.placement import Attempt
from minik8s.scheduler.pod_info import PodInfo
from tests.harness import scheduling
from tests.harness.manifests import pod


class World:
    """A scheduler's cache, filled by hand."""

    def __init__(self):
        self.caches, self._serial = collections.defaultdict(Cache), itertools.count(1)
        self.cluster = Cluster(self.caches.__getitem__)

    def stamped(self, obj, namespace="default"):
        number = str(next(self._serial))
        metadata = {"namespace": namespace, "uid": number, "resourceVersion": number} | obj["metadata"]
        return {"apiVersion": "v1", "kind": "Any", "status": {}} | obj | {"metadata": metadata}

    def store(self, resource, obj):
        obj = self.stamped(obj, "default" if resource.namespaced else "")
        self.caches[resource].store(key_of(obj), obj)

    def node(self, name, labels=None, size=None, **spec):
        self.cluster.set_node(scheduling.node(name, labels, size, **spec))

    def pod(self, name="new", app=None, on=None, requests=None, metadata=None, **spec):
        obj = pod(name, app and {"app": app}, containers=[scheduling.container(**requests or {})], **spec)
        obj["metadata"] |= metadata or {}
        info = PodInfo(self.stamped(obj))
        if on:
            self.cluster.place(info, on)
        return info

    def feasible(self, info):
        return sorted(node.name for node in Attempt(info, self.cluster).feasible_nodes())

    def best(self, info):
        return Attempt(info, self.cluster).best_node().name


@pytest.fixture
def world():
    return World()
