"""The scheduler process."""

from argparse import Namespace
from collections.abc import Sequence

from minik8s.api.names import dns_subdomain
from minik8s.runtime.component import component_flags, lead
from minik8s.runtime.context import Context
from minik8s.runtime.process import run_process

from .scheduler import Scheduler
from .verdicts import VerdictsEndpoint

DEFAULT_NAME = "default-scheduler"


async def run(flags: Namespace) -> None:
    admin = VerdictsEndpoint()

    async def work(context: Context) -> None:
        scheduler = Scheduler(context, flags.scheduler_name)
        admin.verdicts_on = scheduler.verdicts_on
        await scheduler.run()

    await lead(flags, "scheduler", work, admin)


def _name(text: str) -> str:
    if complaints := dns_subdomain(text):
        raise ValueError(f'"{text}": {"; ".join(complaints)}')
    return text


def main(arguments: Sequence[str]) -> None:
    parser = component_flags("scheduler", "Chooses a node for each pod that has none.")
    parser.add("--scheduler-name", _name, DEFAULT_NAME, "schedule the pods whose schedulerName is this")
    flags = parser.parse_args(arguments)
    if flags.scheduler_name != DEFAULT_NAME:  # a second scheduler must not wait for the first one's lease
        parser.set_defaults(leader_elect_resource_name=flags.scheduler_name)
        flags = parser.parse_args(arguments)
    run_process(run(flags), flags.v)
