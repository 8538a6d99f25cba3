"""`status`: each component as its supervisor and its health check see it, and the nodes."""

import contextlib
import json
import time
from dataclasses import asdict, dataclass

from minik8s import KUBERNETES_VERSION
from minik8s.api.conditions import is_true
from minik8s.api.errors import ApiError
from minik8s.api.objects import name_of
from minik8s.api.resources import NODES
from minik8s.api.tables import table
from minik8s.api.times import age
from minik8s.cluster.admin import Admin
from minik8s.cluster.components import APISERVER, COMPONENTS, KUBELET
from minik8s.cluster.control import supervisor_of
from minik8s.cluster.home import NOT_RUNNING, ClusterError, Home
from minik8s.cluster.report import ProcessStatus, Report
from minik8s.cluster.settings import Settings, kept_down

RUNNING, STOPPED = "Running", "Stopped"
_MOST_NODES_NAMED = 10


@dataclass(frozen=True)
class ComponentStatus:
    state: str
    port: int
    pid: int | None
    uptime: int | None
    restarts: int
    flags: dict[str, str]


@dataclass(frozen=True)
class Status:
    running: bool
    home: str
    server: str
    kubeconfig: str
    speed: float
    supervisor: int | None
    components: dict[str, ComponentStatus]
    nodes: dict[str, str]


def observe(home: Home) -> Status:
    settings, supervisor = Settings.load(home).in_force(home), supervisor_of(home)
    admin, report = Admin(home, settings, timeout=5), Report.load(home, supervisor)

    def component(name: str) -> ComponentStatus:
        process = report.processes.get(name, ProcessStatus())
        if settings.compose:
            state = RUNNING if admin.is_healthy(name) else "Unreachable"
        elif process.pid:
            state = RUNNING if admin.is_healthy(name) else "Unhealthy"
        else:
            state = "Restarting" if supervisor and name not in settings.stopped else STOPPED
        uptime = int(time.time() - process.started) if process.pid else None
        flags = settings.flags.get(name, {})
        return ComponentStatus(state, settings.ports[name], process.pid, uptime, process.restarts, flags)

    components = {name: component(name) for name in COMPONENTS}
    healthy = {name for name, status in components.items() if status.state == RUNNING}
    nodes = _nodes(admin, ask_kubelet=KUBELET in healthy) if APISERVER in healthy else {}
    paths = str(home.root), settings.server, str(home.kubeconfig)
    return Status(bool(supervisor or healthy), *paths, settings.speed, supervisor, components, nodes)


def observe_running(home: Home) -> Status:
    if not (status := observe(home)).running:
        raise ClusterError(NOT_RUNNING)
    return status


def _nodes(admin: Admin, ask_kubelet: bool) -> dict[str, str]:
    states = {}
    with contextlib.suppress(ApiError):
        for node in admin.request("GET", NODES.path())["items"]:
            states[name_of(node)] = "Ready" if is_true(node, "Ready") else "NotReady"
        if ask_kubelet:
            states |= {name: STOPPED for name, running in admin.hosted_nodes().items() if not running}
    return states


def show_status(home: Home, as_json: bool) -> bool:
    """Returns whether all is well. What the user has stopped is no fault."""
    status = observe(home)
    if as_json:
        print(json.dumps(asdict(status), indent=2))
    elif status.running:
        _print(status)
        for name, why in kept_down(home).items():
            print(f"The {name} is down: {why}.")
    else:
        print(f"minik8s is not running. Its state is in {home.root}.")
    return status.running and all(its.state in (RUNNING, STOPPED) for its in status.components.values())


def _print(status: Status) -> None:
    print(f"minik8s is running: Kubernetes {KUBERNETES_VERSION} at {status.server}, speed {status.speed:g}")
    print(f"Kubeconfig: {status.kubeconfig}\n")
    rows = [["COMPONENT", "STATUS", "PID", "PORT", "UPTIME", "RESTARTS", "FLAGS"]]
    for name, its in status.components.items():
        uptime = "-" if its.uptime is None else age(its.uptime)
        flags = " ".join(f"--{flag}={value}" for flag, value in its.flags.items()) or "-"
        rows.append([name, its.state, str(its.pid or "-"), str(its.port), uptime, str(its.restarts), flags])
    print(table(rows), end="\n" if status.nodes else "")
    for state in dict.fromkeys(status.nodes.values()):
        names = [name for name, its in status.nodes.items() if its == state]
        more = f" and {len(names) - _MOST_NODES_NAMED} more" if len(names) > _MOST_NODES_NAMED else ""
        print(f"Nodes {state}: {', '.join(names[:_MOST_NODES_NAMED])}{more}")
