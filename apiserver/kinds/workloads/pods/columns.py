"""What `kubectl get pods` prints. A pod's STATUS is not its phase, but the most telling thing about its containers."""

from typing import NamedTuple

from minik8s.api.conditions import conditions_of, find_condition, is_true
from minik8s.api.objects import Object, dig, is_deleting
from minik8s.api.pods import is_finished, is_ready, is_sidecar

from ....registry.columns import AGE, NAME, Column, since
from ....registry.strategy import field_at
from ...cells import NONE


class _Startup(NamedTuple):
    """How far a pod has come through its init containers."""

    reached: list[Object]
    """Their statuses, up to the first that is not done."""
    sidecars: list[Object]
    """Those of the sidecars among them."""
    waiting_for: str
    """The STATUS that the last gives, unless all are done."""
    is_over: bool


_NOTHING_TO_INITIALIZE = _Startup([], [], "", is_over=True)


def _startup(pod: Object) -> _Startup:
    if "initContainerStatuses" not in pod["status"]:
        return _NOTHING_TO_INITIALIZE
    containers = pod["spec"].get("initContainers", ())
    sidecar_names = {container["name"] for container in containers if is_sidecar(container)}
    reached, waiting_for = [], ""
    for index, status in enumerate(pod["status"]["initContainerStatuses"]):
        reached.append(status)
        if _exit_code(status) == 0 or (status["name"] in sidecar_names and status.get("started")):
            continue
        trouble = _ending(status) or dig(status, "state", "waiting", "reason", default="PodInitializing")
        waiting_for = f"Init:{index}/{len(containers)}" if trouble == "PodInitializing" else f"Init:{trouble}"
        break
    sidecars = [status for status in reached if status["name"] in sidecar_names]
    return _Startup(reached, sidecars, waiting_for, not waiting_for or is_true(pod, "Initialized"))


def _exit_code(status: Object) -> int | None:
    code: int | None = dig(status, "state", "terminated", "exitCode")
    return code


def _ending(status: Object) -> str:
    if (ended := status["state"].get("terminated")) is None:
        return ""
    return str(
        ended.get("reason") or (f"Signal:{ended['signal']}" if "signal" in ended else f"ExitCode:{ended['exitCode']}")
    )


def _trouble(status: Object) -> str:
    """Why a container is not running."""
    return dig(status, "state", "waiting", "reason") or _ending(status)


def _serves(status: Object) -> bool:
    return bool(status["ready"] and "running" in status["state"] and not _trouble(status))


def status_shown(pod: Object) -> str:
    status, startup = pod["status"], _startup(pod)
    if is_deleting(pod) and status.get("reason") == "NodeLost":
        return "Unknown"
    if is_deleting(pod) and not is_finished(pod):
        return "Terminating"
    containers = status.get("containerStatuses", ()) if startup.is_over else ()
    gated = (find_condition(conditions_of(pod), "PodScheduled") or {}).get("reason") == "SchedulingGated"
    of_pod = "SchedulingGated" if gated else status.get("reason") or status.get("phase", "")
    shown = next(filter(None, map(_trouble, containers)), startup.waiting_for or of_pod)
    if shown == "Completed" and any(map(_serves, containers)):  # that says little while another container runs
        return "Running" if is_ready(pod) else "NotReady"
    return shown


def _ready(pod: Object) -> str:
    spec, startup = pod["spec"], _startup(pod)
    ready = sum(bool(s["ready"] and s.get("started") and _exit_code(s) != 0) for s in startup.sidecars)
    if startup.is_over:
        ready += sum(map(_serves, pod["status"].get("containerStatuses", ())))
    return f"{ready}/{len(spec['containers']) + sum(map(is_sidecar, spec.get('initContainers', ())))}"


def _restarts(pod: Object) -> str:
    """Once the pod is initialized, the restarts of its finished init containers no longer count."""
    startup = _startup(pod)
    counted = [*startup.sidecars, *pod["status"].get("containerStatuses", ())] if startup.is_over else startup.reached
    if not (count := sum(status["restartCount"] for status in counted)):
        return "0"
    last = max((dig(status, "lastState", "terminated", "finishedAt", default="") for status in counted), default="")
    return f"{count} ({since(last)} ago)" if last else str(count)


def _readiness_gates(pod: Object) -> str:
    if not (gates := pod["spec"].get("readinessGates")):
        return NONE
    states = {condition["type"]: condition["status"] for condition in reversed(conditions_of(pod))}
    return f"{sum(states.get(gate['conditionType']) == 'True' for gate in gates)}/{len(gates)}"


COLUMNS = (
    NAME,
    Column("Ready", _ready),
    Column("Status", status_shown),
    Column("Restarts", _restarts),
    AGE,
    Column("IP", field_at("status", "podIP", default=NONE), priority=1),
    Column("Node", field_at("spec", "nodeName", default=NONE), priority=1),
    Column("Nominated Node", field_at("status", "nominatedNodeName", default=NONE), priority=1),
    Column("Readiness Gates", _readiness_gates, priority=1),
)
