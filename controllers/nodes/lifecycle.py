"""Node lifecycle: keeps each node's taints in step with its conditions."""

from minik8s.api.nodes import taints_of
from minik8s.api.objects import Object
from minik8s.api.resources import NODES
from minik8s.runtime.actions import Plan, Update

from ..base import ManagedController
from .taints import wanted_taints


class NodeLifecycleController(ManagedController):
    name = "node-lifecycle-controller"
    aliases = ("nodelifecycle",)
    event_source = "node-controller"
    resource = NODES

    async def reconcile(self, node: Object) -> Plan:
        taints = wanted_taints(node, self.clock.now())
        return [] if taints == taints_of(node) else [Update(NODES, node | {"spec": node["spec"] | {"taints": taints}})]
