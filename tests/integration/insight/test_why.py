"""`why`, on troubles that really happen."""

import contextlib
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from minik8s.api import resources as r
from minik8s.api.gateways import GATEWAY_CLASSES, GATEWAYS, HTTP_ROUTES
from minik8s.api.objects import key_of, name_of
from minik8s.api.pods import is_ready
from minik8s.cli.lifecycle import switch
from minik8s.cli.why import why
from minik8s.cluster.home import ClusterError
from minik8s.insight.reader import Reader, Target
from minik8s.insight.why import explain
from tests.harness.manifests import pod, workload
from tests.harness.waiting import eventually


@pytest.fixture
def says(home, api, capsys):
    def says(target, *phrases, reach=None, well=False):
        def check():
            is_well, answer = why(home, target, api.namespace, reach), capsys.readouterr().out
            assert is_well == well, answer
            assert all(phrase in answer for phrase in phrases), answer
            return answer

        return eventually(check)

    return says


@contextlib.contextmanager
def stopped(home, target):
    switch(home, target, running=False)
    try:
        yield
    finally:
        switch(home, target, running=True)


def box(script="sleep 9999", **fields):
    return {"containers": [{"name": "box", "image": "busybox", "command": ["sh", "-c", script], **fields}]}


def service(name, selector, **port):
    return {"metadata": {"name": name}, "spec": {"selector": selector, "ports": [{"port": 80, **port}]}}


def claim(name, class_name):
    spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "2Gi"}}}
    return {"metadata": {"name": name}, "spec": spec | {"storageClassName": class_name}}


POD_TROUBLES = {
    "too-big": (
        box(resources={"requests": {"cpu": "9"}}),
        "node02: Insufficient cpu (the pod requests 9, and ",
        "controlplane: has the untolerated taint node-role.kubernetes.io/control-plane:NoSchedule",
    ),
    "picky": ({"nodeSelector": {"disk": "ssd"}}, "didn't match Pod's node affinity", "nodeSelector is disk=ssd"),
    "gated": ({"schedulingGates": [{"name": "hold"}]}, "the scheduling gate hold"),
    "foreign": ({"schedulerName": "mine"}, 'asks for the scheduler "mine"'),
    "no-claim": ({"volumes": [{"name": "v", "persistentVolumeClaim": {"claimName": "x"}}]}, '"x" not found'),
    "no-node": ({"nodeName": "nowhere"}, "There is no node named nowhere"),
    "no-image": ({"image": "nginx:nosuchtag"}, "cannot get its image nginx:nosuchtag", "Failed to pull image"),
    "crash": (box("echo oops; exit 3"), "Container box keeps ending", "exit code 3", "log: oops"),
    "failed": (box("exit 4") | {"restartPolicy": "Never"}, "has failed", "exit code 4"),
    "init": ({"initContainers": box()["containers"]}, "Init container box started", "has not finished"),
    "no-config": (box(envFrom=[{"configMapRef": {"name": "gone"}}]), 'configmap "gone" not found'),
    "no-mount": (
        box(volumeMounts=[{"name": "v", "mountPath": "/v"}])
        | {"volumes": [{"name": "v", "secret": {"secretName": "s"}}]},
        "FailedMount",
        'secret "s" not found',
    ),
    "unready": (box(readinessProbe={"tcpSocket": {"port": 1}}), "readiness probe has not passed", "connection refused"),
}


@pytest.mark.parametrize("name", POD_TROUBLES)
def test_a_pod(api, says, name):
    spec, *phrases = POD_TROUBLES[name]
    api.create(r.PODS, pod(name, **spec))
    says(f"po/{name}", *phrases)


def test_a_stuck_rollout_leads_to_its_pod(api, says):
    api.create(r.DEPLOYMENTS, workload("web", replicas=2))
    says("deploy/web", "2 of 2 replicas", well=True)
    template = workload("web", {"image": "nginx:nosuchtag"})["spec"]["template"]
    api.patch(r.DEPLOYMENTS, "web", {"spec": {"template": template}})
    says("deploy/web", "1 up to date, 2 available", "cannot get its image", "rollout undo deployment/web")


def test_a_quota_that_refuses_pods(api, says):
    api.create(r.RESOURCE_QUOTAS, {"metadata": {"name": "none"}, "spec": {"hard": {"pods": "0"}}})
    api.wait(r.RESOURCE_QUOTAS, "none", lambda quota: quota["status"].get("used"))
    for resource in (r.DEPLOYMENTS, r.STATEFUL_SETS, r.DAEMON_SETS):
        api.create(resource, workload("web"))
        says(f"{resource.kind}/web", "exceeded quota: none")


def test_a_failed_job(api, says):
    template = {"spec": box("exit 1") | {"restartPolicy": "Never"}}
    api.create(r.JOBS, {"metadata": {"name": "once"}, "spec": {"backoffLimit": 0, "template": template}})
    says("job/once", "BackoffLimitExceeded", "exit code 1")


def test_services(api, says):
    api.create(r.PODS, pod("web", {"app": "web"}))
    api.create(r.PODS, pod("slow", {"role": "slow"}, nodeSelector={"a": "b"}))
    api.create(r.SERVICES, service("typo", {"app": "wbe"}))
    api.create(r.SERVICES, service("slow", {"role": "slow"}))
    api.create(r.SERVICES, service("port", {"app": "web"}, targetPort=8080))
    api.create(r.SERVICES, service("good", {"app": "web"}))
    says("svc/typo", "has the labels app=wbe", "The nearest is Pod web, with app=web")
    says("svc/slow", "no ready endpoints", "because: Pod slow is Pending")
    says("svc/port", "port 8080/TCP of Pod web, which listens on 0.0.0.0:80/TCP")
    says("svc/good", "1 ready endpoint", well=True)


def test_claims(api, says):
    spec = {"capacity": {"storage": "1Gi"}, "accessModes": ["ReadWriteOnce"], "hostPath": {"path": "/v"}}
    api.create(r.PERSISTENT_VOLUMES, {"metadata": {"name": "small"}, "spec": spec | {"storageClassName": "manual"}})
    api.create(r.PERSISTENT_VOLUME_CLAIMS, claim("data", "manual"))
    says("pvc/data", "PersistentVolume small: requested PV is too small (it has 1Gi")
    late = {"metadata": {"name": "late"}, "provisioner": "example.com/x", "volumeBindingMode": "WaitForFirstConsumer"}
    api.create(r.STORAGE_CLASSES, late)
    api.create(r.PERSISTENT_VOLUME_CLAIMS, claim("late", "late"))
    says("pvc/late", "waits for its first consumer")


def test_a_volume_that_outlives_its_claim_and_the_command_that_frees_it(running, api, says):
    spec = {"capacity": {"storage": "2Gi"}, "accessModes": ["ReadWriteOnce"], "hostPath": {"path": "/v"}}
    api.create(r.PERSISTENT_VOLUMES, {"metadata": {"name": "kept"}, "spec": spec | {"storageClassName": "kept"}})
    api.create(r.PERSISTENT_VOLUME_CLAIMS, claim("first", "kept"))
    says("pv/kept", f"is Bound, for the claim {api.namespace}/first", well=True)
    api.delete(r.PERSISTENT_VOLUME_CLAIMS, "first")
    answer = says("pv/kept", "is Released", "Retain keeps the data")
    api.create(r.PERSISTENT_VOLUME_CLAIMS, claim("second", "kept"))
    says("pvc/second", f"it is Released, and kept for the claim {api.namespace}/first")
    running.kubectl(*shlex.split(answer.splitlines()[-1])[1:])
    says("pvc/second", "is bound to the volume kept", well=True)


def test_ingresses(api, says):
    def ingress(name, *backends, **spec):
        services = ({"service": {"name": its, "port": {"number": port}}} for its, port in backends)
        paths = [{"path": f"/{n}", "pathType": "Prefix", "backend": backend} for n, backend in enumerate(services)]
        api.create(r.INGRESSES, {"metadata": {"name": name}, "spec": {"rules": [{"http": {"paths": paths}}], **spec}})

    api.create(r.PODS, pod("web", {"app": "web"}))
    api.create(r.SERVICES, service("web", {"app": "web"}))
    api.create(r.SERVICES, service("empty", {"app": "none"}))
    ingress("good", ("web", 80))
    ingress("broken", ("gone", 80), ("gone", 80), ("web", 81), ("empty", 80))
    ingress("classless", ("web", 80), ingressClassName="other")
    says("ing/good", "has an address, and each of its Services has endpoints", well=True)
    answer = says("ing/broken", "Service web has no port 81", "because: Service empty has no endpoints")
    assert answer.count("There is no Service gone.") == 1
    says("ing/classless", "There is no IngressClass other.")


def test_a_listener_and_a_route_that_their_controller_refuses(api, says):
    gateway_class = name_of(api.list(GATEWAY_CLASSES)[0])
    listeners = [{"name": "plain", "port": 80, "protocol": "HTTP"}, {"name": "raw", "port": 81, "protocol": "TCP"}]
    api.create(
        GATEWAYS, {"metadata": {"name": "door"}, "spec": {"gatewayClassName": gateway_class, "listeners": listeners}}
    )
    spec = {"parentRefs": [{"name": "door"}], "rules": [{"backendRefs": [{"name": "web", "port": 80}]}]}
    api.create(HTTP_ROUTES, {"metadata": {"name": "way"}, "spec": spec})
    says("gateway/door", "Listener raw: Accepted is False")
    says("httproute/way", "Parent door: ResolvedRefs is False. BackendNotFound")
    api.create(r.SERVICES, service("web", {"app": "web"}))
    says("httproute/way", "no condition that reports trouble", well=True)


def test_cron_jobs(running, api, says):
    def cron_job(name, script, **spec):
        job = {"spec": {"backoffLimit": 0, "template": {"spec": box(script) | {"restartPolicy": "Never"}}}}
        spec = {"schedule": "@every 1s", "concurrencyPolicy": "Forbid", "jobTemplate": job} | spec
        api.create(r.CRON_JOBS, {"metadata": {"name": name}, "spec": spec})

    api.create(r.RESOURCE_QUOTAS, {"metadata": {"name": "none"}, "spec": {"hard": {"count/jobs.batch": "0"}}})
    api.wait(r.RESOURCE_QUOTAS, "none", lambda quota: quota["status"].get("used"))
    cron_job("slow", "sleep 9999")
    says("cj/slow", "has started no Job yet", "exceeded quota: none")
    api.delete(r.RESOURCE_QUOTAS, "none")
    says("cj/slow", "last started a Job", "It starts no other while it has 1 active Job", well=True)
    cron_job("yearly", "exit 7", schedule="@yearly", suspend=True)
    running.kubectl(*shlex.split(says("cj/yearly", "is suspended").splitlines()[-1])[1:])
    says("cj/yearly", "has started no Job yet", well=True)
    running.kubectl("create", "job", "by-hand", "--from=cronjob/yearly", f"--namespace={api.namespace}")
    says("cj/yearly", "because: Job by-hand has failed", "exit code 7")


def test_disruption_budgets(api, says):
    def budget(name, app, least):
        spec = {"selector": {"matchLabels": {"app": app}}, "minAvailable": least}
        api.create(r.POD_DISRUPTION_BUDGETS, {"metadata": {"name": name}, "spec": spec})

    api.create(r.PODS, pod("ready", {"app": "web"}))
    api.create(r.PODS, pod("stuck", {"app": "web"}, nodeSelector={"a": "b"}))
    budget("loose", "web", 0)
    budget("tight", "web", 1)
    budget("typo", "wbe", 1)
    says("pdb/loose", "Healthy pods: 1. It needs 0.", well=True)
    says("pdb/tight", "allows no eviction", "Healthy pods: 1. It needs 1.", "because: Pod stuck is Pending")
    says("pdb/typo", "its selector finds no pod")


def test_a_namespace_that_a_finalizer_holds_and_the_command_that_frees_it(running, api, says):
    api.create(r.CONFIG_MAPS, {"metadata": {"name": "held", "finalizers": ["example.com/hold"]}})
    api.delete(r.NAMESPACES, api.namespace)
    answer = says(f"ns/{api.namespace}", "ConfigMap held is Terminating", "The finalizer example.com/hold holds it")
    running.kubectl(*shlex.split(answer.split("Next:\n")[1].splitlines()[0])[1:])
    api.wait_gone(r.NAMESPACES, api.namespace)


def test_reach_names_the_policy_that_decides(home, api, says):
    def policy(name, **spec):
        api.create(r.NETWORK_POLICIES, {"metadata": {"name": name}, "spec": {"podSelector": {}, **spec}})

    for name in "ab":
        api.create(r.PODS, pod(name, {"app": name}))
        api.wait(r.PODS, name, is_ready)
    api.create(r.SERVICES, service("b", {"app": "b"}, port=8080, targetPort=80))
    says("pod/a", "can reach Pod b on 80/TCP", "no NetworkPolicy applies", reach="pod/b:80", well=True)
    says("pod/a", "nothing listens there", reach="pod/b:81")
    policy("deny")
    says("pod/a", f"Into b: denied. The NetworkPolicy {api.namespace}/deny isolates it", reach="svc/b")
    policy("web", ingress=[{"ports": [{"port": 80}]}])
    says("pod/a", f"allowed by the NetworkPolicy {api.namespace}/web", reach=f"svc/b.{api.namespace}:8080", well=True)
    says("pod/a", "no rule allows 80/UDP from a pod", reach="pod/b:80/udp")
    says("pod/a", "it has no port 80/TCP", reach="svc/b:80")
    with pytest.raises(ClusterError, match=r'there is no Service "\.b"'):
        why(home, "pod/a", api.namespace, "svc/.b")
    policy("out", policyTypes=["Egress"], egress=[{"ports": [{"port": 80}]}])
    says("pod/a", "only by its address", "cannot reach the cluster's DNS", reach="svc/b")


def test_whatever_a_new_cluster_holds_can_be_asked_about(home):
    reader = Reader(home)
    for resource in reader.types:
        for obj in reader.all(resource, "kube-system")[:2]:
            with contextlib.suppress(ClusterError):  # it has gone since
                assert name_of(obj) in explain(reader, Target(resource, key_of(obj))).summary


def test_what_was_stopped(home, api, says):
    api.create(r.PODS, pod("stranded", nodeName="node02"))
    says("po/stranded", "Running and Ready on node02", well=True)
    with stopped(home, "scheduler"):
        api.create(r.PODS, pod("waiting"))
        says("po/waiting", "The scheduler is not running: it was stopped", "minik8s start scheduler")
    says("kube-scheduler", "is running", well=True)
    with stopped(home, "node/node02"):
        api.delete(r.PODS, "stranded")
        says("po/stranded", "is Terminating", "minik8s start node/node02")
        says("no/node02", "is NotReady", "Its last heartbeat was", "The node node02 was stopped")
    with stopped(home, "controller-manager"):
        api.create(r.DEPLOYMENTS, workload("idle"))
        says("deploy/idle", "minik8s start controller-manager")


def test_what_was_broken_on_a_node(home, says):
    def run(node, script):
        command = [Path(sys.executable).with_name("minik8s"), "ssh", node, "--", script]
        subprocess.run(command, env=os.environ | {"MINIK8S_HOME": str(home.root)}, input=b"", check=True, timeout=60)

    manifest, config = "/etc/kubernetes/manifests/kube-scheduler.yaml", "/var/lib/kubelet/config.yaml"
    run("controlplane", f"mv {manifest} /tmp/moved")
    run("node02", f"mv {config} /tmp/moved; systemctl restart kubelet")
    try:
        says("scheduler", "it has no valid manifest in /etc/kubernetes/manifests")
        says("no/node02", "The kubelet service on node02 keeps failing", config, "journalctl -u kubelet")
        with stopped(home, "kubelet"):
            says("kubelet", "it was stopped")
        says("no/node02", config)
    finally:
        run("controlplane", f"mv /tmp/moved {manifest}")
        run("node02", f"mv /tmp/moved {config}")
    says("scheduler", "is running", well=True)
    says("no/node02", "is Ready", well=True)
