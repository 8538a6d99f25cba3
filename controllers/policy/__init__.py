"""Controllers that keep count for admission: quotas and disruption budgets."""

from ..base import ManagedLoop
from .disruption import DisruptionController
from .resource_quota import ResourceQuotaController

CONTROLLERS: tuple[type[ManagedLoop], ...] = (DisruptionController, ResourceQuotaController)
