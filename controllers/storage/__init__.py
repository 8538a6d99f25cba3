"""Controllers behind volumes and claims."""

from ..base import ManagedLoop

CONTROLLERS: tuple[type[ManagedLoop], ...] = ()
