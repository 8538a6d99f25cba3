"""The kubelet process: many simulated nodes on one connection to the API server."""

from argparse import Namespace
from collections.abc import Sequence
from functools import cache, partial

from minik8s.runtime.client import Client
from minik8s.runtime.clock import Clock
from minik8s.runtime.component import serving_diagnostics, wait_for_apiserver
from minik8s.runtime.context import open_context
from minik8s.runtime.kubeconfig import load_kubeconfig
from minik8s.runtime.orders import Mailbox
from minik8s.runtime.process import run_process, run_together

from .admin import admin_app
from .images.catalogue import Catalogue
from .inspection import Inspector
from .machines.control_plane import ControlPlane
from .machines.mirrors import MirrorLoop
from .machines.node import Fleet
from .network.fabric import Network
from .nodes.heartbeats import Heartbeats
from .nodes.hosts import Hosts
from .nodes.machine import CONTROL_PLANE, Machine
from .nodes.status import NodeStatusLoop
from .options import kubelet_flags, machines_of
from .pods.loop import PodLoop
from .pods.runtime import Runtime
from .pods.sandbox import Sandboxes
from .restore import NodeFiles, RootDir, using_root_dir, work_in_each_epoch
from .server.app import kubelet_app
from .server.registration import stay_registered
from .volumes.disks import Disks
from .volumes.storage import Storage


async def run(flags: Namespace, machines: Sequence[Machine]) -> None:
    async with Client.connect(load_kubeconfig(flags.kubeconfig), "kubelet") as client:
        await work_in_each_epoch(client, flags.root_dir, partial(work, flags, machines))


async def work(flags: Namespace, machines: Sequence[Machine], root: RootDir, client: Client) -> None:
    """All of this ends, and begins again, when the cluster is restored from a snapshot."""
    with using_root_dir(flags.root_dir):
        hosts = Hosts(machines, client, flags.root_dir)
        disks = Disks(flags.root_dir and flags.root_dir / "disks")
    sandboxes, storage, files = Sandboxes(), Storage(disks), NodeFiles(root, disks)
    clock = Clock(flags.speed)
    inspector = Inspector(hosts, sandboxes, clock)
    fleet = Fleet(hosts, storage, sandboxes, clock)
    app = kubelet_app(admin_app(fleet, files, inspector), fleet)
    async with open_context(client, clock) as context, serving_diagnostics(flags, app):
        fleet.network = cache(partial(Network, context))
        context.tasks.create_task(fleet.run())
        context.tasks.create_task(disks.run())
        if flags.control_plane_dir and (node := fleet.get(CONTROL_PLANE)):
            fleet.control_plane = ControlPlane(node, Mailbox(flags.control_plane_dir))
            context.tasks.create_task(fleet.control_plane.run())
        await wait_for_apiserver(client)
        network = inspector.network = fleet.network()
        pods = files.pods = PodLoop(Runtime(context, network, Catalogue(flags.image_dir), storage), hosts, sandboxes)
        parts = Heartbeats(context, hosts), NodeStatusLoop(context, hosts), pods, MirrorLoop(context, fleet)
        await run_together(stay_registered(client, hosts, flags.secure_port), *(part.run() for part in parts))


def main(arguments: Sequence[str]) -> None:
    parser = kubelet_flags()
    flags = parser.parse_args(arguments)
    try:
        machines = machines_of(flags)
    except ValueError as error:
        parser.error(str(error))
    run_process(run(flags, machines), flags.v)
