import asyncio

import pytest

from minik8s.kubelet_fake.images.devices import DEVICES
from minik8s.kubelet_fake.nodes.machine import Machine as Hardware
from minik8s.kubelet_fake.pods.procfs import Proc
from minik8s.kubelet_fake.system.files import Mount
from minik8s.kubelet_fake.system.inodes import Device, Link
from tests.harness.fuzzing import Fuzzer
from tests.harness.network import Lan
from tests.unit.commands.test_transcripts import FILES


@pytest.fixture
def fuzzer(request, caplog):
    return Fuzzer(request, caplog)


@pytest.fixture
async def lan():
    """With a name server, and a Service `web` that answers on port 80."""
    lan = Lan()
    with asyncio.get_running_loop().looptime_enabled():  # the marker covers only the test itself
        await lan.start_dns()
        lan.service("web", [await lan.echo("web")])
    yield lan
    for machine in lan.machines:
        machine.namespace.kill_all()
    await asyncio.sleep(0)


@pytest.fixture
def new_container(lan):
    """Makes one with some files, the devices and /proc. They all have one address, and run one after another."""
    pod = lan.pod("box")
    files = {f"/work/{path}": text for path, text in FILES.items()} | {"/etc/resolv.conf": pod.read("/etc/resolv.conf")}

    def new_container():
        machine = lan.machine(pod.namespace.network, "box", files, cwd="/work")
        machine.files.create("d/link", Link("a.txt"))
        for name in DEVICES.keys() - {"null"}:
            machine.files.create(f"/dev/{name}", Device(DEVICES[name]))
        for folder in ("/run", "/var/cache/nginx"):
            machine.files.make_directories(folder)
        machine.files.system.mounts["/proc"] = Mount(Proc(Hardware(1), machine.namespace), read_only=True)
        return machine

    return new_container
