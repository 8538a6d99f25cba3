"""The objects that a cluster has from the start."""

import asyncio
import base64
import logging

from minik8s.api.errors import ApiError
from minik8s.api.objects import Key, Object, annotations_of, clone, key_of
from minik8s.api.resources import (
    CONFIG_MAPS,
    ENDPOINT_SLICES,
    ENDPOINTS,
    NAMESPACES,
    SERVICE_CIDRS,
    SERVICES,
    STORAGE_CLASSES,
    Resource,
)
from minik8s.api.volumes import DEFAULT_CLASS, HOSTPATH_PROVISIONER

from .addons import addons
from .auth.component_roles import COMPONENT_ROLES
from .registry import writes
from .registry.call import Call
from .registry.registry import Registry
from .schema.table import read_table

log = logging.getLogger(__name__)

RESTORE_SECONDS = 10
NAMESPACE_NAMES = ("default", "kube-node-lease", "kube-public", "kube-system")
CONTROL_PLANE_ADDRESS, CONTROL_PLANE_PORT = "172.30.1.2", 6443
"""Where pods find the API server: on the simulated node `controlplane`, whatever it listens on here."""
_AUTOUPDATE = "rbac.authorization.kubernetes.io/autoupdate"
_CLUSTER_INFO = """\
apiVersion: v1
kind: Config
clusters:
- name: ""
  cluster:
    certificate-authority-data: {authority}
    server: {server}
"""


def bootstrap(registry: Registry) -> None:
    """Runs at every start, so that what was deleted by mistake comes back."""
    is_first_start = not registry.collection(NAMESPACES)
    ensure_essentials(registry)
    _ensure_recorded(registry)
    _ensure_authorities(registry)
    if is_first_start:  # it is the user's to replace
        metadata = {"name": "standard", "annotations": {DEFAULT_CLASS: "true"}}
        standard = {"metadata": metadata, "provisioner": HOSTPATH_PROVISIONER, "allowVolumeExpansion": True}
        ensure(registry, STORAGE_CLASSES, standard)
    if is_first_start and registry.settings.install_addons:
        for obj in addons(dns_address=str(registry.settings.service_cluster_ip_range[10])):
            wanted = obj["apiVersion"], obj["kind"]
            kind = next(kind for kind in registry.catalog if (kind.resource.api_version, kind.resource.kind) == wanted)
            ensure(registry, kind.resource, obj)


def ensure_essentials(registry: Registry) -> None:
    for name in NAMESPACE_NAMES:
        ensure(registry, NAMESPACES, {"metadata": {"name": name}})
    _ensure_kubernetes_service(registry)


async def keep_essentials(registry: Registry) -> None:
    """`kubectl delete all --all` takes the `kubernetes` Service with it, and nobody means that."""
    while True:
        await asyncio.sleep(RESTORE_SECONDS)
        ensure_essentials(registry)


def ensure(registry: Registry, resource: Resource, value: Object) -> None:
    """Creates the object, as any client would, unless it exists. A refusal, say by a quota, stops nothing else."""
    call = registry.own_call(resource, key_of(value))
    if not registry.find(call):
        obj, before = call.kind.schema.decode(value)[0], registry.store.revision
        writes.track(call, obj, None)
        try:
            writes.create(call, obj)
        except ApiError as error:
            registry.store.undo_after(before)
            log.warning("cannot restore %s %s: %s", resource.kind, call.key, error)


def _ensure_recorded(registry: Registry) -> None:
    """The default roles and classes are as the real server returned them, so they skip the checks that slow a start."""
    resources = {(kind.schema.api_version, kind.schema.kind): kind.resource for kind in registry.catalog}
    for obj in (*read_table("initial"), *map(clone, COMPONENT_ROLES)):
        call = registry.own_call(resources[obj.pop("apiVersion"), obj.pop("kind")], key_of(obj))
        if record := registry.find(call):
            _restore_grants(call, record.object(), obj)
        else:
            registry.identify(obj)
            if call.kind.strategy.has_generation:
                obj["metadata"]["generation"] = 1
            for condition in obj.get("status", {}).get("conditions", ()):
                condition["lastTransitionTime"] = registry.timestamp()
            registry.save(call, obj)


def _restore_grants(call: Call, stored: Object, default: Object) -> None:
    """A default role or binding gets back what it lacks, unless its annotation says to leave it."""
    if annotations_of(stored).get(_AUTOUPDATE) == "true" and "aggregationRule" not in stored:
        for name in ("rules", "subjects"):
            present = stored.get(name) or []
            if missing := [item for item in default.get(name) or () if item not in present]:
                call.registry.save(call, stored | {name: present + missing})


def _ensure_kubernetes_service(registry: Registry) -> None:
    network = registry.settings.service_cluster_ip_range
    call = registry.own_call(SERVICE_CIDRS, Key("", "kubernetes"))
    if not registry.find(call):
        ready = {"type": "Ready", "status": "True", "lastTransitionTime": registry.timestamp(), "reason": ""}
        status = {"conditions": [ready | {"message": "Kubernetes default Service CIDR is ready"}]}
        service_cidr = {"metadata": {"name": call.name}, "spec": {"cidrs": [str(network)]}, "status": status}
        registry.identify(service_cidr)
        registry.save(call, service_cidr)

    def named(labels: dict[str, str]) -> Object:
        return {"metadata": {"namespace": "default", "name": "kubernetes", "labels": labels}}

    spec = {"clusterIP": str(network[1]), "ports": [{"name": "https", "port": 443, "targetPort": CONTROL_PLANE_PORT}]}
    ensure(registry, SERVICES, named({"component": "apiserver", "provider": "kubernetes"}) | {"spec": spec})
    ports = [{"name": "https", "port": CONTROL_PLANE_PORT}]
    subsets = [{"addresses": [{"ip": CONTROL_PLANE_ADDRESS}], "ports": ports}]
    ensure(registry, ENDPOINTS, named({"endpointslice.kubernetes.io/skip-mirror": "true"}) | {"subsets": subsets})
    endpoints = [{"addresses": [CONTROL_PLANE_ADDRESS], "conditions": {"ready": True}}]
    backends = {"addressType": "IPv4", "endpoints": endpoints, "ports": ports}
    ensure(registry, ENDPOINT_SLICES, named({"kubernetes.io/service-name": "kubernetes"}) | backends)


def _ensure_authorities(registry: Registry) -> None:
    """Other servers learn here whose client certificates to trust, and joining nodes which server to."""
    settings = registry.settings
    if settings.client_ca_file:
        metadata = {"namespace": "kube-system", "name": "extension-apiserver-authentication"}
        data = {"client-ca-file": settings.client_ca_file.read_text()}
        ensure(registry, CONFIG_MAPS, {"metadata": metadata, "data": data})
    if authority := settings.root_ca_file or settings.client_ca_file:
        kubeconfig = _CLUSTER_INFO.format(
            authority=base64.b64encode(authority.read_bytes()).decode(),
            server=f"https://{CONTROL_PLANE_ADDRESS}:{CONTROL_PLANE_PORT}",
        )
        metadata = {"namespace": "kube-public", "name": "cluster-info"}
        ensure(registry, CONFIG_MAPS, {"metadata": metadata, "data": {"kubeconfig": kubeconfig}})
