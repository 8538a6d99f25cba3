import re

from minik8s.api.objects import dig
from minik8s.api.pods import is_finished
from minik8s.api.resources import PODS
from tests.harness.waiting import eventually

ONCE = {"restartPolicy": "Never"}


def test_options_choose_the_part_of_the_log(kubectl, run_pod):
    run_pod("a", "echo one; echo two >&2; echo three", until=is_finished, spec=ONCE)
    assert kubectl("logs", "a") == kubectl("logs", "a", "--since=1h") == "one\ntwo\nthree"
    assert kubectl("logs", "a", "--limit-bytes=6") == "one\ntw"
    assert kubectl("logs", "a", "--since-time=2999-01-01T00:00:00Z") == ""
    assert re.fullmatch(r"[-\d]{10}T[:\d]{8}\.\d{9}Z three", kubectl("logs", "a", "--tail=1", "--timestamps"))


def test_labels_and_all_containers(kubectl, run_pod):
    init = {"name": "init", "image": "busybox", "command": ["echo", "first"]}
    run_pod("a", "echo second", until=is_finished, spec=ONCE | {"initContainers": [init]})
    run_pod("b", "echo third", until=is_finished, spec=ONCE)
    lines = kubectl("logs", "-l", "tier=test", "--all-containers", "--prefix").splitlines()
    assert sorted(lines) == ["[pod/a/init] first", "[pod/a/main] second", "[pod/b/main] third"]


def test_follow_shows_lines_as_they_come_and_ends_with_the_container(kubectl, spawn, run_pod):
    run_pod("a", "echo before; until [ -e /tmp/go ]; do sleep 1; done; echo after; sleep 20", spec=ONCE)
    logs = spawn("logs", "-f", "a")
    assert logs.stdout.readline() == b"before\n"
    kubectl("exec", "a", "--", "sh", "-c", ": > /tmp/go")
    assert (logs.stdout.read(), logs.wait()) == (b"after\n", 0)


def test_previous_is_the_run_before(kubectl, attempt, run_pod):
    def restarted(pod):
        return any(s["restartCount"] and s["ready"] for s in dig(pod, "status", "containerStatuses", default=()))

    script = "[ -e /v/ran ] && { echo second; sleep 100000; }; : > /v/ran; echo first; exit 1"
    mounts, volumes = [{"name": "v", "mountPath": "/v"}], [{"name": "v", "emptyDir": {}}]
    run_pod("a", script, until=restarted, spec={"volumes": volumes}, volumeMounts=mounts)
    assert kubectl("logs", "a", "--previous") == "first"
    eventually(lambda: kubectl("logs", "a") == "second")
    run_pod("b")
    assert 'previous terminated container "main" in pod "b" not found' in attempt("logs", "b", "-p").stderr


def test_a_container_that_has_not_started_says_why(api, run_pod):
    run_pod("a", image="ngnix", until=lambda pod: "ImagePull" in str(pod["status"]))
    status = api.refused("GET", api.path(PODS, "a", "log"))
    assert status["code"] == 400
    assert status["message"].startswith('container "main" in pod "a" is waiting to start: ')
