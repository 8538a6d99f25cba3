"""Volumes, claims, classes and devices."""

from ...registry.strategy import Strategy
from .claim import ClaimStrategy
from .classes import StorageClassStrategy, VolumeAttributesClassStrategy
from .csi import CSIDriverStrategy, CSINodeStrategy, CSIStorageCapacityStrategy, VolumeAttachmentStrategy
from .device_claims import DeviceClassStrategy, ResourceClaimStrategy, ResourceClaimTemplateStrategy
from .device_slices import ResourceSliceStrategy
from .volume import VolumeStrategy

STRATEGIES: tuple[type[Strategy], ...] = (
    ClaimStrategy,
    StorageClassStrategy,
    VolumeAttributesClassStrategy,
    CSIDriverStrategy,
    CSINodeStrategy,
    CSIStorageCapacityStrategy,
    VolumeAttachmentStrategy,
    DeviceClassStrategy,
    ResourceClaimStrategy,
    ResourceClaimTemplateStrategy,
    ResourceSliceStrategy,
    VolumeStrategy,
)
