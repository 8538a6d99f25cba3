"""A container's status, and the steps from one state to the next."""

from minik8s.api.objects import Object, dig

from ..images.names import parse_name

INIT, MAIN, EPHEMERAL = "initContainers", "containers", "ephemeralContainers"
STATUS_FIELDS = {INIT: "initContainerStatuses", MAIN: "containerStatuses", EPHEMERAL: "ephemeralContainerStatuses"}

_DOWN = {"ready": False, "started": False}
_NEVER_RAN = {
    "exitCode": 137,
    "reason": "ContainerStatusUnknown",
    "message": "The container could not be located when the pod was terminated",
    "startedAt": None,
    "finishedAt": None,
}
_PULL_TROUBLES = {"ErrImagePull": "image can't be pulled", "ImagePullBackOff": "trying and failing to pull image"}


def unstarted(container: Object, pod: Object) -> Object:
    state = {"waiting": {"reason": "PodInitializing" if INIT in pod["spec"] else "ContainerCreating"}}
    status = {"name": container["name"], "image": container["image"], "imageID": "", "state": state, "lastState": {}}
    if mounts := container.get("volumeMounts"):
        status["volumeMounts"] = [_mount_status(mount) for mount in mounts]
    return status | _DOWN | {"restartCount": 0}


def terminated(status: Object, ending: Object) -> Object:
    return status | _DOWN | {"state": {"terminated": ending | {"containerID": status.get("containerID", "")}}}


def moved_on(status: Object) -> Object:
    """Makes a termination the last state."""
    return status | _DOWN | ({"lastState": status["state"]} if "terminated" in status["state"] else {})


def waiting(status: Object, reason: str, message: str) -> Object:
    return moved_on(status) | {"state": {"waiting": {"reason": reason, "message": message}}}


def abandoned(status: Object, *, was_due: bool) -> Object:
    if "waiting" not in status["state"]:
        return status
    if "terminated" in status["lastState"]:
        return status | {"state": status["lastState"], "lastState": {}}
    return status | {"state": {"terminated": _NEVER_RAN}} if was_due else status


def last_ending(status: Object) -> Object | None:
    ending: Object | None = status["state"].get("terminated") or status["lastState"].get("terminated")
    return ending


def why_waiting(state: Object) -> str:
    reason: str = state.get("reason", "")
    return _PULL_TROUBLES.get(reason, reason)


def restarts(pod: Object, kind: str, container: Object, exit_code: int) -> bool:
    """Whether a container that ended so is started again. Its own rules come first, then its policy, then the pod's."""
    if kind == EPHEMERAL:
        return False
    for rule in container.get("restartPolicyRules", ()):
        if (exit_code in rule["exitCodes"].get("values", ())) == (rule["exitCodes"]["operator"] == "In"):
            return True
    policy = pod["spec"].get("restartPolicy", "Always")
    policy = container.get("restartPolicy") or ("OnFailure" if kind == INIT and policy == "Always" else policy)
    return bool(policy == "Always" or (policy == "OnFailure" and exit_code))


def resize_restarts(before: Object, after: Object) -> bool:
    strict = (p["resourceName"] for p in after.get("resizePolicy", ()) if p["restartPolicy"] == "RestartContainer")
    paths = (("resources", part, name) for name in strict for part in ("requests", "limits"))
    return any(dig(before, *path) != dig(after, *path) for path in paths)


def with_resources(status: Object, container: Object) -> Object:
    resources = {part: amounts for part, amounts in container.get("resources", {}).items() if part != "claims"}
    allocated = {"allocatedResources": resources["requests"]} if "requests" in resources else {}
    return status | {"resources": resources} | allocated


def image_name(reference: str) -> str:
    try:
        return parse_name(reference).full
    except ValueError:
        return reference


def _mount_status(mount: Object) -> Object:
    status = {"name": mount["name"], "mountPath": mount["mountPath"]}
    if mount.get("readOnly"):
        is_recursive = mount.get("recursiveReadOnly", "Disabled") != "Disabled"
        status |= {"readOnly": True, "recursiveReadOnly": "Enabled" if is_recursive else "Disabled"}
    return status
