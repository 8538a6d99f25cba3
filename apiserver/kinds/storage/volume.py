"""PersistentVolume."""

from minik8s.api.objects import Object
from minik8s.api.volumes import claimant_of, class_of

from ...registry.call import Call
from ...registry.columns import AGE, NAME, Column
from ...registry.strategy import Strategy, field_at
from ...schema.defaults import default_values
from ..cells import UNSET
from .claim import phase_shown
from .claim_spec import abbreviated

default_values("core.v1.PersistentVolumeSpec", persistentVolumeReclaimPolicy="Retain", volumeMode="Filesystem")
default_values("core.v1.PersistentVolumeStatus", phase="Pending")
default_values("core.v1.HostPathVolumeSource", type="")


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

    def prepare_status(self, call: Call, obj: Object, old: Object) -> None:
        status, since = obj["status"], old["status"].get("lastPhaseTransitionTime")
        if status["phase"] == old["status"]["phase"]:
            status.setdefault("lastPhaseTransitionTime", since)
        elif status.get("lastPhaseTransitionTime") in (None, since):
            status["lastPhaseTransitionTime"] = call.registry.timestamp()
