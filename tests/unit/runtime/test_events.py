import asyncio

import httpx
import pytest

from minik8s.api.resources import EVENTS, PODS
from minik8s.runtime.clock import Clock
from minik8s.runtime.events import BURST, LONGEST_WAIT, REFILL_SECONDS, EventRecorder, Source
from minik8s.runtime.lull import SHORTEST, Lull

pytestmark = pytest.mark.looptime


@pytest.fixture
def record(fake, background):
    recorder, pod = None, fake.put(PODS, "web")

    async def record(*messages, **options):
        nonlocal recorder
        if recorder is None:
            recorder = EventRecorder(Clock(speed=10, now=asyncio.get_running_loop().time), Lull())
            background(recorder.run())
        for message in messages:
            recorder.record(fake.client(), Source("kubelet", "node01"), pod, "Said", str(message), **options)
        await asyncio.sleep(2)
        return [(event["message"], event["count"]) for event in fake.all(EVENTS)]

    return record


async def test_a_repeat_raises_the_count(fake, record):
    assert await record("a", "b", "a", warning=True) == [("a", 2), ("b", 1)]
    event = fake.all(EVENTS)[0]
    assert (event["type"], event["involvedObject"]["uid"], event["source"]["host"]) == ("Warning", "uid-1", "node01")


async def test_an_expired_event_is_made_again(fake, record):
    await record("a")
    fake.remove(EVENTS, fake.all(EVENTS)[0]["metadata"]["name"])
    assert await record("a") == [("a", 2)]


async def test_a_flood_is_cut_short_until_simulated_time_has_passed(record):
    assert len(await record(*range(100))) == BURST
    await asyncio.sleep(REFILL_SECONDS / 10)
    assert len(await record("x", "y")) == BURST + 1


async def test_events_outlast_an_outage(fake, record):
    def refuse(request):
        raise httpx.ConnectError("refused")

    fake.interfere = refuse
    assert await record("a", "b") == []
    fake.interfere = lambda request: None
    assert await record() == [("a", 1), ("b", 1)]


@pytest.mark.parametrize(("busy_for", "sent_after"), [(0, SHORTEST), (1, 1 + SHORTEST), (60, LONGEST_WAIT)])
async def test_events_give_way_to_other_writes_but_not_for_ever(fake, background, busy_for, sent_after):
    now = asyncio.get_running_loop().time
    recorder, began = EventRecorder(Clock(), lull := Lull()), now()
    background(recorder.run())
    recorder.record(fake.client(), Source("kubelet"), fake.put(PODS, "web"), "Said", "")
    while not fake.all(EVENTS):
        if now() - began < busy_for:
            lull.interrupt()
        await asyncio.sleep(SHORTEST / 5)
    assert now() - began == pytest.approx(sent_after, abs=SHORTEST / 2)
