"""The real kube-controller-manager and kube-scheduler, on our API server."""

import pytest

from minik8s.api.resources import DEPLOYMENTS, PODS, REPLICA_SETS
from tests.harness.programs import HAS_REFERENCE
from tests.harness.waiting import eventually


@pytest.mark.skipif(not HAS_REFERENCE, reason="the real control plane runs on Linux alone")
def test_they_roll_out_update_and_collect_a_deployment(stack):
    stack.start_apiserver()
    stack.start_controller_manager("--leader-elect=true", real=True)
    stack.start_scheduler("--leader-elect=true", real=True)
    stack.start_kubelet("--nodes=2")
    stack.kubectl("create", "deployment", "web", "--image=nginx:1.27", "--replicas=3")
    stack.kubectl("rollout", "status", "deployment/web")
    stack.kubectl("set", "image", "deployment/web", "nginx=nginx:1.28")
    stack.kubectl("rollout", "status", "deployment/web")
    eventually(lambda: [pod["spec"]["containers"][0]["image"] for pod in stack.api.list(PODS)] == ["nginx:1.28"] * 3)
    stack.kubectl("delete", "deployment", "web", "--cascade=foreground")
    eventually(lambda: not any(stack.api.list(resource) for resource in (DEPLOYMENTS, REPLICA_SETS, PODS)))
    assert "Traceback" not in stack.log("apiserver")
