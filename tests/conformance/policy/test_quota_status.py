"""The objects come before their quota, so that the figures are the controller's and not admission's."""

import pytest

from minik8s.api.resources import (
    CONFIG_MAPS,
    DEPLOYMENTS,
    PERSISTENT_VOLUME_CLAIMS,
    PODS,
    RESOURCE_QUOTAS,
    SECRETS,
    SERVICES,
)
from tests.harness.definitions import custom_resource
from tests.harness.manifests import pod, workload


def waiting_pod(api, name, requests=None, limits=None, **spec):
    manifest = pod(name, schedulerName="none", **spec)
    manifest["spec"]["containers"][0]["resources"] = {"requests": requests, "limits": limits}
    api.create(PODS, manifest)


def quota(api, name, names, **spec):
    api.create(RESOURCE_QUOTAS, {"metadata": {"name": name}, "spec": {"hard": dict.fromkeys(names, "1Ti"), **spec}})


def wait_used(api, name, used):
    def counted(**patience):
        return api.wait(RESOURCE_QUOTAS, name, lambda quota: quota["status"].get("used") == used, **patience)

    # The real controller may count from a cache that lags, and then not again for five minutes unless a limit changes.
    for attempt in range(2, 10) if api.ok("GET", "/version")["compiler"] == "gc" else ():
        try:
            return counted(timeout=5)
        except AssertionError:
            hard = api.get(RESOURCE_QUOTAS, name)["spec"]["hard"]
            api.patch(RESOURCE_QUOTAS, name, {"spec": {"hard": {min(hard): f"{attempt}Ti"}}})
    return counted()


def test_pods_are_counted_until_they_finish_or_go(api):
    waiting_pod(api, "a", {"cpu": "250m", "memory": "512Mi"}, {"cpu": "1", "example.com/gpu": "2"})
    waiting_pod(api, "b", {"cpu": "1", "memory": "1536Mi"}, {"hugepages-2Mi": "4Mi"})
    used = {"pods": "2", "count/pods": "2", "cpu": "1250m", "requests.memory": "2Gi", "limits.cpu": "1"}
    used |= {"limits.memory": "0", "requests.example.com/gpu": "2", "hugepages-2Mi": "4Mi"}
    quota(api, "compute", used)
    assert wait_used(api, "compute", used)["status"]["hard"].keys() == used.keys()

    api.patch(PODS, "b", {"status": {"phase": "Succeeded"}}, "status")
    wait_used(api, "compute", used | {"pods": "1", "cpu": "250m", "requests.memory": "512Mi", "hugepages-2Mi": "0"})
    api.delete(PODS)
    wait_used(api, "compute", dict.fromkeys(used, "0"))


def test_services_claims_and_any_other_objects_are_counted(api):
    ports = [{"name": "a", "port": 80}, {"name": "b", "port": 81}]
    for name, spec in {
        "inner": {},
        "node-port": {"type": "NodePort"},
        "balanced": {"type": "LoadBalancer"},
        "direct": {"type": "LoadBalancer", "allocateLoadBalancerNodePorts": False},
    }.items():
        api.create(SERVICES, {"metadata": {"name": name}, "spec": {"ports": ports, **spec}})
    for name, size in {"gold": "1Gi", "tin": "512Mi"}.items():
        spec = {
            "storageClassName": name,
            "accessModes": ["ReadWriteOnce"],
            "resources": {"requests": {"storage": size}},
        }
        api.create(PERSISTENT_VOLUME_CLAIMS, {"metadata": {"name": name}, "spec": spec})
    api.create(SECRETS, {"metadata": {"name": "one"}})
    api.create(DEPLOYMENTS, workload("web", replicas=0))
    gold = "gold.storageclass.storage.k8s.io"
    used = {"services": "4", "services.nodeports": "4", "services.loadbalancers": "2", "secrets": "1"}
    used |= {"persistentvolumeclaims": "2", "requests.storage": "1536Mi", "resourcequotas": "1"}
    used |= {f"{gold}/requests.storage": "1Gi", f"{gold}/persistentvolumeclaims": "1", "count/deployments.apps": "1"}
    quota(api, "objects", [*used, "count/ghosts.example.com", "count/events", "count/nodes"])
    wait_used(api, "objects", used)

    api.patch(RESOURCE_QUOTAS, "objects", {"spec": {"hard": {"secrets": None, "count/jobs.batch": "3"}}})
    api.delete(DEPLOYMENTS, "web")
    del used["secrets"]
    wait_used(api, "objects", used | {"count/jobs.batch": "0", "count/deployments.apps": "0"})


def test_scopes_choose_pods(api):
    api.create(CONFIG_MAPS, {"metadata": {"name": "in-no-scope"}})
    waiting_pod(api, "best-effort")
    waiting_pod(api, "timed", {"cpu": "1"}, activeDeadlineSeconds=900)
    term = {"topologyKey": "zone", "namespaceSelector": {}}
    affinity = {"podAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}
    waiting_pod(api, "critical", {"cpu": "1"}, priorityClassName="system-cluster-critical", affinity=affinity)

    def by_class(operator, *values):
        expression = {"scopeName": "PriorityClass", "operator": operator, "values": values}
        return {"scopeSelector": {"matchExpressions": [expression]}}

    cases = [
        ({"scopes": ["BestEffort"]}, "1"),
        ({"scopes": ["NotBestEffort"]}, "2"),
        ({"scopes": ["Terminating"]}, "1"),
        ({"scopes": ["NotTerminating", "NotBestEffort"]}, "1"),
        ({"scopes": ["CrossNamespacePodAffinity"]}, "1"),
        (by_class("In", "system-cluster-critical"), "1"),
        (by_class("NotIn", "system-cluster-critical"), "2"),
        (by_class("Exists"), "1"),
        (by_class("DoesNotExist"), "2"),
    ]
    for number, (spec, _) in enumerate(cases):
        quota(api, f"scope-{number}", ["pods", "count/configmaps"], **spec)
    for number, (_, pods) in enumerate(cases):
        wait_used(api, f"scope-{number}", {"pods": pods, "count/configmaps": "0"})


@pytest.mark.only_on("minik8s", "hybrid")  # the real controller takes up to 30 s to notice a new kind
def test_a_kind_is_counted_once_it_is_defined(api):
    name = f"count/widgets.{api.namespace}.example.com"
    quota(api, "custom", [name, "pods"])
    wait_used(api, "custom", {"pods": "0"})
    with custom_resource(api) as widgets:
        wait_used(api, "custom", {"pods": "0", name: "0"})
        api.create(widgets, {"metadata": {"name": "one"}})
        wait_used(api, "custom", {"pods": "0", name: "1"})
        api.delete(widgets, "one")
        wait_used(api, "custom", {"pods": "0", name: "0"})
