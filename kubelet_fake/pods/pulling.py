"""Gets a container's image onto its node, and paces the events of a container that cannot be created."""

from typing import TYPE_CHECKING

from minik8s.api.objects import Object

from ..images.catalogue import PullError
from ..images.image import Image
from ..images.names import Name, parse_name
from .backoff import Backoff

if TYPE_CHECKING:
    from .sandbox import Sandbox

SHOWN_FOR = 2
"""How long a failure is in the status before its back-off takes its place, as with the real kubelet's next pass."""


class WaitingError(Exception):
    """Its arguments are the reason and the message of a `waiting` state."""


class Puller:
    """Serves one attempt to start a container, however long that takes."""

    __slots__ = ("_backoff", "_failure", "_pulled", "_said", "_sandbox")

    def __init__(self, sandbox: "Sandbox") -> None:
        self._sandbox, self._backoff, self._failure, self._said = sandbox, Backoff(), "", ""
        self._pulled: tuple[Name, Image] | None = None

    def pull(self, spec: Object) -> tuple[Name, Image]:
        """Raises WaitingError."""
        self._pulled = self._pulled or self._obtain(spec)
        return self._pulled

    def recall(self, spec: Object) -> Image:
        """For a container that runs already, even if its image has left the catalogue."""
        try:
            name = parse_name(spec["image"])
            return self._sandbox.host.images.setdefault(name.full, self._sandbox.runtime.catalogue.pull(name))
        except (PullError, ValueError):
            return self._sandbox.runtime.catalogue.stand_in()

    def failure(self, container: str, reason: str, message: str) -> WaitingError:
        """Records an event, unless it is the last one over again."""
        if self._said != reason + message:
            self._said = reason + message
            shown = message if reason == "CreateContainerConfigError" else reason
            if cause := {"InvalidImageName": "InspectFailed", "ErrImageNeverPull": reason}.get(reason):
                self._sandbox.say(cause, message, container, warning=True)
            elif reason == "ImagePullBackOff":
                self._sandbox.say("BackOff", message.partition(": ErrImagePull")[0], container)
            self._sandbox.say("Failed", f"Error: {shown}", container, warning=True)
        return WaitingError(reason, message)

    def _obtain(self, spec: Object) -> tuple[Name, Image]:
        sandbox, reference, policy = self._sandbox, spec["image"], spec.get("imagePullPolicy")
        try:
            name = parse_name(reference)
        except ValueError as error:
            message = f'Failed to apply default image tag "{reference}": couldn\'t parse image name "{reference}"'
            raise self.failure(spec["name"], "InvalidImageName", f"{message}: {error}") from error
        if policy != "Always" and (image := sandbox.host.images.get(name.full)):
            sandbox.say("Pulled", f'Container image "{reference}" already present on machine', spec["name"])
            return name, image
        if policy == "Never" and not sandbox.runtime.catalogue.is_added(name):
            message = f'Container image "{reference}" is not present with pull policy of Never'
            raise self.failure(spec["name"], "ErrImageNeverPull", message)
        if sandbox.runtime.clock.remaining(self._backoff.since, self._backoff.seconds) <= 0:
            try:
                return name, self._download(name, reference, spec["name"])
            except PullError as error:
                self._failure = (
                    f'rpc error: code = NotFound desc = failed to pull and unpack image "{name.full}": {error}'
                )
                sandbox.say(
                    "Failed", f'Failed to pull image "{reference}": {self._failure}', spec["name"], warning=True
                )
                self._backoff.lengthen(sandbox.runtime.clock.now())
        raise self._backing_off(reference, spec["name"])

    def _download(self, name: Name, reference: str, container: str) -> Image:
        sandbox = self._sandbox
        sandbox.say("Pulling", f'Pulling image "{reference}"', container)
        image = sandbox.host.images[name.full] = sandbox.runtime.catalogue.pull(name)
        took = f"in 0s (0s including waiting). Image size: {name.size} bytes."
        sandbox.say("Pulled", f'Successfully pulled image "{reference}" {took}', container)
        return image

    def _backing_off(self, reference: str, container: str) -> WaitingError:
        clock, backoff = self._sandbox.runtime.clock, self._backoff
        if (showing := clock.remaining(backoff.since, SHOWN_FOR)) > 0:
            self._sandbox.wake(showing)
            return self.failure(container, "ErrImagePull", self._failure)
        self._sandbox.wake(clock.remaining(backoff.since, backoff.seconds))
        message = f'Back-off pulling image "{reference}": ErrImagePull: {self._failure}'
        return self.failure(container, "ImagePullBackOff", message)
