import asyncio

import pytest
from prometheus_client import REGISTRY

from minik8s.runtime.workqueue import LONGEST_BACKOFF, WorkQueue

pytestmark = pytest.mark.looptime


async def seconds_until_next(queue):
    began = asyncio.get_running_loop().time()
    queue.done(await queue.get())
    return round(asyncio.get_running_loop().time() - began, 3)


async def test_keys_merge_and_keep_their_order():
    queue = WorkQueue("merging")
    for key in "abab":
        queue.add(key)
    assert REGISTRY.get_sample_value("workqueue_depth", {"name": "merging"}) == 2
    assert REGISTRY.get_sample_value("workqueue_adds_total", {"name": "merging"}) == 2
    assert [await queue.get(), await queue.get(), len(queue)] == ["a", "b", 0]


async def test_a_key_at_work_comes_back_only_when_it_is_done():
    queue = WorkQueue("test")
    queue.add("a")
    await queue.get()
    queue.add("a")
    queue.add("a")
    assert len(queue) == 0
    queue.done("a")
    assert len(queue) == 1


async def test_the_shortest_delay_counts_and_only_once():
    queue = WorkQueue("test")
    for seconds in (30, 5, 60):
        queue.add_after("a", seconds)
    assert await seconds_until_next(queue) == 5
    await asyncio.sleep(100)
    assert len(queue) == 0


async def test_back_off_doubles_up_to_a_limit_and_is_forgotten():
    queue, delays = WorkQueue("test"), []
    for _ in range(20):
        queue.retry("a")
        delays.append(await seconds_until_next(queue))
    assert delays[:3] + delays[-1:] == [0.005, 0.01, 0.02, LONGEST_BACKOFF]
    queue.forget("a")
    queue.retry("a")
    assert await seconds_until_next(queue) == 0.005
