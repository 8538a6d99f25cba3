"""Why a Job has not completed, or a CronJob starts none."""

from minik8s.api.conditions import conditions_of, find_condition, is_true
from minik8s.api.objects import Object, dig
from minik8s.api.pods import is_active, is_ready
from minik8s.api.resources import JOBS, PODS

from ..narration import counted
from .components import idle_controller
from .finding import Finding, ago, describe, kubectl, reference, said, title, well
from .inquiry import Inquiry
from .workloads import pod_troubles


def explain_job(inquiry: Inquiry, job: Object) -> Finding:
    if is_true(job, "Complete"):
        return well(f"{title(job)} completed {ago(job['status'].get('completionTime'))}.")
    if is_true(job, "Failed"):
        reason = said(find_condition(conditions_of(job), "Failed") or {})
        return Finding(f"{title(job)} has failed.", [reason], pod_troubles(inquiry, job), [describe(job)])
    if job["spec"].get("suspend"):
        return _suspended(job)
    counts = ", ".join(f"{dig(job, 'status', state, default=0)} {state}" for state in ("active", "succeeded", "failed"))
    causes = idle_controller(inquiry, "job") + pod_troubles(inquiry, job)
    if not causes and any(is_active(pod) and is_ready(pod) for pod in inquiry.owned(PODS, job)):
        return well(f"{title(job)} is running. Its pods: {counts}.")
    summary = f"{title(job)} has not completed. Its pods: {counts}."
    return Finding(summary, inquiry.warnings(job), causes, [describe(job)])


def explain_cron_job(inquiry: Inquiry, cron_job: Object) -> Finding:
    spec, status = cron_job["spec"], cron_job.get("status", {})
    if spec.get("suspend"):
        return _suspended(cron_job)
    last = f"last started a Job {ago(when)}" if (when := status.get("lastScheduleTime")) else "has started no Job yet"
    summary = f'{title(cron_job)}, on the schedule "{spec["schedule"]}", {last}.'
    details = inquiry.warnings(cron_job, void_after="SuccessfulCreate")
    newest = sorted(inquiry.owned(JOBS, cron_job), key=lambda job: job["metadata"]["creationTimestamp"])[-1:]
    causes = idle_controller(inquiry, "cronjob") or inquiry.explain_some(JOBS, newest)
    is_well = not (details or causes)
    if (active := status.get("active")) and spec["concurrencyPolicy"] == "Forbid":
        details.append(f"It starts no other while it has {counted(len(active), 'active Job')}: its policy is Forbid.")
    return Finding(summary, details, causes, [] if is_well else [describe(cron_job)], is_well)


def _suspended(obj: Object) -> Finding:
    resume = kubectl(obj, f"""patch {reference(obj)} -p '{{"spec":{{"suspend":false}}}}'""")
    return Finding(f"{title(obj)} is suspended.", commands=[resume])
