from minik8s.api.objects import controller_of, is_deleting, labels_of, name_of, uid_of
from minik8s.api.pods import is_ready
from minik8s.api.resources import PERSISTENT_VOLUME_CLAIMS, PODS, STATEFUL_SETS
from tests.conformance.workloads.observing import (
    active_pods,
    event_messages,
    has_status,
    image_of,
    pod_changes,
    pod_list,
)
from tests.harness.manifests import pod_spec, workload
from tests.harness.waiting import eventually

# No volume is of this class, so the pods that use such a claim stay Pending.
DATA = {
    "metadata": {"name": "data"},
    "spec": {
        "accessModes": ["ReadWriteOnce"],
        "resources": {"requests": {"storage": "1Gi"}},
        "storageClassName": "none",
    },
}


def edit(api, **spec):
    api.patch(STATEFUL_SETS, "web", {"spec": spec})


def test_pods_come_upward_and_go_downward(api):
    start = pod_list(api)
    api.create(STATEFUL_SETS, workload("web", replicas=3, serviceName="peers", ordinals={"start": 9}))
    for pods in pod_changes(api, start, lambda pods: sum(map(is_ready, pods)) == 3):
        assert list(pods) == ["web-9", "web-10", "web-11"][: len(pods)]
        assert all(map(is_ready, list(pods.values())[:-1]))
    revision = api.wait(STATEFUL_SETS, "web", has_status(availableReplicas=3))["status"]["updateRevision"]
    assert (pods["web-10"]["spec"]["hostname"], pods["web-10"]["spec"]["subdomain"]) == ("web-10", "peers")
    assert labels_of(pods["web-10"]) == {
        "app": "web",
        "apps.kubernetes.io/pod-index": "10",
        "controller-revision-hash": revision,
        "statefulset.kubernetes.io/pod-name": "web-10",
    }
    api.delete(PODS, "web-10")
    api.wait(PODS, "web-10", lambda pod: uid_of(pod) != uid_of(pods["web-10"]) and is_ready(pod))

    start = pod_list(api)
    edit(api, replicas=0)
    for pods in pod_changes(api, start, lambda pods: not pods):
        assert sum(map(is_deleting, pods.values())) <= 1
    assert event_messages(api, "statefulset-controller", "SuccessfulDelete", 3) == [
        f"delete Pod web-{ordinal} in StatefulSet web successful" for ordinal in (11, 10, 9)
    ]


def test_an_update_stops_at_the_partition_and_can_be_undone(api, kubectl):
    def rolled_out():
        kubectl("rollout", "status", "statefulset/web")
        return [image_of(pod) for pod in active_pods(api, 3).values()]

    api.create(STATEFUL_SETS, workload("web", replicas=3, updateStrategy={"rollingUpdate": {"partition": 2}}))
    rolled_out()
    kubectl("set", "image", "statefulset/web", "web=nginx:1.28")
    api.wait(STATEFUL_SETS, "web", has_status(currentReplicas=2, updatedReplicas=1, readyReplicas=3))
    lost = api.delete(PODS, "web-0")
    api.wait(PODS, "web-0", lambda pod: uid_of(pod) != uid_of(lost) and is_ready(pod))
    assert rolled_out() == ["nginx:1.27", "nginx:1.27", "nginx:1.28"]
    edit(api, updateStrategy={"rollingUpdate": {"partition": 0}})
    assert rolled_out() == ["nginx:1.28"] * 3

    kubectl("rollout", "undo", "statefulset/web")
    assert rolled_out() == ["nginx:1.27"] * 3
    assert "skipped rollback" in kubectl("rollout", "undo", "statefulset/web", "--to-revision=3")
    before = {uid_of(pod) for pod in api.list(PODS)}
    kubectl("rollout", "restart", "statefulset/web")
    rolled_out()
    assert not before & {uid_of(pod) for pod in api.list(PODS)}
    assert [line.split()[0] for line in kubectl("rollout", "history", "sts/web").splitlines()[2:]] == ["2", "3", "4"]


def test_claims_are_kept_or_deleted_as_the_policy_says(api):
    def claims(expected):
        def check():
            found = {
                name_of(c): (controller_of(c) or {}).get("name")
                for c in api.list(PERSISTENT_VOLUME_CLAIMS)
                if not is_deleting(c)
            }
            assert found == expected
            return True

        eventually(check)

    api.create(STATEFUL_SETS, workload("web", replicas=3, podManagementPolicy="Parallel", volumeClaimTemplates=[DATA]))
    volume = active_pods(api, 3)["web-1"]["spec"]["volumes"][0]
    assert volume == {"name": "data", "persistentVolumeClaim": {"claimName": "data-web-1"}}
    assert labels_of(api.get(PERSISTENT_VOLUME_CLAIMS, "data-web-1")) == {"app": "web"}
    edit(api, replicas=2)
    api.wait_gone(PODS, "web-2")
    edit(api, persistentVolumeClaimRetentionPolicy={"whenScaled": "Delete", "whenDeleted": "Delete"})
    claims({"data-web-0": "web", "data-web-1": "web", "data-web-2": None})
    edit(api, replicas=1)
    claims({"data-web-0": "web", "data-web-2": None})
    api.delete(STATEFUL_SETS, "web", propagationPolicy="Background")
    claims({"data-web-2": None})


def test_on_delete_replaces_only_what_is_deleted_or_has_failed(api):
    api.create(
        STATEFUL_SETS, workload("web", replicas=2, podManagementPolicy="Parallel", updateStrategy={"type": "OnDelete"})
    )
    first = api.wait(STATEFUL_SETS, "web", has_status(readyReplicas=2))["status"]["currentRevision"]
    edit(api, template={"spec": pod_spec("nginx:1.28")})
    api.wait(STATEFUL_SETS, "web", has_status(observedGeneration=2, currentReplicas=2, updatedReplicas=None))
    api.delete(PODS, "web-0")
    api.wait(STATEFUL_SETS, "web", has_status(currentReplicas=1, updatedReplicas=1, readyReplicas=2))
    api.patch(PODS, "web-1", {"status": {"phase": "Failed"}}, "status")
    api.wait(STATEFUL_SETS, "web", has_status(updatedReplicas=2, readyReplicas=2, currentRevision=first))
