"""With minik8s, kubernetes and pytest installed, run `pytest examples/website`."""

import subprocess
import sys
import time
from pathlib import Path

import pytest
import yaml

HERE = Path(__file__).parent
WEBSITES = "/apis/example.com/v1/namespaces/default/websites"
DEPLOYMENTS = "/apis/apps/v1/namespaces/default/deployments"
PODS = "/api/v1/namespaces/default/pods"

# A node's pods move 5 min 40 s after it fails. At this speed it takes a few seconds.
pytestmark = pytest.mark.minik8s(speed=100)


@pytest.fixture(autouse=True)
def operator(minik8s):
    """The `minik8s` fixture has set KUBECONFIG, so the operator could as well be written in Go."""
    definition = yaml.safe_load((HERE / "crd.yaml").read_text())
    minik8s.request("POST", "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", definition)
    with subprocess.Popen([sys.executable, HERE / "website_operator.py"]) as process:
        yield
        process.kill()


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def publish(cluster, replicas):
    """Creates a Website, and waits until the operator reports all its pods ready."""
    website = {"apiVersion": "example.com/v1", "kind": "Website", "metadata": {"name": "blog"}}
    cluster.request("POST", WEBSITES, website | {"spec": {"replicas": replicas}})
    eventually(lambda: cluster.request("GET", f"{WEBSITES}/blog").get("status") == {"readyReplicas": replicas})


def nodes_in_use(cluster):
    pods = cluster.request("GET", PODS)["items"]
    return [pod["spec"].get("nodeName") for pod in pods if "deletionTimestamp" not in pod["metadata"]]


def test_a_website_gets_pods_that_go_when_it_does(minik8s):
    publish(minik8s, replicas=3)
    assert len(nodes_in_use(minik8s)) == 3
    minik8s.request("DELETE", f"{WEBSITES}/blog")
    eventually(lambda: not minik8s.request("GET", PODS)["items"])


def test_failed_writes_are_tried_again(minik8s):
    faults = [
        minik8s.inject("error", verbs=["create"], resources=["deployments"], code=503, times=2),
        minik8s.inject("lost-reply", verbs=["create"], resources=["deployments"], times=1),
        minik8s.inject("conflict", resources=["websites/status"], times=3),
    ]
    publish(minik8s, replicas=1)
    assert [fault.strikes for fault in faults] == [2, 1, 3]


def test_a_deletion_is_noticed_though_no_watch_saw_it(minik8s):
    publish(minik8s, replicas=1)
    with minik8s.inject("error", verbs=["list", "watch"]):
        minik8s.drop_watches()
        minik8s.request("DELETE", f"{DEPLOYMENTS}/blog")
    eventually(lambda: minik8s.request("GET", DEPLOYMENTS)["items"])


def test_a_website_outlives_its_node(minik8s):
    publish(minik8s, replicas=1)
    (node,) = nodes_in_use(minik8s)
    minik8s.stop_node(node)
    eventually(lambda: nodes_in_use(minik8s) not in ([node], [None], []))
    eventually(lambda: minik8s.request("GET", f"{WEBSITES}/blog")["status"] == {"readyReplicas": 1})
