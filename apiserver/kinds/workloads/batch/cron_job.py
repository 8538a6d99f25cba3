"""CronJob."""

import re
from contextlib import suppress
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from minik8s.api.cron import parse_cron
from minik8s.api.objects import Object

from ....registry.columns import AGE, NAME, Column, since
from ....registry.invalid import Errors, invalid, required, unsupported
from ....registry.strategy import field_at
from ....schema.defaults import default_values
from ...cells import NONE
from ...rules import if_set, one_of
from ..workload import Workload, container_columns, counts
from .job_spec import validate_job_spec

default_values(
    "batch.v1.CronJobSpec",
    concurrencyPolicy="Allow",
    suspend=False,
    successfulJobsHistoryLimit=3,
    failedJobsHistoryLimit=1,
)


_ZONE_PART = "[A-Za-z0-9_+][-A-Za-z0-9_+]{0,13}"
_LONGEST_NAME = 52
"""Its Jobs' names are 11 characters longer, and must fit in a label."""


def _validate_schedule(spec: Object) -> Errors:
    if not (schedule := spec["schedule"]):
        yield required("spec.schedule")
        return
    try:
        parse_cron(schedule.partition(" ")[2].strip() if schedule.startswith(("TZ=", "CRON_TZ=")) else schedule)
    except ValueError as error:
        yield invalid("spec.schedule", schedule, str(error))
    if "TZ" in schedule and "timeZone" in spec:
        yield invalid("spec.schedule", schedule, "cannot use both timeZone field and TZ or CRON_TZ in schedule")
    elif "TZ" in schedule:
        yield invalid("spec.schedule", schedule, "cannot use TZ or CRON_TZ in schedule, use timeZone field instead")


def _zone_name(name: str) -> tuple[str, ...]:
    if not name:
        return ("timeZone must be nil or non-empty string",)
    if name.lower() == "local":
        return ("timeZone must be an explicit time zone as defined in https://www.iana.org/time-zones",)
    with suppress(ZoneInfoNotFoundError, ValueError, OSError):
        if re.fullmatch(rf"{_ZONE_PART}(/{_ZONE_PART}){{0,3}}", name) and ZoneInfo(name):
            return ()
    return (f"unknown time zone {name}",)


def _last_schedule(cron_job: Object) -> str:
    return since(stamp) if (stamp := cron_job["status"].get("lastScheduleTime")) else NONE


class CronJobStrategy(Workload):
    serves = ("batch", "v1", "cronjobs")
    template_path = ("spec", "jobTemplate", "spec", "template")
    columns = (
        NAME,
        Column("Schedule", field_at("spec", "schedule")),
        Column("Timezone", field_at("spec", "timeZone", default=NONE)),
        Column("Suspend", lambda obj: str(obj["spec"]["suspend"]), "boolean"),
        Column("Active", lambda obj: len(obj["status"].get("active", ())), "integer"),
        Column("Last Schedule", _last_schedule),
        AGE,
        *container_columns(template_path),
        Column("Selector", lambda _: NONE, priority=1),  # each Job gets its own
    )

    def validate(self, obj: Object) -> Errors:
        spec, job, path = obj["spec"], obj["spec"]["jobTemplate"]["spec"], "spec.jobTemplate.spec"
        yield from _validate_schedule(spec)
        yield from counts(
            spec, "spec", "startingDeadlineSeconds", "successfulJobsHistoryLimit", "failedJobsHistoryLimit"
        )
        yield from if_set(_zone_name, "spec.timeZone", spec.get("timeZone"))
        yield from one_of("spec.concurrencyPolicy", spec["concurrencyPolicy"], ("Allow", "Forbid", "Replace"))
        yield from validate_job_spec(job, path)
        if "selector" in job:
            yield invalid(f"{path}.selector", job["selector"], "`selector` will be auto-generated")
        if job.get("manualSelector"):
            yield unsupported(f"{path}.manualSelector", True, ("nil", "false"))
        if len(name := obj["metadata"].get("name", "")) > _LONGEST_NAME:
            yield invalid("metadata.name", name, f"must be no more than {_LONGEST_NAME} characters")
