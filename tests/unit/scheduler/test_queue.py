import asyncio

import pytest

from minik8s.api.objects import name_of
from minik8s.scheduler.framework import Change
from minik8s.scheduler.observer import Observer
from minik8s.scheduler.queue import SchedulingQueue
from tests.harness.scheduling import node

pytestmark = pytest.mark.looptime


async def drain(queue):
    """All that becomes ready within an hour."""
    names = []
    try:
        while True:
            names.append(name_of((await asyncio.wait_for(queue.pop(), 3600)).info.pod))
    except TimeoutError:
        return names


async def refused(queue, *changes):
    entry = await queue.pop()
    queue.listen(entry, changes)
    return entry


async def test_priority_goes_first_and_then_arrival(world):
    queue = SchedulingQueue()
    for name, priority in (("a", 0), ("b", 5), ("c", 0), ("d", 5), ("gone", 9)):
        queue.add(last := world.pod(name, priority=priority))
    queue.remove(last.uid)
    assert await drain(queue) == ["b", "d", "a", "c"]


async def test_a_waiting_pod_is_tried_again_only_for_a_change_that_may_help(world):
    queue = SchedulingQueue()
    queue.add(world.pod())
    queue.rest(await refused(queue, Change.POD_LEFT))
    queue.notify(Change.POD_CAME)
    assert await drain(queue) == []
    queue.notify(Change.POD_LEFT)
    queue.notify(Change.POD_LEFT)
    assert await drain(queue) == ["new"]


async def test_a_change_during_a_try_is_not_lost(world):
    queue = SchedulingQueue()
    queue.add(world.pod())
    entry = await refused(queue, Change.NODE)
    queue.notify(Change.NODE)
    assert await drain(queue) == []
    queue.rest(entry)
    assert await drain(queue) == ["new"]


async def test_statuses_wake_no_pod_but_new_labels_do(world):
    queue = SchedulingQueue()
    observer, machine = Observer("ours", world.cluster, queue), node("a")
    running, waiting = world.pod("running", nodeName="a").pod, world.pod("waiting", schedulerName="ours").pod
    observer.node_changed(None, machine)
    observer.pod_changed(None, running)
    observer.pod_changed(None, waiting)
    queue.rest(await refused(queue, *Change))

    observer.node_changed(machine, machine | {"status": machine["status"] | {"conditions": []}})
    for pod in (running, waiting):
        observer.pod_changed(pod, pod | {"status": {"message": "news"}})
    assert await drain(queue) == []

    for pod in (running, waiting):
        observer.pod_changed(pod, pod | {"metadata": pod["metadata"] | {"labels": {"new": "label"}}})
        assert await drain(queue) == ["waiting"]
        queue.listen(entry := queue.entries[waiting["metadata"]["uid"]], list(Change))
        queue.rest(entry)
