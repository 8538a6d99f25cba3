"""CronJob."""

from ....schema.defaults import default_values
from ..workload import Workload

default_values(
    "batch.v1.CronJobSpec",
    concurrencyPolicy="Allow",
    suspend=False,
    successfulJobsHistoryLimit=3,
    failedJobsHistoryLimit=1,
)


class CronJobStrategy(Workload):
    serves = ("batch", "v1", "cronjobs")
    finalizers_need_domain = True
    template_path = ("spec", "jobTemplate", "spec", "template")
