"""Whatever a controller remembers of an object goes with that object, or churn would fill the memory."""

import asyncio
import contextlib

from minik8s.api import resources as r
from minik8s.controllers.manager import CONTROLLERS
from minik8s.controllers.options import Options, add_controller_flags
from minik8s.runtime.client import Client
from minik8s.runtime.clock import Clock
from minik8s.runtime.context import open_context
from minik8s.runtime.flags import Flags
from minik8s.runtime.kubeconfig import load_kubeconfig
from tests.harness.manifests import pod, pod_spec, workload
from tests.harness.waiting import eventually

NAME = "doomed"


@contextlib.asynccontextmanager
async def running_controllers(kubeconfig):
    add_controller_flags(flags := Flags("controller-manager", ""))
    options = Options.from_flags(flags.parse_args([]))
    async with Client.connect(load_kubeconfig(kubeconfig), "test") as client, open_context(client, Clock()) as context:
        loops = [controller(context, options) for controller in CONTROLLERS if controller.applies(options)]
        for loop in loops:
            context.tasks.create_task(loop.run())
        yield loops


def memories(loops):
    """The attributes that mention the namespace or the node."""
    attributes = [(f"{loop.name}.{name}", value) for loop in loops for name, value in vars(loop).items()]
    return {name for name, value in attributes if isinstance(value, dict | set | list) and NAME in repr(value)}


def populate(api):
    def create(resource, **spec):
        api.create(resource, {"metadata": {"name": "web"}, "spec": spec})

    api.create(r.NAMESPACES, {"metadata": {"name": NAME}})
    api.wait(r.SERVICE_ACCOUNTS, "default")
    api.create(r.NODES, {"metadata": {"name": NAME}, "spec": {"taints": [{"key": "a", "effect": "NoExecute"}]}})
    tolerations = [{"key": "a", "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 900}]
    api.create(r.PODS, pod("tolerant", nodeName=NAME, tolerations=tolerations, terminationGracePeriodSeconds=0))
    api.create(r.PODS, pod("homeless", nodeName=f"{NAME}-absent", terminationGracePeriodSeconds=0))
    for resource in (r.DEPLOYMENTS, r.STATEFUL_SETS, r.DAEMON_SETS):
        api.create(resource, workload(resource.plural))
    create(r.JOBS, template={"spec": pod_spec(restartPolicy="Never")})
    create(r.RESOURCE_QUOTAS, hard={"secrets": "9"})
    create(r.POD_DISRUPTION_BUDGETS, maxUnavailable=1, selector={"matchLabels": {"app": "deployments"}})
    create(r.SERVICES, type="LoadBalancer", loadBalancerIP="203.0.113.1", ports=[{"port": 80}])
    target = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "deployments"}
    create(r.HORIZONTAL_POD_AUTOSCALERS, scaleTargetRef=target, maxReplicas=2)
    unknown = {"apiVersion": "nowhere.example.com/v1", "kind": "Ghost", "name": "owner", "uid": "1"}
    api.create(r.CONFIG_MAPS, {"metadata": {"name": "haunted", "ownerReferences": [unknown]}})


async def test_nothing_is_remembered_of_a_deleted_namespace(stack):
    stack.start_apiserver()
    api = stack.api.within(NAME)

    def scenario(loops):
        populate(api)
        remembering = {"job", "daemonset", "disruption", "resourcequota", "service-lb", "taint-eviction"}
        remembering |= {"horizontal-pod-autoscaler", "garbage-collector", "pod-garbage-collector"}
        eventually(lambda: remembering <= {name.partition("-controller")[0] for name in memories(loops)})
        api.delete(r.NAMESPACES, NAME)
        api.wait_gone(r.NAMESPACES, NAME)
        api.delete(r.NODES, NAME)

        def has_forgotten():
            assert memories(loops) == set()
            return True

        eventually(has_forgotten)

    async with running_controllers(stack.kubeconfig) as loops:
        await asyncio.to_thread(scenario, loops)
