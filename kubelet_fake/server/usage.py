"""What pods and nodes use, worked out when someone asks."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from minik8s.api.objects import Object, key_of, namespace_of
from minik8s.api.times import timestamp
from minik8s.runtime.clock import Clock

from ..nodes.hosts import Hosts
from ..pods.sandbox import Sandbox
from ..system.cpu import LONGEST_WINDOW
from ..system.process import Namespace

MEBIBYTE = 1024 * 1024
PER_PROCESS = MEBIBYTE // 4


class Usage(NamedTuple):
    cores: float
    memory: int

    def quantities(self) -> Object:
        nanocores = round(self.cores * 1e9)
        return {"cpu": f"{nanocores}n" if nanocores else "0", "memory": f"{self.memory // 1024}Ki"}


IDLE_NODE = Usage(0.025, 600 * MEBIBYTE)
"""The operating system, the kubelet and the container runtime."""


class Meter:
    def __init__(self, clock: Clock) -> None:
        self._window = min(max(round(clock.wall(LONGEST_WINDOW)), 1), LONGEST_WINDOW)
        self._period = {"timestamp": timestamp(clock.now()), "window": f"{self._window}s"}

    def pods(self, sandboxes: Iterable[Sandbox], namespace: str) -> Object:
        """By key. A pod in which nothing runs has no figures."""
        report = {}
        for sandbox in sandboxes:
            if sandbox.host.running and namespace in ("", namespace_of(sandbox.pod)):
                containers = [{"name": name, "usage": usage.quantities()} for name, usage in self._containers(sandbox)]
                if containers:
                    report[str(key_of(sandbox.pod))] = self._period | {"containers": containers}
        return report

    def nodes(self, sandboxes: Iterable[Sandbox], hosts: Hosts) -> Object:
        totals = {host.name: IDLE_NODE for host in hosts if host.running}
        for sandbox in sandboxes:
            for _, usage in self._containers(sandbox) if sandbox.host.running else ():
                total = totals[sandbox.host.name]
                totals[sandbox.host.name] = Usage(total.cores + usage.cores, total.memory + usage.memory)
        return {name: self._period | {"usage": usage.quantities()} for name, usage in totals.items()}

    def _containers(self, sandbox: Sandbox) -> Iterator[tuple[str, Usage]]:
        for name, container in sandbox.containers.items():
            if container.running:
                yield name, self._usage(container.running.namespace)

    def _usage(self, namespace: Namespace) -> Usage:
        memory = namespace.memory + PER_PROCESS * len(namespace.processes)
        return Usage(namespace.cpu.rate(self._window), min(memory, namespace.memory_limit or memory))
