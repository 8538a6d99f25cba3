"""A cluster network without a cluster: the test fills the caches, and starts programs in pods of its own making."""

import asyncio
import itertools
from types import SimpleNamespace

from minik8s.api import resources
from minik8s.api.objects import key_of
from minik8s.kubelet_fake.network.fabric import Network
from minik8s.runtime.clock import Clock
from minik8s.runtime.informer import Informer
from tests.harness.machine import Machine

DNS = "10.96.0.10"
COREFILE = ".:53 {\n  kubernetes cluster.local in-addr.arpa\n  forward . /etc/resolv.conf\n  reload\n}\n"
NODES = {"node01": "172.30.1.3", "node02": "172.30.1.4"}


class Caches(dict):
    def get(self, resource, field_selector="", while_served=False):
        if resource not in self:
            self[resource] = Informer(None, resource)
            self[resource].synced.set()
        return self[resource]

    running = get


class Lan:
    """Has two nodes. Mark a test `looptime`, and its time-outs take no time."""

    def __init__(self):
        self.caches, self.clock = Caches(), Clock(now=asyncio.get_running_loop().time)
        self.network = Network(SimpleNamespace(informers=self.caches, clock=self.clock))
        self.machines, self._numbers = [], itertools.count(20)
        self.nodes = {name: self.machine(self.network.node_interface(name, ip), name) for name, ip in NODES.items()}
        for name, address in NODES.items():
            self.put(resources.NODES, name, "", status={"addresses": [{"type": "InternalIP", "address": address}]})

    def put(self, resource, name, namespace="default", metadata=None, **fields):
        metadata = {"name": name, "namespace": namespace, "uid": f"{namespace}/{name}", "creationTimestamp": ""} | (
            metadata or {}
        )
        obj = {"kind": resource.kind, "metadata": metadata, **fields}
        self.caches.get(resource).store(key_of(obj), obj)
        return obj

    def remove(self, resource, obj):
        self.caches.get(resource).store(key_of(obj), None)

    def pod(self, name, labels=None, namespace="default", node="node01", files=None, spec=None, **options):
        address = f"10.244.0.{next(self._numbers)}"
        self.put(resources.NAMESPACES, namespace, "", {"labels": {"kubernetes.io/metadata.name": namespace}})
        spec = {"nodeName": node, "containers": []} | (spec or {})
        pod = self.put(resources.PODS, name, namespace, {"labels": labels}, spec=spec, status={"podIP": address})
        search = f"search {namespace}.svc.cluster.local svc.cluster.local cluster.local"
        files = {"/etc/resolv.conf": f"{search}\nnameserver {DNS}\noptions ndots:5\n"} | (files or {})
        machine = self.machine(self.network.attach(pod, address, node), name, files, **options)
        machine.pod = pod
        return machine

    def machine(self, interface, name, files=None, **options):
        machine = Machine(files, network=interface, clock=self.clock, hostname=name, **options)
        machine.address = interface.address
        self.machines.append(machine)
        return machine

    async def serve(self, machine, *argv):
        """Starts a server, and gives it the time to listen."""
        running = machine.start(*argv, init=not machine.namespace.processes)
        await asyncio.sleep(0.1)
        return running

    async def echo(self, name, labels=None, **options):
        """A pod that answers with its name on port 5678."""
        machine = self.pod(name, labels, **options)
        await self.serve(machine, "http-echo", f"-text={name}")
        return machine

    def service(self, name, pods=(), namespace="default", port=80, target=5678, protocols=("TCP",), **spec):
        """Each of `pods` is a machine, or a machine with more fields for its endpoint."""
        node_port = {"nodePort": spec.pop("nodePort")} if "nodePort" in spec else {}
        names = [{"name": protocol.lower(), "protocol": protocol} for protocol in protocols]
        spec = {
            "clusterIP": f"10.96.1.{next(self._numbers)}",
            "ports": [n | {"port": port} | node_port for n in names],
        } | spec
        endpoints = [
            {"addresses": [pod.address], "nodeName": pod.pod["spec"]["nodeName"]} | more
            for pod, more in (entry if isinstance(entry, tuple) else (entry, {}) for entry in pods)
        ]
        backends = {"addressType": "IPv4", "endpoints": endpoints, "ports": [n | {"port": target} for n in names]}
        self.put(
            resources.ENDPOINT_SLICES, name, namespace, {"labels": {"kubernetes.io/service-name": name}}, **backends
        )
        return self.put(resources.SERVICES, name, namespace, spec=spec)

    def policy(self, name, namespace="default", **spec):
        types = [direction for direction in ("Ingress", "Egress") if direction.lower() in spec]
        return self.put(resources.NETWORK_POLICIES, name, namespace, spec={"policyTypes": types} | spec)

    async def start_dns(self, corefile=COREFILE):
        pod = self.pod("coredns", {"k8s-app": "kube-dns"}, "kube-system", files={"/Corefile": corefile})
        self.service("kube-dns", [pod], "kube-system", 53, 53, ("UDP", "TCP"), clusterIP=DNS)
        return pod, await self.serve(pod, "coredns", "-conf", "/Corefile")
