from collections import Counter

import pytest

from minik8s.api.nodes import LABEL_HOSTNAME
from minik8s.api.objects import labels_of, name_of, uid_of
from minik8s.api.pods import is_active, is_ready, node_of
from minik8s.api.resources import CONTROLLER_REVISIONS, DAEMON_SETS, NODES, PODS
from tests.conformance.workloads.observing import (
    active_pods,
    event_messages,
    has_status,
    image_of,
    pod_changes,
    pod_list,
)
from tests.harness.flavours import WORKERS
from tests.harness.manifests import pod_spec, workload
from tests.harness.scheduling import only_on

# Other tests add nodes to the shared cluster for a while.
LASTING = {"matchExpressions": [{"key": LABEL_HOSTNAME, "operator": "In", "values": [*WORKERS, "controlplane"]}]}
ON_LASTING_NODES = {"affinity": only_on(LASTING)}


def deploy(api, **spec):
    api.create(DAEMON_SETS, workload("web", ON_LASTING_NODES, **spec))
    api.wait(DAEMON_SETS, "web", has_status(numberAvailable=2))
    return active_pods(api, 2)


def change_template(api, **spec):
    api.patch(DAEMON_SETS, "web", {"spec": {"template": {"spec": spec}}})


def test_pods_follow_taints_and_labels(api):
    pods = deploy(api)
    assert sorted(map(node_of, pods.values())) == list(WORKERS)
    (revision,), pod = api.list(CONTROLLER_REVISIONS), pods[min(pods)]
    hashed = {"controller-revision-hash": name_of(revision).removeprefix("web-")}
    assert labels_of(pod) == {"app": "web", "pod-template-generation": "1"} | hashed
    assert [toleration.get("tolerationSeconds") for toleration in pod["spec"]["tolerations"]] == [None] * 6

    change_template(api, tolerations=[{"operator": "Exists"}])
    api.wait(DAEMON_SETS, "web", has_status(desiredNumberScheduled=3, updatedNumberScheduled=3, numberReady=3))
    change_template(api, nodeSelector={api.namespace: "yes"})
    active_pods(api, 0)
    try:
        api.patch(NODES, "node02", {"metadata": {"labels": {api.namespace: "yes"}}})
        active_pods(api, 1, lambda pod: node_of(pod) == "node02")
    finally:
        api.patch(NODES, "node02", {"metadata": {"labels": {api.namespace: None}}})
    active_pods(api, 0)


@pytest.mark.parametrize(("surge", "fewest_ready", "most_on_a_node"), [(0, 1, 1), (1, 2, 2)])
def test_an_update_keeps_to_its_bounds(api, surge, fewest_ready, most_on_a_node):
    deploy(api, updateStrategy={"rollingUpdate": {"maxSurge": surge, "maxUnavailable": 1 - surge}})
    start = pod_list(api)
    change_template(api, **pod_spec("nginx:1.28"))
    for pods in pod_changes(
        api, start, lambda pods: [(image_of(p), is_ready(p)) for p in pods] == [("nginx:1.28", True)] * 2
    ):
        active = list(filter(is_active, pods.values()))
        assert sum(map(is_ready, active)) >= fewest_ready
        assert max(Counter(map(node_of, active)).values()) <= most_on_a_node


def test_history_undo_and_restart(api, kubectl):
    def history():
        assert kubectl("rollout", "status", "ds/web").endswith('daemon set "web" successfully rolled out')
        return [line.split()[0] for line in kubectl("rollout", "history", "ds/web").splitlines()[2:]]

    manifest = workload("web", ON_LASTING_NODES)
    manifest["spec"]["template"]["metadata"]["annotations"] = {"escaped": "a > b && é"}
    api.create(DAEMON_SETS, manifest)
    assert history() == ["1"]
    kubectl("set", "image", "ds/web", "web=nginx:1.28")
    assert history() == ["1", "2"]
    kubectl("rollout", "undo", "ds/web")
    assert history() == ["2", "3"]
    before = active_pods(api, 2, lambda pod: image_of(pod) == "nginx:1.27")
    kubectl("rollout", "restart", "ds/web")
    assert history() == ["2", "3", "4"]
    assert not before.keys() & active_pods(api, 2).keys()


def test_on_delete_replaces_only_what_is_deleted_or_has_failed(api):
    deleted, failed = deploy(api, updateStrategy={"type": "OnDelete"}).values()
    change_template(api, **pod_spec("nginx:1.28"))
    api.wait(DAEMON_SETS, "web", has_status(observedGeneration=2, updatedNumberScheduled=None))
    api.delete(PODS, name_of(deleted))
    api.wait(DAEMON_SETS, "web", has_status(updatedNumberScheduled=1, numberReady=2))
    assert uid_of(api.get(PODS, name_of(failed))) == uid_of(failed)
    api.patch(PODS, name_of(failed), {"status": {"phase": "Failed"}}, "status")
    api.wait(DAEMON_SETS, "web", has_status(updatedNumberScheduled=2, numberReady=2))
    assert event_messages(api, "daemonset-controller", "FailedDaemonPod") == [
        f"Found failed daemon pod {api.namespace}/{name_of(failed)} on node {node_of(failed)}, will try to kill it"
    ]
