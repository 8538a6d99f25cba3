"""Controllers that run pods to completion: Jobs and CronJobs."""

from ..base import ManagedLoop
from .cronjob import CronJobController
from .job.controller import JobController
from .ttl import TtlAfterFinishedController

CONTROLLERS: tuple[type[ManagedLoop], ...] = (JobController, CronJobController, TtlAfterFinishedController)
