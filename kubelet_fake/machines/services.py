"""systemd on a node: starts and stops the kubelet and containerd, and tells the journal."""

from minik8s import KUBERNETES_VERSION

from ..system.files import EXECUTE
from ..system.inodes import File
from . import startup, units
from .documents import FaultError
from .layout import version_of
from .node import Node

EXEC_FAILED = 203


def loaded_definition(node: Node, unit: str) -> str:
    definition = node.state.services[unit].definition
    return units.first_definition(unit) if definition is None else definition


def command_line(node: Node, unit: str) -> list[str]:
    """What it last ran."""
    return node.state.services[unit].command or units.command_of(node.files, units.first_definition(unit))


def reload_units(node: Node) -> None:
    for unit, service in node.state.services.items():
        service.definition = units.definition_of(node.files, unit)
    node.note("systemd", "systemd[1]: Reloading finished.")
    revive(node)


def stop(node: Node, unit: str) -> None:
    service = node.state.services[unit]
    if service.active:
        service.active, service.exit_code, service.since = False, 0, node.clock.now()
        node.note(unit, f"systemd[1]: Stopped {unit}.service.")
        if unit == "containerd" and node.state.services["kubelet"].is_up:
            node.kubelet_says("E", f'kubelet.go] "Container runtime is down" err="{startup.no_runtime()}"')
    node.settle()


def start(node: Node, unit: str, *, again: bool = False) -> None:
    """As with a simple service, this succeeds even if the program exits at once. It is then tried again."""
    service = node.state.services[unit]
    if again and service.is_up:
        node.note(unit, f"systemd[1]: Stopped {unit}.service.")
    if again or not service.is_up:
        service.active, service.since = True, node.clock.now()
        _launch(node, unit, quiet_if_same=False)
    revive(node)


def revive(node: Node) -> None:
    """What `Restart=always` comes to: a failing service comes up once its cause is mended."""
    for unit in ("containerd", "kubelet"):
        if node.state.services[unit].exit_code:
            _launch(node, unit, quiet_if_same=True)
    node.settle()


def _launch(node: Node, unit: str, *, quiet_if_same: bool) -> None:
    service, state = node.state.services[unit], node.state
    try:
        service.exit_code = EXEC_FAILED
        service.command = units.command_of(node.files, loaded_definition(node, unit))
        _check_program(node, unit, service.command[0])
        service.exit_code = 1
        if unit == "containerd":
            startup.start_containerd(node.files)
        else:
            kubelet = startup.start_kubelet(node.files, node.name, service.command[1:], state)
            state.static_pod_path, state.max_pods, state.obstacle = kubelet
    except FaultError as error:
        if not (quiet_if_same and node.faults.get(unit) == str(error)):
            _report_failure(node, unit, str(error))
        return
    service.exit_code, service.since = 0, node.clock.now()
    node.note(unit, f"systemd[1]: Started {unit}.service.")
    if unit == "kubelet":
        state.kubelet_version = version_of(node.files, service.command[0]) or KUBERNETES_VERSION
        node.kubelet_says("I", f'server.go] "Started kubelet" kubeletVersion="{state.kubelet_version}"')
        if state.obstacle:
            node.kubelet_says("E", f'status.go] "Unable to register node with API server" err="{state.obstacle}"')
        node.fleet.hosts.set_running(node.host, False)  # so that it registers again


def _check_program(node: Node, unit: str, path: str) -> None:
    file = node.files.find(path)
    if not file:
        why = "No such file or directory"
    elif not node.files.user.may(EXECUTE, file):
        why = "Permission denied"
    elif not isinstance(file, File) or file.program != unit:
        why = "Exec format error"
    else:
        return
    raise FaultError(f"Failed at step EXEC spawning {path}: {why}")


def _report_failure(node: Node, unit: str, fault: str) -> None:
    code, node.faults[unit] = node.state.services[unit].exit_code, fault
    node.note(unit, f"systemd[1]: Started {unit}.service.")
    if code == EXEC_FAILED or unit != "kubelet":
        node.note(unit, f"({unit})[{node.pid_of(unit)}]: {unit}.service: {fault}")
    else:
        node.kubelet_says("E", f'run.go] "command failed" err="{fault}"')
    node.note(unit, f"systemd[1]: {unit}.service: Main process exited, code=exited, status={exit_status(code)}")
    node.note(unit, f"systemd[1]: {unit}.service: Failed with result 'exit-code'.")


def exit_status(code: int) -> str:
    return f"{code}/{'EXEC' if code == EXEC_FAILED else 'FAILURE'}"
