"""Deletes a finished Job, and with it its pods, when its ttlSecondsAfterFinished have passed."""

from minik8s.api.objects import Object, is_deleting
from minik8s.api.resources import JOBS
from minik8s.runtime.actions import Delete, Plan, Requeue
from minik8s.runtime.clock import Clock

from ..base import ManagedController
from ..workloads.status import time_left
from .job.verdict import final_condition


class TtlAfterFinishedController(ManagedController):
    name = "ttl-after-finished-controller"
    aliases = ("ttl-after-finished",)
    resource = JOBS

    def is_relevant(self, old: Object, new: Object) -> bool:
        return "ttlSecondsAfterFinished" in new["spec"]

    async def reconcile(self, job: Object) -> Plan:
        return plan(job, self.clock)


def plan(job: Object, clock: Clock) -> Plan:
    ttl, end = job["spec"].get("ttlSecondsAfterFinished"), final_condition(job)
    if ttl is None or is_deleting(job) or not end or not end.get("lastTransitionTime"):
        return []
    left = time_left(clock, end["lastTransitionTime"], ttl)
    # The deletion fails if the Job has changed, as someone may just have raised its TTL.
    return [Requeue(left)] if left > 0 else [Delete(JOBS, job, propagation="Foreground", if_unchanged=True)]
