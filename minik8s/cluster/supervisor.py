"""The supervisor: a control loop that keeps the processes that the settings ask for running.

It has no threads and no event loop, so that it can fork. SIGHUP makes it read the settings again.
"""

import contextlib
import gc
import importlib
import os
import resource
import select
import signal
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from minik8s.runtime.orders import Order

from . import child, logs
from .components import APISERVER, COMPONENTS, KUBELET, SUPERVISOR, keep_httpx_small
from .home import ClusterError, Home, private_folder
from .locks import claim, is_still_at
from .obedience import as_ordered
from .report import ProcessStatus, Report
from .settings import Settings, mailbox_of

FIRST_BACKOFF, LONGEST_BACKOFF = 0.1, 10.0
STEADY_AFTER = 30
"""A process that has run for this many seconds starts its back-off afresh."""
RENEWAL_PERIOD = 24 * 3600
LONGEST_SLEEP, OWNER_CHECK_PERIOD = 15, 0.5

_USED_BY_ALL = ("yaml", "starlette.responses", *(f"minik8s.runtime.{m}" for m in ("flags", "metrics", "serving")))
_USED_BY_CLIENTS = ("minik8s.runtime.component", "minik8s.runtime.controller")


class Launch(NamedTuple):
    """All that a process reads as it starts. When any of it changes, the process is replaced."""

    arguments: list[str]
    credentials_written: int


@dataclass
class Process:
    name: str
    status: ProcessStatus = field(default_factory=ProcessStatus)
    launch: Launch | None = None
    """What it runs with or, if it has crashed, what it last ran with."""
    kill_at: float | None = None
    """Set once it has been asked to end."""
    start_at: float = 0
    backoff: float = FIRST_BACKOFF


class Supervisor:
    def __init__(self, home: Home, owner: int | None) -> None:
        """A cluster for tests has an `owner`: our parent, which it does not outlive. It alone can inject faults."""
        self._home, self._owner = home, owner
        self._signals, wakeup = os.pipe()
        os.set_blocking(wakeup, False)
        signal.set_wakeup_fd(wakeup)
        for number in child.HANDLED_SIGNALS:
            signal.signal(number, lambda *_: None)
        # Only now may commands learn our pid, since a signal would have killed us.
        self._pid_file = claim(home.pid_file(SUPERVISOR))
        self._lifeline, _ = os.pipe()
        self._processes = [Process(name) for name in COMPONENTS]
        self._outputs: dict[int, Path] = {}
        self._chosen: dict[str, Launch] = {}
        self._wanted: dict[str, Launch] = {}
        """What the settings ask for, and what is left of it after the control plane's manifests."""
        self._orders: dict[str, Order] = {}
        self._mailbox = mailbox_of(home)
        self._mailbox.bell.unlink(missing_ok=True)
        os.mkfifo(private_folder(self._mailbox.folder) / self._mailbox.bell.name)
        self._bell = os.open(self._mailbox.bell, os.O_RDWR | os.O_NONBLOCK)
        self._generation = self._in_force = -1
        self._renew_at = 0.0
        self._ending, self._problem = False, ""

    def run(self) -> None:
        self._note("started")
        self._load()
        while not self._ending or any(process.status.pid for process in self._processes):
            self._reconcile()
            received = self._wait()
            self._reap()
            # Once the state folder is gone, no command could find us to stop us.
            abandoned = not is_still_at(self._pid_file, self._home.pid_file(SUPERVISOR))
            if abandoned or self._is_orphaned() or signal.SIGTERM in received or signal.SIGINT in received:
                self._ending = True
            elif not self._ending and (signal.SIGHUP in received or time.time() > self._renew_at):
                try:
                    self._load()
                except (ClusterError, OSError) as error:
                    self._problem = str(error)
                    self._note(f"carrying on as before: {error}")
        self._note("stopped")
        if self._is_orphaned():
            self._home.delete()

    def _is_orphaned(self) -> bool:
        """A pipe from the owner would not tell, since whatever the owner has forked would hold it open."""
        return self._owner is not None and self._owner != os.getppid()

    def _load(self) -> None:
        """Reads the settings, and sees to the certificates."""
        self._renew_at = time.time() + RENEWAL_PERIOD
        settings, home = Settings.load(self._home), self._home
        self._generation, self._problem = settings.generation, ""
        pid, output = child.spawn(home.pid_file("pki"), "minik8s.cluster.credentials", [str(home.root)], self._lifeline)
        _import_for_children(_USED_BY_ALL)
        with os.fdopen(output, "rb") as file:
            complaint = file.read().decode(errors="replace")
        if os.waitpid(pid, 0)[1]:
            raise ClusterError(f"cannot write the certificates: {complaint.strip()}")

        def launch(name: str) -> Launch:
            written = max(path.stat().st_mtime_ns for path in (home.credentials / name).iterdir())
            faults = ["--enable-fault-injection"] if self._owner and name == APISERVER else []
            return Launch(settings.arguments(home, name) + faults, written)

        self._chosen = {name: launch(name) for name in COMPONENTS if name not in settings.stopped}
        self._mailbox.tell_choices(settings.choices)
        self._take_orders()

    def _take_orders(self) -> None:
        self._orders = dict.fromkeys(COMPONENTS, Order()) | self._mailbox.orders()
        self._wanted = {
            name: launch._replace(arguments=arguments)
            for name, launch in self._chosen.items()
            if (arguments := as_ordered(self._mailbox, name, self._orders[name], launch.arguments))
        }

    def _reconcile(self) -> None:
        wanted, now = self._wanted, time.monotonic()
        if self._ending:  # the API server goes last, so that the others can release their leases
            others_left = any(process.status.pid for process in self._processes if process.name != APISERVER)
            wanted = {name: launch for name, launch in wanted.items() if name == APISERVER and others_left}
        for process in self._processes:
            launch = wanted.get(process.name)
            if process.status.pid:
                if process.kill_at or launch != process.launch:
                    self._end(process, process.status.pid, now)
            elif not launch or self._ending:
                process.launch, process.start_at = None, 0
            elif launch != process.launch or now >= process.start_at:
                self._start(process, launch)
        if not self._ending:
            if not any(process.kill_at for process in self._processes):
                self._in_force = self._generation
                for name, order in self._orders.items():
                    self._mailbox.acknowledge(name, order)
            statuses = {process.name: process.status for process in self._processes}
            with contextlib.suppress(OSError):
                Report(os.getpid(), self._in_force, statuses, self._problem).save(self._home)

    def _start(self, process: Process, launch: Launch) -> None:
        name = process.name
        if name != APISERVER:  # which starts first and is the slowest, so it does not wait for these
            _import_for_children(_USED_BY_CLIENTS)
        if name in (APISERVER, KUBELET):
            private_folder(self._home.data / name)
        pid, output = child.spawn(self._home.pid_file(name), COMPONENTS[name].module, launch.arguments, self._lifeline)
        self._outputs[output] = self._home.log(name)
        process.launch, process.start_at, process.status.pid, process.status.started = launch, 0, pid, time.time()
        self._note(f"started the {name}, pid {pid}: {' '.join(launch.arguments)}")

    def _end(self, process: Process, pid: int, now: float) -> None:
        if process.kill_at is None:
            process.kill_at = now + child.GRACE_PERIOD
            os.kill(pid, signal.SIGTERM)
            os.kill(pid, signal.SIGCONT)
        elif now >= process.kill_at:
            process.kill_at = now + child.GRACE_PERIOD
            os.kill(pid, signal.SIGKILL)

    def _wait(self) -> bytes:
        """Copies output to the logs until something is due, and returns the signals that came."""
        due = [moment for process in self._processes for moment in (process.kill_at, process.start_at) if moment]
        until = min([*due, time.monotonic() + (OWNER_CHECK_PERIOD if self._owner else LONGEST_SLEEP)])
        bells = self._signals, self._bell
        while ready := select.select([*bells, *self._outputs], [], [], max(until - time.monotonic(), 0))[0]:
            for output in self._outputs.keys() & ready:
                if text := os.read(output, 1 << 16):
                    logs.append(self._outputs[output], text)
                else:
                    os.close(output)
                    del self._outputs[output]
            if self._signals in ready:
                return os.read(self._signals, 1024)
            if self._bell in ready:
                os.read(self._bell, 1024)
                with contextlib.suppress(OSError):
                    self._take_orders()
                break
            if time.monotonic() >= until:
                break
        return b""

    def _reap(self) -> None:
        for process in self._processes:
            status = process.status
            pid, outcome = os.waitpid(status.pid, os.WNOHANG) if status.pid else (0, 0)
            if not pid:
                continue
            if process.kill_at:
                self._note(f"stopped the {process.name}")
            else:
                if time.time() - status.started > STEADY_AFTER:
                    process.backoff = FIRST_BACKOFF
                code = os.waitstatus_to_exitcode(outcome)
                status.last_exit = f"exited with code {code}" if code >= 0 else f"was killed by signal {-code}"
                status.restarts += 1
                self._note(f"the {process.name} {status.last_exit}; starting it again in {process.backoff:g}s")
                process.start_at = time.monotonic() + process.backoff
                process.backoff = min(process.backoff * 2, LONGEST_BACKOFF)
            status.pid = process.kill_at = None

    def _note(self, text: str) -> None:
        logs.append(self._home.log(SUPERVISOR), f"{time.strftime('%F %T')} {text}\n".encode(errors="replace"))


def _import_for_children(modules: tuple[str, ...]) -> None:
    if child.SHARES_MEMORY:
        keep_httpx_small()
        for module in modules:
            importlib.import_module(module)


def main(home: Home, owner: int | None = None) -> None:
    os.umask(0o077)
    os.chdir("/")  # so as to keep no folder of the user's busy
    gc.set_threshold(50_000, 20, 50)  # imports make little garbage, and looking for it slows every start
    with contextlib.suppress(ValueError, OSError):  # each watch is a connection, and macOS allows a mere 256
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 10240 if hard < 0 else min(hard, 10240)), hard))
    child.set_title(SUPERVISOR)
    try:
        Supervisor(home, owner).run()
    except ClusterError as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main(Home(Path(sys.argv[1])), *map(int, sys.argv[2:]))
