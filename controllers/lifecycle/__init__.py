"""Controllers that set up and clean up: namespaces and garbage collection."""

from ..base import ManagedLoop

CONTROLLERS: tuple[type[ManagedLoop], ...] = ()
