"""Controllers that run pods to completion: Jobs and CronJobs."""

from ..base import ManagedLoop

CONTROLLERS: tuple[type[ManagedLoop], ...] = ()
