"""The commands that work on a running cluster, and the messages of those that cannot."""

import os
import re
import signal
import socket
from pathlib import Path

import pytest

from minik8s.api.pods import is_ready
from minik8s.api.resources import DEPLOYMENTS, NAMESPACES, PODS
from tests.harness.manifests import pod, workload
from tests.harness.supervised import Supervised
from tests.harness.waiting import eventually


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with Supervised(tmp_path_factory.mktemp("commands")) as cluster:
        yield cluster


def test_pods_stay_unbound_while_the_scheduler_is_stopped(running):
    assert "new pods stay Pending" in running.minik8s("stop", "scheduler")
    assert "already stopped" in running.minik8s("stop", "kube-scheduler")
    assert re.search(r"scheduler +Stopped", running.minik8s("status"))
    assert "the demo needs the scheduler, which is stopped" in running.refusal("demo")
    running.api.create(DEPLOYMENTS, workload("waiting", replicas=2))
    running.api.wait(DEPLOYMENTS, "waiting", lambda deployment: deployment["status"].get("replicas") == 2)
    # A pod that needs no scheduler runs, so the others have had their chance.
    running.api.create(PODS, pod("placed", nodeName="node01"))
    running.api.wait(PODS, "placed", is_ready)
    assert [pod["spec"].get("nodeName") for pod in running.api.list(PODS, labelSelector="app=waiting")] == [None] * 2

    running.minik8s("start", "scheduler")
    running.kubectl("rollout", "status", "deployment/waiting", "--timeout=60s")


def test_a_users_cluster_has_no_fault_injection(running):
    assert running.api.refused("POST", "/admin/faults", json={"effect": "error"})["code"] == 404
    assert running.api.refused("DELETE", "/admin/watches")["code"] == 404


def test_a_stopped_node_starts_no_pod_until_it_is_back(running):
    running.minik8s("stop", "node/node02")
    assert running.status()["nodes"] == {"controlplane": "Ready", "node01": "Ready", "node02": "Stopped"}
    assert "minik8s start node/node02" in running.refusal("demo")
    for node in ("node02", "node01"):
        running.api.create(PODS, pod(f"on-{node}", nodeName=node))
    running.api.wait(PODS, "on-node01", is_ready)
    assert running.api.get(PODS, "on-node02")["status"]["phase"] == "Pending"
    running.minik8s("start", "node/node02")
    running.api.wait(PODS, "on-node02", is_ready)


@pytest.mark.parametrize("name", ["scheduler", "apiserver"])
def test_a_component_that_dies_is_started_again(running, name):
    os.kill(running.pids()[name], signal.SIGKILL)
    eventually(lambda: (its := running.status()["components"][name])["restarts"] == 1 and its["state"] == "Running")
    assert f"the {name} was killed by signal 9" in running.log("supervisor")


def test_the_demo_names_who_did_what_and_cleans_up(running):
    story = running.minik8s("demo")
    for line, times in {
        "you +created Deployment web: 3 replicas of nginx:1.27": 1,
        "deployment-controller +created ReplicaSet": 2,
        "replicaset-controller +created Pod": 7,
        r"scheduler +bound Pod \S+ to node0[12]": 7,
        r"kubelet on node0[12] +reported that Pod \S+ is Ready at 10\.244\.": 7,
        r"you +asked Pod \S+ to terminate": 1,
    }.items():
        assert len(re.findall(line, story)) == times, story
    running.api.wait_gone(NAMESPACES, re.search(r"demo-\w+", story)[0])


def test_metrics(running):
    running.api.create(DEPLOYMENTS, workload("counted"))
    running.api.wait(DEPLOYMENTS, "counted", lambda deployment: deployment["status"].get("readyReplicas"))
    metrics = running.minik8s("metrics", "controller-manager")
    for name in ("depth", "adds_total", "queue_duration_seconds_count", "work_duration_seconds_count"):
        assert f'workqueue_{name}{{name="deployment-controller"}}' in metrics
    assert re.search(r'reconcile_total{controller="deployment-controller",result="success"} [1-9]', metrics)
    assert 'controller_runtime_reconcile_errors_total{controller="deployment-controller"}' in metrics
    assert "apiserver_request_total{" in running.minik8s("metrics", "apiserver")
    assert "scheduler_pending_pods{" in running.minik8s("metrics", "scheduler")
    assert "workqueue_adds_total{" in running.minik8s("metrics", "kubelet")


def test_logs(running):
    assert "became the leader" in running.log("controller-manager")
    assert len(running.minik8s("logs", "supervisor", "--tail=2").splitlines()) == 2


def test_the_shell_has_k_and_minik8s_and_returns_its_exit_code(running):
    script = "k get node node01 -o name\nminik8s kubeconfig\nexit 7\n"
    done = running.attempt("shell", stdin=script, env={"SHELL": "/bin/sh", "KUBECONFIG": "/elsewhere"})
    assert (done.stdout.split(), done.returncode) == (["node/node01", str(running.kubeconfig)], 7)


def test_a_second_up_changes_nothing_and_a_missing_kubectl_is_mentioned(running):
    before = running.pids()
    done = running.attempt("up", env={"PATH": str(running.folder)})
    assert (done.returncode, running.pids()) == (0, before)
    assert "already running" in done.stdout
    assert "kubectl is not on your PATH" in done.stderr


@pytest.mark.skipif(not Path("/proc/self").exists(), reason="needs /proc")
def test_each_process_has_a_name_and_the_environment_of_up(running):
    for name, pid in running.pids().items():
        assert Path(f"/proc/{pid}/cmdline").read_text().startswith(f"minik8s {name}")
        assert f"MINIK8S_HOME={running.home}\0" in Path(f"/proc/{pid}/environ").read_text()


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("stop etcd", 'there is no component "etcd". Choose from: apiserver,'),
        ("stop node/node09", 'there is no node "node09". The nodes are: controlplane, node01, node02'),
        ("up --nodes=-1", "--nodes must be from 0 to"),
        ("up --port=70000", "--port must be from 0 to 65535"),
        ("up --speed=0", "--speed must be a number greater than zero"),
        ("up --scheduler-flag=kubeconfig=/x", "--kubeconfig cannot be passed to the scheduler"),
        ("up --scheduler-flag=leader-elect-lease-duration=1s", "must be greater than --leader-elect-renew-deadline"),
        ("up --controller-manager-flag=controllers=*,-nope", '"nope" is not in the list of known controllers'),
        ("controller-manager --kubeconfig=absent", "cannot use the kubeconfig absent"),
    ],
)
def test_a_mistake_is_explained_and_changes_nothing(running, command, message):
    before = (running.home / "settings.json").read_text()
    assert message in running.refusal(*command.split())
    assert (running.home / "settings.json").read_text() == before


def test_a_change_that_the_supervisor_cannot_make_is_undone(running):
    before, obstacle = running.pids(), running.home / "credentials/scheduler/tls.crt"
    kept = obstacle.rename(running.folder / "kept")
    obstacle.mkdir()
    try:
        assert "cannot write the certificates: [Errno 21] Is a directory" in running.refusal("up", "--speed=2")
    finally:
        obstacle.rmdir()
        kept.rename(obstacle)
    assert "already running" in running.minik8s("up")
    assert running.pids() == before


def test_a_taken_port_is_explained_and_starts_nothing(tmp_path):
    cluster = Supervised(tmp_path)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"cannot use port {port}: it is already in use" in cluster.refusal("up", f"--port={port}")
    assert not (cluster.home / "run").exists()


@pytest.mark.parametrize("command", ["status", "kubeconfig", "demo", "stop scheduler"])
def test_without_a_cluster_a_command_says_how_to_get_one(tmp_path, command):
    cluster = Supervised(tmp_path)
    assert "Start one with `minik8s up`" in cluster.refusal(*command.split())
    assert not cluster.home.exists()
