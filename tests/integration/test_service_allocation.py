"""Cluster IPs and node ports are handed out once, released, and remembered; and the first objects come back."""

import random
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from minik8s.api import resources as r
from minik8s.api.objects import name_of
from minik8s.api.times import micro_timestamp

SMALL = ("--service-cluster-ip-range=10.96.0.0/29", "--service-node-port-range=30000-30002")


def post(api, name, params=None, **spec):
    body = {"metadata": {"name": name}, "spec": {"ports": [{"port": 80}]} | spec}
    return api.http.post(api.path(r.SERVICES), json=body, params=params)


def held(api):
    """The node ports in use, after checking that nothing is held twice and that each IP has its record."""
    services = api.list(r.SERVICES)
    addresses = [(s["spec"]["clusterIP"], name_of(s)) for s in services if s["spec"].get("clusterIP", "None") != "None"]
    assert sorted(addresses) == [(name_of(a), a["spec"]["parentRef"]["name"]) for a in api.list(r.IP_ADDRESSES)]
    ports = [
        port
        for s in services
        for port in (s["spec"]["ports"][0].get("nodePort"), s["spec"].get("healthCheckNodePort"))
        if port
    ]
    assert len(ports) == len(set(ports))
    return set(ports)


def test_concurrent_creates_fill_the_ranges_exactly(stack):
    stack.start_apiserver(*SMALL)
    api = stack.api
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda n: post(api, f"a{n}", type="NodePort"), range(8)))
        assert sum(answer.is_success for answer in answers) == 3
        assert held(api) == {30000, 30001, 30002}
        answers = list(pool.map(lambda n: post(api, f"b{n}"), range(8)))
        assert sum(answer.is_success for answer in answers) == 2
    assert "failed to allocate a serviceIP: range is full" in post(api, "more").text
    api.create(r.SERVICE_CIDRS, {"metadata": {"name": "more"}, "spec": {"cidrs": ["10.97.0.0/30"]}})
    assert post(api, "more").json()["spec"]["clusterIP"].startswith("10.97.0.")


def test_no_history_of_requests_leaks_or_repeats(stack):
    stack.start_apiserver(*SMALL, "--history-changes=5", "--history-duration=1ns")
    api, dice = stack.api, random.Random(1)
    specs = [{"type": type_} for type_ in ("ClusterIP", "NodePort", "LoadBalancer")]
    specs += [
        {"type": "LoadBalancer", "externalTrafficPolicy": "Local"},
        {"type": "ExternalName", "externalName": "a.io"},
    ]
    specs += [{"type": "NodePort", "sessionAffinity": "invalid"}, {"clusterIP": "None"}]
    for step in range(150):
        name, spec, params = dice.choice("abcd"), dice.choice(specs), dice.choice([{}, {}, {"dryRun": "All"}])
        path = api.path(r.SERVICES, name)
        if not api.exists(r.SERVICES, name):
            post(api, name, params, **spec)
        elif dice.random() < 0.3:
            api.http.delete(path, params=params)
        else:
            api.http.put(
                path, params=params, json={"metadata": {"name": name}, "spec": {"ports": [{"port": 80}]} | spec}
            )
        if step == 75:
            stack.restart_apiserver()
        taken = held(api)
        port = dice.randrange(30000, 30003)
        probe = post(api, "probe", {"dryRun": "All"}, type="NodePort", ports=[{"port": 80, "nodePort": port}])
        assert probe.is_success == (port not in taken), probe.text


def test_a_finalizer_keeps_the_allocations_and_so_does_deleting_the_address(stack):
    stack.start_apiserver()
    api, wanted = stack.api, {"clusterIP": "10.96.0.10", "type": "NodePort", "ports": [{"port": 80, "nodePort": 30080}]}
    assert post(api, "first", **wanted).is_success
    api.patch(r.SERVICES, "first", {"metadata": {"finalizers": ["example.com/hold"]}})
    api.delete(r.SERVICES, "first")
    api.delete(r.IP_ADDRESSES, "10.96.0.10")
    assert "provided IP is already allocated" in post(api, "second", **wanted).text
    api.patch(r.SERVICES, "first", {"metadata": {"finalizers": None}})
    assert post(api, "second", **wanted).is_success


def test_a_start_restores_the_defaults_but_not_the_storage_class(stack):
    stack.start_apiserver()
    api, role = stack.api, "system:kube-scheduler"
    rules = api.get(r.CLUSTER_ROLES, role)["rules"]
    own = {"verbs": ["get"], "apiGroups": ["example.com"], "resources": ["gates"]}
    api.patch(r.CLUSTER_ROLES, role, {"rules": [own]})
    opt_out = {"annotations": {"rbac.authorization.kubernetes.io/autoupdate": "false"}}
    api.patch(r.CLUSTER_ROLES, "system:node", {"metadata": opt_out, "rules": [own]})
    api.delete(r.SERVICES, "kubernetes")
    api.delete(r.STORAGE_CLASSES, "standard")
    stack.restart_apiserver()
    assert api.get(r.SERVICES, "kubernetes")["spec"]["clusterIP"] == "10.96.0.1"
    assert api.list(r.STORAGE_CLASSES) == []
    assert api.get(r.CLUSTER_ROLES, role)["rules"] == [own, *rules]
    assert api.get(r.CLUSTER_ROLES, "system:node")["rules"] == [own]
    version = api.ok("GET", api.path(r.SERVICES))["metadata"]["resourceVersion"]
    stack.restart_apiserver()
    assert api.ok("GET", api.path(r.SERVICES))["metadata"]["resourceVersion"] == version


def test_the_server_starts_when_the_kubernetes_service_cannot_come_back(stack):
    stack.start_apiserver()
    stack.api.delete(r.SERVICES, "kubernetes")
    assert post(stack.api, "usurper", clusterIP="10.96.0.1").is_success
    stack.restart_apiserver()
    assert [name_of(service) for service in stack.api.list(r.SERVICES)] == ["usurper"]


def test_component_statuses_follow_the_leases(stack):
    stack.start_apiserver()
    leases = stack.api.within("kube-system")
    for name, renewed in (
        ("kube-scheduler", micro_timestamp(time.time())),
        ("kube-controller-manager", micro_timestamp(0)),
    ):
        spec = {"holderIdentity": "one", "leaseDurationSeconds": 3600, "renewTime": renewed}
        leases.create(r.LEASES, {"metadata": {"name": name}, "spec": spec})
    rows = [line.split()[:2] for line in stack.kubectl("get", "componentstatuses", "--no-headers").splitlines()]
    assert rows == [["scheduler", "Healthy"], ["controller-manager", "Unhealthy"], ["etcd-0", "Healthy"]]


@pytest.mark.long
def test_the_kubernetes_service_comes_back_while_the_server_runs(stack):
    stack.start_apiserver()
    stack.kubectl("delete", "services,endpointslices", "--all", "--wait=false")
    assert stack.api.wait(r.SERVICES, "kubernetes")["spec"]["clusterIP"] == "10.96.0.1"
    assert stack.api.wait(r.ENDPOINT_SLICES, "kubernetes")["ports"][0]["name"] == "https"
