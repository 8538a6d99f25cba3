"""The workloads. Each group runs on a new cluster, and yields rows of a name and a figure; lower is better."""

import asyncio
import statistics
import time
from collections.abc import AsyncIterator, Awaitable
from typing import Any

import yaml

from minik8s.api.objects import Object, dig
from minik8s.api.resources import (
    CONFIG_MAPS,
    CUSTOM_RESOURCE_DEFINITIONS,
    DEPLOYMENTS,
    JOBS,
    NAMESPACES,
    PODS,
    SECRETS,
    SERVICE_ACCOUNTS,
    STATEFUL_SETS,
    Resource,
)
from tests.fuzz.corpus import as_protobuf
from tests.harness.manifests import workload

from .load import Channel, Load
from .sides import Side

Rows = AsyncIterator[tuple[str, float]]
WIDGETS = Resource("bench.example.com", "v1", "widgets", "Widget")
MERGE, STRATEGIC, APPLY = "merge-patch+json", "strategic-merge-patch+json", "apply-patch+yaml"
JSON_PATCH = "json-patch+json"
CONTAINER = {
    "name": "web",
    "image": "nginx:1.27",
    "ports": [{"containerPort": 80}],
    "env": [{"name": "A", "value": "b"}],
}
SPEC: Object = {"containers": [CONTAINER | {"resources": {"requests": {"cpu": "10m"}}}]}


def at(resource: Resource, name: str = "", namespace: str = "default") -> str:
    return resource.path(namespace, name)


def named(resource: Resource, name: str, **fields: Any) -> Object:
    return {"apiVersion": resource.api_version, "kind": resource.kind, "metadata": {"name": name}, **fields}


def unscheduled_pod(i: int) -> Object:
    return {"metadata": {"name": f"p{i}", "labels": {"shard": str(i % 50)}}, "spec": SPEC | {"schedulerName": "none"}}


async def seconds(*steps: Awaitable[object]) -> float:
    began = time.perf_counter()
    for step in steps:
        await step
    return time.perf_counter() - began


async def footprint(side: Side, load: Load) -> Rows:
    yield "start, s", side.start_seconds
    await asyncio.sleep(5)
    before = side.cpu_seconds()
    await asyncio.sleep(10)
    yield "CPU while idle for 10 s, s", side.cpu_seconds() - before
    yield "memory when idle, MB", side.megabytes()


async def api(side: Side, load: Load) -> Rows:
    def config(name: str, size: int = 700) -> Object:
        return named(CONFIG_MAPS, name, data={"k": "v" * size})

    maps, pods, label = at(CONFIG_MAPS), at(PODS), {"metadata": {"labels": {"seen": "yes"}}}
    yield "create 3,000 ConfigMaps, s", await load.timed(3000, lambda c, i: c.ask("POST", maps, config(f"c{i}")))
    yield "create 300 one by one, s", await load.timed(300, lambda c, i: c.ask("POST", maps, config(f"s{i}")), 1)
    yield (
        "update 3,000 ConfigMaps, s",
        await load.timed(3000, lambda c, i: c.ask("PUT", f"{maps}/c{i}", config(f"c{i}", 9))),
    )
    yield "delete 3,000 ConfigMaps, s", await load.timed(3000, lambda c, i: c.ask("DELETE", f"{maps}/c{i}"))
    yield "create 2,000 pods, s", await load.timed(2000, lambda c, i: c.ask("POST", pods, unscheduled_pod(i)))
    yield "get 4,000 pods, s", await load.timed(4000, lambda c, i: c.ask("GET", f"{pods}/p{i % 2000}"))
    yield "patch 1,000 pods, s", await load.timed(1000, lambda c, i: c.ask("PATCH", f"{pods}/p{i}", label, STRATEGIC))
    listing = f"{pods}?resourceVersion=0"
    yield "list 2,000 pods 5 times, s", await load.timed(5, lambda c, i: c.ask("GET", listing), 1)
    yield (
        "list by label 200 times, s",
        await load.timed(200, lambda c, i: c.ask("GET", f"{listing}&labelSelector=shard={i % 50}"), 1),
    )
    table = await load.channel(accept="application/json;as=Table;v=v1;g=meta.k8s.io")
    yield "list them as a Table 5 times, s", await load.timed(5, lambda c, i: table.ask("GET", pods), 1)
    yield "kubectl get of 2,000 pods, s", await seconds(asyncio.to_thread(side.cluster.kubectl, "get", "pods"))

    watchers = [await load.channel() for _ in range(100)]
    streams = [w.send("GET", f"{at(SECRETS)}?watch=1&resourceVersion=0", lines=300) for w in watchers]
    await asyncio.gather(*(watcher.started.wait() for watcher in watchers))
    writes = load.timed(300, lambda c, i: c.ask("POST", at(SECRETS), named(SECRETS, f"w{i}")), 8)
    yield "300 writes to 100 watchers, s", await seconds(writes, *streams)


async def objects(side: Side, load: Load) -> Rows:
    def apply(channel: Channel, i: int, image: str) -> Awaitable[bytes]:
        pod = {"containers": [CONTAINER | {"image": image}]}
        body = named(DEPLOYMENTS, "") | workload(f"d{i}", pod, replicas=0, paused=True)
        return channel.ask("PATCH", f"{at(DEPLOYMENTS, f'd{i}')}?fieldManager=bench", body, APPLY)

    yield "apply 500 new Deployments, s", await load.timed(500, lambda c, i: apply(c, i, "nginx:1.27"))
    yield "apply a change to them, s", await load.timed(500, lambda c, i: apply(c, i, "nginx:1.28"))

    ports = {"type": "array", "maxItems": 9, "items": {"type": "integer", "minimum": 1}}
    properties = {
        "size": {"type": "integer", "default": 1},
        "name": {"type": "string", "pattern": "^w"},
        "ports": ports,
    }
    spec = {"type": "object", "properties": properties, "x-kubernetes-validations": [{"rule": "self.size < 10"}]}
    version = {
        "name": "v1",
        "served": True,
        "storage": True,
        "schema": {"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}},
    }
    names = {"plural": WIDGETS.plural, "kind": WIDGETS.kind}
    definition = {"group": WIDGETS.group, "scope": "Namespaced", "names": names, "versions": [version]}
    control = await load.channel()
    await control.ask(
        "POST", at(CUSTOM_RESOURCE_DEFINITIONS), named(CUSTOM_RESOURCE_DEFINITIONS, str(WIDGETS), spec=definition)
    )
    await load.until(at(WIDGETS), bool)

    def widget(channel: Channel, i: int) -> Awaitable[bytes]:
        return channel.ask("POST", at(WIDGETS), named(WIDGETS, f"w{i}", spec={"name": f"w{i}", "ports": [80, 443]}))

    await widget(control, -1)  # the real server holds back the first writes to a new kind
    await asyncio.sleep(5)
    yield "create 2,000 custom objects, s", await load.timed(2000, widget)

    data = {f"k{i}": "v" * 5000 for i in range(100)}
    large = at(CONFIG_MAPS)
    yield (
        "create 100 objects of 500 kB, s",
        await load.timed(100, lambda c, i: c.ask("POST", large, named(CONFIG_MAPS, f"l{i}", data=data)), 8),
    )
    yield "get them 5 times, s", await load.timed(500, lambda c, i: c.ask("GET", f"{large}/l{i % 100}"), 8)
    await load.timed(5000, lambda c, i: c.ask("POST", at(PODS), unscheduled_pod(i)))
    load.close()
    yield "restart with these and 5,000 pods, s", await seconds(asyncio.to_thread(side.restart))


async def formats(side: Side, load: Load) -> Rows:
    pods, protobuf = at(PODS), "vnd.kubernetes.protobuf"
    encoded = [as_protobuf(PODS, unscheduled_pod(i)) for i in range(1000)]
    yield (
        "create 1,000 pods as protobuf, s",
        await load.timed(1000, lambda c, i: c.ask("POST", pods, encoded[i], protobuf)),
    )
    label = [{"op": "add", "path": "/metadata/labels/seen", "value": "yes"}]
    yield "JSON patch them, s", await load.timed(1000, lambda c, i: c.ask("PATCH", f"{pods}/p{i}", label, JSON_PATCH))
    as_yaml = await load.channel(accept="application/yaml")
    yield "list them as YAML, s", await seconds(as_yaml.ask("GET", pods))
    by_node = f"{pods}?resourceVersion=0&fieldSelector=spec.nodeName="
    yield "list by field 200 times, s", await load.timed(200, lambda c, i: c.ask("GET", f"{by_node}n{i}"), 1)
    yield "delete them as a collection, s", await seconds((await load.channel()).ask("DELETE", pods))
    token = f"{at(SERVICE_ACCOUNTS, 'default')}/token"
    yield "request 3,000 tokens, s", await load.timed(3000, lambda c, i: c.ask("POST", token, {"spec": {}}))
    manifest = yaml.dump_all(named(DEPLOYMENTS, "") | workload(f"d{i}", SPEC, replicas=0) for i in range(100))
    applying = asyncio.to_thread(side.cluster.kubectl, "apply", "--filename=-", stdin=manifest)
    yield "kubectl apply of 100 Deployments, s", await seconds(applying)


def is_rolled_out(deployment: Object | None) -> bool:
    if not deployment or dig(deployment, "status", "observedGeneration") != deployment["metadata"]["generation"]:
        return False
    counts = {deployment["status"].get(count) for count in ("replicas", "updatedReplicas", "readyReplicas")}
    return counts == {deployment["spec"]["replicas"]}


async def deploy(load: Load, name: str, replicas: int, spec: Object = SPEC) -> float:
    channel = await load.channel()
    creation = channel.ask("POST", at(DEPLOYMENTS), workload(name, spec, replicas=replicas))
    return await seconds(
        creation, load.until(at(DEPLOYMENTS, name), is_rolled_out, 0.003 if replicas < 10 else 0.03, channel)
    )


async def pods(side: Side, load: Load) -> Rows:
    yield "3 replicas Ready, s", statistics.median([await deploy(load, f"small{i}", 3) for i in range(7)])
    yield "1,500 replicas Ready, s", await deploy(load, "big", 1500)
    yield "memory with 1,500 pods, MB", side.megabytes()
    await deploy(load, "rolling", 200)
    change = {"spec": {"template": {"spec": {"containers": [{"name": "web", "image": "nginx:1.28"}]}}}}
    update = (await load.channel()).ask("PATCH", at(DEPLOYMENTS, "rolling"), change, STRATEGIC)
    yield "roll 200 replicas, s", await seconds(update, load.until(at(DEPLOYMENTS, "rolling"), is_rolled_out, 0.03))


async def controllers(side: Side, load: Load) -> Rows:
    control = await load.channel()

    async def small(channel: Channel, i: int) -> None:
        await channel.ask("POST", at(DEPLOYMENTS), workload(f"d{i}", SPEC, replicas=2))

    checks = (load.until(at(DEPLOYMENTS, f"d{i}"), is_rolled_out, channel=control) for i in range(200))
    yield "200 Deployments of 2 Ready, s", await seconds(load.timed(200, small), *checks)

    term = {"topologyKey": "kubernetes.io/hostname", "labelSelector": {"matchLabels": {"app": "apart"}}}
    apart = {
        "podAntiAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 9, "podAffinityTerm": term}]}
    }
    yield "500 pods with anti-affinity Ready, s", await deploy(load, "apart", 500, SPEC | {"affinity": apart})

    task = {"restartPolicy": "Never", "containers": [{"name": "task", "image": "busybox", "command": ["true"]}]}
    job = named(JOBS, "job", spec={"completions": 300, "parallelism": 100, "template": {"spec": task}})
    done = load.until(at(JOBS, "job"), lambda job: job["status"].get("completionTime"))
    yield "a Job of 300 completions, s", await seconds(control.ask("POST", at(JOBS), job), done)

    ordered = control.ask("POST", at(STATEFUL_SETS), workload("ordered", SPEC, replicas=50))
    done = load.until(at(STATEFUL_SETS, "ordered"), lambda ordered: ordered["status"].get("readyReplicas") == 50)
    yield "a StatefulSet of 50 Ready, s", await seconds(ordered, done)

    done = load.until(f"{at(PODS)}?labelSelector=app=apart&limit=1", lambda pods: not pods["items"], 0.05)
    yield "delete a Deployment of 500, s", await seconds(control.ask("DELETE", at(DEPLOYMENTS, "apart")), done)

    await control.ask("POST", at(NAMESPACES), named(NAMESPACES, "doomed"))
    await load.timed(500, lambda c, i: c.ask("POST", at(CONFIG_MAPS, namespace="doomed"), named(CONFIG_MAPS, f"c{i}")))
    gone = load.until(at(NAMESPACES, "doomed"), lambda namespace: namespace is None)
    yield "delete a namespace of 500 objects, s", await seconds(control.ask("DELETE", at(NAMESPACES, "doomed")), gone)


# Each group, with the number of nodes that it needs.
GROUPS = {
    "footprint": (footprint, 2),
    "api": (api, 2),
    "objects": (objects, 2),
    "formats": (formats, 2),
    "pods": (pods, 40),
    "controllers": (controllers, 40),
}
