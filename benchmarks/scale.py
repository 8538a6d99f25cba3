"""minik8s at one size and at ten times that: `python -m benchmarks.scale`. Time and memory should grow no faster."""

import asyncio
import tempfile
from pathlib import Path

import uvloop

from minik8s.api.objects import Object
from minik8s.api.resources import EVENTS
from minik8s.runtime.kubeconfig import load_kubeconfig

from . import sides
from .load import Load
from .workloads import SPEC, deploy, seconds

SLEEPER: Object = {"containers": [{"name": "idle", "image": "busybox", "command": ["sleep", "1000000"]}]}
# Nodes, pods, and what the pods run.
SIZES = [(100, 1500, "nginx", SPEC), (1000, 15_000, "nginx", SPEC), (50, 5000, "sleep", SLEEPER)]


async def cpu_share(side: sides.Side, period: float) -> float:
    before = side.cpu_seconds()
    await asyncio.sleep(period)
    return (side.cpu_seconds() - before) / period


async def measure(side: sides.Side, pods: int, spec: Object) -> list[str]:
    load, slowest, cpu_before = Load(load_kubeconfig(side.cluster.kubeconfig)), 0.0, side.cpu_seconds()
    rollout = asyncio.create_task(deploy(load, "big", pods, spec))
    while not rollout.done():
        slowest = max(slowest, await seconds(asyncio.to_thread(side.cluster.kubectl, "get", "deployments")))
        await asyncio.wait([rollout], timeout=1)
    load.close()
    while await cpu_share(side, 2) > 0.5:  # events are still being sent
        pass
    cpu = side.cpu_seconds() - cpu_before
    idle = await cpu_share(side, 10)
    memory = side.megabytes()
    # In pages, kubectl would hold itself to five requests a second.
    listing = await seconds(asyncio.to_thread(side.cluster.kubectl, "get", "pods", "--chunk-size=0"))
    lost = len(side.cluster.api.list(EVENTS, fieldSelector="reason=NodeNotReady"))
    times = (f"{figure:.2f} s" for figure in (side.start_seconds, rollout.result(), cpu, slowest, listing))
    return [*times, f"{memory:.0f} MB", f"{idle:.1%}", str(lost)]


def main() -> None:
    print(f"One run on {sides.describe_machine()}\n")
    print("| Nodes | Pods | `up` | All Ready | CPU in all | Slowest `get deployments` meanwhile |", end=" ")
    print("`get pods` | Memory | CPU afterwards | NodeNotReady |")
    print("|---" * 10 + "|")
    for nodes, pods, program, spec in SIZES:
        with tempfile.TemporaryDirectory() as folder, sides.ours(Path(folder), nodes) as side:
            print(
                f"| {nodes:,} | {pods:,} {program} |",
                " | ".join(uvloop.run(measure(side, pods, spec))),
                "|",
                flush=True,
            )


main()
