"""The lab commands, as a student types them."""

import os
import signal

import pytest

from minik8s.insight import study
from tests.harness.supervised import Supervised
from tests.harness.waiting import eventually

PROBES = """\
title: Every kind of check
domain: networking
level: beginner
namespace: probed
task: Label the pod.
setup:
  - apply: |
      apiVersion: v1
      kind: Pod
      metadata: {name: web, labels: {app: web}}
      spec: {containers: [{name: web, image: nginx}]}
      ---
      apiVersion: v1
      kind: Service
      metadata: {name: web}
      spec: {selector: {app: web}, ports: [{port: 80}]}
      ---
      apiVersion: networking.k8s.io/v1
      kind: NetworkPolicy
      metadata: {name: friends}
      spec: {podSelector: {}, ingress: [{from: [{podSelector: {matchLabels: {role: friend}}}]}]}
  - wait: {request: "http://web", from: {labels: {role: friend}}}
checks:
  - {name: labelled, object: pod/web, expect: self.metadata.labels.done == 'yes'}
  - name: all else
    guard: true
    all:
      - {request: "http://web", from: {labels: {role: friend}}, contains: nginx}
      - {request: "http://web/none", from: {labels: {role: friend}}, status: 404}
      - {request: "http://{{ pod.status.podIP }}", with: {pod: {object: pod/web}}, arrives: false}
      - {request: "tcp://localhost:80", from: {pod: web}}
      - {request: "tcp://localhost:81", from: {pod: web}, arrives: false}
      - {run: nslookup web.probed.svc.cluster.local, contains: "10.96."}
      - {pod: app=web, run: cat /none, exit: failure}
      - {logs: web, lacks: GET}
      - {account: serviceaccount/default, can: get /version, cannot: [list pods, get pods/log named web, list nodes]}
      - {account: ann, groups: "system:masters", can: delete deployments in *}
      - {create: "{apiVersion: v1, kind: Service, metadata: {name: bad}}", admitted: false, contains: spec.ports}
      - {object: widgets.example.com/none, absent: true}
hints: [First., Second.]
solution: {steps: [kubectl -n probed label pod web done=yes], why: So it is labelled.}
"""


def progress(cluster, name):
    return next(line.split()[3] for line in cluster.minik8s("lab", "list").splitlines() if line.startswith(f"{name} "))


def test_a_lab_from_start_to_solved(classroom, home):
    assert "create a Deployment named `site`" in classroom.minik8s("lab", "start", "first-deployment")
    unsolved = classroom.attempt("lab", "check")
    assert unsolved.returncode == 1
    assert "there is no deployment/site in the namespace bakery" in unsolved.stdout
    assert [check.passed for check in study.current_lab(home).checks] == [False] * 3
    assert "Hint 2" not in classroom.minik8s("lab", "hint")
    assert "Hint 2 of 2" in classroom.minik8s("lab", "hint")
    classroom.kubectl("-n", "bakery", "create", "deployment", "site", "--image=nginx:1.27", "--replicas=3")
    eventually(lambda: classroom.attempt("lab", "check").returncode == 0)
    assert progress(classroom, "first-deployment") == "solved"


def test_checks_leave_no_trace_and_their_faults_are_errors(classroom, tmp_path):
    (path := tmp_path / "probes.yaml").write_text(PROBES)
    classroom.minik8s("lab", "start", path)
    classroom.minik8s("lab", "solve")

    def visible():
        objects = classroom.kubectl("-n", "probed", "get", "pods,services,events", "-o", "yaml")
        return objects, classroom.kubectl("-n", "probed", "logs", "web")

    before = visible()
    classroom.minik8s("lab", "check")
    assert visible() == before

    path.write_text(PROBES.replace("self.metadata.labels.done == 'yes'", "self.metadata.name > 1"))
    faulty = classroom.attempt("lab", "check")
    assert (faulty.returncode, faulty.stdout) == (2, "")
    assert 'the check "labelled" could not be run' in faulty.stderr


@pytest.mark.long
def test_the_users_cluster_comes_back_after_a_crash(tmp_path):
    with Supervised(tmp_path, "--nodes=3", "--speed=20", "--controller-manager-flag=controllers=*,-job") as cluster:
        cluster.kubectl("create", "configmap", "mine")
        cluster.kubectl("config", "set-context", "--current", "--namespace=kube-public")
        cluster.minik8s("stop", "scheduler")
        assert cluster.attempt("lab", "check").returncode == 2

        cluster.minik8s("lab", "start", "split-4-labels")
        assert "mine" not in cluster.kubectl("get", "configmaps", "-A")
        assert "node03" not in cluster.kubectl("get", "nodes")
        for pid in cluster.pids().values():
            os.kill(pid, signal.SIGKILL)
        cluster.minik8s("lab", "start", "first-deployment")
        cluster.minik8s("down")

        assert cluster.minik8s("lab", "stop") == "Your own cluster is back."
        assert "mine" in cluster.kubectl("-n", "default", "get", "configmaps")
        assert "cluster-info" in cluster.kubectl("get", "configmaps")
        assert "bakery" not in cluster.kubectl("get", "namespaces")
        notes = cluster.attempt("up")
        assert "with 3 workers" in notes.stdout
        assert "the scheduler is stopped" in notes.stderr
        assert "--controllers=*,-job" in notes.stderr
        assert cluster.minik8s("lab", "stop") == "No lab is on."


def test_a_lab_starts_while_a_manifest_keeps_the_api_server_down(tmp_path):
    manifest = "/etc/kubernetes/manifests/kube-apiserver.yaml"
    with Supervised(tmp_path) as cluster:
        cluster.kubectl("create", "configmap", "mine")
        cluster.minik8s("ssh", "controlplane", f"mv {manifest} /root")
        eventually(lambda: "apiserver" not in cluster.pids())
        cluster.minik8s("lab", "start", "first-deployment")
        assert "mine" not in cluster.kubectl("get", "configmaps")
        assert cluster.minik8s("lab", "stop") == "Your own cluster is back."
        eventually(lambda: "apiserver" not in cluster.pids())
        cluster.minik8s("ssh", "controlplane", f"mv kube-apiserver.yaml {manifest}")
        eventually(lambda: "mine" in cluster.kubectl("get", "configmaps"))


def test_a_set_up_that_fails_gives_the_cluster_back(tmp_path):
    (path := tmp_path / "broken.yaml").write_text(PROBES.replace("image: nginx", "imagePullPolicy: Soon"))
    with Supervised(tmp_path) as cluster:
        cluster.kubectl("create", "configmap", "mine")
        assert "broken: setup[0] failed" in cluster.refusal("lab", "start", path)
        assert "mine" in cluster.kubectl("get", "configmaps")
