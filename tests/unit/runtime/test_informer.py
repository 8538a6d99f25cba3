import asyncio
import random

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from minik8s.api import errors
from minik8s.api.objects import Key, key_of, name_of
from minik8s.api.resources import PODS
from minik8s.runtime.informer import Cache, Informer, Informers, _share

pytestmark = pytest.mark.looptime


def by_colour(obj):
    return obj["colours"]


@given(st.lists(st.tuples(st.sampled_from("abc"), st.none() | st.lists(st.sampled_from("rgb")), st.booleans())))
def test_an_index_always_agrees_with_a_scan(steps):
    cache = Cache()
    for name, colours, look in [*steps, ("a", None, True)]:
        obj = None if colours is None else {"metadata": {"name": name, "uid": name}, "colours": colours}
        cache.store(Key("", name), obj)
        for colour in "rgb" if look else ():
            scanned = [obj for obj in cache.all() if colour in obj["colours"]]
            assert sorted(cache.find(by_colour, colour), key=name_of) == sorted(scanned, key=name_of)


def test_a_failing_handler_does_not_blind_the_next():
    cache, seen, obj = Cache(), [], {"metadata": {"name": "a", "uid": "1"}}
    cache.subscribe(lambda old, new: 1 / 0)
    cache.subscribe(lambda old, new: seen.append(new))
    cache.store(Key("", "a"), obj)
    assert seen == [obj]


@pytest.fixture
def follow(fake, background):
    async def start():
        informer, seen = Informer(fake.client(), PODS), []
        informer.subscribe(
            lambda old, new: seen.append((old and old["metadata"]["uid"], new and new["metadata"]["uid"]))
        )
        background(informer.run())
        await asyncio.sleep(1)
        return informer, seen

    return start


def lists(fake):
    return sum("watch" not in request.url.params for request in fake.requests)


async def test_it_lists_once_and_then_resumes_its_watch(fake, follow):
    fake.put(PODS, "a", metadata={"managedFields": [{}]})
    informer, seen = await follow()
    assert "managedFields" not in informer.get(Key("default", "a"))["metadata"]
    fake.end_watches()
    fake.put(PODS, "a")
    fake.remove(PODS, "a")
    await asyncio.sleep(1)
    assert seen == [(None, "uid-1"), ("uid-1", "uid-1"), ("uid-1", None)]
    assert (lists(fake), informer.version) == (1, 3)


async def test_after_a_410_it_reports_just_what_it_missed(fake, follow):
    for name in ("same", "gone", "reborn"):
        fake.put(PODS, name)
    _, seen = await follow()
    seen.clear()
    fake.end_watches()
    fake.remove(PODS, "gone")
    fake.remove(PODS, "reborn")
    fake.put(PODS, "reborn")
    fake.compacted = len(fake.changes)
    await asyncio.sleep(1)
    assert seen == [("uid-2", None), ("uid-3", None), (None, "uid-4")]


async def test_refresh_does_not_wait_for_a_silent_watch(fake, follow):
    informer, _ = await follow()
    fake.frozen = True
    pod = fake.put(PODS, "a")
    await asyncio.wait_for(informer.refresh(), 1)
    assert informer.all() == [pod]


@pytest.mark.parametrize("seed", range(10))
async def test_it_converges_whatever_goes_wrong(fake, follow, seed):
    chance, (informer, _) = random.Random(seed), await follow()

    def flaky(request):
        if chance.random() < 0.3:
            raise httpx.ReadError("reset")

    fake.interfere = flaky
    for _ in range(100):
        name = chance.choice("abcde")
        exists = ("pods", "default", name) in fake.objects
        (fake.remove if exists and chance.random() < 0.5 else fake.put)(PODS, name)
        if chance.random() < 0.2:
            fake.compacted = chance.choice([fake.compacted, len(fake.changes)])
            fake.end_watches()
        await asyncio.sleep(chance.choice([0, 0.001, 0.1]))
    await asyncio.sleep(60)
    assert sorted(informer.all(), key=key_of) == sorted(fake.all(PODS), key=key_of)


def test_sharing_equal_parts_changes_no_value():
    def pod(name):
        return {"metadata": {"name": name}, "spec": {"containers": [{"image": ["a"], "mount": name}], "other": [[1]]}}

    first, second = pod("first"), pod("second")
    _share(second, first)
    assert (first, second) == (pod("first"), pod("second"))
    assert second["spec"]["other"] is first["spec"]["other"]
    assert second["spec"]["containers"][0]["image"] is first["spec"]["containers"][0]["image"]


async def test_one_for_a_custom_resource_ends_with_its_definition(fake):
    def not_served(request):
        raise errors.not_found(PODS, "")

    fake.put(PODS, "a")
    async with asyncio.timeout(60), asyncio.TaskGroup() as tasks:
        informers = Informers(fake.client(), tasks)
        first = informers.get(PODS, while_served=True)
        await first.synced.wait()
        await asyncio.sleep(1)
        fake.interfere = not_served
        fake.end_watches()
        await asyncio.sleep(1)
        assert (first.all(), informers.running(PODS)) == ([], None)
        fake.interfere = lambda request: None
        second = informers.get(PODS, while_served=True)
        await second.synced.wait()
        assert len(second.all()) == 1
        informers.stop(PODS)
