"""A controller in back-off, woken by a change to what held it up."""

import asyncio
from types import SimpleNamespace

import pytest

from controllers.workloads.replicaset import ReplicaSetController
from minik8s.api import errors
from minik8s.api.resources import PODS, REPLICA_SETS, RESOURCE_QUOTAS
from minik8s.runtime.clock import Clock
from minik8s.runtime.context import open_context

pytestmark = pytest.mark.looptime


@pytest.mark.parametrize(("namespace", "tries"), [("default", 1), ("other", 0)])
async def test_a_refused_replica_set_tries_again_when_its_quota_changes(fake, background, namespace, tries):
    refused = []

    def over_quota(request):
        if request.method == "POST" and request.url.path.endswith("pods"):
            refused.append(request)
            raise errors.forbidden(PODS, "", "exceeded quota")

    async def run():
        async with open_context(fake.client(), Clock()) as context:
            await ReplicaSetController(context, SimpleNamespace(concurrent_replicaset_syncs=1)).run()

    labels = {"app": "web"}
    spec = {
        "replicas": 1,
        "selector": {"matchLabels": labels},
        "template": {"metadata": {"labels": labels}, "spec": {}},
    }
    status = {"replicas": 0, "observedGeneration": 1, "conditions": [{"type": "ReplicaFailure", "status": "True"}]}
    fake.interfere = over_quota
    fake.put(REPLICA_SETS, "web", metadata={"generation": 1}, spec=spec, status=status)
    background(run())
    await asyncio.sleep(100)
    refused.clear()
    fake.put(RESOURCE_QUOTAS, "allowance", namespace)
    await asyncio.sleep(1)
    assert len(refused) == tries
