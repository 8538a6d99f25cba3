"""One pod of the control plane. A real component does its work; this is how it looks from the node and the API."""

import hashlib
from dataclasses import dataclass, field

from minik8s.api.objects import Object, uid_of
from minik8s.api.times import timestamp

from ..nodes.machine import Machine
from ..pods.log import Log
from .documents import entries

CRASH, NO_IMAGE, NO_PROGRAM = "CrashLoopBackOff", "ImagePullBackOff", "RunContainerError"
_FIRST_BACKOFF, _LONGEST_BACKOFF = 10, 300
_ENDINGS = {CRASH: (1, "Error"), NO_PROGRAM: (128, "StartError")}


@dataclass(eq=False)
class Member:
    name: str
    pod: Object
    started: float
    flags: dict[str, str] = field(default_factory=dict)
    reason: str = ""
    """Why it does not run."""
    message: str = ""
    printed: tuple[str, ...] = ()
    restarts: int = 0

    @property
    def container(self) -> Object:
        return entries(self.pod, "spec", "containers")[0]

    @property
    def backoff(self) -> float | None:
        """Simulated seconds from its start to the next, if it fails."""
        return min(_FIRST_BACKOFF << min(self.restarts, 5), _LONGEST_BACKOFF) if self.reason in _ENDINGS else None

    def log(self, previous: bool = False) -> Log:
        log = Log(lambda: self.started)
        log.add("".join(f"{line}\n" for line in self.printed).encode(), 2)
        log.end()
        return log

    @property
    def status(self) -> Object:
        container, began = self.container, timestamp(self.started)
        identity = "containerd://" + hashlib.sha256(f"{uid_of(self.pod)}/{self.restarts}".encode()).hexdigest()
        status: Object = {"name": str(container.get("name")), "image": str(container.get("image")), "imageID": ""}
        status |= {"ready": not self.reason, "started": not self.reason, "restartCount": self.restarts, "lastState": {}}
        if not self.reason:
            return status | {"containerID": identity, "state": {"running": {"startedAt": began}}}
        status["state"] = {"waiting": {"reason": self.reason, "message": self.message}}
        if self.reason in _ENDINGS:
            code, reason = _ENDINGS[self.reason]
            ending = {"exitCode": code, "reason": reason, "message": self.message, "containerID": identity}
            ending |= {"startedAt": began, "finishedAt": began}
            status |= {"containerID": identity, "lastState": {"terminated": ending}}
        return status

    @property
    def pod_status(self) -> Object:
        address, since, ready = Machine(0).address, timestamp(self.started), str(not self.reason)
        conditions = {"Initialized": "True", "Ready": ready, "ContainersReady": ready, "PodScheduled": "True"}
        return {
            "phase": "Running" if "containerID" in self.status else "Pending",
            "conditions": [
                {"type": type_, "status": value, "lastProbeTime": None, "lastTransitionTime": since}
                for type_, value in conditions.items()
            ],
            "containerStatuses": [self.status],
            "startTime": since,
            **dict.fromkeys(("hostIP", "podIP"), address),
            **{name: [{"ip": address}] for name in ("hostIPs", "podIPs")},
        }
