"""Probes and lifecycle hooks. Both come down to a handler: a command, a request, a connection or a sleep."""

import asyncio
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import TYPE_CHECKING
from urllib.parse import urljoin

from minik8s import KUBERNETES_VERSION
from minik8s.api.objects import Object

from ..network import http
from ..network.interface import time_limit
from ..system.process import SIGKILL
from ..system.streams import Capture, Stream
from .instance import NOT_FOUND, Instance, StartError

if TYPE_CHECKING:
    from .sandbox import Sandbox

PROBES = STARTUP, READINESS, LIVENESS = "startupProbe", "readinessProbe", "livenessProbe"
FIRST_DELAY = 0.5
"""A real probe never comes at the very instant that its process starts."""
_SHORTEST_PERIOD = 0.02
_LONGEST_OUTPUT, _MOST_REDIRECTS = 10 * 1024, 10
_USER_AGENT = f"kube-probe/{KUBERNETES_VERSION.removeprefix('v').rpartition('.')[0]}"


class HandlerError(Exception):
    pass


def port_of(action: Object, container: Object) -> int | None:
    if isinstance(port := action["port"], int):
        return port
    return next((p["containerPort"] for p in container.get("ports", ()) if p.get("name") == port), None)


@dataclass(slots=True)
class Handlers:
    """Runs them for one instance. Requests come from its node, as the kubelet's do."""

    sandbox: "Sandbox"
    instance: Instance

    async def verdicts(self, name: str, *, healthy: bool | None) -> AsyncIterator[bool]:
        """Probes every period, and yields each time that enough results in a row overturn the verdict."""
        probe, clock, streak, latest = self.instance.spec[name], self.sandbox.runtime.clock, 0, None
        await asyncio.sleep(clock.remaining(self.instance.started, probe.get("initialDelaySeconds", FIRST_DELAY)))
        while True:
            due = clock.now() + clock.wall(probe.get("periodSeconds", 10))
            if self.sandbox.host.running:
                passed = await self._probe(name, probe)
                streak, latest = streak + 1 if passed == latest else 1, passed
                needed = probe.get("successThreshold", 1) if passed else probe.get("failureThreshold", 3)
                if passed != healthy and streak >= needed:
                    yield (healthy := passed)
            await asyncio.sleep(max(due - clock.now(), _SHORTEST_PERIOD))

    async def hook(self, handler: Object) -> bool:
        """Whether it succeeded. For a request, any answer will do."""
        try:
            if "sleep" in handler:
                await self.sandbox.runtime.clock.sleep(handler["sleep"]["seconds"])
            elif "httpGet" in handler:
                await self._get(handler["httpGet"], None)
            elif "exec" in handler:
                await self._execute(handler["exec"].get("command", ()), None)
            else:
                return False
        except HandlerError:
            return False
        return True

    async def _probe(self, name: str, probe: Object) -> bool:
        seconds = probe.get("timeoutSeconds", 1)
        try:
            if "exec" in probe:
                await self._execute(probe["exec"].get("command", ()), seconds)
            elif "httpGet" not in probe:
                await self._connect(probe.get("tcpSocket") or probe["grpc"], seconds)
            elif not 200 <= (status := await self._get(probe["httpGet"], seconds)) < 400:
                raise HandlerError(f"HTTP probe failed with statuscode: {status}")
        except HandlerError as error:
            message = f"{name.removesuffix('Probe').capitalize()} probe failed: {error}"
            self.sandbox.say("Unhealthy", message, self.instance.spec["name"], warning=True)
            return False
        return True

    async def _execute(self, argv: list[str], seconds: float | None) -> None:
        output = Capture(_LONGEST_OUTPUT)
        try:
            process = await self.instance.execute(argv, {0: Stream(), 1: output, 2: output})
        except StartError as error:
            if self.instance.is_generic:
                return
            raise HandlerError(
                f"OCI runtime exec failed: exec failed: unable to start container process: {error}"
            ) from error
        try:
            async with time_limit(self.sandbox.runtime.clock, seconds):
                code = await process.wait()
        except TimeoutError:
            process.signal_group(SIGKILL)
            raise HandlerError(f'command timed out: "{" ".join(argv)}" timed out after {seconds}s') from None
        if code and not (code == NOT_FOUND and self.instance.is_generic):
            raise HandlerError(output.data.decode(errors="replace"))

    async def _connect(self, action: Object, seconds: float) -> None:
        address, port = self._target(action)
        try:
            async with time_limit(self.sandbox.runtime.clock, seconds):
                (await self.sandbox.node_interface().connect(address, port)).stream.close()
        except OSError as error:
            raise HandlerError(_dial_failure(address, port, error)) from error

    async def _get(self, action: Object, seconds: float | None) -> int:
        """Follows redirects within the host."""
        (address, port), secure = self._target(action), action.get("scheme") == "HTTPS"
        origin, path = f"{'https' if secure else 'http'}://{address}:{port}", "/" + action.get("path", "").lstrip("/")
        headers = {"User-Agent": _USER_AGENT} | {h["name"]: h["value"] for h in action.get("httpHeaders", ())}
        try:
            async with time_limit(self.sandbox.runtime.clock, seconds):
                for _ in range(_MOST_REDIRECTS):
                    request = http.Request("GET", path, headers=dict(headers), secure=secure)
                    response = await http.fetch(self.sandbox.node_interface(), address, port, request)
                    if not (location := _local_redirect(response, origin, path)):
                        return response.status
                    path = location
            why = f"stopped after {_MOST_REDIRECTS} redirects"
        except TimeoutError:
            why = "context deadline exceeded (Client.Timeout exceeded while awaiting headers)"
        except OSError as error:
            why = str(error.strerror) if isinstance(error, http.ProtocolError) else _dial_failure(address, port, error)
        raise HandlerError(f'Get "{origin}{path}": {why}')

    def _target(self, action: Object) -> tuple[str, int]:
        if not (port := port_of(action, self.instance.spec)):
            raise HandlerError(f'the container has no port named "{action["port"]}"')
        return action.get("host", "").replace("localhost", "127.0.0.1") or self.sandbox.address, port


def _local_redirect(response: http.Response, origin: str, path: str) -> str:
    try:
        url = urljoin(origin + path, location) if (location := response.header("location")) else ""
    except ValueError:
        return ""
    homes = (f"{origin}/", f"{origin.removesuffix(':80')}/") if 300 <= response.status < 400 else ()
    return next((url[len(home) - 1 :] for home in homes if url.startswith(home)), "")


def _dial_failure(address: str, port: int, error: OSError) -> str:
    why = "i/o timeout" if isinstance(error, TimeoutError) else f"connect: {str(error.strerror).lower()}"
    return f"dial tcp {address}:{port}: {why}"
