"""The controller manager: runs the chosen controllers on one set of shared informers."""

from argparse import Namespace
from collections.abc import Sequence
from dataclasses import fields

from minik8s.runtime.client import Client
from minik8s.runtime.clock import Clock
from minik8s.runtime.context import open_context
from minik8s.runtime.flags import Flags, boolean
from minik8s.runtime.kubeconfig import load_kubeconfig
from minik8s.runtime.process import FatalError, run_process, run_together

from . import batch, lifecycle, network, nodes, policy, security, storage, workloads
from .base import ManagedLoop
from .options import Options, add_controller_flags

CONTROLLERS = tuple(
    controller
    for area in (workloads, batch, lifecycle, nodes, network, storage, security, policy)
    for controller in area.CONTROLLERS
)


def choose(wanted: Sequence[str]) -> list[type[ManagedLoop]]:
    """Reads `--controllers`: `*` is all that are on by default, `NAME` adds one, and `-NAME` leaves one out."""

    def is_chosen(controller: type[ManagedLoop]) -> bool:
        for word in wanted:
            if word.removeprefix("-") in (controller.name, *controller.aliases):
                return not word.startswith("-")
        return "*" in wanted and controller.on_by_default

    return [controller for controller in CONTROLLERS if is_chosen(controller)]


async def run(flags: Namespace) -> None:
    options = Options(**{field.name: getattr(flags, field.name) for field in fields(Options)})
    chosen = [controller for controller in choose(flags.controllers.split(",")) if controller.applies(options)]
    if not chosen:
        raise FatalError("--controllers leaves no controller to run")
    async with (
        Client.connect(load_kubeconfig(flags.kubeconfig), "kube-controller-manager") as client,
        open_context(client, Clock(flags.speed)) as context,
    ):
        await run_together(*(controller(context, options).run() for controller in chosen))


def main(arguments: Sequence[str]) -> None:
    parser = Flags("controller-manager", "Runs the controllers against an API server.")
    parser.add_client_flags()
    parser.add_serving_flags(port=0)
    parser.add("--controllers", str, "*", "which to run: * for the usual ones, NAME to add one, -NAME to leave one out")
    parser.add("--leader-elect", boolean, "true", "run only while holding the lease")
    add_controller_flags(parser)
    flags = parser.parse_args(arguments)
    run_process(run(flags), flags.v)
