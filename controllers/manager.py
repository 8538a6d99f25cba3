"""The controller manager: runs the chosen controllers on one set of shared informers."""

import logging
import textwrap
from argparse import Namespace, RawDescriptionHelpFormatter
from collections.abc import Sequence

from minik8s.runtime.component import component_flags, lead
from minik8s.runtime.context import Context
from minik8s.runtime.process import FatalError, run_process, run_together

from . import autoscaling, batch, lifecycle, network, nodes, policy, security, storage, workloads
from .choice import choose
from .options import Options, add_controller_flags

log = logging.getLogger("minik8s.controller-manager")

CONTROLLERS = tuple(
    controller
    for area in (workloads, batch, lifecycle, nodes, network, storage, security, policy, autoscaling)
    for controller in area.CONTROLLERS
)


async def run(flags: Namespace) -> None:
    options = Options.from_flags(flags)
    chosen = [controller for controller in choose(CONTROLLERS, flags.controllers) if controller.applies(options)]
    if not chosen:
        raise FatalError("--controllers leaves no controller to run")

    async def work(context: Context) -> None:
        log.info("starting %s", ", ".join(controller.name for controller in chosen))
        loops = [controller(context, options) for controller in chosen]
        await run_together(*(loop.run() for loop in loops))

    await lead(flags, "controller-manager", work)


def _catalogue() -> str:
    lines = (
        " ".join([c.name, *(f"({alias})" for alias in c.aliases)]) + ("" if c.on_by_default else ", off by default")
        for c in CONTROLLERS
    )
    return "controllers:\n" + textwrap.indent("\n".join(sorted(lines)), "  ")


def main(arguments: Sequence[str]) -> None:
    parser = component_flags("controller-manager", "Runs the controllers against an API server.")
    parser.epilog, parser.formatter_class = _catalogue(), RawDescriptionHelpFormatter
    parser.add("--controllers", str, "*", "which to run: * for the usual ones, NAME to add one, -NAME to leave one out")
    add_controller_flags(parser)
    flags = parser.parse_args(arguments)
    run_process(run(flags), flags.v)
