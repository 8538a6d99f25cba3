"""Runs a component as its manifest on the node `controlplane` says. See minik8s/runtime/orders.py."""

import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from functools import lru_cache

from minik8s.runtime.orders import Mailbox, Order

from .child import GRACE_PERIOD

_POLL = 0.25
_MINIK8S = (sys.executable, "-P", "-m", "minik8s.cli")


@lru_cache(maxsize=32)
def refusal(component: str, *arguments: str) -> str:
    """Asks the component itself, since it alone knows its controllers and what values it takes."""
    command = [*_MINIK8S, component, *arguments, "--check-flags"]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    return (done.stderr.strip().removeprefix("error: ") or "it failed") if done.returncode else ""


def as_ordered(mailbox: Mailbox, component: str, order: Order, arguments: Sequence[str]) -> list[str] | None:
    """Its command line, or None if it is not to run."""
    if order.down:
        return None
    ordered = order.applied_to(arguments)
    if order.flags:
        mailbox.give_verdict(component, order, refused := refusal(component, *ordered).partition("\n")[0])
        if refused:
            return None
    return ordered


def obey(mailbox: Mailbox, component: str, arguments: Sequence[str]) -> int:
    """A container's main process under Compose, where there is no supervisor. It ends if the component does."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    child: subprocess.Popen[bytes] | None = None
    running: list[str] | None = None
    try:
        while not child or child.poll() is None:
            order = mailbox.orders().get(component, Order())
            if (wanted := as_ordered(mailbox, component, order, arguments)) != running:
                _end(child)
                running, child = wanted, None if wanted is None else subprocess.Popen([*_MINIK8S, component, *wanted])
                if not child:
                    print(f"the {component} is kept down by its manifest on controlplane", file=sys.stderr)
            mailbox.acknowledge(component, order)
            time.sleep(_POLL)
        return child.returncode
    finally:
        _end(child)


def _end(child: subprocess.Popen[bytes] | None) -> None:
    if child:
        child.terminate()
        try:
            child.wait(GRACE_PERIOD)
        except subprocess.TimeoutExpired:
            child.kill()
            child.wait()
