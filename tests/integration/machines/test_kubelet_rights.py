"""The kubelet's identity is not an admin's, even with the roles that an older cluster gave it."""

import time

import pytest

from minik8s.api import loans
from minik8s.api.pods import MIRROR
from minik8s.api.resources import NODES, PODS, SECRETS, SERVICE_ACCOUNTS
from tests.harness.access import grant, rule
from tests.harness.api import MERGE, Api

SPEC = {"containers": [{"name": "main", "image": "nginx"}]}


@pytest.fixture(scope="module")
def kubelet(machines):
    machines.api.create(PODS, {"metadata": {"name": "bound"}, "spec": SPEC | {"nodeName": "node01"}})
    machines.api.create(PODS, {"metadata": {"name": "unbound"}, "spec": SPEC | {"schedulerName": "none"}})
    return Api.connect(machines.home / "credentials/kubelet/kubeconfig")


def why_not(api, method, path, body=None, **params):
    status = api.refused(
        method, path, json=body, params=params, headers={"content-type": MERGE} if method == "PATCH" else {}
    )
    assert status["code"] == 403, status
    return status["message"]


def test_only_a_loan_opens_the_state(machines, kubelet):
    key = (machines.keys / "sa.key").read_bytes()
    loan, lapsed = loans.new_loan(key, time.time()), loans.new_loan(key, time.time() - loans.SECONDS - 1)
    machines.on("controlplane", "true")  # which lends to the process, and not to whoever has its certificate
    for method in ("GET", "PUT"):
        assert "cannot" in why_not(kubelet, method, "/admin/state")
        assert "cannot" in why_not(kubelet, method, "/admin/state", loan=lapsed)
    assert "cannot" in why_not(Api.connect(machines.kubeconfig_for("jane")), "GET", "/admin/state", loan=loan)
    assert "namespaces" in kubelet.ok("GET", "/admin/state", params={"loan": loan})["objects"]


def test_it_creates_only_mirror_pods_that_name_nothing(kubelet):
    node = kubelet.get(NODES, "node01")["metadata"]
    owner = {"apiVersion": "v1", "kind": "Node", "name": "node01", "uid": node["uid"], "controller": True}
    mirror = {"name": "new", "annotations": {MIRROR: "hash"}, "ownerReferences": [owner]}
    spec = SPEC | {"nodeName": "node01"}

    def why(metadata, **more):
        return why_not(kubelet, "POST", kubelet.path(PODS), {"metadata": metadata, "spec": spec | more})

    assert kubelet.create(PODS, {"metadata": mirror, "spec": spec}, dryRun="All")
    assert "can only create mirror pods" in why({"name": "new"})
    assert "owner" in why(mirror | {"ownerReferences": []})
    assert "owner" in why(mirror, nodeName="node02")
    assert "service accounts" in why(mirror, serviceAccountName="default")
    assert "secrets" in why(mirror, volumes=[{"name": "v", "secret": {"secretName": "s"}}])
    assert "configmaps" in why(
        mirror, volumes=[{"name": "v", "projected": {"sources": [{"configMap": {"name": "c"}}]}}]
    )
    assert "persistentvolumeclaims" in why(mirror, volumes=[{"name": "v", "persistentVolumeClaim": {"claimName": "c"}}])


def test_it_gets_only_the_tokens_that_pods_on_nodes_mount(machines, kubelet):
    def bound_to(name, **spec):
        uid = kubelet.get(PODS, name)["metadata"]["uid"]
        return {"spec": {"boundObjectRef": {"apiVersion": "v1", "kind": "Pod", "name": name, "uid": uid}, **spec}}

    path = kubelet.path(SERVICE_ACCOUNTS, "default", "token")
    assert kubelet.ok("POST", path, json=bound_to("bound"))["status"]["token"]
    assert "bound to a pod" in why_not(kubelet, "POST", path, {"spec": {}})
    assert "bound to a node" in why_not(kubelet, "POST", path, bound_to("unbound"))
    assert "audience" in why_not(kubelet, "POST", path, bound_to("bound", audiences=["vault"]))
    machines.api.create(SERVICE_ACCOUNTS, {"metadata": {"name": "other"}})
    other = kubelet.refused("POST", kubelet.path(SERVICE_ACCOUNTS, "other", "token"), json=bound_to("bound"))
    assert "different serviceaccount" in other["message"]


def test_it_cannot_draw_pods_or_traffic_to_itself(kubelet):
    node, labelled = kubelet.path(NODES, "controlplane"), {"metadata": {"labels": {"app": "web"}}}
    trusted = {"metadata": {"labels": {"bank.node-restriction.kubernetes.io/trusted": "yes"}}}
    assert "taints" in why_not(kubelet, "PATCH", node, {"spec": {"taints": None}})
    assert "labels" in why_not(kubelet, "PATCH", node, trusted)
    assert "labels" in why_not(kubelet, "PATCH", f"{node}/status", trusted)
    assert "labels" in why_not(kubelet, "PATCH", kubelet.path(PODS, "bound", "status"), labelled)
    assert "bound to a node" in why_not(kubelet, "DELETE", kubelet.path(PODS, "unbound"))
    assert kubelet.patch(NODES, "controlplane", labelled)


def test_the_role_of_an_older_cluster_lets_it_write_no_secret(machines, kubelet):
    grant(machines.api.within("kube-system"), "system:kubelet:default", rule("create delete", "secrets"), name="old")
    why = why_not(kubelet, "POST", SECRETS.path("kube-system"), {"metadata": {"name": "mine"}})
    assert "is not allowed to write secrets" in why
