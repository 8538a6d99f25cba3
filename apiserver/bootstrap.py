"""The objects that a cluster has from the start."""

from minik8s.api.objects import Object, key_of
from minik8s.api.resources import NAMESPACES, Resource

from .registry import writes
from .registry.registry import Registry
from .schema.table import read_table

NAMESPACE_NAMES = ("default", "kube-node-lease", "kube-public", "kube-system")


def bootstrap(registry: Registry) -> None:
    """Runs at every start, so that what was deleted by mistake comes back."""
    for name in NAMESPACE_NAMES:
        ensure(registry, NAMESPACES, {"metadata": {"name": name}})
    _ensure_recorded(registry)


def ensure(registry: Registry, resource: Resource, value: Object) -> None:
    """Creates the object, as any client would, unless it exists."""
    call = registry.own_call(resource, key_of(value))
    if not registry.find(call):
        obj = call.kind.schema.decode(value)[0]
        writes.track(call, obj, None)
        writes.create(call, obj)


def _ensure_recorded(registry: Registry) -> None:
    """The default roles and classes are as the real server returned them, so they skip the checks that slow a start."""
    resources = {(kind.schema.api_version, kind.schema.kind): kind.resource for kind in registry.catalog}
    for obj in read_table("initial"):
        call = registry.own_call(resources[obj.pop("apiVersion"), obj.pop("kind")], key_of(obj))
        if not registry.find(call):
            registry.identify(obj)
            if call.kind.strategy.has_generation:
                obj["metadata"]["generation"] = 1
            for condition in obj.get("status", {}).get("conditions", ()):
                condition["lastTransitionTime"] = registry.timestamp()
            registry.save(call, obj)
