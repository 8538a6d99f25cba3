"""The HorizontalPodAutoscaler: metrics propose a size, behavior tempers it, and the controller applies it."""

from ..base import ManagedLoop
from .controller import AutoscalerController

CONTROLLERS: tuple[type[ManagedLoop], ...] = (AutoscalerController,)
