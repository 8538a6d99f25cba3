"""PersistentVolume."""

from collections.abc import Iterator

from minik8s.api.objects import Object
from minik8s.api.volumes import claimant_of, class_of

from ...registry.call import Call
from ...registry.columns import AGE, NAME, Column
from ...registry.invalid import Errors, forbidden
from ...registry.strategy import Strategy, field_at
from ...schema.defaults import default_values
from ..cells import UNSET
from ..difference import difference
from ..rules import immutable
from .claim import beta_class_warning, phase_shown
from .claim_spec import abbreviated
from .disks import DEAD_VOLUMES
from .volume_spec import sources_of, validate_volume_spec

default_values("core.v1.PersistentVolumeStatus", phase="Pending")


def _claim(volume: Object) -> str:
    return "/".join(claimant_of(volume) or ())


class VolumeStrategy(Strategy):
    serves = ("", "v1", "persistentvolumes")
    finalizers_need_domain = returns_deleted_object = True
    columns = (
        NAME,
        Column("Capacity", field_at("spec", "capacity", "storage")),
        Column("Access Modes", lambda volume: abbreviated(volume["spec"]["accessModes"])),
        Column("Reclaim Policy", field_at("spec", "persistentVolumeReclaimPolicy")),
        Column("Status", phase_shown),
        Column("Claim", _claim),
        Column("StorageClass", class_of),
        Column("VolumeAttributesClass", field_at("spec", "volumeAttributesClassName", default=UNSET)),
        Column("Reason", field_at("status", "reason")),
        AGE,
        Column("VolumeMode", field_at("spec", "volumeMode"), priority=1),
    )

    def prepare_create(self, call: Call, obj: Object) -> None:
        obj["status"] = {"phase": "Pending", "lastPhaseTransitionTime": call.registry.timestamp()}

    def validate(self, obj: Object) -> Errors:
        return validate_volume_spec(obj["spec"], "spec")

    def validate_update(self, obj: Object, old: Object) -> Errors:
        spec, before = obj["spec"], old["spec"]
        yield from self.validate(obj)
        sources, previous = sources_of(spec), sources_of(before)
        if "csi" in sources and "csi" in previous and "controllerExpandSecretRef" in sources["csi"]:  # it can be added
            previous["csi"] = {"controllerExpandSecretRef": spec["csi"]["controllerExpandSecretRef"]} | before["csi"]
        if sources != previous:
            path = "spec.persistentvolumesource"
            yield forbidden(path, f"{path} is immutable after creation\n{difference(previous, sources)}")
        yield from immutable("volumeMode", spec["volumeMode"], before["volumeMode"])
        if "nodeAffinity" in before:
            yield from immutable("nodeAffinity", spec.get("nodeAffinity"), before["nodeAffinity"])
        if "volumeAttributesClassName" in before and "volumeAttributesClassName" not in spec:
            yield forbidden("spec.volumeAttributesClassName", "update from non-nil value to nil is forbidden")

    def warnings(self, obj: Object, old: Object | None) -> Iterator[str]:
        spec = obj["spec"]
        yield from beta_class_warning(obj)
        if spec["persistentVolumeReclaimPolicy"] == "Recycle":
            advice = "Instead, the recommended approach is to use dynamic provisioning."
            yield f"spec.persistentVolumeReclaimPolicy: The Recycle reclaim policy is deprecated. {advice}"
        for name in DEAD_VOLUMES.keys() & spec.keys() - {"flocker", "quobyte"}:  # only pods are warned of those
            yield f"spec.{name.replace('storageos', 'storageOS')}: {DEAD_VOLUMES[name]}"

    def prepare_status(self, call: Call, obj: Object, old: Object) -> None:
        status, since = obj["status"], old["status"].get("lastPhaseTransitionTime")
        if status["phase"] == old["status"]["phase"]:
            status.setdefault("lastPhaseTransitionTime", since)
        elif status.get("lastPhaseTransitionTime") in (None, since):
            status["lastPhaseTransitionTime"] = call.registry.timestamp()
