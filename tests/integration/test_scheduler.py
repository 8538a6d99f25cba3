"""The scheduler as a process, against an API server with no controllers and no kubelet."""

from collections import Counter

import pytest

from minik8s.api import resources as r
from minik8s.api.conditions import conditions_of
from minik8s.api.objects import annotations_of, is_deleting, name_of
from minik8s.api.pods import node_of
from minik8s.api.volumes import SELECTED_NODE
from tests.harness import scheduling as s
from tests.harness.manifests import pod
from tests.harness.waiting import eventually


@pytest.fixture
def api(stack):
    stack.start_apiserver()
    stack.api.create(r.SERVICE_ACCOUNTS, {"metadata": {"name": "default"}})
    stack.api.create(r.PRIORITY_CLASSES, {"metadata": {"name": "high"}, "value": 100})
    return stack.api


def add_node(api, name):
    api.create(r.NODES, s.node(name))
    api.patch(r.NODES, name, {"spec": {"taints": None}})


def needing(name, cpu, **spec):
    return pod(name, containers=[s.container(cpu=cpu)], **spec)


def message(obj):
    return conditions_of(obj)[0].get("message")


def settled(api):
    """The pods, once each has been tried."""
    return eventually(lambda: all(map(conditions_of, pods := api.list(r.PODS))) and pods)


def test_a_backlog_goes_by_priority_and_never_overfills_a_node(stack, api):
    for name in ("a", "b"):
        add_node(api, name)
    for number in range(30):
        api.create(r.PODS, needing(f"low{number}", "500m"))
    for number in range(6):
        api.create(r.PODS, needing(f"vip{number}", "500m", priorityClassName="high"))
    stack.start_scheduler()
    pods = settled(api)
    assert Counter(map(node_of, pods)) == {"a": 8, "b": 8, "": 20}
    assert all(node_of(obj) for obj in pods if name_of(obj).startswith("vip"))
    assert not any(map(is_deleting, pods))


def test_a_pod_is_retried_when_a_node_comes_and_when_the_api_server_is_back(stack, api):
    stack.start_scheduler("--scheduler-name=mine", "--leader-elect=true")
    api.create(r.PODS, pod("first", schedulerName="mine"))
    assert message(settled(api)[0]) == "no nodes available to schedule pods"
    assert api.within("kube-system").exists(r.LEASES, "mine")
    stack.stop("apiserver")
    stack.start("apiserver")
    stack.wait_ready()
    add_node(api, "a")
    assert node_of(api.wait(r.PODS, "first", node_of)) == "a"


def test_a_nomination_outlives_the_scheduler_and_keeps_others_out(stack, api):
    add_node(api, "a")
    api.create(r.PODS, needing("victim", "3", nodeName="a"))
    api.create(r.PODS, needing("vip", "4", priorityClassName="high"))
    stack.start_scheduler()
    api.wait(r.PODS, "victim", is_deleting)
    stack.stop("scheduler")
    stack.start("scheduler")
    api.create(r.PODS, needing("small", "1"))
    assert "1 Insufficient cpu" in message(api.wait(r.PODS, "small", conditions_of))
    assert message(api.get(r.PODS, "vip")).endswith("not eligible due to a terminating pod on the nominated node.")
    api.delete(r.PODS, "vip")
    assert node_of(api.wait(r.PODS, "small", node_of)) == "a"


def test_a_pod_gives_its_room_back_when_provisioning_fails_or_it_is_deleted(stack, api):
    add_node(api, "a")
    api.create(r.STORAGE_CLASSES, s.late_class("late", "example.com/test"))
    api.create(r.PERSISTENT_VOLUME_CLAIMS, s.claim("data", "late"))
    api.create(r.PODS, needing("db", "4", volumes=s.mounting("data")))
    stack.start_scheduler()

    def wait_selected():
        api.wait(r.PERSISTENT_VOLUME_CLAIMS, "data", lambda claim: SELECTED_NODE in annotations_of(claim))

    wait_selected()
    api.patch(r.PERSISTENT_VOLUME_CLAIMS, "data", {"metadata": {"annotations": {SELECTED_NODE: None}}})
    assert message(settled(api)[0]).endswith('binding volumes: provisioning failed for PVC "data"')
    wait_selected()
    api.create(r.PODS, needing("other", "1"))
    assert "1 Insufficient cpu" in message(settled(api)[1])
    api.delete(r.PODS, "db")
    assert node_of(api.wait(r.PODS, "other", node_of)) == "a"


def test_pods_that_share_a_waiting_claim_go_to_one_node_without_an_error(stack, api):
    for name in ("a", "b"):
        add_node(api, name)
    api.create(r.STORAGE_CLASSES, s.late_class("late", "example.com/test"))
    api.create(r.PERSISTENT_VOLUME_CLAIMS, s.claim("data", "late"))
    for name in ("one", "two", "three"):
        api.create(r.PODS, pod(name, volumes=s.mounting("data")))
    stack.start_scheduler()
    claim = api.wait(r.PERSISTENT_VOLUME_CLAIMS, "data", lambda claim: SELECTED_NODE in annotations_of(claim))
    chosen = annotations_of(claim)[SELECTED_NODE]
    api.create(r.PERSISTENT_VOLUMES, s.volume("made", "late", on=chosen))
    api.patch(r.PERSISTENT_VOLUME_CLAIMS, "data", s.claim("data", "late", bound_to="made"))
    assert [node_of(obj) for obj in settled(api)] == [chosen] * 3
    assert stack.log("scheduler") == ""
