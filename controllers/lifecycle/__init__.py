"""Controllers that set up and clean up: namespaces and garbage collection."""

from ..base import ManagedLoop
from .serviceaccount import ServiceAccountController

CONTROLLERS: tuple[type[ManagedLoop], ...] = (ServiceAccountController,)
