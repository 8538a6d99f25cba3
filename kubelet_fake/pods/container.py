"""A container of a pod, through all its restarts. Its status is its state: waiting, running or terminated."""

import hashlib
from typing import TYPE_CHECKING

from minik8s.api.errors import bad_request
from minik8s.api.objects import Object, dig, name_of, uid_of
from minik8s.api.pods import is_sidecar
from minik8s.api.times import parse_timestamp, timestamp

from . import states
from .backoff import FORGOTTEN_AFTER, Backoff
from .environment import ConfigError
from .instance import Instance
from .launch import apply_limits, full_name, launch
from .log import Log
from .pulling import SHOWN_FOR, Puller, WaitingError
from .states import INIT
from .supervision import Supervisor

if TYPE_CHECKING:
    from .sandbox import Sandbox


class Container:
    __slots__ = (
        *("_again", "_backoff", "_earlier_log", "_instance", "_puller", "_sandbox", "_shown", "_status"),
        *("kind", "spec", "supervisor"),
    )

    def __init__(self, sandbox: "Sandbox", kind: str, spec: Object, status: Object | None) -> None:
        """A `status` is what an earlier kubelet left."""
        self._sandbox, self.kind, self.spec = sandbox, kind, spec
        self._status = status or states.unstarted(spec, sandbox.pod)
        self._shown = self._status  # what others see until a postStart hook is done
        self._instance: Instance | None = None
        self.supervisor: Supervisor | None = None
        self._earlier_log: Log | None = None
        self._puller = Puller(sandbox)
        ended = dig(states.last_ending(self._status) or {}, "finishedAt")
        self._backoff = Backoff.after(self._status["restartCount"], parse_timestamp(ended) if ended else 0)
        self._again = False  # whatever the restart policy says

    @property
    def running(self) -> Instance | None:
        return self._instance if self._instance and not self._instance.ending else None

    @property
    def is_sidecar(self) -> bool:
        return self.kind == INIT and is_sidecar(self.spec)

    @property
    def in_post_start(self) -> bool:
        return self.supervisor is not None and not self.supervisor.hooked

    @property
    def status(self) -> Object:
        if not (supervisor := self.supervisor):
            return self._status
        if not supervisor.hooked:
            return self._shown
        ready = supervisor.started and supervisor.ready and (self.kind == states.MAIN or self.is_sidecar)
        return self._status | {"started": supervisor.started, "ready": ready}

    @property
    def has_succeeded(self) -> bool:
        return self.is_over and self._status["state"]["terminated"]["exitCode"] == 0

    @property
    def is_over(self) -> bool:
        """It has ended, and will not be restarted."""
        if not (ending := self._status["state"].get("terminated")):
            return False
        return not self._again and not states.restarts(self._sandbox.pod, self.kind, self.spec, ending["exitCode"])

    def log(self, previous: bool = False) -> Log:
        """Raises ApiError. While a container waits to be restarted, its latest run counts as the previous one too."""
        status, about = self.status, f'container "{self.spec["name"]}" in pod "{name_of(self._sandbox.pod)}"'
        waiting, has_ended = status["state"].get("waiting"), "terminated" in status["lastState"]
        if previous and not has_ended:
            raise bad_request(f"previous terminated {about} not found")
        if waiting and not has_ended:
            raise bad_request(f"{about} is waiting to start: {states.why_waiting(waiting)}")
        log = self._earlier_log if previous and not waiting else self._instance and self._instance.log
        if not log:  # it ended under an earlier kubelet process
            log = Log(self._sandbox.runtime.clock.now)
            log.add(b"unable to retrieve container logs: minik8s keeps none across a restart of its kubelet\n")
            log.end()
        return log

    async def resume(self) -> None:
        """Starts again, without a word, what the status says is running."""
        if "running" in self._status["state"] and not self._instance:
            self.spec = self.spec | {"image": self._status["image"]} if self._is_outdated(self.spec) else self.spec
            self._attend(await launch(self._sandbox, self.spec, self._puller.recall(self.spec), lenient=True))
            if supervisor := self.supervisor:
                supervisor.hooked, supervisor.started = True, supervisor.started or bool(self._status.get("started"))
                supervisor.ready |= self._status["ready"]

    def observe(self) -> None:
        """Notes the end of its instance."""
        instance, clock = self._instance, self._sandbox.runtime.clock
        if not instance or not instance.ending or "running" not in self._status["state"]:
            return
        policy = self._sandbox.pod["spec"].get("restartPolicy")
        self._again |= bool(self.supervisor and self.supervisor.unhealthy and policy != "Never")
        self._status, self.supervisor = states.terminated(self._status, instance.ending), None
        if self.kind == INIT and self.has_succeeded:
            self._status |= {"ready": True}
        if instance.finished - instance.started > clock.wall(FORGOTTEN_AFTER):
            self._backoff = Backoff()
        self._backoff.since = instance.finished

    async def sync(self, spec: Object) -> None:
        """Brings it in line with `spec`: starts it, restarts it when that is due, or resizes it."""
        if self.supervisor:
            self._follow(spec, self.supervisor)
        elif not self.is_over:
            if spec["image"] != self.spec["image"]:
                self._backoff, self._puller = Backoff(), Puller(self._sandbox)
            self.spec = spec
            try:
                if self._is_due():
                    await self._start()
            except WaitingError as error:
                self._status = states.waiting(self._status, *error.args)

    def give_up(self, *, was_due: bool) -> None:
        """The pod is ending, so whatever waits will never start."""
        self._status = states.abandoned(self._status, was_due=was_due)

    def _is_outdated(self, spec: Object) -> bool:
        return bool(states.image_name(spec["image"]) != self._status["image"])

    def _follow(self, spec: Object, supervisor: Supervisor) -> None:
        if spec == self.spec or supervisor.is_stopping or not self._instance:
            return
        if self._is_outdated(spec) or states.resize_restarts(self.spec, spec):
            why = "definition changed, will be restarted" if self._is_outdated(spec) else "resize requires restart"
            self._again, self._backoff = True, Backoff()
            supervisor.stop(f"Container {spec['name']} {why}")
        else:
            self.spec, self._status = spec, states.with_resources(self._status, spec)
            apply_limits(self._instance.namespace, spec, self._sandbox.pod)

    def _is_due(self) -> bool:
        """Raises WaitingError in a crash loop, once the way that it ended has been shown for a moment."""
        sandbox, backoff, name = self._sandbox, self._backoff, self.spec["name"]
        if (remaining := sandbox.runtime.clock.remaining(backoff.since, backoff.seconds)) <= 0:
            return True
        showing = sandbox.runtime.clock.remaining(backoff.since, SHOWN_FOR)
        sandbox.wake(showing if showing > 0 else remaining)
        if showing > 0 or dig(self._status, "state", "waiting", "reason") == "CrashLoopBackOff":
            return False
        pod = full_name(sandbox.pod)
        sandbox.say("BackOff", f"Back-off restarting failed container {name} in pod {pod}", name, warning=True)
        raise WaitingError("CrashLoopBackOff", f"back-off {backoff} restarting failed container={name} pod={pod}")

    async def _start(self) -> None:
        sandbox, spec, name = self._sandbox, self.spec, self.spec["name"]
        image_name, image = self._puller.pull(spec)
        try:
            instance = await launch(sandbox, spec, image)
        except ConfigError as error:
            raise self._puller.failure(name, "CreateContainerConfigError", str(error)) from error
        is_restart = "containerID" in self._status
        if is_restart:
            self._backoff.lengthen(instance.started)
        restarts, (uid, gid, groups) = self._status["restartCount"] + is_restart, instance.files.user
        identity = hashlib.sha256(f"{uid_of(sandbox.pod)}/{name}/{restarts}".encode()).hexdigest()
        self._shown, self._again, self._puller = self._status, False, Puller(sandbox)
        self._status = states.with_resources(states.moved_on(self._status), spec) | {
            "state": {"running": {"startedAt": timestamp(instance.started)}},
            "restartCount": restarts,
            "image": image_name.full,
            "imageID": image_name.id,
            "containerID": f"containerd://{identity}",
            "user": {"linux": {"uid": uid, "gid": gid, "supplementalGroups": list(groups)}},
        }
        sandbox.say("Created", f"Created container: {name}", name)
        if instance.ending:
            sandbox.say("Failed", f"Error: {instance.ending['message']}", name, warning=True)
        else:
            sandbox.say("Started", f"Started container {name}", name)
        self._attend(instance)

    def _attend(self, instance: Instance) -> None:
        self._earlier_log, self._instance = self._instance.log if self._instance else None, instance
        self._sandbox.is_unsettled = True
        if not instance.ending:
            instance.on_exit, self.supervisor = self._sandbox.wake, Supervisor(self._sandbox, instance)
        if not self.in_post_start:
            self._shown = self._status
