"""How long each command takes on a running cluster, start-up included: `python -m benchmarks.commands`."""

import statistics
import tempfile
import time
from pathlib import Path

from tests.harness.supervised import Supervised

COMMANDS = [
    "kubeconfig",
    "--help",
    "status",
    "logs scheduler",
    "metrics scheduler",
    "trace deploy/coredns -n kube-system",
    "why deploy/coredns -n kube-system",
    "ssh node01 -- true",
    "snapshot list",
    "lab list",
]

with tempfile.TemporaryDirectory() as folder, Supervised(Path(folder)) as cluster:
    print("\n| Command | Median of 5, s |\n|---|---|")
    for command in COMMANDS:
        times = []
        for _ in range(5):
            began = time.perf_counter()
            cluster.attempt(*command.split())
            times.append(time.perf_counter() - began)
        print(f"| `minik8s {command}` | {statistics.median(times):.2f} |")
