"""Where pods go, and what they say when they go nowhere. The cluster has a tainted node and two workers."""

from collections import Counter

import pytest

from minik8s.api import resources as r
from minik8s.api.conditions import conditions_of, find_condition
from minik8s.api.nodes import LABEL_HOSTNAME
from minik8s.api.objects import annotations_of, is_deleting, uid_of
from minik8s.api.pods import is_ready, node_of
from minik8s.api.volumes import SELECTED_NODE
from tests.harness import scheduling as s
from tests.harness.flavours import WORKERS
from tests.harness.manifests import pod, workload
from tests.harness.waiting import eventually

TAINTED = "1 node(s) had untolerated taint(s)"
NOT_HELPFUL = "3 Preemption is not helpful for scheduling."
NO_VICTIMS = "1 Preemption is not helpful for scheduling, 2 No preemption victims found for incoming pod."


def unavailable(reasons, preemption):
    lead = "0/3 nodes are available:"
    return f"{lead} {reasons}. no new claims to deallocate, preemption: {lead} {preemption}"


def scheduled_condition(obj):
    return find_condition(conditions_of(obj), "PodScheduled") or {}


def wait_refused(api, name, message):
    def check():
        condition = scheduled_condition(api.get(r.PODS, name))
        assert (condition.get("reason"), condition.get("message")) == ("Unschedulable", message)
        return condition

    return eventually(check)


def placed(api, name):
    return node_of(api.wait(r.PODS, name, node_of))


def place(api, manifest):
    return placed(api, api.create(r.PODS, manifest)["metadata"]["name"])


def messages(api, reason):
    return [event["message"] for event in api.list(r.EVENTS) if event["reason"] == reason]


def offer(api, make, volume):
    api.wait(r.PERSISTENT_VOLUMES, make(r.PERSISTENT_VOLUMES, volume), lambda v: v["status"]["phase"] == "Available")


def on(node):
    return {"nodeSelector": {LABEL_HOSTNAME: node}}


@pytest.fixture
def api(api):
    """The pods go at once, so that the next test finds their ports free."""
    yield api
    api.delete(r.DEPLOYMENTS)
    api.delete(r.PODS, gracePeriodSeconds=0)


@pytest.fixture
def make(api):
    """Creates objects that have no namespace, and deletes them afterwards."""
    paths = []

    def make(resource, obj):
        paths.append(api.path(resource, obj["metadata"]["name"]))
        return api.create(resource, obj)["metadata"]["name"]

    yield make
    for path in paths:
        api.http.delete(path)


@pytest.fixture
def urgent(api, make):
    return make(r.PRIORITY_CLASSES, {"metadata": {"name": api.namespace}, "value": 1000})


def test_a_pod_goes_to_a_worker_and_an_event_says_so(api):
    node = place(api, pod("web"))
    assert node in WORKERS
    assert eventually(lambda: messages(api, "Scheduled")) == [f"Successfully assigned {api.namespace}/web to {node}"]


def test_a_pod_that_is_too_large_says_why(api):
    api.create(r.PODS, pod("huge", containers=[s.container(cpu="5", memory="17Gi")]))
    message = unavailable(f"{TAINTED}, 2 Insufficient cpu, 2 Insufficient memory", NOT_HELPFUL)
    assert wait_refused(api, "huge", message)["observedGeneration"] == 1
    assert eventually(lambda: messages(api, "FailedScheduling"))[0] == message


def test_a_waiting_pod_runs_once_a_node_is_labelled(api):
    api.create(r.PODS, pod("picky", nodeSelector={api.namespace: "yes"}))
    wait_refused(
        api, "picky", unavailable(f"{TAINTED}, 2 node(s) didn't match Pod's node affinity/selector", NOT_HELPFUL)
    )
    api.patch(r.NODES, "node02", {"metadata": {"labels": {api.namespace: "yes"}}})
    try:
        assert node_of(api.wait(r.PODS, "picky", is_ready)) == "node02"
    finally:
        api.patch(r.NODES, "node02", {"metadata": {"labels": {api.namespace: None}}})


def test_a_waiting_pod_runs_once_it_is_given_a_toleration(api):
    guest = api.create(r.PODS, pod("guest", affinity=s.only_on(s.name_term("controlplane"))))
    reasons = f"{TAINTED}, 2 node(s) didn't satisfy plugin(s) [NodeAffinity]"
    wait_refused(api, "guest", unavailable(reasons, NOT_HELPFUL))
    api.patch(r.PODS, "guest", {"spec": {"tolerations": [*guest["spec"]["tolerations"], {"operator": "Exists"}]}})
    assert placed(api, "guest") == "controlplane"


def test_pods_made_together_never_share_a_host_port(api):
    for name in "abc":
        api.create(r.PODS, pod(name, containers=[s.container(host_port=31801)]))
    assert {placed(api, "a"), placed(api, "b")} == set(WORKERS)
    reasons = f"{TAINTED}, 2 node(s) didn't have free ports for the requested pod ports"
    wait_refused(api, "c", unavailable(reasons, NO_VICTIMS))
    freed = node_of(api.delete(r.PODS, "a"))
    assert node_of(api.wait(r.PODS, "c", is_ready)) == freed


def test_a_pod_follows_the_one_it_waits_for(api):
    api.create(r.PODS, pod("web", affinity=s.near(s.pod_term("cache"))))
    wait_refused(api, "web", unavailable(f"{TAINTED}, 2 node(s) didn't match pod affinity rules", NOT_HELPFUL))
    assert place(api, pod("cache", {"app": "cache"})) == placed(api, "web")


def test_anti_affinity_holds_both_ways(api):
    for name in "ab":
        place(api, pod(name, {"app": "solo"}, affinity=s.apart(s.pod_term("solo"))))
    api.create(r.PODS, pod("c", {"app": "solo"}))
    reasons = f"{TAINTED}, 2 node(s) didn't satisfy existing pods anti-affinity rules"
    wait_refused(api, "c", unavailable(reasons, NO_VICTIMS))
    api.create(r.PODS, pod("d", affinity=s.apart(s.pod_term("solo"))))
    wait_refused(api, "d", unavailable(f"{TAINTED}, 2 node(s) didn't match pod anti-affinity rules", NO_VICTIMS))
    api.delete(r.PODS, "c")
    freed = node_of(api.delete(r.PODS, "a"))
    assert placed(api, "d") == freed


def test_a_tainted_node_counts_as_an_empty_domain_unless_taints_are_honored(api):
    for name in "abc":
        api.create(r.PODS, pod(name, {"app": "web"}, topologySpreadConstraints=[s.spread("web")]))
    wait_refused(
        api, "c", unavailable(f"{TAINTED}, 2 node(s) didn't match pod topology spread constraints", NO_VICTIMS)
    )
    honoring = [s.spread("web", nodeTaintsPolicy="Honor")]
    assert place(api, pod("d", {"app": "web"}, topologySpreadConstraints=honoring)) in WORKERS


def test_replicas_are_spread_by_default(api):
    api.create(r.DEPLOYMENTS, workload("web", replicas=8))
    api.wait(r.DEPLOYMENTS, "web", lambda deployment: deployment["status"].get("readyReplicas") == 8)
    counts = Counter(map(node_of, api.list(r.PODS)))
    assert min(counts[node] for node in WORKERS) >= 2


def test_gated_pods_and_those_of_another_scheduler_are_left_alone(api):
    api.create(r.PODS, pod("gated", schedulingGates=[{"name": "example.com/wait"}]))
    api.create(r.PODS, pod("foreign", schedulerName="other"))
    place(api, pod("later"))
    assert scheduled_condition(api.get(r.PODS, "gated"))["reason"] == "SchedulingGated"
    assert not conditions_of(api.get(r.PODS, "foreign"))
    api.patch(r.PODS, "gated", {"spec": {"schedulingGates": None}})
    assert placed(api, "gated") in WORKERS


def test_an_urgent_pod_preempts_and_keeps_its_place_until_the_victim_is_gone(api, urgent):
    holder = pod("victim", containers=[s.container(host_port=31802)], **on("node01"))
    holder["metadata"]["finalizers"] = ["example.com/hold"]
    place(api, holder)
    place(api, pod("bystander", **on("node01")))
    with api.watch(r.PODS, fieldSelector="metadata.name=vip", resourceVersion="0") as events:
        vip = api.create(r.PODS, pod("vip", **holder["spec"], priorityClassName=urgent))
        first = next(event["object"] for event in events if conditions_of(event["object"]))
    assert first["status"]["nominatedNodeName"] == "node01"
    victim = api.wait(r.PODS, "victim", is_deleting)
    api.patch(r.PODS, "victim", {"metadata": {"finalizers": None}})
    assert find_condition(conditions_of(victim), "DisruptionTarget")["reason"] == "PreemptionByScheduler"
    assert node_of(api.wait(r.PODS, "vip", is_ready)) == "node01"
    assert not is_deleting(api.get(r.PODS, "bystander"))
    assert eventually(lambda: messages(api, "Preempted")) == [f"Preempted by pod {uid_of(vip)} on node node01"]


def test_a_pod_that_may_not_preempt_waits(api, make):
    patient = make(r.PRIORITY_CLASSES, {"metadata": {"name": api.namespace}, "value": 9, "preemptionPolicy": "Never"})
    for name in "ab":
        place(api, pod(name, containers=[s.container(host_port=31803)]))
    api.create(r.PODS, pod("vip", containers=[s.container(host_port=31803)], priorityClassName=patient))
    reasons = f"0/3 nodes are available: {TAINTED}, 2 node(s) didn't have free ports for the requested pod ports."
    why = "no new claims to deallocate, preemption: not eligible due to preemptionPolicy=Never."
    wait_refused(api, "vip", f"{reasons} {why}")


def test_a_pod_waits_for_its_claim_and_then_goes_to_its_volume(api, make):
    api.create(r.PODS, pod("db", volumes=s.mounting("data")))
    wait_refused(api, "db", '0/3 nodes are available: persistentvolumeclaim "data" not found. not found')
    offer(api, make, s.volume(api.namespace, api.namespace, on="node02"))
    api.create(r.PERSISTENT_VOLUME_CLAIMS, s.claim("data", api.namespace))
    assert placed(api, "db") == "node02"


def test_each_waiting_claim_gets_a_volume_of_its_own_on_its_pods_node(api, make):
    late = make(r.STORAGE_CLASSES, s.late_class(api.namespace))
    for node in WORKERS:
        offer(api, make, s.volume(f"{late}-{node}", late, on=node))
    for name in "ab":
        api.create(r.PERSISTENT_VOLUME_CLAIMS, s.claim(name, late))
    for name in "ab":
        api.create(r.PODS, pod(name, volumes=s.mounting(name)))
    for name in "ab":
        node = placed(api, name)
        assert api.get(r.PERSISTENT_VOLUME_CLAIMS, name)["spec"]["volumeName"] == f"{late}-{node}"
    api.create(r.PERSISTENT_VOLUME_CLAIMS, s.claim("c", late))
    api.create(r.PODS, pod("c", volumes=s.mounting("c")))
    reasons = f"{TAINTED}, 2 node(s) didn't find available persistent volumes to bind"
    wait_refused(api, "c", unavailable(reasons, NOT_HELPFUL))


def test_a_provisioner_is_told_the_node_and_the_pod_is_bound_after_the_volume(api, make):
    topology = [{"matchLabelExpressions": [{"key": LABEL_HOSTNAME, "values": ["node02"]}]}]
    late = make(r.STORAGE_CLASSES, s.late_class(api.namespace, "example.com/test", allowedTopologies=topology))
    api.create(r.PERSISTENT_VOLUME_CLAIMS, s.claim("data", late))
    api.create(r.PODS, pod("db", volumes=s.mounting("data")))
    claim = api.wait(r.PERSISTENT_VOLUME_CLAIMS, "data", lambda claim: SELECTED_NODE in annotations_of(claim))
    assert annotations_of(claim)[SELECTED_NODE] == "node02"
    assert not node_of(api.get(r.PODS, "db"))
    volume = s.volume(late, late, on="node02")
    volume["spec"]["claimRef"] = {"namespace": api.namespace, "name": "data", "uid": uid_of(claim)}
    make(r.PERSISTENT_VOLUMES, volume)
    assert placed(api, "db") == "node02"
