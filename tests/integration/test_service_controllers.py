"""The network and storage controllers under conditions that a shared cluster cannot offer."""

import pytest

from minik8s.api.objects import annotations_of, dig, name_of, version_of
from minik8s.api.resources import (
    CONFIG_MAPS,
    DEPLOYMENTS,
    ENDPOINT_SLICES,
    ENDPOINTS,
    EVENTS,
    PERSISTENT_VOLUME_CLAIMS,
    PERSISTENT_VOLUMES,
    SERVICES,
)
from tests.harness.manifests import workload
from tests.harness.waiting import eventually


def service(name, **spec):
    return {"metadata": {"name": name}, "spec": {"selector": {"app": "web"}, "ports": [{"port": 80}], **spec}}


def claim(name):
    spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    return {"metadata": {"name": name}, "spec": spec}


def address(api, name):
    return api.wait(SERVICES, name, lambda s: dig(s, "status", "loadBalancer", "ingress"))["status"]["loadBalancer"]


def endpoint_counts(api):
    slices = api.list(ENDPOINT_SLICES, labelSelector="kubernetes.io/service-name=web")
    return [sum(endpoint["conditions"]["ready"] for endpoint in slice_["endpoints"] or ()) for slice_ in slices]


def start_cluster(stack, nodes, *manager_flags):
    stack.start_apiserver()
    stack.start_controller_manager(*manager_flags)
    stack.start_scheduler()
    stack.start_kubelet(f"--nodes={nodes}")
    return stack.api


def test_a_restarted_manager_rewrites_nothing_and_remembers_its_pool(stack):
    api = start_cluster(stack, 1, "--load-balancer-ip-range=192.0.2.0/30")
    api.create(DEPLOYMENTS, workload("web", replicas=2))
    api.create(PERSISTENT_VOLUME_CLAIMS, claim("data"))
    for name in ("web", "second"):
        api.create(SERVICES, service(name, type="LoadBalancer"))
        api.wait(ENDPOINTS, name, lambda e: len(e.get("subsets", [{}])[0].get("addresses", ())) == 2)
    freed = address(api, "second")
    address(api, "web")
    eventually(lambda: endpoint_counts(api) == [2])
    bound = api.wait(PERSISTENT_VOLUME_CLAIMS, "data", lambda claim: claim["status"]["phase"] == "Bound")

    settled = [
        (SERVICES, "web"),
        (ENDPOINTS, "web"),
        (ENDPOINT_SLICES, name_of(api.list(ENDPOINT_SLICES, labelSelector="kubernetes.io/service-name=web")[0])),
        (PERSISTENT_VOLUME_CLAIMS, "data"),
        (PERSISTENT_VOLUMES, bound["spec"]["volumeName"]),
        (CONFIG_MAPS, "kube-root-ca.crt"),
    ]
    stack.stop("controller-manager")
    versions = [version_of(api.get(*each)) for each in settled]
    api.create(SERVICES, service("late", type="LoadBalancer"))
    stack.start("controller-manager")

    about_late = {"fieldSelector": "involvedObject.name=late,reason=SyncLoadBalancerFailed"}
    assert (
        "no address is free in the pool 192.0.2.0/30"
        in eventually(lambda: api.list(EVENTS, **about_late))[0]["message"]
    )
    api.delete(SERVICES, "second")
    assert address(api, "late") == freed
    assert [version_of(api.get(*each)) for each in settled] == versions


@pytest.mark.long
def test_a_service_of_1500_pods(stack):
    api = start_cluster(stack, 15)
    api.create(SERVICES, service("web"))
    api.create(DEPLOYMENTS, workload("web", replicas=1500))
    eventually(lambda: sum(endpoint_counts(api)) == 1500, timeout=150)
    assert max(endpoint_counts(api)) <= 100
    endpoints = api.wait(ENDPOINTS, "web", lambda e: "endpoints.kubernetes.io/over-capacity" in annotations_of(e))
    assert sum(len(endpoints["subsets"][0].get(field, ())) for field in ("addresses", "notReadyAddresses")) == 1000
