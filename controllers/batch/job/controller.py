"""The Job controller."""

from collections.abc import Hashable

from minik8s.api.conditions import conditions_of, find_condition, is_true, with_condition
from minik8s.api.objects import Key, Object, controller_of, is_deleting, key_of, namespace_of, owners_of, uid_of
from minik8s.api.pods import is_ready, phase_of
from minik8s.api.resources import JOBS, PODS
from minik8s.api.times import timestamp
from minik8s.runtime.actions import Event, Plan, Requeue, Together, update_status
from minik8s.runtime.clock import Clock

from ...base import ManagedController
from ...workloads.ownership import Dependents
from ...workloads.pods import BURST, delete_pod
from ...workloads.status import nonzero, rest_after, time_left
from . import accounting, workers
from .backoff import Streak
from .policies import container_statuses
from .run import TRACKING, Run, is_tracked
from .verdict import FINAL, SUCCESS, Verdict, final_condition, judge

BUILT_IN = "kubernetes.io/job-controller"


class JobController(ManagedController):
    name = "job-controller"
    aliases = ("job",)
    resource = JOBS

    def set_up(self) -> None:
        self.pods = Dependents(self, PODS, _pod_state, TRACKING)
        self.watch(PODS, _by_tracker, lambda old, new: owners_of(old) != owners_of(new))
        self.streaks: dict[Key, tuple[str, Streak]] = {}

    async def sync(self, key: Key) -> Plan:
        """A pod whose Job is gone must lose its finalizer, or it could never be deleted."""
        tracked = self.pods.cache.find(_by_tracker, key)
        strays = _not_of(self.objects.get(key), tracked)
        if strays and key.name:  # the cache may not yet have a Job that another controller manages
            strays = _not_of(await self.client.find(JOBS, key), strays)
        return [accounting.release(strays)] if strays else await super().sync(key)

    async def reconcile(self, job: Object) -> Plan:
        if job["spec"].get("managedBy", BUILT_IN) != BUILT_IN:
            return []
        if is_deleting(job) or final_condition(job):
            self.streaks.pop(key_of(job), None)
            return [accounting.release(filter(is_tracked, self.pods.of(job)))]
        claim = self.pods.claim(job)
        run = Run(job, claim.owned)
        return claim.changes or plan(run, self._streak(run), self.clock)

    async def deleted(self, key: Key) -> Plan:
        self.streaks.pop(key, None)
        return []

    def _streak(self, run: Run) -> Streak:
        key, uid = key_of(run.job), uid_of(run.job)
        known_uid, known = self.streaks.get(key, (None, Streak()))
        streak = (known if known_uid == uid else Streak.recovered(run)).after(run)
        self.streaks[key] = uid, streak
        return streak


def _pod_state(pod: Object) -> Hashable:
    restarts = sum(status["restartCount"] for status in container_statuses(pod))
    return phase_of(pod), is_ready(pod), is_deleting(pod), is_tracked(pod), restarts


def _by_tracker(pod: Object) -> tuple[Key, ...]:
    """Finds a pod that has the finalizer under its Job's key. That of an orphan has no name."""
    if not is_tracked(pod):
        return ()
    if (owner := controller_of(pod)) is None:
        return (Key(namespace_of(pod), ""),)
    is_job = (owner["apiVersion"], owner["kind"]) == (JOBS.api_version, JOBS.kind)
    return (Key(namespace_of(pod), owner["name"]),) if is_job else ()


def _not_of(job: Object | None, pods: list[Object]) -> list[Object]:
    return [pod for pod in pods if not job or (controller_of(pod) or {}).get("uid") != uid_of(job)]


def plan(run: Run, streak: Streak, clock: Clock) -> Plan:
    """The status comes first: no pod may lose its finalizer before the status has a note of it."""
    job, now, started = run.job, timestamp(clock.now()), _start_time(run, clock)
    deadline = None if run.is_suspended else run.spec.get("activeDeadlineSeconds")
    left = time_left(clock, started, deadline) if started and deadline is not None else None
    verdict = judge(run, is_overdue=left is not None and left <= 0)
    is_over = verdict is not None and not (run.active or run.terminating or run.tracked)
    conditions, events = _conditions(run, verdict, is_over, clock)

    done = accounting.done_with(run, verdict)
    completed = now if verdict and verdict.type == SUCCESS and is_over else None
    status = accounting.counts(run, verdict, done) | nonzero(
        conditions=conditions, startTime=started or completed, completionTime=completed
    )
    report = update_status(JOBS, job, status)
    actions = [*report, *events, accounting.release(done)]
    if verdict:
        actions.append(Together([delete_pod(job, pod) for pod in run.active[:BURST]]))
    elif needless := workers.surplus(run)[:BURST]:  # released first, so that they do not count as failures
        actions += [accounting.release(needless), Together([delete_pod(job, pod) for pod in needless])]
    else:
        actions += workers.start_missing(run, streak, clock)
    if left is not None and not verdict:
        actions.append(Requeue(left))
    return [*actions, *rest_after(report, len(run.pods))]


def _start_time(run: Run, clock: Clock) -> str | None:
    """The clock of activeDeadlineSeconds starts anew each time that the Job is resumed."""
    started: str | None = run.job["status"].get("startTime")
    is_starting = not run.is_suspended and (not started or is_true(run.job, "Suspended"))
    return timestamp(clock.now()) if is_starting else started


def _conditions(run: Run, verdict: Verdict | None, is_over: bool, clock: Clock) -> tuple[list[Object], Plan]:
    """The Job's conditions, and the events that tell of a change in them."""
    job, conditions, events = run.job, conditions_of(run.job), []

    def put(type_: str, status: str, reason: str, message: str) -> list[Object]:
        if (old := find_condition(conditions, type_)) and old["status"] == status:
            return conditions
        condition = {"type": type_, "status": status, "reason": reason, "message": message}
        return with_condition(conditions, condition | {"lastProbeTime": timestamp(clock.now())}, clock.now())

    if run.is_suspended != is_true(job, "Suspended"):
        status, change = ("True", "Suspended") if run.is_suspended else ("False", "Resumed")
        conditions = put("Suspended", status, f"Job{change}", f"Job {change.lower()}")
        events.append(Event(job, change, f"Job {change.lower()}"))
    if verdict:
        type_, reason, message = verdict
        conditions = put(type_, "True", reason, message)
        if is_over:
            conditions = put(FINAL[type_], "True", reason, message)
            failed = Event(job, reason, message, warning=True)
            events.append(Event(job, "Completed", "Job completed") if type_ == SUCCESS else failed)
    return conditions, events
