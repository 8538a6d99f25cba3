import pytest

from minik8s.api.conditions import is_true
from minik8s.api.pods import is_finished
from minik8s.api.resources import NODES, PODS, SERVICE_ACCOUNTS
from minik8s.api.streams import KUBELET_CLIENT
from minik8s.cluster import pki
from tests.harness.api import Api
from tests.harness.stack import free_port
from tests.harness.waiting import eventually


def test_each_subresource_needs_its_own_grant(kubectl, attempt, run_pod):
    run_pod("a", "echo hello; sleep 100000")
    kubectl("create", "role", "logs", "--verb=get", "--resource=pods,pods/log")
    kubectl("create", "rolebinding", "logs", "--role=logs", "--user=jane")
    eventually(lambda: kubectl("--as=jane", "logs", "a") == "hello")
    assert 'User "jane" cannot create resource "pods/exec"' in attempt("--as=jane", "exec", "a", "--", "ls").stderr
    assert 'cannot create resource "pods/portforward"' in attempt("--as=jane", "port-forward", "a", ":80").stderr
    assert 'in API group "metrics.k8s.io"' in attempt("--as=jane", "top", "pods").stderr
    kubectl("create", "rolebinding", "view", "--clusterrole=view", "--user=jane")
    eventually(lambda: "a " in kubectl("--as=jane", "top", "pods"))


def test_only_a_kubelets_certificate_can_register(cluster):
    registration = {"port": free_port(), "nodes": ["absent"]}
    disguise = {"impersonate-user": "x", "impersonate-group": "system:kubelets"}
    cluster.kubectl("create", "clusterrole", "disguise", "--verb=impersonate", "--resource=users,groups")
    cluster.kubectl("create", "clusterrolebinding", "disguise", "--clusterrole=disguise", "--user=joe")
    joe = Api.connect(cluster.kubeconfig_for("joe"))
    assert joe.refused("PUT", "/kubelets", json=registration)["code"] == 403
    assert (
        "only a client certificate" in joe.refused("PUT", "/kubelets", json=registration, headers=disguise)["message"]
    )
    assert cluster.api.refused("PUT", "/kubelets", json={"port": "80"})["code"] == 400


@pytest.mark.long
def test_several_kubelets_and_a_restart_of_the_api_server(stack):
    identity = pki.issue(stack.authority, KUBELET_CLIENT)
    (pem := stack.folder / "client.pem").write_bytes(identity.certificate + identity.key)
    stack.start_apiserver(f"--kubelet-client-certificate={pem}")
    ports = {f"node0{number}": free_port() for number in (1, 2)}
    stack.api.create(SERVICE_ACCOUNTS, {"metadata": {"name": "default"}})
    for node, port in ports.items():
        stack.start_kubelet("--nodes=1", f"--first-node={node[-1]}", *stack.serving_flags(port), name=node)
    for node in ports:
        stack.api.wait(NODES, node, lambda node: is_true(node, "Ready"))
        spec = {"nodeName": node, "restartPolicy": "Never", "automountServiceAccountToken": False}
        spec["containers"] = [{"name": "main", "image": "busybox", "command": ["echo", node]}]
        stack.api.create(PODS, {"metadata": {"name": node}, "spec": spec})
        stack.api.wait(PODS, node, is_finished)

    stack.stop("apiserver")
    stack.start("apiserver")
    stack.wait_ready()
    eventually(lambda: [stack.kubectl("logs", node) for node in ports] == list(ports))
    assert len(stack.kubectl("top", "nodes", "--no-headers").splitlines()) == 3

    for user, path, code in (("jane", "/nodes/usage", 403), (KUBELET_CLIENT, "/admin/nodes", 403), ("", "", 200)):
        caller = Api.connect(stack.kubeconfig_for(user)) if user else stack.api
        assert caller.http.get(f"https://127.0.0.1:{ports['node01']}{path or '/nodes/usage'}").status_code == code

    stack.stop("node02")
    eventually(lambda: 'no running kubelet hosts the node "node02"' in stack.run("kubectl", "logs", "node02").stderr)
