"""A kubelet dies, and comes back."""

from minik8s.api.conditions import conditions_of, is_true
from minik8s.api.nodes import LABEL_HOSTNAME, TAINT_UNREACHABLE, taints_of
from minik8s.api.objects import is_deleting, uid_of
from minik8s.api.pods import is_ready, node_of
from minik8s.api.resources import DAEMON_SETS, DEPLOYMENTS, JOBS, NODES, PODS, SERVICE_ACCOUNTS, STATEFUL_SETS
from tests.conformance.workloads.observing import active_pods, event_messages
from tests.harness.flavours import FLAVOURS
from tests.harness.manifests import pod, pod_spec, workload

IMPATIENT = {
    "tolerations": [{"key": TAINT_UNREACHABLE, "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 1}],
    "terminationGracePeriodSeconds": 1,
}


def test_each_workload_behaves_as_it_should_on_a_lost_node(flavour, stack):
    real_server, real_controllers = FLAVOURS[flavour]
    stack.start_apiserver(real=real_server)
    periods = "--node-monitor-period=200ms", "--node-monitor-grace-period=4s", "--node-eviction-rate=10"
    hurry = () if real_controllers else ("--speed=10",)  # a Job waits 10 s before it replaces a pod
    stack.start_controller_manager(*periods, *hurry, real=real_controllers)
    stack.start_scheduler(real=real_controllers)
    stack.start_kubelet("--speed=40", "--nodes=1", "--first-node=2", name="doomed")
    api = stack.api
    api.wait(SERVICE_ACCOUNTS, "default")
    api.create(DEPLOYMENTS, workload("deployment", IMPATIENT))
    api.create(STATEFUL_SETS, workload("stateful", IMPATIENT))
    api.create(DAEMON_SETS, workload("daemon", {"nodeSelector": {LABEL_HOSTNAME: "node02"}}))
    template = {"metadata": {"labels": {"app": "job"}}, "spec": pod_spec(restartPolicy="Never", **IMPATIENT)}
    api.create(JOBS, {"metadata": {"name": "job"}, "spec": {"template": template}})
    api.create(PODS, pod("bare", **IMPATIENT))
    api.create(PODS, pod("patient"))
    before = active_pods(api, 6, is_ready)
    stack.start_kubelet("--speed=40", "--nodes=1")
    api.wait(NODES, "node01", lambda node: is_true(node, "Ready") and not taints_of(node))

    stack.stop("doomed")
    lost = api.wait(NODES, "node02", lambda node: len(taints_of(node)) == 2)
    assert {(t["key"], t["effect"]) for t in taints_of(lost)} == {
        (TAINT_UNREACHABLE, "NoSchedule"),
        (TAINT_UNREACHABLE, "NoExecute"),
    }
    assert {(c["status"], c["reason"], c["message"]) for c in conditions_of(lost)} == {
        ("Unknown", "NodeStatusUnknown", "Kubelet stopped posting node status.")
    }
    news = event_messages(api, "node-controller", "NodeNotReady", 2)
    assert {"Node node02 status is now: NodeNotReady", "Node is not ready"} <= set(news)

    (daemon,) = (name for name in before if name.startswith("daemon"))
    for name in before:
        stays = name in (daemon, "patient")
        api.wait(PODS, name, lambda pod, stays=stays: not is_ready(pod) and is_deleting(pod) != stays)
    active_pods(api, 2, lambda pod: node_of(pod) == "node01" and is_ready(pod), labelSelector="app in (deployment,job)")
    assert uid_of(api.get(PODS, "stateful-0")) == uid_of(before["stateful-0"])

    stack.start("doomed")
    api.wait(NODES, "node02", lambda node: is_true(node, "Ready") and not taints_of(node))
    api.wait_gone(PODS, "bare")
    after = active_pods(api, 5, is_ready)
    survivors = {name for name, pod in after.items() if name in before and uid_of(pod) == uid_of(before[name])}
    assert survivors == {daemon, "patient"}
