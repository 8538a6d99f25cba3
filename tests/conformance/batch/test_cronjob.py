"""A test makes a CronJob due by moving its lastScheduleTime into the past, or by changing its schedule."""

from minik8s.api.conditions import is_true
from minik8s.api.objects import annotations_of, controller_of, name_of
from minik8s.api.resources import CRON_JOBS, JOBS
from minik8s.api.times import parse_timestamp
from tests.conformance.batch.jobs import LONG_AGO, end, job_spec
from tests.conformance.workloads.observing import active_pods, event_messages, has_status
from tests.harness.waiting import eventually

SOURCE = "cronjob-controller"


def start(api, **spec):
    """Returns the CronJob's first Job, which was due at the last New Year."""
    spec = {"schedule": "@yearly", "jobTemplate": {"spec": job_spec()}} | spec
    api.create(CRON_JOBS, {"metadata": {"name": "tick"}, "spec": spec})
    api.patch(CRON_JOBS, "tick", {"status": {"lastScheduleTime": LONG_AGO}}, "status")
    (active,) = api.wait(CRON_JOBS, "tick", lambda cron_job: "active" in cron_job["status"])["status"]["active"]
    return api.get(JOBS, active["name"])


def make_due_again(api):
    """After a change of schedule alone, the real controller would sleep until the next time."""
    api.patch(CRON_JOBS, "tick", {"spec": {"schedule": "1 0 1 1 *", "suspend": True}})
    api.patch(CRON_JOBS, "tick", {"spec": {"suspend": False}})


def other_job(api, first):
    return eventually(lambda: [job for job in api.list(JOBS) if name_of(job) != name_of(first)])[0]


def test_the_latest_missed_time_gets_a_job(api):
    job = start(api, timeZone="Asia/Tokyo", successfulJobsHistoryLimit=0)
    scheduled = annotations_of(job)["batch.kubernetes.io/cronjob-scheduled-timestamp"]
    assert scheduled.endswith("-01-01T00:00:00+09:00")
    assert name_of(job) == f"tick-{int(parse_timestamp(scheduled)) // 60}"
    assert parse_timestamp(api.get(CRON_JOBS, "tick")["status"]["lastScheduleTime"]) == parse_timestamp(scheduled)
    assert event_messages(api, SOURCE, "SuccessfulCreate") == [f"Created job {name_of(job)}"]

    end(api, *active_pods(api, 1).values())
    api.wait_gone(JOBS, name_of(job))
    assert "lastSuccessfulTime" in api.wait(CRON_JOBS, "tick", has_status(active=None))["status"]
    assert event_messages(api, SOURCE, "SuccessfulDelete") == [f"Deleted job {name_of(job)}"]


def test_forbid_waits_for_the_running_job(api):
    first = start(api, concurrencyPolicy="Forbid")
    make_due_again(api)
    event_messages(api, SOURCE, "JobAlreadyActive")
    assert len(api.list(JOBS)) == 1
    end(api, *active_pods(api, 1).values())
    other_job(api, first)
    assert event_messages(api, SOURCE, "SawCompletedJob") == [
        f"Saw completed job: {name_of(first)}, condition: Complete"
    ]


def test_replace_deletes_the_running_job(api):
    first = start(api, concurrencyPolicy="Replace")
    make_due_again(api)
    second = other_job(api, first)
    api.wait_gone(JOBS, name_of(first))
    api.wait(
        CRON_JOBS, "tick", lambda tick: [job["name"] for job in tick["status"].get("active", ())] == [name_of(second)]
    )


def test_a_job_can_be_made_from_a_suspended_cron_job(api, kubectl):
    spec = {"schedule": "* * * * *", "suspend": True, "jobTemplate": {"spec": job_spec()}}
    api.create(CRON_JOBS, {"metadata": {"name": "tick"}, "spec": spec})
    kubectl("create", "job", "manual", "--from=cronjob/tick")
    assert event_messages(api, SOURCE, "UnexpectedJob") == [
        "Saw a job that the controller did not create or forgot: manual"
    ]
    end(api, *active_pods(api, 1).values())
    job = api.wait(JOBS, "manual", lambda job: is_true(job, "Complete"))
    assert controller_of(job)["name"] == "tick"
    api.wait(CRON_JOBS, "tick", has_status(lastSuccessfulTime=job["status"]["completionTime"], lastScheduleTime=None))
