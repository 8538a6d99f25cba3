"""A cluster that belongs to the process that started it."""

import contextlib
import json
import math
import shutil
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote, urlencode

from minik8s.api.errors import ApiError
from minik8s.api.pods import is_ready, node_of
from minik8s.api.resources import PODS
from minik8s.cluster import control, logs, snapshots
from minik8s.cluster.admin import Admin
from minik8s.cluster.components import CONTROLLER_MANAGER, KUBELET, SCHEDULER, component_named
from minik8s.cluster.home import ClusterError, Home, write_private
from minik8s.cluster.readiness import wait_until_usable
from minik8s.cluster.settings import MOST_NODES, Settings

from .faults import Effect, Fault

__all__ = ["ApiError", "Cluster", "ClusterError", "Fault"]

_QUIET, _LONGEST_WAIT_FOR_QUIET = 0.15, 10


@dataclass(frozen=True)
class _Clean:
    """What a reset goes back to."""

    settings: Settings
    snapshot: snapshots.Snapshot
    kubeconfig: bytes
    paths: set[Path]


class Cluster:
    """A whole cluster in a temporary folder, on loopback. It ends with this process, however that ends.

        with Cluster(nodes=3, speed=20) as cluster:
            subprocess.run(["kubectl", "--kubeconfig", cluster.kubeconfig, "get", "nodes"])

    Args:
        nodes: How many workers it has, `node01` and onward, beside a tainted `controlplane`.
        speed: Divides every simulated wait: heartbeats, grace periods, back-off, probes, `sleep`.
        controllers: As for kube-controller-manager: `["*", "-deployment"]` for all but one, or just the names of
            those to run. With `[]` there is no controller manager.
        scheduler: Without one, a pod stays Pending until something binds it.
        controller_manager_flags: Those that `minik8s up` passes on, such as `{"pod-eviction-timeout": "5s"}`.
    """

    def __init__(
        self,
        *,
        nodes: int = 2,
        speed: float = 1,
        controllers: Sequence[str] | None = None,
        scheduler: bool = True,
        controller_manager_flags: Mapping[str, str] | None = None,
    ) -> None:
        if not isinstance(nodes, int) or not 0 <= nodes <= MOST_NODES:
            raise ValueError(f"nodes must be a whole number from 0 to {MOST_NODES}, not {nodes!r}")
        if not isinstance(speed, int | float) or not 0 < speed < math.inf:
            raise ValueError(f"speed must be a number greater than zero, not {speed!r}")
        flags = [f"{name}={value}" for name, value in (controller_manager_flags or {}).items()]
        flags += [f"controllers={','.join(_listed(controllers))}"] if controllers else []
        running = {CONTROLLER_MANAGER: controllers is None or bool(controllers), SCHEDULER: scheduler}
        settings = Settings(nodes=nodes, speed=float(speed), stopped=[name for name in running if not running[name]])
        self._wanted = settings.with_flags(CONTROLLER_MANAGER, flags).with_room_for_nodes()
        self._started: tuple[Home, subprocess.Popen[bytes]] | None = None
        self._clean: _Clean | None = None

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def start(self) -> None:
        """Returns once the nodes are Ready and the controllers have nothing left to do."""
        if self._started:
            raise ClusterError("the cluster is already running")
        home = Home(Path(tempfile.mkdtemp(prefix="minik8s-")))
        try:
            with home.locked():
                self._started = home, control.start_for_tests(home, self._wanted)
            settings = Settings.load(home)
            with self._admin() as admin:
                if missing := wait_until_usable(admin, settings, time.time()):
                    raise ClusterError(f"the cluster did not become ready: {missing[0]}")
                _wait_for_quiet(admin)
                snapshot = _without_events(snapshots.capture(admin))
            self._clean = _Clean(settings, snapshot, home.kubeconfig.read_bytes(), set(home.root.iterdir()))
        except BaseException:
            self.close()
            shutil.rmtree(home.root, ignore_errors=True)
            raise

    def close(self) -> None:
        """Ends every process, and removes the folder."""
        if self._started:
            (home, supervisor), self._started, self._clean = self._started, None, None
            control.kill(home)
            supervisor.wait()
            shutil.rmtree(home.root, ignore_errors=True)

    def reset(self) -> None:
        """Makes it as it was when it started: objects, files, nodes, components, faults and the kubeconfig."""
        home, clean = self._home, self._clean
        assert clean
        with home.locked():
            if not control.supervisor_of(home):
                raise ClusterError("the cluster's supervisor has ended")
            for path in set(home.root.iterdir()) - clean.paths:  # such as snapshots that the test saved
                _remove(path)
            now = Settings.load(home)
            if (wanted := replace(clean.settings, generation=now.generation)) != now:
                control.apply(home, now, wanted)
            with self._admin() as admin:
                admin.request("PUT", "/admin/faults", [])
                snapshots.swap(admin, clean.snapshot)
            write_private(home.kubeconfig, clean.kubeconfig)

    @property
    def kubeconfig(self) -> Path:
        """The admin's. It needs no other file."""
        return self._home.kubeconfig

    @property
    def server(self) -> str:
        """The API server's URL."""
        return Settings.load(self._home).server

    @property
    def home(self) -> Path:
        """The state folder. With `MINIK8S_HOME` set to it, the `minik8s` commands work on this cluster."""
        return self._home.root

    def kubeconfig_for(self, user: str, groups: Sequence[str] = ()) -> Path:
        """A kubeconfig for someone who may do only what RBAC allows, such as `system:serviceaccount:NS:NAME`."""
        from minik8s.cluster import pki

        keys, path = self._home.pki, self._home.run / f"{quote(user, safe='')}.kubeconfig"
        authority = pki.KeyPair((keys / "ca.crt").read_bytes(), (keys / "ca.key").read_bytes())
        credentials = pki.issue(authority, user, groups=_listed(groups))
        write_private(path, pki.kubeconfig(self.server, authority.certificate, user, credentials))
        return path

    def request(self, method: str, path: str, body: Any = None) -> Any:
        """Sends JSON as the admin, and returns the reply's or raises ApiError. Injected faults spare it.

        A PATCH is a JSON merge patch.
        """
        with self._admin() as admin:
            return json.loads(admin.text(method, path, body, patch_type="merge"))

    def logs(self, component: str) -> str:
        """Of `apiserver`, `controller-manager`, `scheduler` or `kubelet`, since the cluster started."""
        return b"".join(logs.read(self._home.log(component_named(component)))).decode(errors="replace")

    def stop_node(self, name: str) -> None:
        """Its kubelet falls silent, so after the grace period it turns NotReady, and later its pods are evicted."""
        self._switch_node(name, running=False)

    def start_node(self, name: str) -> None:
        self._switch_node(name, running=True)

    def stop_component(self, name: str) -> None:
        """Stops the `apiserver`, the `controller-manager`, the `scheduler` or the `kubelet`."""
        control.switch(self._home, component_named(name), running=False)

    def start_component(self, name: str) -> None:
        control.switch(self._home, component_named(name), running=True)

    def inject(
        self,
        effect: Effect,
        *,
        verbs: Sequence[str] = (),
        resources: Sequence[str] = (),
        agent: str = "",
        times: int | None = None,
        probability: float = 1,
        code: int = 500,
        seconds: float = 1,
        components: bool = False,
    ) -> Fault:
        """Makes requests for resources go wrong. Of several faults that match a request, the oldest strikes.

        Args:
            effect: `conflict` answers 409, and `error` answers `code`. `delay` holds the request for real `seconds`.
                With `lost-reply` it takes effect, and the connection breaks before the client hears of it.
            verbs: As RBAC spells them. By default all; for a conflict, `update` and `patch`.
            resources: Plurals, such as `pods` or `deployments/status`. By default all.
            agent: A part of the User-Agent.
            times: How often it strikes. By default there is no limit.
            probability: The chance for each request. The random numbers are the same in every run.
            components: Whether it strikes the cluster's own controllers, scheduler and kubelet too.
        """
        verbs = verbs or (["update", "patch"] if effect == "conflict" else [])
        matching = {"verbs": _listed(verbs), "resources": _listed(resources), "agent": agent, "components": components}
        how = {"effect": effect, "times": times, "probability": probability, "code": code, "seconds": seconds}
        return Fault(self.request, self.request("POST", "/admin/faults", matching | how)["number"])

    def drop_watches(self, resource: str = "", *, expired: bool = False) -> int:
        """Breaks the connection of each open watch, or of those on one plural, and returns how many there were.

        With `expired`, history is compacted instead: every watch gets a 410, and must list again.
        The cluster's own components are not counted.
        """
        query = urlencode({"resource": resource, "expired": expired, "components": False})
        return int(self.request("DELETE", f"/admin/watches?{query}")["watches"])

    @property
    def _home(self) -> Home:
        if not self._started:
            raise ClusterError("the cluster is not running: call start(), or use it in a `with` block")
        return self._started[0]

    def _admin(self) -> contextlib.closing[Admin]:
        """A new one for each call, so that threads share no connection."""
        return contextlib.closing(Admin(self._home, Settings.load(self._home)))

    def _switch_node(self, name: str, running: bool) -> None:
        with self._admin() as admin:
            admin.request("PUT", f"/admin/nodes/{quote(name, safe='')}", {"running": running}, KUBELET)


def _listed(words: Sequence[str]) -> list[str]:
    return [words] if isinstance(words, str) else list(words)


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink()


def _wait_for_quiet(admin: Admin) -> None:
    """What the controllers have not done by now, they would do again at the start of every test."""
    deadline, revision = time.monotonic() + _LONGEST_WAIT_FOR_QUIET, admin.request("GET", "/admin/epoch")["revision"]
    while time.monotonic() < deadline:
        time.sleep(_QUIET)
        history = admin.request("GET", f"/admin/history?after={revision}&brief=true")
        add_ons = admin.request("GET", PODS.path())["items"]
        if not history["changes"] and all(is_ready(pod) for pod in add_ons if node_of(pod)):
            return
        revision = history["revision"]


def _without_events(snapshot: snapshots.Snapshot) -> snapshots.Snapshot:
    """The components say again that they have started after each reset."""
    state = json.loads(snapshot.objects)
    state["objects"].pop("events", None)
    return replace(snapshot, objects=json.dumps(state).encode())
