"""A CronJob creates a Job at each time of its schedule. The schedule runs on the wall clock, whatever the speed."""

import math
from collections.abc import Container, Sequence
from datetime import datetime

from minik8s.api.conditions import is_true
from minik8s.api.objects import (
    Object,
    annotations_of,
    controller_reference,
    dig,
    is_deleting,
    key_of,
    name_of,
    namespace_of,
    reference_to,
    uid_of,
)
from minik8s.api.resources import CRON_JOBS, JOBS
from minik8s.api.times import parse_timestamp, timestamp
from minik8s.runtime.actions import Action, Create, Delete, Event, Patch, Plan, Requeue
from minik8s.runtime.informer import Cache

from ..base import ManagedController
from ..workloads.ownership import controlled_by
from ..workloads.status import nonzero, patch_status
from .job.verdict import final_condition
from .schedule import Schedule, ScheduleError

SCHEDULED_AT = "batch.kubernetes.io/cronjob-scheduled-timestamp"
MANY_MISSES = 100
LONGEST_SLEEP = 60
"""Timers stand still while a laptop sleeps, so the wall clock is read at least this often."""


class CronJobController(ManagedController):
    name = "cronjob-controller"
    aliases = ("cronjob",)
    resource = CRON_JOBS
    owns = (JOBS,)

    def set_up(self) -> None:
        self.jobs = self.cache(JOBS)

    async def reconcile(self, cron_job: Object) -> Plan:
        return plan(cron_job, self.jobs, self.clock.now())


def plan(cron_job: Object, all_jobs: Cache, now: float) -> Plan:
    """Brings the status up to date or, when it is, starts what is due. Finished Jobs go once they are recorded."""
    jobs = controlled_by(cron_job, all_jobs)
    listed = {reference.get("uid"): reference for reference in cron_job["status"].get("active", ())}
    # A Job from `kubectl create job --from` has no scheduled time, and holds up no other.
    active = [
        job
        for job in jobs
        if not final_condition(job) and (uid_of(job) in listed or SCHEDULED_AT in annotations_of(job))
    ]
    successes = [job["status"].get("completionTime", "") for job in jobs if is_true(job, "Complete")]
    status = nonzero(
        active=[listed.get(uid_of(job)) or reference_to(job) for job in sorted(active, key=name_of)],
        lastScheduleTime=cron_job["status"].get("lastScheduleTime"),
        lastSuccessfulTime=max([cron_job["status"].get("lastSuccessfulTime", ""), *successes]),
    )
    if report := patch_status(CRON_JOBS, cron_job, status):
        return [*report, *_farewells(cron_job, jobs)]
    upkeep = [*_prune(cron_job, jobs), *_surprises(cron_job, jobs, listed)]
    if is_deleting(cron_job) or cron_job["spec"].get("suspend"):
        return upkeep
    try:
        schedule = Schedule.parse(cron_job["spec"]["schedule"], cron_job["spec"].get("timeZone"))
    except ScheduleError as error:
        return [*upkeep, Event(cron_job, error.reason, str(error), warning=True)]
    return [*upkeep, *_follow(cron_job, schedule, active, all_jobs, now)]


def _follow(cron_job: Object, schedule: Schedule, active: Sequence[Object], all_jobs: Cache, now: float) -> Plan:
    """Of the times that have passed since the last Job, only the latest gets one, and only within the deadline."""
    last = parse_timestamp(cron_job["status"].get("lastScheduleTime") or cron_job["metadata"]["creationTimestamp"])
    earliest = now - cron_job["spec"].get("startingDeadlineSeconds", math.inf)
    due = [time for time in schedule.between(last, now, MANY_MISSES + 1) if time.timestamp() > earliest]
    actions: list[Action] = []
    if len(due) > MANY_MISSES:
        advice = "too many missed start times. Set or decrease .spec.startingDeadlineSeconds or check clock skew"
        actions.append(Event(cron_job, "TooManyMissedTimes", advice, warning=True))
    if due:
        actions += _start(cron_job, due[0], active, all_jobs)
    if (upcoming := schedule.after(last, now)) is not None:
        actions.append(Requeue(min(upcoming - now, LONGEST_SLEEP)))
    return actions


def _start(cron_job: Object, time: datetime, active: Sequence[Object], all_jobs: Cache) -> Plan:
    """The Job's name follows from its time, so it cannot be made twice, even by a controller that crashed midway."""
    job, policy = _job_for(cron_job, time), cron_job["spec"]["concurrencyPolicy"]
    record = Patch(CRON_JOBS, cron_job, {"status": {"lastScheduleTime": timestamp(time.timestamp())}}, "status")
    if all_jobs.get(key_of(job)):
        return [record]
    if active and policy == "Forbid":
        why = "Not starting job because prior execution is running and concurrency policy is Forbid"
        return [Event(cron_job, "JobAlreadyActive", why)]
    created = Event(cron_job, "SuccessfulCreate", "Created job {name}")
    refused = Event(cron_job, "FailedCreate", "Error creating job: {error}", warning=True)
    replaced = [_delete(cron_job, running) for running in active if policy == "Replace"]
    return [*replaced, Create(JOBS, job, on_success=created, on_failure=refused), record]


def _job_for(cron_job: Object, time: datetime) -> Object:
    template = cron_job["spec"]["jobTemplate"]
    when = {SCHEDULED_AT: time.isoformat().replace("+00:00", "Z")}
    metadata = {
        "namespace": namespace_of(cron_job),
        "name": f"{name_of(cron_job)}-{int(time.timestamp()) // 60}",
        "labels": dig(template, "metadata", "labels", default={}),
        "annotations": dig(template, "metadata", "annotations", default={}) | when,
        "ownerReferences": [controller_reference(cron_job)],
    }
    return {"apiVersion": JOBS.api_version, "kind": JOBS.kind, "metadata": metadata, "spec": template["spec"]}


def _farewells(cron_job: Object, jobs: Sequence[Object]) -> Plan:
    """An event for each Job that leaves the list of active ones."""
    events, by_uid = [], {uid_of(job): job for job in jobs}
    for reference in cron_job["status"].get("active", ()):
        if (job := by_uid.get(reference.get("uid"))) is None:
            events.append(Event(cron_job, "MissingJob", f"Active job went missing: {reference.get('name', '')}"))
        elif end := final_condition(job):
            events.append(
                Event(cron_job, "SawCompletedJob", f"Saw completed job: {name_of(job)}, condition: {end['type']}")
            )
    return events


def _surprises(cron_job: Object, jobs: Sequence[Object], listed: Container[str]) -> Plan:
    said = "Saw a job that the controller did not create or forgot"
    strangers = (job for job in jobs if uid_of(job) not in listed and not final_condition(job))
    return [Event(cron_job, "UnexpectedJob", f"{said}: {name_of(job)}", warning=True) for job in strangers]


def _prune(cron_job: Object, jobs: Sequence[Object]) -> Plan:
    deletions = []
    for condition, field in (("Complete", "successfulJobsHistoryLimit"), ("Failed", "failedJobsHistoryLimit")):
        finished = [job for job in jobs if is_true(job, condition) and not is_deleting(job)]
        finished.sort(key=lambda job: (job["status"].get("startTime", ""), name_of(job)), reverse=True)
        deletions += [_delete(cron_job, job) for job in finished[cron_job["spec"][field] :]]
    return deletions


def _delete(cron_job: Object, job: Object) -> Action:
    deleted = Event(cron_job, "SuccessfulDelete", "Deleted job {name}")
    refused = Event(cron_job, "FailedDelete", "Deleted job: {error}", warning=True)
    return Delete(JOBS, job, propagation="Background", on_success=deleted, on_failure=refused)
