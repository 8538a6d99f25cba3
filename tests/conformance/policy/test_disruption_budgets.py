import pytest

from minik8s.api.conditions import conditions_of
from minik8s.api.objects import controller_reference
from minik8s.api.pods import is_ready, node_of
from minik8s.api.resources import CONFIG_MAPS, DEPLOYMENTS, NODES, POD_DISRUPTION_BUDGETS, PODS
from tests.conformance.workloads.observing import active_pods, event_messages, has_reason, has_status
from tests.harness.definitions import custom_resource
from tests.harness.manifests import pod, workload

BUDGETS = POD_DISRUPTION_BUDGETS


def budget(api, **spec):
    api.create(BUDGETS, {"metadata": {"name": "web"}, "spec": {"selector": {"matchLabels": {"app": "web"}}, **spec}})


def figures(expected, desired, healthy, allowed):
    return has_status(expectedPods=expected, desiredHealthy=desired, currentHealthy=healthy, disruptionsAllowed=allowed)


def owned_pod(api, owner):
    manifest = pod("owned", {"app": "web"})
    manifest["metadata"]["ownerReferences"] = [controller_reference(owner)]
    api.create(PODS, manifest)


@pytest.mark.parametrize(
    ("spec", "of_three", "of_one"),
    [
        ({"minAvailable": 2}, (3, 2, 3, 1), (1, 2, 1, 0)),
        ({"minAvailable": "50%"}, (3, 2, 3, 1), (1, 1, 1, 0)),
        ({"maxUnavailable": "10%"}, (3, 2, 3, 1), (1, 0, 1, 1)),
        ({}, (0, 0, 3, 0), (0, 0, 1, 0)),
    ],
)
def test_a_budget_follows_the_scale_of_a_deployment(api, spec, of_three, of_one):
    api.create(DEPLOYMENTS, workload("web", replicas=3))
    budget(api, **spec)
    api.wait(BUDGETS, "web", figures(*of_three))
    api.patch(DEPLOYMENTS, "web", {"spec": {"replicas": 1}})
    (condition,) = conditions_of(api.wait(BUDGETS, "web", figures(*of_one)))
    assert condition.pop("lastTransitionTime")
    status, reason = ("True", "SufficientPods") if of_one[-1] else ("False", "InsufficientPods")
    assert condition == {
        "type": "DisruptionAllowed",
        "status": status,
        "reason": reason,
        "message": "",
        "observedGeneration": 1,
    }


def test_a_budget_says_when_it_has_no_pods_or_unmanaged_ones(api):
    budget(api, maxUnavailable=1)
    assert set(event_messages(api, "controllermanager", "NoPods")) == {"No matching pods found"}
    api.create(PODS, pod("bare", {"app": "web"}))
    api.wait(BUDGETS, "web", figures(0, 0, 1, 0))
    assert "were found to be unmanaged" in event_messages(api, "controllermanager", "UnmanagedPods")[0]


def test_an_owner_without_a_scale_allows_nothing(api):
    owned_pod(api, api.create(CONFIG_MAPS, {"metadata": {"name": "owner"}}))
    budget(api, maxUnavailable=1)
    failed = api.wait(BUDGETS, "web", has_reason("DisruptionAllowed", "SyncFailed"))
    problem = "configmaps does not implement the scale subresource"
    assert (failed["status"]["disruptionsAllowed"], conditions_of(failed)[0]["message"]) == (0, problem)
    messages = event_messages(api, "controllermanager", "CalculateExpectedPodCountFailed")
    assert messages[0] == f"Failed to calculate the number of expected pods: {problem}"


@pytest.mark.only_on("minik8s", "hybrid")  # the real controller takes up to 30 s to notice a new kind
def test_a_custom_resource_gives_its_scale(api):
    scale = {"specReplicasPath": ".spec.size", "statusReplicasPath": ".status.size"}
    with custom_resource(api, subresources={"scale": scale}) as widgets:
        owned_pod(api, api.create(widgets, {"metadata": {"name": "owner"}, "spec": {"size": 4}}))
        budget(api, maxUnavailable=1)
        api.wait(BUDGETS, "web", figures(4, 3, 1, 0))
        api.patch(widgets, "owner", {"spec": {"size": 1}})
        api.wait(BUDGETS, "web", figures(1, 0, 1, 1))


def test_drain_moves_pods_as_far_as_their_budget_allows(api, kubectl):
    kubectl("cordon", "node02")
    try:
        api.create(DEPLOYMENTS, workload(api.namespace))
        budget(api, selector={}, minAvailable=1)
        api.wait(BUDGETS, "web", figures(1, 1, 1, 0))
        kubectl("uncordon", "node02")
        api.wait(NODES, "node02", lambda node: "taints" not in node["spec"])
        kubectl("cordon", "node01")
        (name,) = active_pods(api, 1, lambda pod: node_of(pod) == "node01")
        eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name}}
        assert api.refused("POST", api.path(PODS, name, "eviction"), json=eviction)["code"] == 429

        api.patch(DEPLOYMENTS, api.namespace, {"spec": {"replicas": 2}})
        api.wait(BUDGETS, "web", figures(2, 1, 2, 1))
        assert "node/node01 drained" in kubectl("drain", "node01", f"--pod-selector=app={api.namespace}")
        active_pods(api, 2, lambda pod: node_of(pod) == "node02" and is_ready(pod))
        assert "disruptedPods" not in api.wait(BUDGETS, "web", figures(2, 1, 2, 1))["status"]
    finally:
        kubectl("uncordon", "node01", "node02")
    api.wait(NODES, "node01", lambda node: "taints" not in node["spec"])
