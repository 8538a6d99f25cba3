"""A pod's status, as it follows from its containers. Each function is one thing that can happen to a pod."""

from typing import NamedTuple

from minik8s.api.conditions import conditions_of, find_condition, with_condition, without_condition
from minik8s.api.fit import granted_spec
from minik8s.api.objects import Object
from minik8s.api.resources import PODS
from minik8s.api.times import timestamp
from minik8s.runtime.actions import Event, Plan, update_status

from ..nodes.admission import Rejection
from .containers import Containers

DEADLINE_MESSAGE = "Pod was active on the node longer than the specified deadline"


class Sandbox(NamedTuple):
    host_ip: str
    pod_ip: str | None
    """None while the pod has no network."""


class _Verdict(NamedTuple):
    holds: bool
    reason: str = ""
    message: str = ""


_YES, _NO = _Verdict(True), _Verdict(False)


def run(containers: Containers, sandbox: Sandbox, resize_obstacle: Rejection | None = None) -> Plan:
    """Takes the pod to Running, or keeps it there: this also undoes the node controller's `Ready: False`."""
    pod = containers.pod
    spec = granted_spec(pod) if resize_obstacle else pod["spec"]
    containers = containers.run(spec) if sandbox.pod_ip else containers.wait()
    status = _started(pod, containers.now) | containers.statuses
    status |= {"hostIP": sandbox.host_ip, "hostIPs": [{"ip": sandbox.host_ip}]}
    if sandbox.pod_ip:
        status |= {"phase": "Running", "podIP": sandbox.pod_ip, "podIPs": [{"ip": sandbox.pod_ip}]}
    initialized = _initialized(pod, status)
    containers_ready = _containers_ready(status)
    ready = _gates_open(pod) if containers_ready.holds else containers_ready
    conditions = _conditions(pod, containers.now, _Verdict(bool(sandbox.pod_ip)), initialized, ready, containers_ready)
    status["conditions"] = _with_resize(pod, conditions, resize_obstacle, containers.now)
    return [*update_status(PODS, pod, status), *containers.events]


def end(containers: Containers, **cause: str) -> Plan:
    """Stops the containers, and gives the pod its last phase. A `cause` is a reason and a message for failing."""
    pod = containers.pod
    status: Object = _started(pod, containers.now) | containers.stop().statuses | cause
    exit_codes = [s["state"].get("terminated", {}).get("exitCode") for s in status.get("containerStatuses", ())]
    succeeded = set(exit_codes) == {0} and not cause
    status["phase"] = "Succeeded" if succeeded else "Failed"
    over = _Verdict(False, "PodCompleted" if succeeded else "PodFailed")
    initialized = _Verdict(True, "PodCompleted") if succeeded else _initialized(pod, status)
    status["conditions"] = _conditions(pod, containers.now, _NO, initialized, over, over)
    return [*update_status(PODS, pod, status), *containers.events]


def expire(containers: Containers) -> Plan:
    """For a pod that has outlived its activeDeadlineSeconds."""
    ending = end(containers, reason="DeadlineExceeded", message=DEADLINE_MESSAGE)
    return [*ending, Event(containers.pod, "DeadlineExceeded", DEADLINE_MESSAGE)]


def reject(pod: Object, rejection: Rejection, now: float) -> Plan:
    failure = {"phase": "Failed", "reason": rejection.reason, "message": f"Pod was rejected: {rejection.message}"}
    return [*update_status(PODS, pod, _started(pod, now) | failure), Event(pod, *rejection, warning=True)]


def _started(pod: Object, now: float) -> Object:
    status: Object = {"startTime": timestamp(now)} | pod["status"]
    status.pop("nominatedNodeName", None)
    return status | _observed(pod)


def _observed(pod: Object) -> Object:
    return {"observedGeneration": generation} if (generation := pod["metadata"].get("generation")) else {}


def _initialized(pod: Object, status: Object) -> _Verdict:
    done = {s["name"] for s in status.get("initContainerStatuses", ()) if "waiting" not in s["state"]}
    if names := [c["name"] for c in pod["spec"].get("initContainers", ()) if c["name"] not in done]:
        return _Verdict(False, "ContainersNotInitialized", f"containers with incomplete status: [{' '.join(names)}]")
    return _YES


def _containers_ready(status: Object) -> _Verdict:
    if names := [s["name"] for s in status["containerStatuses"] if not s["ready"]]:
        return _Verdict(False, "ContainersNotReady", f"containers with unready status: [{' '.join(names)}]")
    return _YES


def _gates_open(pod: Object) -> _Verdict:
    complaints = []
    for gate in pod["spec"].get("readinessGates", ()):
        type_ = gate["conditionType"]
        if (condition := find_condition(conditions_of(pod), type_)) is None:
            complaints.append(f'corresponding condition of pod readiness gate "{type_}" does not exist.')
        elif condition["status"] != "True":
            complaints.append(f'the status of pod readiness gate "{type_}" is not "True", but {condition["status"]}')
    return _Verdict(False, "ReadinessGatesNotReady", ", ".join(complaints)) if complaints else _YES


def _with_resize(pod: Object, conditions: list[Object], obstacle: Rejection | None, now: float) -> list[Object]:
    if not obstacle:
        return without_condition(conditions, "PodResizePending")
    pending = {"type": "PodResizePending", "status": "True", "lastProbeTime": None, **obstacle._asdict()}
    return with_condition(conditions, pending | _observed(pod), now)


def _conditions(
    pod: Object, now: float, sandbox: _Verdict, initialized: _Verdict, ready: _Verdict, containers_ready: _Verdict
) -> list[Object]:
    """Other writers' conditions, followed by the kubelet's own."""
    verdicts = {
        "PodReadyToStartContainers": sandbox,
        "Initialized": initialized,
        "Ready": ready,
        "ContainersReady": containers_ready,
        "PodScheduled": _YES,
    }
    old = {condition["type"]: condition for condition in conditions_of(pod)}
    own, shared = {}, {"lastProbeTime": None} | _observed(pod)
    for type_, (holds, reason, message) in verdicts.items():
        status, before = str(holds), old.get(type_, {})
        since = before.get("lastTransitionTime") if before.get("status") == status else None
        own[type_] = {"type": type_, "status": status, "lastTransitionTime": since or timestamp(now), **shared}
        if reason:
            own[type_] |= {"reason": reason, "message": message} if message else {"reason": reason}
    if own.items() <= old.items():  # a new order alone is not worth a write
        return conditions_of(pod)
    return [*(condition for type_, condition in old.items() if type_ not in own), *own.values()]
