"""Fields that Kubernetes 1.34 knows but drops, because their feature gates are off by default."""

from minik8s.api.objects import Object
from minik8s.api.pods import is_sidecar

from .parts import CONTAINER_LISTS, containers_of


def drop_gated_fields(spec: Object) -> None:
    spec.pop("hostnameOverride", None)
    if any("image" in volume for volume in spec.get("volumes", ())):
        _drop_image_volumes(spec)
    for volume in spec.get("volumes", ()):
        for source in volume.get("projected", {}).get("sources") or ():
            source.pop("clusterTrustBundle", None)
            source.pop("podCertificate", None)
    for sort in CONTAINER_LISTS:
        for container in spec.get(sort) or ():
            _drop_from_container(container, may_be_sidecar=sort == "initContainers")


def _drop_from_container(container: Object, *, may_be_sidecar: bool) -> None:
    container.pop("restartPolicyRules", None)
    if not (may_be_sidecar and is_sidecar(container)):
        container.pop("restartPolicy", None)
    lifecycle = container.get("lifecycle")
    if lifecycle and lifecycle.pop("stopSignal", None) is not None and not lifecycle:
        del container["lifecycle"]
    for variable in container.get("env", ()):
        if "valueFrom" in variable:
            variable["valueFrom"].pop("fileKeyRef", None)


def _drop_image_volumes(spec: Object) -> None:
    names = {volume["name"] for volume in spec["volumes"] if "image" in volume}
    for holder, field in ((spec, "volumes"), *((container, "volumeMounts") for container in containers_of(spec))):
        if kept := [item for item in holder.pop(field, ()) if item["name"] not in names]:
            holder[field] = kept
