"""`up`, `down`, `stop` and `start`."""

import contextlib
import math
import shlex
import shutil
import sys
from dataclasses import dataclass, replace
from pathlib import Path

from minik8s import KUBERNETES_VERSION
from minik8s.api.errors import ApiError
from minik8s.api.objects import name_of
from minik8s.api.resources import NODES
from minik8s.cluster import control
from minik8s.cluster.admin import Admin
from minik8s.cluster.components import APISERVER, CONTROLLER_MANAGER, KUBELET, SCHEDULER, component_named
from minik8s.cluster.home import ClusterError, Home
from minik8s.cluster.readiness import wait_until_usable
from minik8s.cluster.report import Report
from minik8s.cluster.settings import MOST_NODES, Settings, kept_down
from minik8s.labs.session import Session

NO_KUBECTL = "kubectl is not on your PATH. To install it, see https://kubernetes.io/docs/tasks/tools/"

_WITHOUT = {
    APISERVER: "kubectl gets no answer, and nothing changes",
    CONTROLLER_MANAGER: "Deployments get no pods, and lost pods are not replaced",
    SCHEDULER: "new pods stay Pending",
    KUBELET: "no pod starts, and the nodes turn NotReady",
}


@dataclass(frozen=True)
class UpOptions:
    """None stands for what the cluster had before."""

    nodes: int | None
    speed: float | None
    port: int | None
    controller_manager_flags: list[str]
    scheduler_flags: list[str]
    reset_flags: bool

    def __post_init__(self) -> None:
        if self.nodes is not None and not 0 <= self.nodes <= MOST_NODES:
            raise ClusterError(f"--nodes must be from 0 to {MOST_NODES}")
        if self.speed is not None and not 0 < self.speed < math.inf:
            raise ClusterError("--speed must be a number greater than zero")
        if self.port is not None and not 0 <= self.port <= 65535:
            raise ClusterError("--port must be from 0 to 65535")

    def applied_to(self, old: Settings) -> Settings:
        new = replace(
            old,
            nodes=old.nodes if self.nodes is None else self.nodes,
            speed=self.speed or old.speed,
            flags={} if self.reset_flags else old.flags,
            ports=old.ports | ({APISERVER: self.port} if self.port else {}),
            port_is_fixed=old.port_is_fixed if self.port is None else bool(self.port),
        )
        new = new.with_flags(CONTROLLER_MANAGER, self.controller_manager_flags)
        return new.with_flags(SCHEDULER, self.scheduler_flags).with_room_for_nodes()


def supervised_settings(home: Home, compose_command: str) -> Settings:
    if (settings := Settings.load(home)).compose:
        raise ClusterError(f"Docker Compose runs the cluster in {home.root}. Use `docker compose {compose_command}`.")
    return settings


def up(home: Home, options: UpOptions) -> None:
    with home.locked():
        old = supervised_settings(home, "up")
        new = options.applied_to(old)
        for component, flags in new.flags.items():
            if flags != old.flags.get(component):
                control.check_flags(home, new, component)
        running = control.supervisor_of(home)
        settings = control.apply(home, old, new)
        was_running = running == control.supervisor_of(home)
        notes = _settle(home, old, settings)
    state = "is up" if not was_running else "is already running" if new == old else "now runs with the new options"
    workers = "1 worker" if settings.nodes == 1 else f"{settings.nodes} workers"
    print(f"minik8s {state}: Kubernetes {KUBERNETES_VERSION} at {settings.server}, with {workers}.")
    if old.ports and not options.port and old.server != settings.server:
        notes.append(f"port {old.ports[APISERVER]} was in use, so the API server has moved. The kubeconfig follows.")
    if not shutil.which("kubectl"):
        notes.append(NO_KUBECTL)
    _print_next_steps(home)
    for note in notes:
        print(f"note: {note}", file=sys.stderr)


def _settle(home: Home, old: Settings, settings: Settings) -> list[str]:
    """Waits for the nodes, and returns all that the user might not expect of this cluster."""
    admin = Admin(home, settings)
    processes = Report.load(home, control.supervisor_of(home)).processes
    last_start = max((its.started for name, its in processes.items() if name != SCHEDULER), default=0)
    notes = [f"{problem}." for problem in wait_until_usable(admin, settings.in_force(home), last_start)[:5]]
    notes += (f"the {name} is stopped: {_WITHOUT[name]}. {_to_start(name)}" for name in settings.stopped)
    notes += (f"the {name} is down: {why}." for name, why in kept_down(home).items())
    with contextlib.suppress(ApiError):
        for name, is_running in admin.hosted_nodes().items():
            if not is_running:
                notes.append(f"the node {name} is stopped, or its kubelet fails. {_to_start(f'node/{name}')}")
    with contextlib.suppress(ApiError):
        if settings.nodes < old.nodes:
            _delete_nodes(admin, {f"node{number:02}" for number in range(settings.nodes + 1, old.nodes + 1)})
    if Session.path(home).exists():
        notes.append(f"a lab or an exam is on. To get your own cluster back: {_own_command()} lab stop")
    if settings.speed != 1:
        notes.append(f"simulated time runs at {settings.speed:g} times the real speed.")
    for component, flags in settings.flags.items():
        notes.append(f"the {component} has {' '.join(f'--{name}={value}' for name, value in flags.items())}.")
    return notes


def _delete_nodes(admin: Admin, names: set[str]) -> None:
    for name in names.intersection(map(name_of, admin.request("GET", NODES.path())["items"])):
        admin.request("DELETE", NODES.path(name=name))


def _print_next_steps(home: Home) -> None:
    command = _own_command()
    steps = {
        f"{command} shell": "a shell in which kubectl, or k, uses this cluster",
        f"{command} demo": "watch a Deployment roll out and heal",
        f"{command} down": "stop it, and keep its data",
    }
    print(f"\n  export KUBECONFIG={shlex.quote(str(home.kubeconfig))}\n  kubectl get nodes\n")
    print(*(f"  {step:{len(command) + 8}} # {purpose}" for step, purpose in steps.items()), sep="\n", flush=True)


def _own_command() -> str:
    """As the user must type it: after `make run`, it is not on the PATH."""
    is_off_path = Path(sys.argv[0]).name == "minik8s" and not shutil.which("minik8s")
    return shlex.quote(sys.argv[0]) if is_off_path else "minik8s"


def _to_start(target: str) -> str:
    return f"To start it: {_own_command()} start {target}"


def down(home: Home, delete: bool) -> None:
    if not home.exists:
        print(f"There is no cluster in {home.root}.")
        return
    with home.locked():
        try:
            settings = Settings.load(home)
        except ClusterError:  # damaged settings must not keep a cluster from being stopped or deleted
            settings = Settings()
        if settings.compose and (not delete or Admin(home, settings).is_healthy(APISERVER)):
            supervised_settings(home, "down --volumes" if delete else "down")
        was_running = control.stop(home)
        if delete:
            home.delete()
    if delete:
        print(f"The cluster in {home.root} is deleted.")
    else:
        state = "is stopped" if was_running else "is not running"
        print(f"minik8s {state}. Its data is kept, and `{_own_command()} up` resumes it.")


def switch(home: Home, target: str, running: bool) -> None:
    kind, slash, name = target.partition("/")
    if slash and kind in ("node", "nodes", "no"):
        changed = _switch_node(home, name, running)
        what, effect = f"The node {name}", "it sends no heartbeats, and turns NotReady after the grace period"
    else:
        name = component_named(target, "node/NAME")
        supervised_settings(home, f"{'start' if running else 'stop'} {name}")
        changed = control.switch(home, name, running)
        what, effect = f"The {name}", _WITHOUT[name]
    if running:
        print(f"{what} is {'running' if changed else 'already running'}.")
    else:
        print(f"{what} is {'stopped' if changed else 'already stopped'}: {effect}.\n{_to_start(target)}")


def _switch_node(home: Home, name: str, running: bool) -> bool:
    admin = Admin(home, Settings.load(home))
    was_running = admin.require_node(name)
    if admin.request("PUT", f"/admin/nodes/{name}", {"running": running}, KUBELET)["running"] != running:
        raise ClusterError(
            f"the kubelet of {name} fails. See why: {_own_command()} ssh {name} -- journalctl -u kubelet"
        )
    return was_running != running
