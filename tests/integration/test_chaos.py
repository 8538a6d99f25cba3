"""Whatever goes wrong on the way, the cluster converges, and a rolling update keeps its bounds."""

import contextlib
import random

import httpx
import pytest

from minik8s.api.objects import controller_of, name_of, uid_of
from minik8s.api.pods import is_active, is_ready
from minik8s.api.resources import (
    DAEMON_SETS,
    DEPLOYMENTS,
    ENDPOINT_SLICES,
    PODS,
    REPLICA_SETS,
    SERVICE_ACCOUNTS,
    SERVICES,
    STATEFUL_SETS,
)
from tests.harness.manifests import pod_spec, workload
from tests.harness.waiting import eventually

COMPONENTS = ("apiserver", "controller-manager", "scheduler", "kubelet")
WRITES = ["create", "update", "patch", "delete"]
FAULTS = [
    fault | {"agent": "actor/"}  # the components' own requests
    for fault in (
        {"effect": "conflict", "verbs": ["update", "patch"], "probability": 0.15},
        {"effect": "error", "verbs": WRITES, "probability": 0.05},
        {"effect": "lost-reply", "verbs": WRITES, "probability": 0.05},
        {"effect": "delay", "seconds": 0.05, "probability": 0.1},
    )
]
REPLICAS, SURGE, UNAVAILABLE = 8, 2, 1


class Chaos:
    def __init__(self, stack, seed):
        self.stack, self.api, self.rng = stack, stack.api, random.Random(seed)
        self.changes, self.revision = [], 0
        stack.start_apiserver("--enable-fault-injection")
        stack.start_controller_manager("--speed=20", "--node-monitor-grace-period=10h")
        stack.start_scheduler("--speed=20")
        stack.start_kubelet("--nodes=3", "--speed=20", f"--root-dir={stack.folder}/kubelet")
        self.api.wait(SERVICE_ACCOUNTS, "default")

    def inject(self):
        self.api.ok("PUT", "/admin/faults", json=FAULTS, params={"seed": self.rng.randrange(1000)})

    def strike(self):
        match self.rng.choice(["drop", "drop", "expire", "expire", *COMPONENTS]):
            case "drop":
                self.api.ok("DELETE", "/admin/watches")
            case "expire":
                self.cut_history()
            case component:
                self.stack.stop(component)
                self.stack.start(component)
                self.stack.wait_ready()
                self.inject()

    def cut_history(self):
        """Writes are refused meanwhile, so that the record of changes has no gap."""
        self.api.ok(
            "PUT", "/admin/faults", json=[{"effect": "error", "verbs": WRITES, "resources": ["pods", "pods/status"]}]
        )
        eventually(lambda: not self.read_changes())
        self.api.ok("DELETE", "/admin/watches", params={"expired": True})
        self.inject()

    def read_changes(self):
        history = self.api.ok("GET", "/admin/history", params={"after": self.revision, "namespace": "default"})
        self.revision, new = history["revision"], [c for c in history["changes"] if c["resource"] == "pods"]
        self.changes += new
        return new

    def wait_for_progress(self):
        """Lets the components do something, if they have anything left to do."""
        with contextlib.suppress(AssertionError, httpx.TransportError):
            eventually(self.read_changes, timeout=0.5)

    def settle(self, name, replicas, image):
        def settled():
            pods = self.api.list(PODS, labelSelector=f"app={name}")
            assert [(is_ready(p), is_active(p), p["spec"]["containers"][0]["image"]) for p in pods] == [
                (True, True, image)
            ] * replicas
            return True

        eventually(settled, timeout=120)


@pytest.mark.sampled(1)
@pytest.mark.parametrize("seed", range(5))
def test_the_cluster_converges_within_its_bounds(stack, seed):
    chaos = Chaos(stack, seed)
    api, rng = chaos.api, chaos.rng
    strategy = {"rollingUpdate": {"maxSurge": SURGE, "maxUnavailable": UNAVAILABLE}}
    api.create(DEPLOYMENTS, workload("bounded", replicas=REPLICAS, strategy=strategy))
    chaos.settle("bounded", REPLICAS, "nginx:1.27")
    chaos.read_changes()
    steady_from = len(chaos.changes)

    chaos.inject()
    others = {"scaled": DEPLOYMENTS, "stateful": STATEFUL_SETS, "daemon": DAEMON_SETS, "doomed": DEPLOYMENTS}
    for name, resource in others.items():
        api.create(resource, workload(name))
    api.create(
        SERVICES, {"metadata": {"name": "scaled"}, "spec": {"selector": {"app": "scaled"}, "ports": [{"port": 80}]}}
    )
    for step in range(8):
        image, replicas = f"nginx:1.{20 + step}", rng.randint(1, 6)
        template = {"template": {"spec": pod_spec(image)}}
        api.patch(DEPLOYMENTS, "bounded", {"spec": template})
        for name, resource in others.items():
            api.patch(resource, name, {"spec": template | ({} if name == "daemon" else {"replicas": replicas})})
        for victim in api.list(PODS, labelSelector="app in (scaled,stateful,daemon)")[:1]:
            api.http.delete(api.path(PODS, name_of(victim)))
        chaos.wait_for_progress()
        chaos.strike()
        chaos.wait_for_progress()
    api.delete(DEPLOYMENTS, "doomed", propagationPolicy=rng.choice(["Background", "Foreground"]))

    # The faults stay on to the end.
    for name, count in {
        "bounded": REPLICAS,
        "scaled": replicas,
        "stateful": replicas,
        "daemon": 3,
        "doomed": 0,
    }.items():
        chaos.settle(name, count, image)
    api.wait(
        DEPLOYMENTS, "scaled", lambda d: d["status"].get("availableReplicas") == d["status"]["replicas"] == replicas
    )
    eventually(
        lambda: (
            sum(
                len(s["endpoints"] or ())
                for s in api.list(ENDPOINT_SLICES, labelSelector="kubernetes.io/service-name=scaled")
            )
            == replicas
        )
    )
    eventually(lambda: {controller_of(r)["name"] for r in api.list(REPLICA_SETS)} == {"bounded", "scaled"})
    addresses = [pod["status"]["podIP"] for pod in api.list(PODS)]
    assert len(set(addresses)) == len(addresses)
    assert not [name for name in COMPONENTS if "Traceback" in stack.log(name)]

    chaos.read_changes()
    pods = {}
    for index, change in enumerate(chaos.changes):
        if (pod := change["object"])["metadata"]["labels"]["app"] == "bounded":
            pods[uid_of(pod)] = pod if change["type"] != "DELETED" and is_active(pod) else None
        if index >= steady_from:
            active = list(filter(None, pods.values()))
            assert len(active) <= REPLICAS + SURGE, change["revision"]
            assert sum(map(is_ready, active)) >= REPLICAS - UNAVAILABLE, change["revision"]
