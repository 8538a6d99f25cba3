"""Grows a volume when its claim asks for more than it has."""

from minik8s.api.objects import Key, Object, dig, name_of
from minik8s.api.quantity import milli
from minik8s.api.resources import PERSISTENT_VOLUME_CLAIMS, PERSISTENT_VOLUMES
from minik8s.api.volumes import capacity_of, is_reserved_for, requested_size
from minik8s.runtime.actions import Event, Plan, Update, update_status

from ..base import ManagedController
from .binder import by_claimant
from .provisioner import is_ours


class Expander(ManagedController):
    name = "persistentvolume-expander-controller"
    aliases = ("persistentvolume-expander",)
    event_source = "volume_expand"
    resource = PERSISTENT_VOLUME_CLAIMS

    def set_up(self) -> None:
        self.volumes = self.watch(PERSISTENT_VOLUMES, by_claimant)

    async def reconcile(self, claim: Object) -> Plan:
        volume = self.volumes.get(Key("", claim["spec"].get("volumeName", "")))
        return plan_expansion(claim, volume) if volume else []


def plan_expansion(claim: Object, volume: Object) -> Plan:
    if claim["status"].get("phase") != "Bound" or not is_reserved_for(volume, claim):
        return []
    if requested_size(claim) <= milli(dig(claim, "status", "capacity", "storage", default="0")):
        return []
    if not is_ours(volume):
        return [Event(claim, "ExternalExpanding", "waiting for an external controller to expand this PVC")]
    if capacity_of(volume) < requested_size(claim):
        spec = volume["spec"] | {"capacity": {"storage": claim["spec"]["resources"]["requests"]["storage"]}}
        return [
            Event(claim, "Resizing", f"External resizer is resizing volume {name_of(volume)}"),
            Update(PERSISTENT_VOLUMES, volume | {"spec": spec}),
        ]
    return [
        *update_status(PERSISTENT_VOLUME_CLAIMS, claim, claim["status"] | {"capacity": volume["spec"]["capacity"]}),
        Event(claim, "VolumeResizeSuccessful", "Resize volume succeeded"),
    ]
