"""minik8s.testing and its pytest plugin, as someone who tests a Kubernetes tool uses them."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import pytest

from minik8s.api.conditions import is_true
from minik8s.api.objects import name_of
from minik8s.api.resources import CONFIG_MAPS, DEPLOYMENTS, EVENTS, NAMESPACES, NODES, PODS, REPLICA_SETS, SECRETS
from minik8s.cluster.locks import holder
from minik8s.testing import ApiError, Cluster, ClusterError
from tests.harness.api import Api
from tests.harness.manifests import workload
from tests.harness.waiting import PATIENCE, eventually

PYTEST = (sys.executable, "-m", "pytest", "-p", "minik8s.testing.plugin", "-p", "no:cacheprovider", "-q")
ONLY_THAT_PLUGIN = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}


@pytest.fixture
def api(minik8s):
    api = Api.connect(minik8s.kubeconfig)
    with api.http:
        yield api


def named(name):
    return {"metadata": {"name": name}}


def roll_out(api, name):
    api.create(DEPLOYMENTS, workload(name, replicas=1))
    api.wait(DEPLOYMENTS, name, lambda deployment: deployment["status"].get("readyReplicas") == 1)


def test_nothing_that_was_under_way_arrives_after_a_reset(minik8s, api):
    for _ in range(3):
        minik8s.inject("delay", seconds=0.05, probability=0.3, verbs=["create", "update", "patch"], components=True)
        api.create(DEPLOYMENTS, workload("doomed", replicas=60))
        eventually(lambda: any(pod["spec"].get("nodeName") for pod in api.list(PODS)))
        minik8s.reset()
        roll_out(api, "next")  # by now all three components have begun again
        assert "doomed" not in api.http.get("/admin/history").text
        assert "doomed" not in api.http.get("/admin/state").text
        api.delete(DEPLOYMENTS, "next")
    assert not [name for name in ("controller-manager", "scheduler", "kubelet") if "Traceback" in minik8s.logs(name)]


def test_a_reset_undoes_whatever_a_test_did(minik8s, api):
    kubeconfig = minik8s.kubeconfig.read_text()
    api.create(NAMESPACES, {"metadata": {"name": "stuck", "finalizers": ["example.com/never"]}})
    api.delete(NAMESPACES, "stuck")
    api.delete(NODES, "node02")
    api.ok("DELETE", "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings")
    minik8s.stop_node("node01")
    minik8s.stop_component("scheduler")
    minik8s.kubeconfig.write_text("")
    fault = minik8s.inject("error")

    minik8s.reset()

    assert minik8s.kubeconfig.read_text() == kubeconfig
    assert not api.exists(NAMESPACES, "stuck")
    assert [name_of(node) for node in api.list(NODES) if is_true(node, "Ready")] == ["controlplane", "node01", "node02"]
    assert not list((minik8s.home / "data/kubelet/stopped").iterdir())
    with pytest.raises(ApiError, match="the fault has gone"):
        _ = fault.strikes
    roll_out(api, "web")


def test_a_delayed_request_does_not_reach_the_next_test(minik8s, api):
    delay = minik8s.inject("delay", resources="secrets", seconds=3)
    with ThreadPoolExecutor() as threads:
        late = threads.submit(api.http.post, api.path(SECRETS), json=named("late"))
        eventually(lambda: delay.strikes)
        minik8s.reset()
        late.result()
    assert not api.exists(SECRETS, "late")


def test_faults_strike_what_they_name_and_spare_the_components(minik8s, api):
    path = api.path(CONFIG_MAPS)
    with minik8s.inject("error", verbs=["create"], resources=["configmaps"], code=503, times=2) as fault:
        assert [api.http.post(path, json=named("a")).status_code for _ in range(3)] == [503, 503, 201]
        assert fault.strikes == 2
    with minik8s.inject("conflict"):
        assert api.refused("PUT", f"{path}/a", json=named("a"))["reason"] == "Conflict"
        roll_out(api, "web")
    api.update(CONFIG_MAPS, named("a"))
    with minik8s.inject("lost-reply", verbs="create"), pytest.raises(httpx.TransportError):
        api.create(CONFIG_MAPS, named("b"))
    assert api.exists(CONFIG_MAPS, "b")
    minik8s.inject("error", resources=["pods"], verbs=["create"], code=403, components=True)
    api.create(DEPLOYMENTS, workload("refused"))
    eventually(lambda: any(event["reason"] == "FailedCreate" for event in api.list(EVENTS)))
    with pytest.raises(ApiError, match="Input should be 'get', 'list'"):
        minik8s.inject("error", verbs=["POST"])


def test_watches_can_be_dropped_and_expired(minik8s, api):
    with api.watch(SECRETS) as events:
        assert minik8s.drop_watches("pods") == 0
        assert minik8s.drop_watches("secrets") == 1
        with pytest.raises(httpx.TransportError):
            next(events)
    with api.watch(SECRETS) as events:
        minik8s.drop_watches(expired=True)
        assert next(events)["object"]["code"] == 410


def test_another_user_is_held_to_rbac(minik8s):
    jane = Api.connect(minik8s.kubeconfig_for("jane", ["developers"]))
    assert 'User "jane" cannot list' in jane.refused("GET", jane.path(PODS))["message"]
    assert jane.refused("POST", "/admin/faults", json={"effect": "error"})["code"] == 403


@pytest.mark.minik8s(nodes=3, speed=50, controllers=["*", "-replicaset"])
def test_a_test_chooses_nodes_speed_and_controllers(minik8s, api):
    assert os.environ["KUBECONFIG"] == str(minik8s.kubeconfig)
    api.create(DEPLOYMENTS, workload("web"))
    eventually(lambda: api.list(REPLICA_SETS))
    minik8s.stop_node("node03")
    api.wait(NODES, "node03", lambda node: not is_true(node, "Ready"), timeout=30)  # at speed 1 it would take 40 s
    minik8s.start_node("node03")
    api.wait(NODES, "node03", lambda node: is_true(node, "Ready"))
    assert not api.list(PODS)


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"nodes": -1}, "nodes must be"),
        ({"speed": 0}, "speed must be"),
        ({"controller_manager_flags": {"kubeconfig": "x"}}, "cannot be passed"),
        ({"controllers": ["deploymnt"]}, "deploymnt"),
    ],
)
def test_a_wrong_option_is_named_and_leaves_nothing(options, complaint, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    with pytest.raises((ValueError, ClusterError), match=complaint):
        Cluster(**options).start()
    assert not list(tmp_path.iterdir())


def test_nothing_outlives_a_killed_pytest(tmp_path):
    test = "def test_it(minik8s):\n    print(minik8s.home, flush=True)\n    input()\n"
    (tmp_path / "test_it.py").write_text(test)
    environment = os.environ | ONLY_THAT_PLUGIN | {"MINIK8S_HOME": str(tmp_path / "the-users-own")}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([*PYTEST, "-s"], cwd=tmp_path, env=environment, **pipes) as process:
        home = Path(process.stdout.readline().strip())
        pids = [pid for path in (home / "run").glob("*.pid") if (pid := holder(path))]
        process.send_signal(signal.SIGKILL)
    assert len(pids) == 5

    def living():
        states = subprocess.run(["ps", "-o", "stat=", "-p", ",".join(map(str, pids))], capture_output=True).stdout
        return [state for state in states.split() if not state.startswith(b"Z")]

    eventually(lambda: not living())
    assert not home.exists()
    assert not (tmp_path / "the-users-own").exists()


def test_a_run_that_asks_for_no_cluster_imports_only_the_plugin(tmp_path):
    test = "import sys\ndef test_it():\n    print(*sorted(m for m in sys.modules if m.startswith('minik8s')))\n"
    (tmp_path / "test_it.py").write_text(test)
    output = subprocess.check_output([*PYTEST, "-s"], cwd=tmp_path, env=os.environ | ONLY_THAT_PLUGIN, text=True)
    assert output.splitlines()[0] == "minik8s minik8s.testing minik8s.testing.plugin"


@pytest.mark.long
def test_each_xdist_worker_has_its_own_cluster_and_a_closed_one_is_replaced(tmp_path):
    (tmp_path / "test_it.py").write_text(
        "import pytest\n"
        "pytestmark = pytest.mark.minik8s(controllers=[], scheduler=False, nodes=0)\n"
        "@pytest.mark.parametrize('n', range(8))\n"
        "def test_it(minik8s, n):\n"
        "    minik8s.request('POST', '/api/v1/namespaces', {'metadata': {'name': 'same'}})\n"
        "    if n == 0:\n"
        "        minik8s.close()\n"
    )
    command, environment = [*PYTEST, "-p", "xdist.plugin", "-n2", "-Werror"], os.environ | ONLY_THAT_PLUGIN
    done = subprocess.run(command, cwd=tmp_path, env=environment, text=True, capture_output=True, timeout=2 * PATIENCE)
    assert "8 passed" in done.stdout, done.stdout
