"""The container runtime. Nothing is executed: an init container succeeds at once, and any other runs until stopped.

A container's status is its whole state, so a kubelet that restarts finds its containers as it left them.
"""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field

from minik8s.api.objects import Object, dig, uid_of
from minik8s.api.pods import is_sidecar
from minik8s.api.times import timestamp
from minik8s.runtime.actions import Event

from ..images.names import resolve

INIT, MAIN, EPHEMERAL = "initContainers", "containers", "ephemeralContainers"
STATUS_FIELDS = {INIT: "initContainerStatuses", MAIN: "containerStatuses", EPHEMERAL: "ephemeralContainerStatuses"}
KILLED_BY_SIGTERM = 143


@dataclass
class Containers:
    """One step in the life of a pod's containers: call `run`, `wait` or `stop`, then read the result."""

    pod: Object
    now: float
    images: set[str]
    """Those that the node has pulled."""
    statuses: dict[str, list[Object]] = field(default_factory=dict)
    """By the field of the pod's status that they go in."""
    events: list[Event] = field(default_factory=list)

    def run(self, spec: Object) -> "Containers":
        """Makes the containers match `spec`: starts those that have not started, and restarts or resizes others."""
        for kind, container, old in self._each(spec):
            if old is None or "waiting" in old["state"]:
                status = self._start(kind, container, old)
            elif "running" not in old["state"]:
                status = old
            elif old["image"] != resolve(container["image"]).name:
                status = self._restart(kind, container, old, "definition changed, will be restarted")
            elif kind != EPHEMERAL and _resources(container) != old.get("resources", {}):
                status = self._resize(kind, container, old)
            else:
                status = old
            self._report(kind, status)
        return self

    def wait(self) -> "Containers":
        """For a pod that has no network yet."""
        reason = "PodInitializing" if INIT in self.pod["spec"] else "ContainerCreating"
        for kind, container, old in self._each(self.pod["spec"]):
            self._report(kind, old or _unstarted(container) | {"state": {"waiting": {"reason": reason}}})
        return self

    def stop(self) -> "Containers":
        for kind, container, old in self._each(self.pod["spec"]):
            if old and "running" in old["state"]:
                self._say(kind, container, "Killing", f"Stopping container {container['name']}")
                # A server shuts down cleanly. A task that is cut short has not succeeded.
                is_server = self.pod["spec"].get("restartPolicy", "Always") == "Always" or is_sidecar(container)
                ended = self._ended(old, 0 if is_server else KILLED_BY_SIGTERM)
                self._report(kind, old | {"state": ended, "ready": False, "started": False})
            elif old:
                self._report(kind, old)
        return self

    def _each(self, spec: Object) -> Iterator[tuple[str, Object, Object | None]]:
        for kind, status_field in STATUS_FIELDS.items():
            if containers := spec.get(kind):
                known = {status["name"]: status for status in self.pod["status"].get(status_field, ())}
                for container in containers:
                    yield kind, container, known.get(container["name"])

    def _report(self, kind: str, status: Object) -> None:
        statuses = self.statuses.setdefault(STATUS_FIELDS[kind], [])
        statuses.append(status)
        if kind != INIT:  # which alone keep the order of the spec
            statuses.sort(key=lambda status: status["name"])

    def _start(self, kind: str, container: Object, old: Object | None) -> Object:
        name, image = container["name"], resolve(container["image"])
        self._pull(kind, container)
        self._say(kind, container, "Created", f"Created container: {name}")
        self._say(kind, container, "Started", f"Started container {name}")
        restarts = old["restartCount"] if old else 0
        identity = hashlib.sha256(f"{uid_of(self.pod)}/{name}/{restarts}".encode()).hexdigest()
        status = _unstarted(container) | {
            "state": {"running": {"startedAt": timestamp(self.now)}},
            "lastState": old.get("lastState", {}) if old else {},
            "restartCount": restarts,
            "ready": kind != EPHEMERAL,
            "started": True,
            "image": image.name,
            "imageID": image.id,
            "containerID": f"containerd://{identity}",
            "user": {"linux": _user(self.pod["spec"], container)},
        }
        if kind == INIT and not is_sidecar(container):
            status |= {"state": self._ended(status, 0), "started": False}
        return _with_resources(status, container)

    def _restart(self, kind: str, container: Object, old: Object, why: str) -> Object:
        self._say(kind, container, "Killing", f"Container {container['name']} {why}")
        return self._start(kind, container, {"restartCount": old["restartCount"] + 1, "lastState": self._ended(old, 0)})

    def _resize(self, kind: str, container: Object, old: Object) -> Object:
        before, after = old.get("resources", {}), _resources(container)
        for policy in container.get("resizePolicy", ()):
            changed = any(
                dig(before, p, policy["resourceName"]) != dig(after, p, policy["resourceName"]) for p in after
            )
            if changed and policy["restartPolicy"] == "RestartContainer":
                return self._restart(kind, container, old, "resize requires restart")
        return _with_resources(old, container)

    def _pull(self, kind: str, container: Object) -> None:
        reference, policy = container["image"], container.get("imagePullPolicy")
        image = resolve(reference)
        if policy == "Never" or (policy != "Always" and image.name in self.images):
            self._say(kind, container, "Pulled", f'Container image "{reference}" already present on machine')
            return
        self.images.add(image.name)
        self._say(kind, container, "Pulling", f'Pulling image "{reference}"')
        took = f"in 0s (0s including waiting). Image size: {image.size} bytes."
        self._say(kind, container, "Pulled", f'Successfully pulled image "{reference}" {took}')

    def _ended(self, status: Object, exit_code: int) -> Object:
        ending = {
            "exitCode": exit_code,
            "reason": "Error" if exit_code else "Completed",
            "startedAt": status["state"]["running"].get("startedAt"),
            "finishedAt": timestamp(self.now),
            "containerID": status.get("containerID"),
        }
        return {"terminated": ending}

    def _say(self, kind: str, container: Object, reason: str, message: str) -> None:
        self.events.append(Event(self.pod, reason, message, field_path=f"spec.{kind}{{{container['name']}}}"))


def _unstarted(container: Object) -> Object:
    status = {"name": container["name"], "image": container["image"], "imageID": "", "lastState": {}}
    if mounts := container.get("volumeMounts"):
        status["volumeMounts"] = [_mount_status(mount) for mount in mounts]
    return status | {"ready": False, "started": False, "restartCount": 0}


def _mount_status(mount: Object) -> Object:
    status = {"name": mount["name"], "mountPath": mount["mountPath"]}
    if mount.get("readOnly"):
        is_recursive = mount.get("recursiveReadOnly", "Disabled") != "Disabled"
        status |= {"readOnly": True, "recursiveReadOnly": "Enabled" if is_recursive else "Disabled"}
    return status


def _user(pod_spec: Object, container: Object) -> Object:
    context = pod_spec.get("securityContext", {}) | container.get("securityContext", {})
    group = context.get("runAsGroup", 0)
    groups = {group, context.get("fsGroup", group), *context.get("supplementalGroups", ())}
    return {"uid": context.get("runAsUser", 0), "gid": group, "supplementalGroups": sorted(groups)}


def _resources(container: Object) -> Object:
    return {part: amounts for part, amounts in container.get("resources", {}).items() if part != "claims"}


def _with_resources(status: Object, container: Object) -> Object:
    resources = _resources(container)
    allocated = {"allocatedResources": resources["requests"]} if "requests" in resources else {}
    return status | {"resources": resources} | allocated
