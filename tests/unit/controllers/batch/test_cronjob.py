import re
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from minik8s.api.cron import parse_cron
from minik8s.api.objects import annotations_of, reference_to
from minik8s.api.times import parse_timestamp, timestamp
from minik8s.controllers.batch.cronjob import SCHEDULED_AT, plan
from minik8s.controllers.batch.schedule import Schedule
from minik8s.runtime.informer import Cache
from tests.unit.controllers.objects import NOW, after, ago, events, requeue, steps, stored, writes

MINUTE = NOW // 60  # NOW is on the hour


@pytest.mark.parametrize(
    ("text", "zone", "start", "expected"),
    [
        ("*/15 * * * *", None, "2027-01-01T00:15", ["2027-01-01T00:30", "2027-01-01T00:45"]),
        ("@hourly", None, "2027-01-01T00:15", ["2027-01-01T01:00", "2027-01-01T02:00"]),
        ("@weekly", None, "2027-01-01T00:00", ["2027-01-03T00:00"]),
        ("@every 1h30m", None, "2027-01-01T00:07", ["2027-01-01T01:37", "2027-01-01T03:07"]),
        ("0 9 ? FEB mon-fri", None, "2027-01-01T00:00", ["2027-02-01T09:00", "2027-02-02T09:00"]),
        ("0 0 */10 * 1", None, "2027-01-11T00:00", ["2027-01-18T00:00", "2027-01-21T00:00"]),
        ("0 0 * * 1/2", None, "2027-01-01T00:00", ["2027-01-04T00:00"]),
        ("0 0 29 2 *", None, "2027-01-01T00:00", ["2028-02-29T00:00"]),
        ("0 9 * * *", "Asia/Kolkata", "2027-01-01T00:00", ["2027-01-01T03:30"]),
        ("30 2 * * *", "Europe/Berlin", "2027-03-27T00:00", ["2027-03-27T01:30", "2027-03-29T00:30"]),
        ("30 2 * * *", "Europe/Berlin", "2027-10-30T12:00", ["2027-10-31T00:30", "2027-10-31T01:30"]),
    ],
)
def test_the_times_of_a_schedule(text, zone, start, expected):
    schedule, first = Schedule.parse(text, zone), parse_timestamp(f"{start}Z")
    times = [first]
    for _ in expected:
        times.append(schedule.after(first, times[-1]))
    assert [timestamp(time)[:16] for time in times[1:]] == expected
    assert [time.timestamp() for time in schedule.between(first, times[-1], 10)] == times[:0:-1]


@pytest.mark.parametrize("text", ["0 0 30 2 *", ", * * * *"])
def test_a_schedule_may_never_come(text):
    schedule = Schedule.parse(text, None)
    assert (schedule.after(0, NOW), schedule.between(0, NOW, 10)) == (None, [])


TERMS = st.sampled_from(["*", "1", "2", "*/2", "1-5", "2/3", "1,3"])
CHANGES_OF_CLOCKS = st.sampled_from([datetime(2027, 3, 28, tzinfo=UTC), datetime(2027, 10, 31, tzinfo=UTC)])


@given(TERMS, TERMS, CHANGES_OF_CLOCKS, st.integers(-10_000, 10_000))
def test_the_time_slept_until_is_the_time_found_due(minutes, hours, day, offset):
    schedule, now = Schedule.parse(f"{minutes} {hours} * * *", "Europe/Berlin"), day.timestamp() + offset
    upcoming = schedule.after(now, now)
    assert [time.timestamp() for time in schedule.between(now, upcoming, 10)] == [upcoming]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("* * * *", "expected exactly 5 fields, found 4: [* * * *]"),
        ("* * * * 7", "end of range (7) above maximum (6): 7"),
        ("* * 0 * *", "beginning of range (0) below minimum (1): 0"),
        ("5-1 * * * *", "beginning of range (5) beyond end of range (1): 5-1"),
        ("*/0 * * * *", "step of range should be a positive number: */0"),
        ("* * L * *", 'failed to parse int from L: strconv.Atoi: parsing "L": invalid syntax'),
        ("@reboot", "unrecognized descriptor: @reboot"),
    ],
)
def test_bad_syntax(text, complaint):
    with pytest.raises(ValueError, match=f"^{re.escape(complaint)}$"):
        parse_cron(text)


def cron_job(last=60, active=(), deleting=False, **spec):
    limits = {"successfulJobsHistoryLimit": 1, "failedJobsHistoryLimit": 0}
    spec = {"schedule": "* * * * *", "concurrencyPolicy": "Allow", "jobTemplate": {"spec": {}}} | limits | spec
    status = {"lastScheduleTime": ago(last)} | ({"active": list(map(reference_to, active))} if active else {})
    return stored("CronJob", "tick", spec, status, deleting=deleting)


def job(name, end=None, started=500, scheduled=True):
    status = {"startTime": ago(started), "conditions": [{"type": end, "status": "True"}] if end else []}
    return stored("Job", name, None, status, owner=cron_job(), annotations={SCHEDULED_AT: "then"} if scheduled else {})


RUNNING, START = job("running"), [f"Create tick-{MINUTE}"]
CASES = {
    "a time has come": (cron_job(), [], START, []),
    "and has had its Job": (cron_job(0), [], [], []),
    "only the latest counts": (cron_job(600), [], START, []),
    "many misses merely warn": (cron_job(10**8), [], START, ["TooManyMissedTimes"]),
    "within the deadline": (cron_job(10**8, startingDeadlineSeconds=11), [], START, []),
    "past the deadline": (cron_job(startingDeadlineSeconds=9), [], [], []),
    "suspended": (cron_job(suspend=True), [], [], []),
    "deleted": (cron_job(deleting=True), [], [], []),
    "Allow": (cron_job(active=[RUNNING]), [RUNNING], START, []),
    "Forbid": (cron_job(active=[RUNNING], concurrencyPolicy="Forbid"), [RUNNING], [], ["JobAlreadyActive"]),
    "Replace": (cron_job(active=[RUNNING], concurrencyPolicy="Replace"), [RUNNING], ["Delete running", *START], []),
    "a manual Job holds up none": (
        cron_job(concurrencyPolicy="Forbid"),
        [job("manual", scheduled=False)],
        START,
        ["UnexpectedJob"],
    ),
    "made just before a crash": (cron_job(), [job(f"tick-{MINUTE}", "Complete")], [], []),
    "a Job ends": (cron_job(0, [RUNNING]), [job("running", "Failed")], [], ["SawCompletedJob"]),
    "a Job vanishes": (cron_job(0, [RUNNING]), [], [], ["MissingJob"]),
    "an active Job has no UID": (cron_job(0) | {"status": {"active": [{}]}}, [], [], ["MissingJob"]),
    "history": (
        cron_job(0),
        [job("a", "Complete", 1), job("b", "Complete"), job("c", "Failed")],
        ["Delete b", "Delete c"],
        [],
    ),
    "a bad zone": (cron_job(timeZone="../etc"), [], [], ["UnknownTimeZone"]),
    "a bad schedule": (cron_job(schedule="often"), [], [], ["UnparseableSchedule"]),
}


@pytest.mark.parametrize(("owner", "jobs", "expected", "reasons"), CASES.values(), ids=CASES)
def test_the_plan(owner, jobs, expected, reasons):
    actions = plan(owner, Cache(jobs), NOW + 10)
    assert (steps(actions), events(actions)) == (expected, reasons)


def test_a_start_is_recorded_and_the_next_awaited():
    owner = cron_job(timeZone="Asia/Tokyo")
    actions = plan(owner, Cache(), NOW + 10)
    assert annotations_of(writes(actions)[0].obj) == {SCHEDULED_AT: "2027-01-15T17:00:00+09:00"}
    assert (after(actions, owner)["status"], requeue(actions)) == ({"lastScheduleTime": ago(0)}, 50)
    assert after(plan(owner, Cache([RUNNING]), NOW), owner)["status"]["active"] == [reference_to(RUNNING)]
