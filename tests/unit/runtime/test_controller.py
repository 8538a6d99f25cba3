"""The loop, its actions and its expectations, through the smallest controller that has children."""

import asyncio
import json

import httpx
import pytest

from minik8s.api import errors
from minik8s.api.objects import controller_reference, uid_of
from minik8s.api.resources import EVENTS, PODS, REPLICA_SETS
from minik8s.runtime.actions import Create, Delete, Event, Patch, Requeue, Rest, Together, update_status
from minik8s.runtime.clock import Clock
from minik8s.runtime.context import open_context
from minik8s.runtime.controller import Controller
from minik8s.runtime.informer import by_owner

pytestmark = pytest.mark.looptime


class Replicator(Controller):
    name, resource, owns = "replicator", REPLICA_SETS, (PODS,)

    async def reconcile(self, owner):
        pods = self.cache(PODS).find(by_owner, uid_of(owner))
        new = {"metadata": {"namespace": "default", "ownerReferences": [controller_reference(owner)]}}
        events = {"on_success": Event(owner, "Made", "made {name}"), "on_failure": Event(owner, "Failed", "{error}")}
        creates = [Create(PODS, new, **events)] * (owner["replicas"] - len(pods))
        return [Together(creates, slow_start=True), *(Delete(PODS, pod) for pod in pods[owner["replicas"] :])]


@pytest.fixture
def start(fake, background):
    async def run(kind):
        async with open_context(fake.client(), Clock()) as context:
            await kind(context).run()

    async def start(kind=Replicator):
        background(run(kind))
        await asyncio.sleep(1)

    return start


def sent(fake, method, plural="pods"):
    return [request for request in fake.requests if request.method == method and f"/{plural}" in request.url.path]


def planning(plan):
    class Planner(Controller):
        name, resource = "planner", REPLICA_SETS

        async def reconcile(self, obj):
            return plan(obj)

    return Planner


async def test_it_follows_its_objects_and_what_they_own(fake, start):
    fake.put(REPLICA_SETS, "web", replicas=2)
    await start()
    fake.remove(PODS, fake.all(PODS)[0]["metadata"]["name"])
    await asyncio.sleep(1)
    assert (len(fake.all(PODS)), len(sent(fake, "POST"))) == (2, 3)
    assert sent(fake, "POST")[0].headers["user-agent"].endswith(" actor/replicator")
    assert fake.all(EVENTS)[0]["message"] == "made generated-1"


@pytest.mark.parametrize(("before", "after", "method"), [(0, 3, "POST"), (3, 0, "DELETE")])
async def test_a_stale_cache_causes_no_second_write(fake, start, before, after, method):
    fake.put(REPLICA_SETS, "web", replicas=before)
    await start()

    def freeze_at_first_write(request):
        fake.frozen |= request.method == method

    fake.interfere = freeze_at_first_write
    for _ in range(2):  # the second change queues the key again
        fake.put(REPLICA_SETS, "web", replicas=after)
        await asyncio.sleep(0.0005)
    await asyncio.sleep(60)
    fake.interfere = lambda request: None
    fake.thaw()
    await asyncio.sleep(1)
    assert (len(sent(fake, method)), len(fake.all(PODS))) == (3, after)


async def test_a_deletion_that_a_restore_undid_unseen_is_done_again(fake, start):
    fake.put(REPLICA_SETS, "web", replicas=1)
    await start()
    snapshot = {key: obj for key, obj in fake.objects.items() if key[0] == "pods"}

    def freeze_at_the_deletion(request):
        fake.frozen |= request.method == "DELETE"

    fake.interfere = freeze_at_the_deletion
    fake.put(REPLICA_SETS, "web", replicas=0)
    await asyncio.sleep(1)
    fake.interfere = lambda request: None
    fake.objects |= snapshot
    fake.put(PODS, fake.all(PODS)[0]["metadata"]["name"], metadata=fake.all(PODS)[0]["metadata"])
    fake.compacted = len(fake.changes)
    fake.end_watches()
    fake.thaw()
    await asyncio.sleep(1)
    assert (len(sent(fake, "DELETE")), fake.all(PODS)) == (2, [])


async def test_a_create_whose_answer_was_lost_is_not_repeated(fake, start):
    def lose_the_answer(request):
        if request.method == "POST" and not fake.all(PODS):
            fake.frozen = True
            fake.put(PODS, "unseen", metadata=json.loads(request.content)["metadata"])
            raise httpx.ReadError("reset")

    fake.interfere = lose_the_answer
    fake.put(REPLICA_SETS, "web", replicas=1)
    await start()
    await asyncio.sleep(60)
    assert len(fake.all(PODS)) == 1


async def test_a_refusal_costs_one_request_a_try_and_is_recorded(fake, start):
    def over_quota(request):
        if request.method == "POST" and request.url.path.endswith("pods"):
            raise errors.forbidden(PODS, "", "exceeded quota")

    fake.interfere = over_quota
    fake.put(REPLICA_SETS, "web", replicas=100)
    await start()
    (event,) = fake.all(EVENTS)
    assert len(sent(fake, "POST")) == event["count"] == 8
    assert event["message"] == "pods is forbidden: exceeded quota"
    fake.interfere = lambda request: None
    await asyncio.sleep(5)
    assert len(fake.all(PODS)) == 100


async def test_a_fault_in_one_reconcile_is_logged_and_spares_other_keys(fake, start, caplog):
    fake.put(REPLICA_SETS, "broken")
    fake.put(REPLICA_SETS, "web", replicas=1)
    await start()
    assert len(fake.all(PODS)) == 1
    assert "default/broken: sync failed" in caplog.text


async def test_the_earliest_requeue_counts(fake, start):
    looks = []
    fake.put(REPLICA_SETS, "web")
    await start(planning(lambda obj: looks.append(obj) or [Requeue(100), Requeue(10)]))
    await asyncio.sleep(34)
    assert len(looks) == 4


async def test_an_equal_status_is_not_written_again(fake, start):
    fake.put(REPLICA_SETS, "web")
    await start(planning(lambda obj: update_status(REPLICA_SETS, obj, {"replicas": 1})))
    (request,) = sent(fake, "PUT", "replicasets")
    assert request.url.path.endswith("/web/status")


async def test_patches_and_deletes_name_the_uid_and_a_missing_object_counts_as_deleted(fake, start):
    pod = fake.put(PODS, "a")
    fake.put(REPLICA_SETS, "web")
    await start(planning(lambda _: [Patch(PODS, pod, {"spec": {}}), Delete(PODS, pod), Delete(PODS, pod)]))
    (patch,), (delete, _) = sent(fake, "PATCH"), sent(fake, "DELETE")
    assert json.loads(patch.content)["metadata"] == json.loads(delete.content)["preconditions"] == {"uid": "uid-1"}


async def test_a_deleted_object_is_not_looked_at_again(fake, start):
    gone = []

    class Patient(planning(lambda obj: [Requeue(3600)])):
        async def deleted(self, key):
            gone.append(key.name)
            return []

    fake.put(REPLICA_SETS, "web")
    await start(Patient)
    fake.remove(REPLICA_SETS, "web")
    await asyncio.sleep(7200)
    assert gone == ["web"]


async def test_a_resting_key_holds_no_worker(fake, start):
    seen = []
    for number in range(Controller.workers + 1):
        fake.put(REPLICA_SETS, f"web{number}")
    await start(planning(lambda obj: seen.append(obj["metadata"]["name"]) or [Rest(60)]))
    fake.put(REPLICA_SETS, "web0", replicas=1)
    await asyncio.sleep(1)
    assert len(seen) == len(set(seen)) == Controller.workers + 1
    await asyncio.sleep(60)
    assert seen[Controller.workers + 1 :] == ["web0"]
