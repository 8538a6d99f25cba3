"""Probes and hooks."""

import pytest

from minik8s.api.times import parse_timestamp
from tests.harness.kubelet import EPOCH, box
from tests.unit.pods.statuses import FOREVER, SERVER, condition, first, state

pytestmark = pytest.mark.looptime


async def test_post_start_holds_back_later_containers(kubelet):
    hooked = box(FOREVER, lifecycle={"postStart": {"exec": {"command": ["sh", "-c", "sleep 5; touch /done"]}}})
    assert state(await kubelet.run(hooked, SERVER | {"name": "second"}, wait=4)) == "ContainerCreating"
    assert kubelet.reasons().count("Started") == 1
    assert condition(await kubelet.after(2), "Ready")["status"] == "True"
    assert (await kubelet.execute("cat", "/done")).code == 0


async def test_a_failed_post_start_kills_the_container(kubelet):
    status = await kubelet.run(SERVER | {"lifecycle": {"postStart": {"exec": {"command": ["no"]}}}}, wait=5)
    assert (state(status), kubelet.messages("Killing")) == ("CrashLoopBackOff", ["FailedPostStartHook"])


async def test_readiness_follows_its_probe(kubelet):
    probe = {"exec": {"command": ["cat", "/ok"]}, "periodSeconds": 2, "successThreshold": 2}
    seen = [first(await kubelet.run(box(FOREVER, readinessProbe=probe)))["ready"]]
    await kubelet.execute("touch", "/ok")
    seen += [first(await kubelet.after(2))["ready"] for _ in range(2)]
    await kubelet.execute("rm", "/ok")
    seen += [first(await kubelet.after(2))["ready"] for _ in range(3)]
    assert seen == [False, False, True, True, True, False]
    assert kubelet.messages("Unhealthy") == [
        "Readiness probe failed: cat: can't open '/ok': No such file or directory\n"
    ]


@pytest.mark.parametrize(
    ("handler", "complaint"),
    [
        ({"httpGet": {"port": "http"}}, None),
        ({"tcpSocket": {"port": 8080}}, None),
        ({"grpc": {"port": 8080}}, None),
        ({"httpGet": {"port": 81, "path": "/a"}}, 'Get "http://{}:81/a": dial tcp {}:81: connect: connection refused'),
        ({"tcpSocket": {"port": 81}}, "dial tcp {}:81: connect: connection refused"),
        ({"exec": {"command": ["sleep", "5"]}}, 'command timed out: "sleep 5" timed out after 1s'),
    ],
)
async def test_a_failing_liveness_probe_restarts_the_container(kubelet, handler, complaint):
    ports = [{"name": "http", "containerPort": 8080}]
    status = await kubelet.run(box(image="tomcat", ports=ports, livenessProbe=handler), wait=25)
    assert first(status)["restartCount"] == bool(complaint)
    expected = [f"Liveness probe failed: {complaint.replace('{}', status['podIP'])}"] if complaint else []
    assert kubelet.messages("Unhealthy") == expected
    assert kubelet.messages("Killing") == ["Container main failed liveness probe, will be restarted"] * len(expected)


async def test_a_startup_probe_holds_off_the_others(kubelet):
    check = {"exec": {"command": ["cat", "/up"]}}
    slow = box(f"sleep 50; touch /up; {FOREVER}", startupProbe=check | {"failureThreshold": 9}, livenessProbe=check)
    assert first(await kubelet.run(slow, wait=45))["started"] is False
    status = first(await kubelet.after(60))
    assert (status["started"], status["ready"], status["restartCount"]) == (True, True, 0)


async def test_readiness_is_restored_and_nothing_else_moves(kubelet):
    before = await kubelet.run(SERVER, wait=60)
    marked = [c | {"status": "False"} if c["type"] == "Ready" else c for c in before["conditions"]]
    kubelet.change(status={"conditions": marked})
    after = await kubelet.after(1)
    (changed,) = (c for c in after["conditions"] if c not in before["conditions"])
    assert (changed["type"], changed["status"]) == ("Ready", "True")
    assert parse_timestamp(changed["lastTransitionTime"]) >= EPOCH + 60


async def test_a_stopped_node_neither_probes_nor_restarts(kubelet):
    await kubelet.run(box("sleep 10"), SERVER | {"name": "sick", "livenessProbe": {"tcpSocket": {"port": 1}}})
    host, writes = kubelet.hosts.get("node01"), len(kubelet.api.written)
    kubelet.hosts.set_running(host, False)
    await kubelet.after(100)
    assert (len(kubelet.api.written), bool(kubelet.container("sick").running)) == (writes, True)
    kubelet.hosts.set_running(host, True)
    assert first(await kubelet.after(1))["restartCount"] == 1
