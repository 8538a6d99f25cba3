import pytest

from minik8s.api.conditions import conditions_of
from minik8s.api.objects import controller_of, uid_of
from minik8s.api.pods import is_ready
from minik8s.api.resources import DAEMON_SETS, PODS, REPLICA_SETS, REPLICATION_CONTROLLERS, SERVICE_ACCOUNTS
from tests.conformance.workloads.observing import active_pods, event_messages, has_reason, has_status
from tests.harness.manifests import pod, workload


@pytest.mark.parametrize(
    ("resource", "selector", "source"),
    [
        (REPLICA_SETS, {"matchLabels": {"app": "web"}}, "replicaset-controller"),
        (REPLICATION_CONTROLLERS, {"app": "web"}, "replication-controller"),
    ],
    ids=["rs", "rc"],
)
def test_pods_are_adopted_replaced_and_released(api, resource, selector, source):
    api.create(PODS, pod("stray", {"app": "web"}))
    # Once the manager has seen a later pod, its cache has the stray too.
    api.create(DAEMON_SETS, workload("later", {"nodeName": "node01"}))
    api.wait(DAEMON_SETS, "later", has_status(currentNumberScheduled=1))
    api.delete(DAEMON_SETS, "later")
    active_pods(api, 1)
    owner = api.create(resource, workload("web", replicas=2, selector=selector))
    counts = {"replicas": 2, "fullyLabeledReplicas": 2, "readyReplicas": 2, "availableReplicas": 2}
    api.wait(resource, "web", lambda obj: obj["status"] == counts | {"observedGeneration": 1})
    (made,) = active_pods(api, 2, lambda pod: controller_of(pod)["uid"] == uid_of(owner)).keys() - {"stray"}
    assert event_messages(api, source, "SuccessfulCreate") == [f"Created pod: {made}"]

    api.delete(PODS, made)
    assert made not in active_pods(api, 2)
    api.patch(PODS, "stray", {"metadata": {"labels": {"app": "debug"}}})
    api.wait(PODS, "stray", lambda pod: not controller_of(pod))
    active_pods(api, 2, labelSelector="app=web")


def test_a_late_orphan_is_adopted_under_any_kind_of_selector(api):
    selector = {"matchExpressions": [{"key": "app", "operator": "In", "values": ["web", "other"]}]}
    for owner in (workload("web", replicas=0, selector=selector), workload("db", replicas=0)):
        api.create(REPLICA_SETS, owner)
        api.wait(REPLICA_SETS, owner["metadata"]["name"], has_status(observedGeneration=1))
    for app in ("other", "db"):
        api.create(PODS, pod(app, {"app": app}))
        api.wait_gone(PODS, app)


def test_the_cheapest_pod_goes_first(api):
    api.create(REPLICA_SETS, workload("web", replicas=3))
    cheap, *others = active_pods(api, 3, is_ready)
    api.patch(PODS, cheap, {"metadata": {"annotations": {"controller.kubernetes.io/pod-deletion-cost": "-1"}}})
    # The status shows that the controller has seen this second write, and so the first.
    api.patch(PODS, cheap, {"metadata": {"labels": {"seen": "yes"}}})
    api.patch(REPLICA_SETS, "web", {"spec": {"template": {"metadata": {"labels": {"seen": "yes"}}}}})
    api.wait(REPLICA_SETS, "web", has_status(fullyLabeledReplicas=1, readyReplicas=3))
    api.patch(REPLICA_SETS, "web", {"spec": {"replicas": 2}}, "scale")
    assert list(active_pods(api, 2)) == others
    assert event_messages(api, "replicaset-controller", "SuccessfulDelete") == [f"Deleted pod: {cheap}"]


def test_refused_pods_show_in_a_condition_until_they_are_accepted(api):
    api.create(REPLICA_SETS, workload("web", {"serviceAccountName": "late"}, replicas=2))
    (failure,) = conditions_of(api.wait(REPLICA_SETS, "web", has_reason("ReplicaFailure", "FailedCreate")))
    assert 'serviceaccount "late" not found' in failure["message"]
    assert event_messages(api, "replicaset-controller", "FailedCreate")[0] == f"Error creating: {failure['message']}"
    api.create(SERVICE_ACCOUNTS, {"metadata": {"name": "late"}})
    api.wait(REPLICA_SETS, "web", has_status(replicas=2, conditions=None))


def test_ready_pods_become_available_with_no_further_event(api):
    api.create(REPLICA_SETS, workload("web", minReadySeconds=3600))
    api.wait(REPLICA_SETS, "web", has_status(readyReplicas=1, availableReplicas=None))
    api.patch(REPLICA_SETS, "web", {"spec": {"minReadySeconds": 2}})
    api.wait(REPLICA_SETS, "web", has_status(availableReplicas=1))
