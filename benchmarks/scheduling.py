"""The scheduler's CPU time per pod, without its requests: `python -m benchmarks.scheduling`."""

import asyncio
import time

from minik8s.api.nodes import LABEL_ZONE
from minik8s.api.resources import REPLICA_SETS
from minik8s.runtime.informer import Cache
from minik8s.scheduler.cache import Cluster
from minik8s.scheduler.observer import Observer
from minik8s.scheduler.placement import Attempt
from minik8s.scheduler.queue import SchedulingQueue
from tests.harness.scheduling import apart, container, node, pod_term, spread

LABELS = {"app": "web"}
OWNER = {"metadata": {"namespace": "default", "name": "web"}, "spec": {"selector": {"matchLabels": LABELS}}}
CASES = [
    ("plain", 40, 4000, {}),
    ("plain", 1000, 15000, {}),
    ("spread over zones", 1000, 2000, {"topologySpreadConstraints": [spread("web", LABEL_ZONE)]}),
    ("anti-affinity", 1000, 1000, {"affinity": apart(pod_term("web"))}),
]


def replica(name, spec):
    owners = [{"kind": "ReplicaSet", "name": "web", "controller": True}]
    metadata = {"namespace": "default", "name": name, "uid": name, "labels": LABELS, "ownerReferences": owners}
    spec = spec | {"schedulerName": "ours", "containers": [container(cpu="10m", memory="16Mi")]}
    return {"metadata": metadata, "spec": spec, "status": {}}


async def milliseconds_per_pod(nodes, pods, spec):
    """For the first half of the pods, and for the second."""
    cluster, queue = Cluster(lambda kind: Cache([OWNER] if kind == REPLICA_SETS else [])), SchedulingQueue()
    observer, halves = Observer("ours", cluster, queue), []
    for number in range(nodes):
        zone = {LABEL_ZONE: f"zone{number % 3}"} if "topologySpreadConstraints" in spec else {}
        observer.node_changed(None, node(f"node{number}", zone))
    for half in "ab":
        began = time.process_time()
        for number in range(pods // 2):
            observer.pod_changed(None, pod := replica(f"{half}{number}", spec))
            chosen = Attempt((entry := await queue.pop()).info, cluster).best_node().name
            cluster.place(entry.info, chosen)
            observer.pod_changed(pod, pod | {"spec": pod["spec"] | {"nodeName": chosen}})
        halves.append((time.process_time() - began) * 2000 / pods)
    return halves


if __name__ == "__main__":
    for title, nodes, pods, spec in CASES:
        first, second = asyncio.run(milliseconds_per_pod(nodes, pods, spec))
        print(f"{title}, {nodes} nodes, {pods} pods: {first:.2f} ms, then {second:.2f} ms")
