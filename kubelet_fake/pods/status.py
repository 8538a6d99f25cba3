"""A pod's status, as it follows from its containers. Each function is one thing that can happen to a pod."""

from typing import NamedTuple

from minik8s.api.conditions import conditions_of, find_condition, with_condition, without_condition
from minik8s.api.objects import Object
from minik8s.api.pods import is_sidecar
from minik8s.api.resources import PODS
from minik8s.api.times import timestamp
from minik8s.runtime.actions import Event, Plan, update_status

from ..nodes.admission import Rejection


class Observed(NamedTuple):
    """What the kubelet finds on the node."""

    statuses: dict[str, list[Object]]
    """By the field of the pod's status that they go in."""
    initialized: bool
    host_ip: str
    pod_ip: str
    """Empty while the pod has no network."""
    now: float


class _Verdict(NamedTuple):
    holds: bool
    reason: str = ""
    message: str = ""


_YES, _NO = _Verdict(True), _Verdict(False)


def run(pod: Object, seen: Observed, resize_obstacle: Rejection | None = None) -> Plan:
    """For a pod that has not finished. This also undoes the node controller's `Ready: False`."""
    status = _placed(pod, seen)
    have_run = all("waiting" not in s["state"] or s["lastState"] for s in status["containerStatuses"])
    status["phase"] = "Running" if seen.initialized and have_run else "Pending"
    containers_ready = _containers_ready(pod, status)
    ready = _gates_open(pod) if containers_ready.holds else containers_ready
    verdicts = _Verdict(bool(seen.pod_ip)), _initialized(pod, seen), ready, containers_ready
    status["conditions"] = _with_resize(pod, _conditions(pod, seen.now, *verdicts), resize_obstacle, seen.now)
    return update_status(PODS, pod, status)


def end(pod: Object, seen: Observed, cause: dict[str, str]) -> Plan:
    """Gives a pod whose containers have stopped its last phase. A `cause` is a reason and a message for failing."""
    status: Object = _placed(pod, seen) | cause
    exit_codes = [s["state"].get("terminated", {}).get("exitCode") for s in status["containerStatuses"]]
    succeeded = set(exit_codes) == {0} and not cause
    status["phase"] = "Succeeded" if succeeded else "Failed"
    over = _Verdict(False, "PodCompleted" if succeeded else "PodFailed")
    initialized = _Verdict(True, "PodCompleted") if succeeded else _initialized(pod, seen)
    status["conditions"] = _conditions(pod, seen.now, _NO, initialized, over, over)
    return update_status(PODS, pod, status)


def reject(pod: Object, rejection: Rejection, now: float) -> Plan:
    failure = {"phase": "Failed", "reason": rejection.reason, "message": f"Pod was rejected: {rejection.message}"}
    return [*update_status(PODS, pod, _started(pod, now) | failure), Event(pod, *rejection, warning=True)]


def _started(pod: Object, now: float) -> Object:
    status: Object = {"startTime": timestamp(now)} | pod["status"]
    status.pop("nominatedNodeName", None)
    return status | _observed(pod)


def _observed(pod: Object) -> Object:
    return {"observedGeneration": generation} if (generation := pod["metadata"].get("generation")) else {}


def _placed(pod: Object, seen: Observed) -> Object:
    status = _started(pod, seen.now) | seen.statuses | {"hostIP": seen.host_ip, "hostIPs": [{"ip": seen.host_ip}]}
    return status | {"podIP": seen.pod_ip, "podIPs": [{"ip": seen.pod_ip}]} if seen.pod_ip else status


def _initialized(pod: Object, seen: Observed) -> _Verdict:
    if seen.initialized:
        return _YES
    pairs = zip(pod["spec"]["initContainers"], seen.statuses["initContainerStatuses"], strict=True)
    names = (spec["name"] for spec, status in pairs if not status.get("started" if is_sidecar(spec) else "ready"))
    return _Verdict(False, "ContainersNotInitialized", f"containers with incomplete status: [{' '.join(names)}]")


def _containers_ready(pod: Object, status: Object) -> _Verdict:
    ready = {s["name"] for s in (*status.get("initContainerStatuses", ()), *status["containerStatuses"]) if s["ready"]}
    lasting = (*filter(is_sidecar, pod["spec"].get("initContainers", ())), *pod["spec"]["containers"])
    if names := [container["name"] for container in lasting if container["name"] not in ready]:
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
