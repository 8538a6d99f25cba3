"""Controllers of PersistentVolumes and their claims."""

from ..base import ManagedLoop
from .binder import Binder
from .ephemeral import EphemeralVolumeController
from .expander import Expander
from .protection import AttributesClassProtection, ClaimProtection, VolumeProtection
from .provisioner import HostPathProvisioner

CONTROLLERS: tuple[type[ManagedLoop], ...] = (
    Binder,
    HostPathProvisioner,
    Expander,
    ClaimProtection,
    VolumeProtection,
    AttributesClassProtection,
    EphemeralVolumeController,
)
