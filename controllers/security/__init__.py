"""Controllers behind accounts, roles and certificates."""

from ..base import ManagedLoop

CONTROLLERS: tuple[type[ManagedLoop], ...] = ()
