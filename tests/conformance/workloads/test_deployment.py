import json
import re
import subprocess

from minik8s.api.objects import annotations_of, labels_of, name_of, uid_of
from minik8s.api.pods import is_active, is_finished, is_ready
from minik8s.api.resources import DEPLOYMENTS, PODS, REPLICA_SETS
from tests.conformance.workloads.observing import (
    active_pods,
    event_messages,
    has_reason,
    has_status,
    image_of,
    pod_changes,
    pod_list,
)
from tests.harness.manifests import pod_spec, workload
from tests.harness.programs import program
from tests.harness.waiting import PATIENCE, eventually

REVISION = "deployment.kubernetes.io/revision"
ROLLED_OUT = 'deployment "web" successfully rolled out'
NOWHERE = {"nodeSelector": {"no-node-has": "this"}}


def deploy(api, replicas, **spec):
    api.create(DEPLOYMENTS, workload("web", replicas=replicas, **spec))
    return api.wait(DEPLOYMENTS, "web", has_reason("Progressing", "NewReplicaSetAvailable"))


def change_template(api, image="nginx:1.28", **spec):
    api.patch(DEPLOYMENTS, "web", {"spec": {"template": {"spec": pod_spec(image, **spec)}}})


def wait_for_sizes(api, expected):
    """The size of each ReplicaSet, by revision."""

    def check():
        assert {int(annotations_of(rs)[REVISION]): rs["spec"]["replicas"] for rs in api.list(REPLICA_SETS)} == expected
        return True

    eventually(check)


def all_updated(count):
    return lambda pods: [(image_of(pod), is_ready(pod)) for pod in pods] == [("nginx:1.28", True)] * count


def test_create_get_describe_scale_and_delete(api, kubectl):
    assert kubectl("create", "deployment", "web", "--image=nginx", "--replicas=3") == "deployment.apps/web created"
    kubectl("wait", "deployment/web", "--for=jsonpath={.status.availableReplicas}=3")
    kubectl("wait", "deployment/web", "--for=condition=Available")
    header, row = (line.split() for line in kubectl("get", "deployment", "-o", "wide").splitlines())
    assert header == ["NAME", "READY", "UP-TO-DATE", "AVAILABLE", "AGE", "CONTAINERS", "IMAGES", "SELECTOR"]
    assert row[:4] + row[5:] == ["web", "3/3", "3", "3", "nginx", "nginx", "app=web"]

    (replica_set,), pods = api.list(REPLICA_SETS), active_pods(api, 3)
    name = name_of(replica_set)
    assert name == f"web-{labels_of(replica_set)['pod-template-hash']}"
    assert all(re.fullmatch("web-[4-9bcdf]{1,10}-[a-z0-9]{5}", pod) for pod in pods)
    event_messages(api, "deployment-controller", "ScalingReplicaSet")
    described = " ".join(kubectl("describe", "deployment", "web").split())
    assert "Replicas: 3 desired | 3 updated | 3 total | 3 available | 0 unavailable" in described
    assert "Available True MinimumReplicasAvailable Progressing True NewReplicaSetAvailable" in described
    assert f"NewReplicaSet: {name} (3/3 replicas created)" in described
    assert f"deployment-controller Scaled up replica set {name} from 0 to 3" in described

    kubectl("delete", "pod", victim := min(pods))
    assert victim not in active_pods(api, 3, is_ready)
    kubectl("scale", "deployment/web", "--replicas=1")
    active_pods(api, 1)
    kubectl("delete", "deployment", "web")
    eventually(lambda: not api.list(PODS) and not api.list(REPLICA_SETS))


def test_apply_and_watch(api, cluster, kubectl):
    def apply(replicas):
        manifest = {"apiVersion": "apps/v1", "kind": "Deployment", **workload("web", replicas=replicas)}
        return kubectl("apply", "-f", "-", stdin=json.dumps(manifest))

    assert apply(1) == "deployment.apps/web created"
    command = [program("kubectl"), "get", "deployments", "-w", "--no-headers", "-n", api.namespace]
    command.append(f"--request-timeout={PATIENCE}s")
    with subprocess.Popen(command, env=cluster.env, stdout=subprocess.PIPE, text=True) as watch:
        try:
            rows = (line.split()[:4] for line in watch.stdout)
            assert ["web", "1/1", "1", "1"] in rows
            assert apply(2) == "deployment.apps/web configured"
            assert ["web", "2/2", "2", "2"] in rows
        finally:
            watch.kill()
    assert apply(2) == "deployment.apps/web unchanged"
    assert annotations_of(api.list(REPLICA_SETS)[0]) == {
        REVISION: "1",
        "deployment.kubernetes.io/desired-replicas": "2",
        "deployment.kubernetes.io/max-replicas": "3",
    }


def test_set_image_history_undo_and_restart(api, kubectl):
    def history():
        assert kubectl("rollout", "status", "deployment/web").endswith(ROLLED_OUT)
        return [line.split() for line in kubectl("rollout", "history", "deployment/web").splitlines()[2:]]

    deploy(api, 2)
    (first,) = map(name_of, api.list(REPLICA_SETS))
    kubectl("set", "image", "deployment/web", "web=nginx:1.28")
    wait_for_sizes(api, {1: 0, 2: 2})
    kubectl("annotate", "deployment/web", "kubernetes.io/change-cause=newer")
    assert history() == [["1", "<none>"], ["2", "newer"]]
    (second,) = set(map(name_of, api.list(REPLICA_SETS))) - {first}
    assert event_messages(api, "deployment-controller", "ScalingReplicaSet", 5)[1:] == [
        f"Scaled up replica set {second} from 0 to 1",
        f"Scaled down replica set {first} from 2 to 1",
        f"Scaled up replica set {second} from 1 to 2",
        f"Scaled down replica set {first} from 1 to 0",
    ]

    kubectl("rollout", "undo", "deployment/web")
    wait_for_sizes(api, {2: 0, 3: 2})
    assert history() == [["2", "newer"], ["3", "<none>"]]
    assert annotations_of(api.get(REPLICA_SETS, first))[f"{REVISION}-history"] == "1"
    before = active_pods(api, 2, lambda pod: image_of(pod) == "nginx:1.27")

    api.patch(DEPLOYMENTS, "web", {"spec": {"revisionHistoryLimit": 1}})
    kubectl("rollout", "restart", "deployment/web")
    wait_for_sizes(api, {3: 0, 4: 2})
    assert not before.keys() & active_pods(api, 2).keys()
    api.wait(DEPLOYMENTS, "web", lambda deployment: annotations_of(deployment)[REVISION] == "4")


def test_a_paused_deployment_scales_but_does_not_roll(api, kubectl):
    deploy(api, 1)
    kubectl("rollout", "pause", "deployment/web")
    api.wait(DEPLOYMENTS, "web", has_reason("Progressing", "DeploymentPaused"))
    change_template(api)
    kubectl("scale", "deployment/web", "--replicas=2")
    api.wait(DEPLOYMENTS, "web", has_status(availableReplicas=2, updatedReplicas=None))
    wait_for_sizes(api, {1: 2})
    kubectl("rollout", "resume", "deployment/web")
    wait_for_sizes(api, {1: 0, 2: 2})


def test_a_rolling_update_keeps_enough_pods_ready(api):
    deploy(api, 8)
    before = pod_list(api)
    change_template(api)
    for pods in pod_changes(api, before, all_updated(8)):
        assert sum(is_active(pod) and is_ready(pod) for pod in pods.values()) >= 6


def test_recreate_never_runs_two_versions(api):
    deploy(api, 3, strategy={"type": "Recreate"})
    before = pod_list(api)
    change_template(api)
    for pods in pod_changes(api, before, all_updated(3)):
        assert len({image_of(pod) for pod in pods.values() if not is_finished(pod)}) <= 1


def test_a_stuck_rollout_scales_in_proportion_and_times_out(api, cluster):
    deploy(api, 10, strategy={"rollingUpdate": {"maxSurge": 3, "maxUnavailable": 2}})
    change_template(api, **NOWHERE)
    wait_for_sizes(api, {1: 8, 2: 5})
    api.patch(DEPLOYMENTS, "web", {"spec": {"replicas": 15}})
    wait_for_sizes(api, {1: 11, 2: 7})
    api.wait(DEPLOYMENTS, "web", has_status(replicas=18, availableReplicas=11, unavailableReplicas=7))
    api.patch(DEPLOYMENTS, "web", {"spec": {"progressDeadlineSeconds": 1}})
    status = cluster.run("kubectl", "rollout", "status", "deployment/web", "-n", api.namespace)
    assert status.stderr.strip() == 'error: deployment "web" exceeded its progress deadline'


def test_a_new_deployment_adopts_what_its_predecessor_orphaned(api):
    deploy(api, 2)
    pods = list(map(uid_of, api.list(PODS)))
    api.delete(DEPLOYMENTS, "web", propagationPolicy="Orphan")
    api.wait_gone(DEPLOYMENTS, "web")
    deploy(api, 2)
    assert list(map(uid_of, api.list(PODS))) == pods


def test_a_hash_collision_gives_another_name(api):
    deploy(api, 0)
    (taken,) = map(name_of, api.list(REPLICA_SETS))
    api.patch(REPLICA_SETS, taken, {"spec": {"template": {"spec": pod_spec("nginx:1.28")}}})
    api.wait(DEPLOYMENTS, "web", has_status(collisionCount=1))
    wait_for_sizes(api, {1: 0, 2: 0})
