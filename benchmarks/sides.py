"""The two control planes under test. Both get their nodes from our kubelet, since the real one has none."""

import contextlib
import os
import time
from collections.abc import Iterator
from pathlib import Path

from minik8s.api.resources import NODES, SERVICE_ACCOUNTS
from tests.harness.cluster import Cluster
from tests.harness.stack import Stack
from tests.harness.supervised import Supervised
from tests.harness.waiting import eventually


class Side:
    cluster: Cluster
    start_seconds: float

    def pids(self) -> list[int]:
        raise NotImplementedError

    def restart(self) -> None:
        """Stops everything, and returns once objects are served again."""
        raise NotImplementedError

    def megabytes(self, measure: str = "Pss") -> float:
        """Proportional set size, so that shared pages count once. `Pss_Anon` leaves out mapped files."""
        rollups = (Path(f"/proc/{pid}/smaps_rollup").read_text() for pid in self.pids())
        return sum(int(rollup.split(f"\n{measure}:")[1].split()[0]) for rollup in rollups) / 1024

    def cpu_seconds(self) -> float:
        threads = (path for pid in self.pids() for path in Path(f"/proc/{pid}/task").glob("*/schedstat"))
        return sum(int(path.read_text().split()[0]) for path in threads) / 1e9


class Ours(Side):
    cluster: Supervised

    def pids(self) -> list[int]:
        return list(self.cluster.pids().values())

    def restart(self) -> None:
        self.cluster.minik8s("down")
        self.cluster.minik8s("up")


class Real(Side):
    """Its memory and CPU leave out the kubelet, and ours include it."""

    cluster: Stack

    def pids(self) -> list[int]:
        return [process.pid for name, process in self.cluster.processes.items() if name != "kubelet"]

    def restart(self) -> None:
        for name in list(self.cluster.processes):
            self.cluster.stop(name)
        for name in ("etcd", "apiserver"):
            self.cluster.start(name)
        self.cluster.wait_ready()


@contextlib.contextmanager
def ours(folder: Path, nodes: int) -> Iterator[Side]:
    side, began = Ours(), time.perf_counter()
    with Supervised(folder, f"--nodes={nodes}") as side.cluster:
        side.start_seconds = time.perf_counter() - began
        yield side


@contextlib.contextmanager
def real(folder: Path, nodes: int) -> Iterator[Side]:
    side = Real()
    with Stack(folder) as side.cluster:
        stack, began = side.cluster, time.perf_counter()
        stack.start_apiserver(real=True)
        stack.start_controller_manager("--cluster-cidr=10.240.0.0/12", real=True)
        stack.start_scheduler(real=True)
        stack.api.wait(SERVICE_ACCOUNTS, "default")
        side.start_seconds = time.perf_counter() - began
        stack.start_kubelet(f"--nodes={nodes}")
        eventually(lambda: sum(not node["spec"].get("taints") for node in stack.api.list(NODES)) == nodes, 300)
        yield side


def describe_machine() -> str:
    model = next((line for line in Path("/proc/cpuinfo").read_text().splitlines() if "model name" in line), ": unknown")
    return f"{os.cpu_count()} cores of {model.partition(': ')[2]}"
