"""Churns a cluster, and fails if memory, data or logs keep growing: `python -m benchmarks.soak [MINUTES]`."""

import itertools
import sys
import tempfile
import time
from pathlib import Path

from minik8s.api.resources import CONFIG_MAPS, DEPLOYMENTS, JOBS, NAMESPACES, SERVICES
from tests.harness.api import Api
from tests.harness.manifests import pod_spec, workload

from . import sides
from .workloads import is_rolled_out

SAMPLES, TOLERATED_GROWTH = 10, 1.1


def churn(cluster_api: Api, number: int) -> None:
    """One namespace's life: a rollout behind a Service, a Job that logs, a pod that crashes, and the clean-up."""
    api = cluster_api.within(f"churn-{number}")
    api.create(NAMESPACES, {"metadata": {"name": api.namespace}})
    api.create(CONFIG_MAPS, {"metadata": {"name": "data"}, "data": {"k": "v" * 20_000}})
    api.create(SERVICES, {"metadata": {"name": "web"}, "spec": {"selector": {"app": "web"}, "ports": [{"port": 80}]}})
    api.create(DEPLOYMENTS, workload("web", replicas=10))
    api.create(DEPLOYMENTS, workload("crashing", {"image": "busybox"}))
    task = {"name": "task", "image": "busybox", "command": ["seq", "1000"]}
    template = {"spec": pod_spec(containers=[task], restartPolicy="Never")}
    api.create(JOBS, {"metadata": {"name": "job"}, "spec": {"template": template}})
    api.wait(DEPLOYMENTS, "web", is_rolled_out)
    api.patch(DEPLOYMENTS, "web", {"spec": {"template": {"spec": pod_spec("nginx:1.28")}}})
    api.wait(DEPLOYMENTS, "web", is_rolled_out)
    api.delete(NAMESPACES, api.namespace)
    api.wait_gone(NAMESPACES, api.namespace)


def megabytes_in(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 2**20


def main(minutes: float) -> None:
    print("| Minute | Namespaces | Revision | Memory, MB | Data, MB | Logs, MB |\n" + "|---" * 6 + "|")
    with tempfile.TemporaryDirectory() as folder, sides.ours(Path(folder), 5) as side:
        api, home, began = side.cluster.api, Path(folder) / "state", time.monotonic()
        numbers, samples = itertools.count(1), []
        for sample in range(1, SAMPLES + 1):
            for number in numbers:
                churn(api, number)
                time.sleep(max(began + number - time.monotonic(), 0))  # one a second
                if time.monotonic() - began >= 60 * minutes * sample / SAMPLES:
                    break
            memory = side.megabytes("Pss_Anon")  # the share of a library changes as other programs come and go
            samples.append((memory, megabytes_in(home / "data"), megabytes_in(home / "logs")))
            revision = api.ok("GET", api.path(NAMESPACES))["metadata"]["resourceVersion"]
            figures = " | ".join(f"{figure:.1f}" for figure in samples[-1])
            print(f"| {minutes * sample / SAMPLES:g} | {number} | {revision} | {figures} |", flush=True)
    for name, figures in zip(("memory", "data", "logs"), zip(*samples, strict=True), strict=True):
        if figures[-1] > max(figures[: SAMPLES * 2 // 3]) * TOLERATED_GROWTH + 1:
            sys.exit(f"{name} is still growing")


main(float(sys.argv[1]) if sys.argv[1:] else 20)
