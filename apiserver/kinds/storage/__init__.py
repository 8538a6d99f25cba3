"""Volumes, claims, classes and devices."""

from ...registry.strategy import Strategy
from .claim import ClaimStrategy
from .classes import StorageClassStrategy
from .volume import VolumeStrategy

STRATEGIES: tuple[type[Strategy], ...] = (
    ClaimStrategy,
    StorageClassStrategy,
    VolumeStrategy,
)
