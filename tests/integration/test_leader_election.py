"""Several controller managers, ours and the real one, standing for one Lease."""

import signal

import pytest

from minik8s.api.resources import LEASES, REPLICA_SETS
from tests.harness.manifests import workload
from tests.harness.programs import HAS_REFERENCE
from tests.harness.waiting import eventually

QUICK = (
    "--leader-elect=true",
    "--leader-elect-lease-duration=6s",
    "--leader-elect-renew-deadline=5s",
    "--leader-elect-retry-period=200ms",
    "--controllers=replicaset,serviceaccount",
)


def holder(stack):
    return stack.api.within("kube-system").wait(LEASES, "kube-controller-manager")["spec"].get("holderIdentity")


def scale(stack, replicas):
    stack.api.patch(REPLICA_SETS, "web", {"spec": {"replicas": replicas}})
    stack.api.wait(REPLICA_SETS, "web", lambda replica_set: replica_set["status"]["replicas"] == replicas)


def test_three_managers_make_no_surplus_pod_and_one_takes_over_after_kill_9(stack):
    stack.start_apiserver()
    for name in "abc":
        stack.start_controller_manager(*QUICK, f"--leader-elect-identity={name}", name=name)
    eventually(lambda: all("lease" in stack.log(name) or "leader" in stack.log(name) for name in "abc"))
    stack.api.create(REPLICA_SETS, workload("web", replicas=0))
    scale(stack, 10)
    stack.stop(first := holder(stack), signal.SIGKILL)
    scale(stack, 20)
    assert holder(stack) != first
    changes = stack.api.ok("GET", "/admin/history", params={"after": 0, "namespace": "default"})["changes"]
    assert [change["type"] for change in changes if change["resource"] == "pods"] == ["ADDED"] * 20


def test_a_leader_that_loses_its_lease_exits(stack):
    stack.start_apiserver()
    stack.start_controller_manager(*QUICK)
    holder(stack)
    stack.api.within("kube-system").patch(LEASES, "kube-controller-manager", {"spec": {"holderIdentity": "other"}})
    assert eventually(stack.processes["controller-manager"].poll) == 1
    assert "error: lost the lease kube-system/kube-controller-manager to other" in stack.log("controller-manager")


@pytest.mark.long
@pytest.mark.skipif(not HAS_REFERENCE, reason="the real control plane runs on Linux alone")
def test_ours_and_the_real_manager_take_turns(stack):
    stack.start_apiserver()
    stack.start_controller_manager(*QUICK, "--leader-elect-identity=ours", name="ours")
    assert holder(stack) == "ours"
    stack.start_controller_manager(*QUICK, real=True, name="real")
    eventually(lambda: "attempting to acquire leader lease" in stack.log("real").lower())
    assert stack.stop("ours", signal.SIGTERM) == 0
    real = eventually(lambda: holder(stack))
    stack.start("ours")
    eventually(lambda: f"it is held by {real}" in stack.log("ours"))
    stack.stop("real")
    eventually(lambda: holder(stack) == "ours")
