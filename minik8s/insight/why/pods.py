"""Why a pod is not Ready, from the status and the events that its kubelet wrote."""

from minik8s.api.conditions import conditions_of, find_condition, is_true
from minik8s.api.errors import ApiError
from minik8s.api.objects import Object, dig, key_of, name_of
from minik8s.api.pods import is_ready, is_sidecar, node_of, phase_of

from ..narration import counted
from . import nodes, scheduling
from .finding import Finding, ago, describe, kubectl, said, title, well
from .inquiry import Inquiry

LOG_LINES = 5
_PULLING = ("ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull")
_EXIT_CODES = {
    0: "it finished, and the pod's restartPolicy starts it again",
    126: "its command could not be run",
    127: "its command was not found",
    137: "it was killed",
    143: "it was told to stop",
}


def explain(inquiry: Inquiry, pod: Object) -> Finding:
    phase, node, status = phase_of(pod), node_of(pod), pod["status"]
    if phase == "Succeeded":
        return well(f"{title(pod)} has completed: all its containers ended with exit code 0.")
    if phase == "Failed":
        summary = f"{title(pod)} has failed{f': {said(status)}' if said(status) else '.'}"
        return Finding(summary, causes=_container_troubles(inquiry, pod), commands=[describe(pod)])
    if not node:
        return scheduling.explain(inquiry, pod)
    if silent := nodes.silence(inquiry, node):
        return Finding(f"{title(pod)} is on {node}, where no kubelet looks after it.", causes=silent)
    if is_ready(pod):
        restarted = [s for s in status.get("containerStatuses", ()) if dig(s, "lastState", "terminated")]
        history = (f"{s['name']} has restarted {counted(s['restartCount'], 'time')}. {_last_run(s)}" for s in restarted)
        probes = inquiry.warnings(pod, ("Unhealthy",)) if restarted else []
        return well(f"{title(pod)} is Running and Ready on {node}.", *history, *probes)
    causes = _container_troubles(inquiry, pod)
    gates = (gate["conditionType"] for gate in pod["spec"].get("readinessGates", ()))
    details = [f"Nothing has set its readiness gate {gate} to True." for gate in gates if not is_true(pod, gate)]
    if not causes and not details:
        ready = find_condition(conditions_of(pod), "Ready")
        details = inquiry.warnings(pod) or [said(ready) if ready else "Its kubelet has not reported on it yet."]
    state = f"is on {node}, but is not Ready" if phase == "Running" else f"is on {node}, but has not started"
    return Finding(f"{title(pod)} {state}.", details, causes, [describe(pod)])


def _container_troubles(inquiry: Inquiry, pod: Object) -> list[Finding]:
    """Init containers run in turn, so the first that is not done holds up all that follows."""
    specs = {c["name"]: c for c in (*pod["spec"].get("initContainers", ()), *pod["spec"]["containers"])}
    troubles = []
    for status in pod["status"].get("initContainerStatuses", ()):
        spec = specs.get(status["name"], {})
        if trouble := _trouble(inquiry, pod, spec, status, "Sidecar" if is_sidecar(spec) else "Init container"):
            troubles.append(trouble)
            if not is_true(pod, "Initialized"):
                return troubles
    for status in pod["status"].get("containerStatuses", ()):
        if trouble := _trouble(inquiry, pod, specs.get(status["name"], {}), status, "Container"):
            troubles.append(trouble)
    return troubles


def _trouble(inquiry: Inquiry, pod: Object, spec: Object, status: Object, role: str) -> Finding | None:
    name, state = status["name"], status["state"]
    subject, waiting = f"{role} {name}", dig(state, "waiting", "reason")
    if not spec or status["ready"] or waiting in ("ContainerCreating", "PodInitializing"):
        return None
    if waiting in _PULLING:
        events = (e for e in inquiry.reader.events(pod) if e.get("message", "").startswith("Failed to pull image"))
        failures = [event["message"] for event in events if f'"{spec["image"]}"' in event["message"]]
        return Finding(f"{subject} cannot get its image {spec['image']}.", failures[-1:] or [said(state["waiting"])])
    if waiting and waiting != "CrashLoopBackOff":
        return Finding(f"{subject} cannot be started.", [said(state["waiting"])])
    probes = inquiry.warnings(pod, ("Unhealthy", "FailedPostStartHook"), name)
    is_between_crashes = status["restartCount"] and status.get("started") and "readinessProbe" not in spec
    if "running" in state and not is_between_crashes:
        if role == "Init container":
            summary = f"{subject} started {ago(state['running'].get('startedAt'))} and has not finished."
        else:
            probe = "readiness" if status.get("started") else "startup"
            summary = f"{subject} runs, but its {probe} probe has not passed."
        return _with_log(inquiry, pod, name, Finding(summary, probes), previous=False)
    policy = spec.get("restartPolicy", pod["spec"]["restartPolicy"])
    if dig(state, "terminated", "exitCode") == 0 and policy != "Always":
        return None
    restarts = status["restartCount"]
    summary = (
        f"{subject} keeps ending, and has restarted {counted(restarts, 'time')}." if restarts else f"{subject} ended."
    )
    details = [_last_run(status), *probes]
    if "OOMKilled" in details[0] and (limit := dig(spec, "resources", "limits", "memory")):
        details.append(f"It used more memory than its limit of {limit}.")
    if waiting:
        details.append(said(state["waiting"]).partition(" restarting")[0])
    return _with_log(inquiry, pod, name, Finding(summary, details), previous="running" in state)


def _last_run(status: Object) -> str:
    end = dig(status, "state", "terminated") or dig(status, "lastState", "terminated")
    if not end:
        return "Its last run is not on record."
    meaning = _EXIT_CODES.get(end["exitCode"]) if end.get("reason") in ("Error", "Completed") else None
    return f"It ended {ago(end.get('finishedAt'))} with exit code {end['exitCode']} ({meaning or said(end)})."


def _with_log(inquiry: Inquiry, pod: Object, container: str, finding: Finding, previous: bool) -> Finding:
    try:
        log = inquiry.reader.log(key_of(pod), container, LOG_LINES, previous)
    except ApiError:
        log = ""
    command = kubectl(pod, f"logs {name_of(pod)} -c {container}{' --previous' if previous else ''}")
    lines = [f"log: {line[:200]}" for line in log.splitlines()]
    return Finding(finding.summary, finding.details + lines, commands=[command])
