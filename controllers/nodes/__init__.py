"""Controllers that look after nodes, and after the pods of nodes that fail."""

from ..base import ManagedLoop

CONTROLLERS: tuple[type[ManagedLoop], ...] = ()
