"""The control plane's manifests are live, and have only the power that they should."""

import re

import pytest

from tests.harness.supervised import Supervised
from tests.harness.waiting import eventually

MASTER, FOLDER = "controlplane", "/etc/kubernetes/manifests"
SCHEDULER, MANAGER, SERVER = (f"{FOLDER}/kube-{name}.yaml" for name in ("scheduler", "controller-manager", "apiserver"))
KEYS = "/etc/kubernetes/pki/etcd"
ETCDCTL = f"etcdctl --cacert {KEYS}/ca.crt --cert {KEYS}/server.crt --key {KEYS}/server.key"


def flags_of(cluster, name):
    return cluster.status()["components"][name]["flags"]


def test_without_its_manifest_nothing_is_scheduled(machines):
    machines.wait_for_pod("kube-scheduler-controlplane", "1/1")
    machines.on(MASTER, f"mv {SCHEDULER} /tmp")
    assert "scheduler" not in machines.pids()
    assert "no valid manifest" in machines.refusal("start", "scheduler")
    eventually(lambda: "scheduler" not in machines.kubectl("get", "pods", "-A"))
    machines.kubectl("run", "waiting", "--image=nginx")
    machines.wait_for_pod("waiting", "Pending", "default")
    machines.on(MASTER, f"mv /tmp/kube-scheduler.yaml {FOLDER}")
    machines.wait_for_pod("waiting", "Running", "default")


def test_what_runs_listens(machines):
    def ports(node):
        return {int(port) for port in re.findall(r":(\d+) ", machines.on(node, "ss -ltn"))}

    assert machines.on("node01", "curl -sk https://controlplane:6443/healthz") == "ok"
    assert ports("node01") == {10248, 10250}
    assert ports(MASTER) == {2379, 2380, 2381, 6443, 10248, 10250, 10257, 10259}
    assert machines.on(MASTER, "curl -sk https://127.0.0.1:6443/healthz; curl -s localhost:10248/healthz") == "okok"
    machines.minik8s("stop", "scheduler")
    assert "kube-scheduler" not in machines.on(MASTER, "ps aux")
    assert machines.attempt_on(MASTER, "curl -k https://127.0.0.1:10259/livez")[0] == 7
    machines.minik8s("start", "scheduler")
    assert 10259 in ports(MASTER)
    machines.fails_on(MASTER, "systemctl stop kubelet; ss -ltn | grep 10250")
    machines.on(MASTER, "systemctl start kubelet; ss -ltn | grep 10250")


def test_a_manifest_and_the_commands_agree(machines):
    machines.minik8s("up", "--controller-manager-flag=node-monitor-period=4s")
    machines.on(MASTER, f"grep -e --node-monitor-period=4s {MANAGER}; sed -i 's/controllers=.*/&,-job/' {MANAGER}")
    expected = {"node-monitor-period": "4s", "controllers": "*,bootstrapsigner,tokencleaner,-job"}
    assert flags_of(machines, "controller-manager") == expected
    assert "tokencleaner,-job" in machines.log("supervisor")
    machines.on(MASTER, f"sed -i s/,-job/,-nonsense/ {MANAGER}")
    machines.wait_for_pod("kube-controller-manager-controlplane", "CrashLoopBackOff")
    assert '"nonsense" is not in' in machines.kubectl("logs", "-n=kube-system", "kube-controller-manager-controlplane")
    machines.on(MASTER, f"sed -i s/,-nonsense// {MANAGER}")
    machines.minik8s("up", "--reset-flags")
    assert "node-monitor-period" not in machines.on(MASTER, f"cat {MANAGER}")
    machines.minik8s("stop", "scheduler")
    machines.wait_for_pod("kube-scheduler-controlplane", "0/1")
    machines.minik8s("start", "scheduler")
    machines.wait_for_pod("kube-scheduler-controlplane", "1/1")


@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        ("s/- kube-scheduler$/&r/", "RunContainerError"),
        ("s/--leader-elect/--lead/", "CrashLoopBackOff"),
        ("s,--kubeconfig=.*,--kubeconfig=/etc/kubernetes/admin.conf,", "CrashLoopBackOff"),
        ("s/:v1.*/:v9/", "ImagePullBackOff"),
        ("s/100m/9/", "OutOfcpu"),
    ],
)
def test_a_wrong_manifest_stops_its_component(machines, edit, reason):
    machines.on(MASTER, f"cp {SCHEDULER} /tmp/good; sed -i '{edit}' {SCHEDULER}")
    assert "scheduler" not in machines.pids()
    machines.wait_for_pod("kube-scheduler-controlplane", reason)
    machines.on(MASTER, f"cp /tmp/good {SCHEDULER}")


def test_addresses_and_authentication_are_never_passed_on(machines):
    machines.wait_for_component("scheduler", "Running")
    before = machines.pids()
    machines.on(MASTER, f"sed -i s/bind-address=.*/bind-address=127.0.0.2/ {SCHEDULER}")
    machines.on(MASTER, f"sed -i s/Node,RBAC/AlwaysAllow/ {SERVER}")
    logs = "logs", "-n=kube-system", "kube-apiserver-controlplane"
    eventually(lambda: "--authorization-mode, and does not act on it" in machines.kubectl(*logs))
    assert machines.pids() == before
    assert machines.run("kubectl", "auth", "can-i", "get", "secrets", "--as=nobody").stdout == "no\n"


def test_a_broken_api_server_is_mended_from_the_node_even_after_a_restart(machines):
    machines.on(MASTER, f"sed -i s/:2379/:2399/ {SERVER}")
    machines.wait_for_component("apiserver", "Stopped")
    assert machines.attempt_on(MASTER, "curl -k https://127.0.0.1:6443/healthz")[0] == 7
    machines.minik8s("down")
    assert "the apiserver is down" in machines.attempt("up").stderr
    assert "127.0.0.1:2399" in machines.on(MASTER, "crictl logs $(crictl ps -aq --name apiserver)")
    assert "127.0.0.1:2399" in machines.on(MASTER, "cat /var/log/containers/kube-apiserver*")
    machines.on(MASTER, f"sed -i s/:2399/:2379/ {SERVER}")
    machines.wait_for_pod("kube-apiserver-controlplane", "1/1")


def test_an_admin_saves_a_snapshot_from_etcds_pod_without_logging_in(minik8s, tmp_path):
    cluster, save = Supervised.of(minik8s, tmp_path), f"{ETCDCTL} snapshot save /var/lib/etcd/db".split()
    eventually(lambda: cluster.kubectl("get", "pod", "-n=kube-system", "etcd-controlplane"))
    assert "Snapshot saved" in cluster.kubectl("exec", "-n=kube-system", "etcd-controlplane", "--", *save)


def test_etcd_takes_the_cluster_back_and_forth(machines):
    def point_at(folder):
        machines.on(MASTER, f"sed -i 's,path: /var/lib/etcd.*,path: {folder},' {FOLDER}/etcd.yaml")
        return machines.kubectl("get", "configmaps", "-o=name")

    assert "certificate required" in machines.fails_on(MASTER, f"etcdctl --cacert {KEYS}/ca.crt member list")
    assert "is healthy" in machines.on(MASTER, f"{ETCDCTL} endpoint health")
    machines.kubectl("create", "configmap", "older")
    machines.on(MASTER, f"{ETCDCTL} snapshot save db; etcdutl snapshot restore db --data-dir /var/lib/etcd-old")
    assert "integrity" in machines.fails_on(MASTER, "echo more >> db; etcdutl snapshot status db")
    machines.kubectl("create", "configmap", "newer")
    assert "older" in (names := point_at("/var/lib/etcd-old"))
    assert "newer" not in names
    assert "newer" in point_at("/var/lib/etcd")
