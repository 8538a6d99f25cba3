"""How the supervisor starts a process, and what that process does before its `main`."""

import contextlib
import gc
import os
import signal
import sys
import threading
import time
import traceback
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from .components import run_main
from .locks import claim

SHARES_MEMORY = sys.platform == "linux"
"""A fork shares what the supervisor has imported, which saves time and memory. The system libraries of macOS
are not safe to use after a fork, so there each child starts a new interpreter."""

HANDLED_SIGNALS = (signal.SIGCHLD, signal.SIGHUP, signal.SIGINT, signal.SIGTERM)
GRACE_PERIOD = 5
_MORE_THAN_ALL_DESCRIPTORS = 256


def spawn(pid_file: Path, module: str, arguments: Sequence[str], lifeline: int) -> tuple[int, int]:
    """Returns the child's pid, and a pipe with its output. `lifeline` is a pipe that only the supervisor writes to."""
    output, childs_end = os.pipe()
    gc.freeze()  # or the child's collector would write to every shared object, and so copy it
    signal.pthread_sigmask(signal.SIG_BLOCK, HANDLED_SIGNALS)  # until the child has dropped our handlers
    try:
        if (pid := os.fork()) == 0:
            _in_child([str(pid_file), module, *arguments], lifeline, childs_end)
    finally:
        signal.pthread_sigmask(signal.SIG_UNBLOCK, HANDLED_SIGNALS)
        os.close(childs_end)
    return pid, output


def set_title(name: str) -> None:
    """What `ps` shows."""
    if SHARES_MEMORY:
        os.environ["SPT_NOENV"] = "1"  # or the title would overwrite /proc/PID/environ
        from setproctitle import setproctitle

        setproctitle(f"minik8s {name}")


def _in_child(command: list[str], lifeline: int, output: int) -> NoReturn:
    """Never returns, whatever happens: the rest of the stack is the supervisor's."""
    code = 1
    try:
        signal.set_wakeup_fd(-1)
        for number in HANDLED_SIGNALS:
            signal.signal(number, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, HANDLED_SIGNALS)
        for source, target in ((lifeline, 0), (output, 1), (output, 2)):
            os.dup2(source, target)
        os.closerange(3, _MORE_THAN_ALL_DESCRIPTORS)
        if not SHARES_MEMORY:
            os.execv(sys.executable, [sys.executable, "-P", "-u", "-m", __name__, *command])
        set_title(Path(command[0]).stem)
        _run(*command)
        code = 0
    except SystemExit as ending:
        code = ending.code if isinstance(ending.code, int) else int(ending.code is not None)
        if isinstance(ending.code, str):
            print(ending.code, file=sys.stderr)
    except BaseException:
        traceback.print_exc()
    finally:
        with contextlib.suppress(OSError):
            sys.stdout.flush()
        os._exit(code)


def _run(pid_file: str, module: str, *arguments: str) -> None:
    claim(Path(pid_file))
    threading.Thread(target=_end_with_supervisor, daemon=True).start()
    run_main(module, list(arguments))


def _end_with_supervisor() -> None:
    """The lifeline ends when the supervisor does, even by `kill -9`."""
    os.read(0, 1)
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(GRACE_PERIOD)
    os._exit(1)


if __name__ == "__main__":
    _run(*sys.argv[1:])
