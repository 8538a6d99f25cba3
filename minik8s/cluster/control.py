"""Starts, changes and stops a supervised cluster. Callers hold the state folder's lock."""

import contextlib
import errno
import os
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Iterable
from dataclasses import replace

from minik8s.api.errors import ApiError

from . import logs
from .admin import Admin
from .components import COMPONENTS, KUBELET, SUPERVISOR
from .home import NOT_RUNNING, ClusterError, Home, private_folder
from .locks import holder
from .obedience import refusal
from .ports import with_free_ports
from .report import Report
from .settings import Settings, kept_down

START_TIMEOUT, STOP_TIMEOUT = 120, 15
_POLL = 0.01


class _SupervisorGoneError(ClusterError):
    pass


def supervisor_of(home: Home) -> int | None:
    return holder(home.pid_file(SUPERVISOR))


def check_flags(home: Home, settings: Settings, component: str) -> None:
    if refused := refusal(component, *replace(settings, ports={component: 0}).arguments(home, component)):
        raise ClusterError(f"the {component} refuses its flags: {refused}")


def apply(home: Home, old: Settings, new: Settings, awaited: Iterable[str] = COMPONENTS) -> Settings:
    """Returns the settings in force, once the `awaited` that should run are healthy. On failure all is as it was."""
    new = _next(old, new)
    if supervisor := supervisor_of(home):
        in_use = {name: port for name, port in old.ports.items() if name not in old.stopped}
        with contextlib.suppress(_SupervisorGoneError):  # it was just being stopped or killed
            return _change(home, supervisor, old, with_free_ports(new, in_use), awaited)
    kill(home)  # what a killed supervisor left is on its way out, and safe to hurry
    _start(home, old, new := with_free_ports(new, in_use={}))
    return new


def start_for_tests(home: Home, settings: Settings) -> subprocess.Popen[bytes]:
    """Starts a supervisor that ends with this process, and whose API server can inject faults."""
    new = _next(settings, settings)
    while True:
        try:
            return _start(home, settings, with_free_ports(new, in_use={}), str(os.getpid()))
        except ClusterError as error:
            if os.strerror(errno.EADDRINUSE) not in str(error):  # another worker has just chosen the same port
                raise
            shutil.rmtree(home.logs)


def switch(home: Home, component: str, running: bool) -> bool:
    """Takes the lock itself. Returns whether that was a change."""
    with home.locked():
        if not supervisor_of(home):
            raise ClusterError(NOT_RUNNING)
        old = Settings.load(home)
        stopped = sorted(set(old.stopped) - {component} if running else {*old.stopped, component})
        apply(home, old, replace(old, stopped=stopped), awaited=[component])
    if running and (why := kept_down(home).get(component)):
        raise ClusterError(f"the {component} cannot start: {why}.")
    return stopped != old.stopped


def stop(home: Home) -> bool:
    """Returns whether anything was running."""
    was_running = bool(_living(home))
    if supervisor := supervisor_of(home):
        _signal(supervisor, signal.SIGTERM)
        _wait_for_all(home)
    kill(home)
    return was_running


def kill(home: Home) -> None:
    """Ends every process at once. The supervisor may just have started one more, so this looks again."""
    deadline = time.monotonic() + STOP_TIMEOUT
    while living := _living(home):
        if time.monotonic() > deadline:
            raise ClusterError(f"these processes of the cluster will not end: {living}")
        for pid in living:
            _signal(pid, signal.SIGKILL)
        time.sleep(_POLL)


def _next(old: Settings, new: Settings) -> Settings:
    identity = new.identity or f"controlplane_{os.urandom(8).hex()}"
    return replace(new, identity=identity, generation=old.generation + 1)


def _start(home: Home, old: Settings, new: Settings, *arguments: str) -> subprocess.Popen[bytes]:
    new.save(home)
    for folder in (home.run, home.logs):
        private_folder(folder)
    with os.fdopen(os.open(home.log(SUPERVISOR), os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600), "ab") as log:
        # With no pipe or terminal of ours, it outlives this command and does not hold up `$(minik8s up)`.
        command = [sys.executable, "-P", "-u", "-m", "minik8s.cluster.supervisor", str(home.root), *arguments]
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True)
    try:
        while supervisor_of(home) != process.pid and process.poll() is None:
            time.sleep(_POLL)
        _wait_until_healthy(home, process.pid, new, Report(), COMPONENTS)
    except BaseException:
        process.terminate()
        stop(home)
        process.wait()
        replace(old, ports=old.ports or new.ports).save(home)
        raise
    return process


def _change(home: Home, supervisor: int, old: Settings, new: Settings, awaited: Iterable[str]) -> Settings:
    before = Report.load(home, supervisor)
    new.save(home)
    _signal(supervisor, signal.SIGHUP)
    try:
        _wait_until_healthy(home, supervisor, new, before, awaited)
    except BaseException as error:
        replace(old, generation=new.generation + 1).save(home)
        if not isinstance(error, _SupervisorGoneError):
            _signal(supervisor, signal.SIGHUP)
        raise
    if new.choices != old.choices and KUBELET not in new.stopped:
        with contextlib.suppress(ApiError), contextlib.closing(Admin(home, new, timeout=2)) as admin:
            admin.text("POST", "/admin/control-plane/choices", component=KUBELET)
    return new


def _wait_until_healthy(
    home: Home, supervisor: int, settings: Settings, before: Report, awaited: Iterable[str]
) -> None:
    deadline = time.monotonic() + START_TIMEOUT
    waiting = [name for name in awaited if name not in settings.stopped]
    # In a running cluster, one exit may be the end of a process that was killed just before this command.
    allowed_restarts = {name: status.restarts + 1 for name, status in before.processes.items()}
    with contextlib.closing(Admin(home, settings, timeout=2)) as admin:
        while time.monotonic() < deadline:
            if supervisor_of(home) != supervisor:
                raise _SupervisorGoneError(_with_log(home, SUPERVISOR, "ended"))
            report = Report.load(home, supervisor)
            if report.generation == settings.generation:
                if report.problem:
                    raise ClusterError(report.problem)
                down = kept_down(home)
                waiting = [name for name in waiting if name not in down]
                for name in waiting:
                    if (status := report.processes[name]).restarts > allowed_restarts.get(name, 0):
                        raise ClusterError(_with_log(home, name, status.last_exit))
                while waiting and admin.is_healthy(waiting[0]):
                    del waiting[0]
                if not waiting:
                    return
            time.sleep(_POLL)
    raise ClusterError(_with_log(home, [*waiting, SUPERVISOR][0], f"was not ready after {START_TIMEOUT} seconds"))


def _with_log(home: Home, process: str, what: str) -> str:
    lines = b"".join(logs.read(home.log(process), last_lines=8)).decode(errors="replace").splitlines()
    return "\n  ".join([f"the {process} {what}. The end of `minik8s logs {process}`:", *lines])


def _living(home: Home) -> list[int]:
    return [pid for pid_file in home.run.glob("*.pid") if (pid := holder(pid_file))]


def _signal(pid: int, number: int) -> None:
    with contextlib.suppress(ProcessLookupError):
        os.kill(pid, number)
        os.kill(pid, signal.SIGCONT)  # a suspended process would never act on it


def _wait_for_all(home: Home) -> None:
    deadline = time.monotonic() + STOP_TIMEOUT
    while _living(home) and time.monotonic() < deadline:
        time.sleep(_POLL)
