"""Our controller manager, scheduler and several kubelet processes, on the real kube-apiserver and etcd."""

import pytest

from minik8s.api.pods import is_ready, node_of
from minik8s.api.resources import DAEMON_SETS, DEPLOYMENTS, PODS, SERVICE_ACCOUNTS
from tests.harness.manifests import workload
from tests.harness.programs import HAS_REFERENCE
from tests.harness.waiting import eventually


@pytest.mark.skipif(not HAS_REFERENCE, reason="the real control plane runs on Linux alone")
def test_our_components_run_on_the_real_api_server(stack):
    stack.start_apiserver(real=True)
    stack.start_controller_manager("--leader-elect=true")
    stack.start_scheduler("--leader-elect=true")
    stack.start_kubelet("--nodes=2", name="first")
    stack.start_kubelet("--nodes=2", "--first-node=3", name="second")
    api = stack.api
    api.wait(SERVICE_ACCOUNTS, "default")
    api.create(DAEMON_SETS, workload("everywhere"))
    api.wait(DAEMON_SETS, "everywhere", lambda daemons: daemons["status"]["numberReady"] == 4)
    api.create(DEPLOYMENTS, workload("web", replicas=8))
    stack.kubectl("rollout", "restart", "deployment/web")
    stack.kubectl("rollout", "status", "deployment/web")
    pods = eventually(lambda: len(pods := api.list(PODS)) == 12 and all(map(is_ready, pods)) and pods)
    assert {node_of(pod) for pod in pods} == {"node01", "node02", "node03", "node04"}
    assert len({pod["status"]["podIP"] for pod in pods}) == 12
    api.delete(DEPLOYMENTS, "web")
    eventually(lambda: len(api.list(PODS)) == 4)
