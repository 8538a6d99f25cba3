"""Reads `--controllers`."""

from collections.abc import Sequence
from difflib import get_close_matches

from minik8s.runtime.process import FatalError

from .base import ManagedLoop

# Every controller of Kubernetes 1.34, without the "-controller" that ends its name, and its older name.
_UPSTREAM = {
    "bootstrap-signer": "bootstrapsigner",
    "certificatesigningrequest-approving": "csrapproving",
    "certificatesigningrequest-cleaner": "csrcleaner",
    "certificatesigningrequest-signing": "csrsigning",
    "cloud-node-lifecycle": "cloud-node-lifecycle",
    "clusterrole-aggregation": "clusterrole-aggregation",
    "cronjob": "cronjob",
    "daemonset": "daemonset",
    "deployment": "deployment",
    "device-taint-eviction": None,
    "disruption": "disruption",
    "endpoints": "endpoint",
    "endpointslice": "endpointslice",
    "endpointslice-mirroring": "endpointslicemirroring",
    "ephemeral-volume": "ephemeral-volume",
    "garbage-collector": "garbagecollector",
    "horizontal-pod-autoscaler": "horizontalpodautoscaling",
    "job": "job",
    "kube-apiserver-serving-clustertrustbundle-publisher": None,
    "legacy-serviceaccount-token-cleaner": "legacy-service-account-token-cleaner",
    "namespace": "namespace",
    "node-ipam": "nodeipam",
    "node-lifecycle": "nodelifecycle",
    "node-route": "route",
    "persistentvolume-attach-detach": "attachdetach",
    "persistentvolume-binder": "persistentvolume-binder",
    "persistentvolume-expander": "persistentvolume-expander",
    "persistentvolume-protection": "pv-protection",
    "persistentvolumeclaim-protection": "pvc-protection",
    "pod-garbage-collector": "podgc",
    "podcertificaterequest-cleaner": None,
    "replicaset": "replicaset",
    "replicationcontroller": "replicationcontroller",
    "resourceclaim": "resource-claim-controller",
    "resourcequota": "resourcequota",
    "root-ca-certificate-publisher": "root-ca-cert-publisher",
    "selinux-warning": None,
    "service-cidr": None,
    "service-lb": "service",
    "serviceaccount": "serviceaccount",
    "serviceaccount-token": "serviceaccount-token",
    "statefulset": "statefulset",
    "storage-version-migrator": "svm",
    "storageversion-garbage-collector": "storage-version-gc",
    "taint-eviction": None,
    "token-cleaner": "tokencleaner",
    "ttl": "ttl",
    "ttl-after-finished": "ttl-after-finished",
    "validatingadmissionpolicy-status": None,
    "volumeattributesclass-protection": None,
}
UPSTREAM_NAMES = {name for new, old in _UPSTREAM.items() for name in (f"{new}-controller", old) if name}


def choose(controllers: Sequence[type[ManagedLoop]], wanted: str) -> list[type[ManagedLoop]]:
    """`*` is all that are on by default, `NAME` adds one, and `-NAME` leaves one out. The first mention counts."""
    words = [word.strip() for word in wanted.split(",") if word.strip()]
    ours = {name for controller in controllers for name in (controller.name, *controller.aliases)}
    for word in words:
        if word != "*" and word.removeprefix("-") not in ours:
            _check_absent(word, ours)

    def is_chosen(controller: type[ManagedLoop]) -> bool:
        for word in words:
            if word.removeprefix("-") in (controller.name, *controller.aliases):
                return not word.startswith("-")
        return "*" in words and controller.on_by_default

    return [controller for controller in controllers if is_chosen(controller)]


def _check_absent(word: str, ours: set[str]) -> None:
    """A controller that only upstream has is as good as switched off, so asking for that is no error."""
    name = word.removeprefix("-")
    if name not in UPSTREAM_NAMES:
        hint = "".join(f'; did you mean "{near}"?' for near in get_close_matches(name, ours, n=1))
        raise FatalError(f'--controllers: "{name}" is not in the list of known controllers{hint}')
    if name == word:
        raise FatalError(f'--controllers: minik8s does not have the controller "{name}", so it cannot be switched on')
