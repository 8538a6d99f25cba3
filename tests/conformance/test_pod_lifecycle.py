"""What the kubelet makes of a pod. On each flavour, the API server must accept every status that it writes."""

from ipaddress import ip_address, ip_network

import pytest

from minik8s.api import resources as r
from minik8s.api.conditions import conditions_of, find_condition, is_true
from minik8s.api.nodes import LEASE_NAMESPACE
from minik8s.api.objects import uid_of
from minik8s.api.pods import is_finished, is_ready, phase_of
from tests.harness.api import STRATEGIC
from tests.harness.kubelet import box
from tests.harness.manifests import pod
from tests.harness.scheduling import container
from tests.harness.waiting import eventually


def run(api, name="web", until=is_ready, **spec):
    api.create(r.PODS, pod(name, nodeName="node01", **spec))
    return api.wait(r.PODS, name, until)


def reasons(api):
    return [event["reason"] for event in api.list(r.EVENTS)]


def first_container(obj):
    return obj["status"]["containerStatuses"][0]


def test_nodes_are_registered_with_leases(api, kubectl):
    rows = [line.split() for line in kubectl("get", "nodes", "controlplane", "node01", "--no-headers").splitlines()]
    assert [row[:3] for row in rows] == [["controlplane", "Ready", "control-plane"], ["node01", "Ready", "<none>"]]
    lease = api.within(LEASE_NAMESPACE).wait(r.LEASES, "node01")
    assert lease["metadata"]["ownerReferences"][0]["uid"] == uid_of(api.get(r.NODES, "node01"))


def test_a_pod_is_written_once_to_run_and_once_to_end(api):
    with api.watch(r.PODS, resourceVersion="0") as events:
        status = run(api, image="nginx")["status"]
        api.delete(r.PODS, "web")
        phases = []
        while (event := next(events))["type"] != "DELETED":
            phases.append(phase_of(event["object"]))
    assert phases[:4] == ["Pending", "Running", "Running", "Succeeded"]
    node = api.get(r.NODES, "node01")
    assert ip_address(status["podIP"]) in ip_network(node["spec"]["podCIDR"])
    assert status["hostIP"] == node["status"]["addresses"][0]["address"]
    eventually(lambda: reasons(api) == ["Pulling", "Pulled", "Created", "Started", "Killing"])


def test_kubectl_counts_sidecars_but_not_init_containers(api, kubectl):
    run(api, initContainers=[box(name="setup", command=["id"]), box(None, "cache", "redis", restartPolicy="Always")])
    assert kubectl("get", "pod", "web", "--no-headers").split()[1:4] == ["2/2", "Running", "0"]


def test_a_new_image_restarts_the_container_in_place(api):
    before = run(api)
    api.patch(r.PODS, "web", {"spec": {"containers": [{"name": "web", "image": "httpd"}]}}, content_type=STRATEGIC)
    after = api.wait(r.PODS, "web", lambda pod: "httpd" in first_container(pod)["image"] and is_ready(pod))
    assert (first_container(after)["restartCount"], after["status"]["podIP"]) == (1, before["status"]["podIP"])


def test_an_ephemeral_container_starts(api, kubectl):
    run(api)
    kubectl("debug", "web", "--image=busybox", "--container=debugger", "--profile=general", "--", "sleep", "999")
    debugged = api.wait(r.PODS, "web", lambda pod: "ephemeralContainerStatuses" in pod["status"])
    assert "running" in debugged["status"]["ephemeralContainerStatuses"][0]["state"]


def test_a_readiness_gate_holds_the_pod_back(api):
    gated = run(api, until=lambda pod: is_true(pod, "ContainersReady"), readinessGates=[{"conditionType": "a.b/lb"}])
    assert find_condition(conditions_of(gated), "Ready")["reason"] == "ReadinessGatesNotReady"
    api.patch(r.PODS, "web", {"status": {"conditions": [{"type": "a.b/lb", "status": "True"}]}}, "status", STRATEGIC)
    assert is_true(api.wait(r.PODS, "web", is_ready), "a.b/lb")


def test_a_pod_is_resized_in_place_if_the_node_has_room(api):
    def resize(cpu, until):
        patch = {"spec": {"containers": [{"name": "web", "resources": {"requests": {"cpu": cpu}}}]}}
        api.patch(r.PODS, "web", patch, "resize", STRATEGIC)
        return api.wait(r.PODS, "web", until)

    run(api, containers=[container(cpu="10m")])
    refused = resize("100", lambda pod: is_true(pod, "PodResizePending"))
    assert find_condition(conditions_of(refused), "PodResizePending")["reason"] == "Infeasible"
    assert first_container(refused)["allocatedResources"] == {"cpu": "10m"}
    resized = resize("20m", lambda pod: first_container(pod)["allocatedResources"] == {"cpu": "20m"})
    assert (is_true(resized, "PodResizePending"), first_container(resized)["restartCount"]) == (False, 0)


@pytest.mark.parametrize(
    ("spec", "reason"),
    [
        ({"containers": [container(cpu="5")]}, "OutOfcpu"),
        ({"nodeSelector": {"no": "such"}}, "NodeAffinity"),
        ({"activeDeadlineSeconds": 1}, "DeadlineExceeded"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_pod_fails(api, spec, reason):
    status = run(api, until=is_finished, **spec)["status"]
    assert (status["phase"], status["reason"]) == ("Failed", reason)
    eventually(lambda: reason in reasons(api))
    api.delete(r.PODS, "web")
    api.wait_gone(r.PODS, "web")


def test_a_last_phase_that_another_wrote_stays(api):
    run(api, restartPolicy="Never")
    finished = api.patch(r.PODS, "web", {"status": {"phase": "Succeeded"}}, "status")
    run(api, "later")
    assert api.get(r.PODS, "web") == finished
