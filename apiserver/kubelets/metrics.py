"""metrics.k8s.io, which in a real cluster is metrics-server's. Kubelets are asked only when a client asks."""

import asyncio
import logging
from collections.abc import Callable
from urllib.parse import urlencode

import orjson

from minik8s.api.errors import ApiError, not_found
from minik8s.api.objects import Key, Object, dig
from minik8s.api.quantity import Quantity, parse_quantity
from minik8s.api.resources import API_SERVICES, CLUSTER_ROLES, NODE_METRICS, NODES, POD_METRICS, PODS, Resource

from ..bootstrap import ensure
from ..custom.resource import CustomSchema
from ..http.replies import Renderer, Reply
from ..http.request import Request
from ..http.verbs import selection_of
from ..registry.call import Call
from ..registry.columns import NAME, Column
from ..registry.kind import Kind
from ..registry.registry import Registry
from ..registry.strategy import VirtualStrategy
from ..store.collection import Record
from .directory import Endpoint, Kubelets

log = logging.getLogger(__name__)

GROUP, VERSION = POD_METRICS[:2]


def _total(resource: str) -> Callable[[Object], str]:
    def cell(obj: Object) -> str:
        amounts = [parse_quantity(part["usage"][resource]) for part in obj.get("containers", [obj])]
        return str(Quantity(sum((amount.value for amount in amounts[1:]), amounts[0].value), amounts[0].notation))

    return cell


class MetricsStrategy(VirtualStrategy):
    columns = (
        NAME,
        *(Column(resource, _total(resource), format="quantity") for resource in ("cpu", "memory")),
        Column("Window", lambda obj: dig(obj, "window"), format="duration"),
    )


def _kind(resource: Resource) -> Kind:
    anything = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    schema = CustomSchema(GROUP, {"name": VERSION, "schema": {"openAPIV3Schema": anything}}, resource.kind)
    discovery = {
        "group": GROUP,
        "version": VERSION,
        "resource": resource.plural,
        "responseKind": {"group": GROUP, "version": VERSION, "kind": resource.kind},
        "scope": "Namespaced" if resource.namespaced else "Cluster",
        "singularResource": "",
        "verbs": ["get", "list"],
    }
    return Kind(discovery, schema, MetricsStrategy())


def install_metrics(registry: Registry) -> None:
    """Adds the kinds, their APIService, and the role that lets whoever may view pods see their metrics."""
    for resource in (NODE_METRICS, POD_METRICS):
        registry.catalog.add(_kind(resource))
    spec = {"group": GROUP, "version": VERSION, "groupPriorityMinimum": 100, "versionPriority": 100}
    ensure(registry, API_SERVICES, {"metadata": {"name": f"{VERSION}.{GROUP}"}, "spec": spec})
    labels = {f"rbac.authorization.k8s.io/aggregate-to-{role}": "true" for role in ("admin", "edit", "view")}
    rule = {"apiGroups": [GROUP], "resources": ["pods", "nodes"], "verbs": ["get", "list", "watch"]}
    metadata = {"name": "system:aggregated-metrics-reader", "labels": labels}
    ensure(registry, CLUSTER_ROLES, {"metadata": metadata, "rules": [rule]})


async def serve_metrics(request: Request, call: Call, kubelets: Kubelets) -> Reply:
    out, selection, registry = Renderer(request, call.kind), selection_of(request, call), call.registry
    target = f"/nodes/usage?{urlencode({'of': call.resource.plural, 'namespace': call.namespace})}"
    reports = await asyncio.gather(*(_report(kubelets, endpoint, target) for endpoint in kubelets.all()))
    measured, records = registry.collection(PODS if call.resource.namespaced else NODES), []
    for key, usage in sorted({key: usage for report in reports for key, usage in report.items()}.items()):
        if (subject := measured.get(key)) and selection.matches(subject):
            namespace, _, name = key.rpartition("/")
            metadata: Object = {"name": name, "namespace": namespace, "creationTimestamp": registry.timestamp()}
            metadata = {field: value for field, value in (metadata | {"labels": subject.labels}).items() if value}
            records.append(Record(key, 0, registry.now(), orjson.dumps({"metadata": metadata} | usage)))
    if not call.name:
        return out.reply(200, out.many(records, {}))
    if not records:
        raise not_found(call.resource, str(Key(call.namespace, call.name)))
    return out.reply(200, out.one(records[0]))


async def _report(kubelets: Kubelets, endpoint: Endpoint, target: str) -> Object:
    """A kubelet that does not answer leaves a gap, and does not spoil the rest."""
    try:
        report: Object = await kubelets.get(endpoint, target)
        return report
    except ApiError as error:
        log.warning("no metrics from a kubelet: %s", error)
        return {}
