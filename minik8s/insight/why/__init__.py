"""Finds the cause of an object's trouble. It quotes the components' verdicts, and never works them out again."""

from collections.abc import Callable

from minik8s.api import resources
from minik8s.api.objects import Object, is_deleting
from minik8s.api.resources import Resource

from ..reader import Reader, Target
from . import batch, budgets, components, deletion, nodes, others, pods, services, storage, workloads
from .finding import Finding
from .inquiry import Inquiry

_EXPLAINERS: dict[Resource, Callable[[Inquiry, Object], Finding]] = {
    resources.PODS: pods.explain,
    resources.DEPLOYMENTS: workloads.explain_deployment,
    resources.REPLICA_SETS: workloads.explain_replicas,
    resources.REPLICATION_CONTROLLERS: workloads.explain_replicas,
    resources.STATEFUL_SETS: workloads.explain_replicas,
    resources.DAEMON_SETS: workloads.explain_daemon_set,
    resources.JOBS: batch.explain_job,
    resources.CRON_JOBS: batch.explain_cron_job,
    resources.SERVICES: services.explain_service,
    resources.INGRESSES: services.explain_ingress,
    resources.PERSISTENT_VOLUME_CLAIMS: storage.explain_claim,
    resources.PERSISTENT_VOLUMES: storage.explain_volume,
    resources.NODES: nodes.explain,
    resources.POD_DISRUPTION_BUDGETS: budgets.explain,
}


def inquire(reader: Reader) -> Inquiry:
    return Inquiry(reader, _explain)


def explain(reader: Reader, target: Target) -> Finding:
    return inquire(reader).explain(target.resource, reader.require(target))


def explain_component(reader: Reader, name: str) -> Finding:
    return components.explain(inquire(reader), name)


def _explain(inquiry: Inquiry, resource: Resource, obj: Object) -> Finding:
    if is_deleting(obj):
        return deletion.explain(inquiry, resource, obj)
    return _EXPLAINERS.get(resource, others.explain)(inquiry, obj)
