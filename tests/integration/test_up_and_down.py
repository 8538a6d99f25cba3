"""The life of a supervised cluster: stops, restarts and crashes."""

import os
import signal
import sys
from pathlib import Path

import pytest

from minik8s.api.conditions import is_true
from minik8s.api.nodes import taints_of
from minik8s.api.objects import name_of
from minik8s.api.resources import CONFIG_MAPS, LEASES, NODES, PODS
from minik8s.cluster.home import Home
from minik8s.cluster.locks import holder
from minik8s.cluster.ports import free_port
from tests.harness.manifests import pod
from tests.harness.supervised import Supervised
from tests.harness.waiting import eventually

# Were a new process to wait out the old lease, it would outlast every test's patience.
LONG_LEASES = [f"--{name}-flag=leader-elect-lease-duration=1h" for name in ("controller-manager", "scheduler")]


@pytest.fixture
def own(tmp_path):
    with Supervised(tmp_path) as cluster:
        yield cluster


def living(cluster):
    return {path.stem for path in Home(cluster.home).run.glob("*.pid") if holder(path)}


def roll_out(cluster, name):
    cluster.kubectl("create", "deployment", name, "--image=nginx")
    cluster.kubectl("rollout", "status", f"deployment/{name}", "--timeout=60s")


def test_up_returns_a_usable_cluster_and_down_keeps_it(tmp_path):
    with Supervised(tmp_path, "--nodes=3", "--speed=2") as cluster:
        nodes = {name_of(node): node for node in cluster.api.list(NODES)}
        assert all(is_true(node, "Ready") for node in nodes.values())
        assert {name: len(taints_of(node)) for name, node in nodes.items()} == {
            "controlplane": 1, "node01": 0, "node02": 0, "node03": 0
        }  # fmt: skip
        created, before = cluster.api.create(PODS, pod("kept")), cluster.status()
        assert cluster.minik8s("kubeconfig") == str(cluster.kubeconfig)
        assert {path.stat().st_mode & 0o077 for path in cluster.home.rglob("*")} == {0}

        assert "is stopped" in cluster.minik8s("down")
        assert living(cluster) == set()
        assert cluster.attempt("status").returncode == 1
        assert "is not running" in cluster.minik8s("down")

        assert "with 3 workers" in cluster.minik8s("up")
        assert cluster.api.get(PODS, "kept")["metadata"]["uid"] == created["metadata"]["uid"]
        assert (cluster.status()["server"], cluster.status()["speed"]) == (before["server"], 2)

        cluster.minik8s("down", "--delete")
        assert not cluster.home.exists()


def test_after_kill_9_of_everything_all_is_there_and_no_lease_is_waited_out(tmp_path):
    with Supervised(tmp_path, *LONG_LEASES) as cluster:
        roll_out(cluster, "before")
        pids = cluster.pids()
        acknowledged = [cluster.api.create(CONFIG_MAPS, {"metadata": {"name": f"c{n:02}"}}) for n in range(20)]
        os.killpg(pids["supervisor"], signal.SIGKILL)
        cluster.minik8s("up")
        assert [cluster.api.get(CONFIG_MAPS, name_of(obj)) for obj in acknowledged] == acknowledged
        roll_out(cluster, "after")


def test_no_component_outlives_a_killed_supervisor(own):
    assert len(living(own)) == 5
    os.kill(own.pids()["supervisor"], signal.SIGKILL)
    eventually(lambda: not living(own))


def test_stale_pid_files_get_no_stranger_killed(own):
    own.minik8s("down")
    for path in Home(own.home).run.glob("*.pid"):
        path.write_text(f"{os.getpid()}\n")
    assert "is not running" in own.minik8s("down")
    assert "is up" in own.minik8s("up")


def test_of_several_ups_at_once_one_starts_the_cluster(tmp_path):
    cluster = Supervised(tmp_path)
    try:
        outputs = [process.communicate()[0] for process in [cluster.popen("up") for _ in range(3)]]
        assert sorted(output.partition(":")[0] for output in outputs) == [
            *["minik8s is already running"] * 2,
            "minik8s is up",
        ]
        assert cluster.log("supervisor").count("started the apiserver") == 1
    finally:
        cluster.minik8s("down")


def test_an_up_that_was_killed_is_finished_by_the_next(tmp_path):
    cluster = Supervised(tmp_path)
    with cluster.popen("up") as first:
        eventually(lambda: "supervisor" in living(cluster))
        first.kill()
    with cluster:
        assert cluster.api.create(PODS, pod("at-once"))["spec"]["serviceAccountName"] == "default"


def test_new_options_restart_only_what_they_concern(own):
    before = own.pids()
    own.minik8s("up", "--nodes=1", "--scheduler-flag=v=4")
    assert {name for name, pid in own.pids().items() if pid != before[name]} == {"scheduler", "kubelet"}
    assert [name_of(node) for node in own.api.list(NODES)] == ["controlplane", "node01"]

    own.minik8s("up", "--reset-flags", f"--port={(port := free_port())}")
    assert own.status()["components"]["scheduler"]["flags"] == {}
    assert f"127.0.0.1:{port}" in own.kubectl("config", "view")
    roll_out(own, "moved")


def test_up_returns_whatever_the_user_has_switched_off(tmp_path):
    with Supervised(tmp_path, "--controller-manager-flag=controllers=*,-nodelifecycle,-serviceaccount") as cluster:
        cluster.minik8s("stop", "node/node01")
        cluster.minik8s("stop", "scheduler")
        cluster.minik8s("down")
        done = cluster.attempt("up")
        assert (done.returncode, done.stderr.count("note:")) == (0, 3), done.stderr
        for words in ("start scheduler", "start node/node01", "--controllers=*,-nodelifecycle"):
            assert words in done.stderr


def test_a_manager_started_by_hand_waits_for_the_supervised_one(own):
    def lease_holder():
        return own.api.within("kube-system").get(LEASES, "kube-controller-manager")["spec"]["holderIdentity"]

    supervised = lease_holder()
    with own.popen("controller-manager", f"--kubeconfig={own.kubeconfig}") as second:
        try:
            assert f"it is held by {supervised}" in second.stderr.readline()
            own.minik8s("stop", "controller-manager")
            assert "became the leader" in second.stderr.readline()
        finally:
            second.terminate()
    assert (second.returncode, lease_holder()) == (0, "")


def test_a_failed_start_is_explained_and_leaves_no_process(tmp_path):
    cluster = Supervised(tmp_path)
    with Home(cluster.home).locked():
        (cluster.home / "data/apiserver").mkdir(parents=True)
        (cluster.home / "data/apiserver/state.db").write_text("this is no database" * 100)
    message = cluster.refusal("up")
    assert "the apiserver exited with code 1" in message
    assert "state.db" in message
    assert living(cluster) == set()


@pytest.mark.skipif(sys.platform != "linux", reason="it is what every other test does there")
def test_it_also_runs_without_shared_memory_as_on_macos(tmp_path):
    switch = "import minik8s.cluster.child as child\nchild.SHARES_MEMORY = False\n"
    (tmp_path / "sitecustomize.py").write_text(switch)
    cluster = Supervised(tmp_path)
    try:
        cluster.minik8s("up", env={"PYTHONPATH": str(tmp_path)})
        pids = cluster.pids()
        assert "minik8s.cluster.child" in Path(f"/proc/{pids['scheduler']}/cmdline").read_text()
        os.kill(pids["supervisor"], signal.SIGKILL)
        eventually(lambda: not living(cluster))
    finally:
        cluster.minik8s("down")
