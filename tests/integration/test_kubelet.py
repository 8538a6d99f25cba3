"""The kubelet as a process, against an API server with no controllers."""

import signal
import subprocess
import sys

import httpx
import pytest

from minik8s.api import resources as r
from minik8s.api.conditions import conditions_of, is_true
from minik8s.api.nodes import LEASE_NAMESPACE
from minik8s.api.objects import name_of, version_of
from minik8s.api.pods import is_ready
from minik8s.runtime.kubeconfig import load_kubeconfig
from tests.harness.api import STRATEGIC, Api
from tests.harness.manifests import pod
from tests.harness.stack import free_port
from tests.harness.waiting import eventually


@pytest.fixture
def api(stack):
    stack.start_apiserver()
    stack.api.create(r.SERVICE_ACCOUNTS, {"metadata": {"name": "default"}})
    return stack.api


def run(api, name, node="node01"):
    api.create(r.PODS, pod(name, nodeName=node))
    return api.wait(r.PODS, name, is_ready)


def address(obj):
    return obj["status"]["podIP"]


def lease_version(api, node):
    return version_of(api.within(LEASE_NAMESPACE).wait(r.LEASES, node))


def let_beat(api, node, times=2):
    for _ in range(times):
        before = lease_version(api, node)
        api.within(LEASE_NAMESPACE).wait(r.LEASES, node, lambda lease, before=before: version_of(lease) > before)


def admin_channel(stack, port, groups):
    tls = load_kubeconfig(stack.kubeconfig_for("someone", groups)).tls
    http = httpx.Client(base_url=f"https://127.0.0.1:{port}", verify=tls, trust_env=False)

    def is_up():
        try:
            return http.get("/healthz").is_success
        except httpx.TransportError:
            return False

    eventually(is_up)
    return Api(http)


def test_a_restart_disturbs_nothing_and_a_quiet_kubelet_writes_only_leases(stack, api):
    stack.start_kubelet("--speed=100")
    before, node = [run(api, name) for name in "ab"], api.get(r.NODES, "node01")
    assert stack.stop("kubelet", signal.SIGTERM) == 0
    stack.start("kubelet")
    newcomer = run(api, "c")
    let_beat(api, "node01")
    assert [api.get(r.PODS, name) for name in "abc"] == [*before, newcomer]
    assert api.get(r.NODES, "node01") == node
    assert len({address(obj) for obj in api.list(r.PODS)}) == 3
    assert stack.log("kubelet") == ""


def test_a_stopped_node_is_silent_across_restarts_and_recovers_when_started(stack, api):
    port = free_port()
    stack.start_kubelet("--speed=100", f"--root-dir={stack.folder}/kubelet", *stack.serving_flags(port))
    admin = admin_channel(stack, port, ["system:masters"])
    run(api, "old")
    let_beat(api, "node01", times=1)
    admin.ok("PUT", "/admin/nodes/node01", json={"running": False})
    stack.stop("kubelet")
    stack.start("kubelet")
    admin = admin_channel(stack, port, ["system:masters"])
    states = {name: state["running"] for name, state in admin.ok("GET", "/admin/nodes").items()}
    assert states == {"controlplane": True, "node01": False, "node02": True}

    let_beat(api, "node02")
    last_beat = lease_version(api, "node01")
    lost = api.patch(r.NODES, "node01", _ready("Unknown"), "status", STRATEGIC)
    pods = [
        api.create(r.PODS, pod("new", nodeName="node01")),
        api.patch(r.PODS, "old", _ready("False"), "status", STRATEGIC),
    ]
    let_beat(api, "node02")
    assert (lease_version(api, "node01"), api.get(r.NODES, "node01")) == (last_beat, lost)
    assert [api.get(r.PODS, name) for name in ("new", "old")] == pods

    admin.ok("PUT", "/admin/nodes/node01", json={"running": True})
    api.wait(r.NODES, "node01", lambda node: is_true(node, "Ready"))
    assert address(api.wait(r.PODS, "old", is_ready)) == address(pods[1]) != address(api.wait(r.PODS, "new", is_ready))
    let_beat(api, "node01")


def _ready(status):
    return {"status": {"conditions": [{"type": "Ready", "status": status}]}}


def test_the_admin_channel_refuses_others_and_bad_requests(stack):
    port = free_port()
    stack.start_kubelet(*stack.serving_flags(port))
    admin, user = (admin_channel(stack, port, [group]) for group in ("system:masters", "developers"))
    assert user.http.put("/admin/nodes/node01", json={"running": False}).status_code == 403
    assert admin.refused("PUT", "/admin/nodes/node09", json={"running": False})["message"] == 'nodes "node09" not found'
    for body in (b"", b"[]", b"null", b'{"running": "no"}'):
        assert admin.refused("PUT", "/admin/nodes/node01", content=body)["code"] == 400
    assert admin.refused("DELETE", "/admin/nodes/node01")["code"] == 405
    assert admin.ok("GET", "/admin/nodes")["node01"] == {"running": True}


def test_processes_share_a_cluster_without_sharing_an_address(stack, api):
    stack.start_kubelet("--nodes=1")
    stack.start_kubelet("--nodes=1", "--first-node=2", "--node-cpu=8000m", "--node-labels=disk=ssd", name="second")
    assert address(run(api, "a", "node01")) != address(run(api, "b", "node02"))
    eventually(lambda: [name_of(node) for node in api.list(r.NODES)] == ["controlplane", "node01", "node02"])
    second = api.get(r.NODES, "node02")
    assert (second["status"]["allocatable"]["cpu"], second["metadata"]["labels"]["disk"]) == ("8", "ssd")


def test_a_pod_waits_for_an_address_until_one_is_freed(stack, api):
    api.create(r.NODES, {"metadata": {"name": "node01"}, "spec": {"podCIDR": "10.244.0.0/30"}})
    stack.start_kubelet()
    assert address(run(api, "a")) == "10.244.0.2"
    api.create(r.PODS, pod("b", nodeName="node01"))
    waiting = api.wait(r.PODS, "b", conditions_of)
    assert waiting["status"]["containerStatuses"][0]["state"] == {"waiting": {"reason": "ContainerCreating"}}
    api.delete(r.PODS, "a")
    assert address(api.wait(r.PODS, "b", is_ready)) == "10.244.0.2"


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        (["--nodes=-1"], "0 or more"),
        (["--nodes=99999"], "the last is node16000"),
        (["--register-with-taints=gpu"], "must end in a colon"),
    ],
)
def test_bad_flags_are_named(flags, complaint):
    command = [sys.executable, "-m", "minik8s.kubelet_fake", "--kubeconfig=unread", *flags]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, complaint in done.stderr) == (2, True)
