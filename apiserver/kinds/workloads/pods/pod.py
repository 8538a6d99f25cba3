"""Pod."""

from collections.abc import Iterator

from minik8s.api.objects import Object, annotations_of, dig, labels_of
from minik8s.api.pods import is_finished, node_of, qos_class

from ....registry.call import Call
from ....registry.invalid import Errors, forbidden, invalid
from ....registry.strategy import Strategy, field_at
from ....registry.subresources import put_back
from ...rules import each
from ..podspec.annotations import APP_ARMOR, profile_named, validate_pod_annotations
from ..podspec.gates import drop_gated_fields
from ..podspec.parts import LASTING, containers_of, each_pod_affinity_term
from ..podspec.spec import validate_pod_spec
from ..podspec.warnings import app_armor_warning, pod_warnings
from ..sameness import same
from ..workload import hostname_warnings
from . import status
from .binding import Bind
from .columns import COLUMNS
from .eviction import Evict
from .facets import EphemeralContainers, Resize
from .updates import validate_annotation_changes, validate_spec_changes

_GATED = {
    "type": "PodScheduled",
    "status": "False",
    "lastProbeTime": None,
    "reason": "SchedulingGated",
    "message": "Scheduling is blocked due to non-empty scheduling gates",
}


class PodStrategy(Strategy):
    serves = ("", "v1", "pods")
    has_generation = finalizers_need_domain = returns_deleted_object = True
    columns = COLUMNS
    subresources = {
        "binding": Bind(),
        "eviction": Evict(),
        "ephemeralcontainers": EphemeralContainers(),
        "resize": Resize(),
    }
    selectable = {
        **{
            f"spec.{n}": field_at("spec", n)
            for n in ("nodeName", "restartPolicy", "schedulerName", "serviceAccountName")
        },
        **{f"status.{n}": field_at("status", n) for n in ("phase", "podIP", "nominatedNodeName")},
        "spec.host": field_at("spec", "nodeName"),
        "spec.hostNetwork": field_at("spec", "hostNetwork", default="false"),
        "status.podIPs": lambda _: "",  # accepted, but Kubernetes gives it no value
    }

    def prepare_create(self, call: Call, obj: Object) -> None:
        spec = obj["spec"]
        drop_gated_fields(spec)
        obj["status"] = {"phase": "Pending", "qosClass": qos_class(spec)}
        if "schedulingGates" in spec:
            obj["status"]["conditions"] = [_GATED | {"lastTransitionTime": call.registry.timestamp()}]
        if "affinity" in spec or "topologySpreadConstraints" in spec:
            _merge_label_keys(obj)
        if "annotations" in obj["metadata"]:
            _copy_app_armor_annotations(call, obj)

    def prepare_update(self, call: Call, obj: Object, old: Object) -> None:
        drop_gated_fields(obj["spec"])

    def spec_changed(self, obj: Object, old: Object) -> bool:
        return not same(obj["spec"], old["spec"])

    def validate(self, obj: Object) -> Errors:
        spec = obj["spec"]
        yield from _validate_annotations(obj)
        yield from _validate_spec(obj)
        if "ephemeralContainers" in spec:
            detail = "cannot be set on create; use the ephemeralcontainers updates instead"
            yield forbidden("spec.ephemeralContainers", detail)
        if "nodeName" in spec and "schedulingGates" in spec:
            yield forbidden("spec.nodeName", "cannot be set until all schedulingGates have been cleared")

    def validate_update(self, obj: Object, old: Object) -> Errors:
        yield from _validate_annotations(obj)
        yield from validate_annotation_changes(obj, old)
        if obj["spec"] != old["spec"]:
            yield from _validate_spec(obj)
            yield from validate_spec_changes(obj["spec"], old["spec"])

    def warnings(self, obj: Object, old: Object | None) -> Iterator[str]:
        if old is None:
            yield from hostname_warnings(obj, "the Pod's hostname")
            yield from pod_warnings(obj)

    def prepare_status(self, call: Call, obj: Object, old: Object) -> None:
        put_back(obj["metadata"], old["metadata"], ("ownerReferences", "deletionTimestamp"))
        status.prepare_status(obj["status"], old["status"])

    def validate_status(self, obj: Object, old: Object) -> Errors:
        if annotations_of(obj) != annotations_of(old):
            yield from _validate_annotations(obj)
            yield from validate_annotation_changes(obj, old)
        yield from status.validate_status(obj, old)

    def grace_period(self, obj: Object, requested: int | None) -> int:
        """A pod that no kubelet runs has nothing to wait for."""
        if not node_of(obj) or is_finished(obj):
            return 0
        period: int = obj["spec"]["terminationGracePeriodSeconds"] if requested is None else requested
        return period


def _validate_annotations(pod: Object) -> Errors:
    if annotations := annotations_of(pod):
        yield from validate_pod_annotations(annotations, "metadata.annotations", pod["spec"], "spec")


def _validate_spec(pod: Object) -> Errors:
    """A Pod has a few rules that a template does not."""
    spec = pod["spec"]
    yield from validate_pod_spec(spec, "spec", pod["metadata"].get("name", ""))
    for name in LASTING:
        for index, container in enumerate(spec.get(name) or ()):
            if (image := container.get("image", "")) != image.strip():
                yield invalid(f"spec.{name}[{index}].image", image, "must not have leading or trailing whitespace")
    if "serviceAccountName" not in spec:
        for here, volume in each(spec, "volumes", "spec"):
            for there, source in each(volume.get("projected", {}), "sources", f"{here}.projected"):
                if "serviceAccountToken" in source:
                    yield forbidden(
                        f"{there}.serviceAccountToken", "must not be specified when serviceAccountName is not set"
                    )


def _merge_label_keys(pod: Object) -> None:
    """`matchLabelKeys` means: with the same value of these labels as this pod has now."""
    labels, spec = labels_of(pod), pod["spec"]
    for term in (*(term for _, term in each_pod_affinity_term(spec, "")), *spec.get("topologySpreadConstraints", ())):
        for name, operator in (("matchLabelKeys", "In"), ("mismatchLabelKeys", "NotIn")):
            for key in term.get(name, ()) if "labelSelector" in term else ():
                if key in labels:
                    expression = {"key": key, "operator": operator, "values": [labels[key]]}
                    term["labelSelector"].setdefault("matchExpressions", []).append(expression)


def _copy_app_armor_annotations(call: Call, pod: Object) -> None:
    """The field has replaced the annotation, and is what the kubelet reads."""
    spec = pod["spec"]
    inherited = spec["securityContext"].get("appArmorProfile")
    for container in containers_of(spec) if dig(spec, "os", "name") != "windows" else ():
        annotation = annotations_of(pod).get(APP_ARMOR + container["name"])
        if annotation is None or dig(container, "securityContext", "appArmorProfile"):
            continue
        profile = profile_named(annotation) if annotation not in ("docker/default", "localhost/") else None
        if not profile or profile != inherited:
            call.warn(app_armor_warning("metadata.annotations", container["name"]))
            if profile:
                container.setdefault("securityContext", {})["appArmorProfile"] = profile
