"""Controllers that keep count for admission: quotas and disruption budgets."""

from ..base import ManagedLoop

CONTROLLERS: tuple[type[ManagedLoop], ...] = ()
