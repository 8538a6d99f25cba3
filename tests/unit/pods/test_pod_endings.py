"""How a pod ends: grace periods, deadlines, and what is freed."""

import gc

import pytest

from minik8s.api import resources as r
from minik8s.api.times import parse_timestamp
from minik8s.kubelet_fake.pods.log import Log
from minik8s.kubelet_fake.pods.sandbox import Sandbox
from minik8s.kubelet_fake.system.inodes import Disk
from tests.harness.kubelet import box
from tests.unit.pods.statuses import FOREVER, SERVER, first

pytestmark = pytest.mark.looptime


async def test_sidecars_stop_last_and_in_reverse(kubelet):
    def polite(name, **fields):
        return box("trap 'sleep 3; exit' TERM; sleep 9999 & wait", name, **fields)

    sidecars = [polite(name, restartPolicy="Always") for name in ("one", "two")]
    await kubelet.run(polite("main"), initContainers=sidecars)
    kubelet.delete()
    assert await kubelet.after(10) is None
    status = kubelet.api.written[-1]["status"]
    statuses = (*status["initContainerStatuses"], first(status))
    ends = [parse_timestamp(s["state"]["terminated"]["finishedAt"]) for s in statuses]
    assert [end - ends[-1] for end in ends] == [6, 3, 0]


async def test_a_sidecar_does_not_keep_a_task_from_succeeding(kubelet):
    sidecar = box(FOREVER, "proxy", restartPolicy="Always")
    status = await kubelet.run(box("true"), initContainers=[sidecar], restartPolicy="Never", wait=29)
    assert (status["phase"], (await kubelet.after(2))["phase"]) == ("Running", "Succeeded")


@pytest.mark.parametrize(
    ("container", "spec", "seconds", "code"),
    [
        (box(command=["sleep", "9999"]), {}, 30, 137),
        (box(command=["sleep", "9999"]), {"shareProcessNamespace": True}, 0, 143),
        (SERVER | {"lifecycle": {"preStop": {"sleep": {"seconds": 7}}}}, {}, 7, 0),
        (box(FOREVER, lifecycle={"preStop": {"exec": {"command": ["sleep", "99"]}}}), {}, 32, 137),
    ],
)
async def test_term_grace_kill(kubelet, container, spec, seconds, code):
    await kubelet.run(container, **spec)
    deleted = int(kubelet.clock.now())
    kubelet.delete()
    assert await kubelet.after(40) is None
    ending = first(kubelet.api.written[-1]["status"])["state"]["terminated"]
    assert (parse_timestamp(ending["finishedAt"]) - deleted, ending["exitCode"]) == (seconds, code)


async def test_a_second_delete_shortens_the_grace_period(kubelet):
    await kubelet.run(box(FOREVER))
    kubelet.delete()
    assert await kubelet.after(5)
    kubelet.delete(grace=3)
    assert await kubelet.after(4) is None


async def test_a_forced_delete_frees_everything_at_once(kubelet):
    await kubelet.run(box(FOREVER))
    namespace = kubelet.container().running.namespace
    kubelet.api.put(r.PODS, kubelet.pod(), "DELETED")
    await kubelet.after(0.1)
    assert (namespace.processes, list(kubelet.sandboxes)) == ({}, [])


async def test_a_deleted_pod_is_freed_without_the_cycle_collector(kubelet):
    def held():
        """Every disk that a container has written to counts, and so does its log."""
        return [
            obj for obj in gc.get_objects() if type(obj) in (Log, Sandbox) or (type(obj) is Disk and obj.used > 2**20)
        ]

    probe = {"exec": {"command": ["true"]}}
    busy = box("head -c 2000000 /dev/zero > /f; sleep 20 | cat & wait", "busy", livenessProbe=probe, startupProbe=probe)
    gc.collect()
    gc.disable()
    try:
        before = len(held())
        await kubelet.run(box(image="nginx", readinessProbe={"httpGet": {"port": 80}}), busy, wait=35)
        kubelet.delete()
        await kubelet.after(31)
        assert len(held()) == before
    finally:
        gc.enable()


async def test_a_deadline_fails_the_pod(kubelet):
    status = await kubelet.run(SERVER, activeDeadlineSeconds=60, wait=61)
    assert (status["phase"], status["reason"]) == ("Failed", "DeadlineExceeded")
