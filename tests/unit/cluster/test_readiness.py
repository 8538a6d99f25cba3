import pytest

from minik8s.api.nodes import TAINT_NOT_READY, TAINT_UNSCHEDULABLE
from minik8s.cluster.readiness import unready_nodes


def node(ready, *taints):
    spec = {"taints": [{"key": key, "effect": "NoSchedule"} for key in taints]}
    return {"metadata": {"name": "a"}, "spec": spec, "status": {"conditions": [{"type": "Ready", "status": ready}]}}


@pytest.mark.parametrize(
    ("nodes", "taints_are_lifted", "problems"),
    [
        ([], True, ["the node a has not registered"]),
        ([node("Unknown")], True, ["the node a is not Ready"]),
        ([node("True", TAINT_NOT_READY)], True, ["the node a is still tainted as not ready"]),
        ([node("True", TAINT_NOT_READY)], False, []),
        ([node("True", TAINT_UNSCHEDULABLE, "gpu")], True, []),
    ],
)
def test_what_up_waits_for(nodes, taints_are_lifted, problems):
    assert unready_nodes(["a"], nodes, taints_are_lifted) == problems
