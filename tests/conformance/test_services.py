"""Endpoints, EndpointSlices and load balancers."""

from ipaddress import ip_address, ip_network

import pytest

from minik8s.api.conditions import is_true
from minik8s.api.nodes import LABEL_ZONE
from minik8s.api.objects import dig, finalizers_of, is_deleting, labels_of, name_of
from minik8s.api.resources import ENDPOINT_SLICES, ENDPOINTS, EVENTS, NODES, PODS, SERVICES
from tests.harness.manifests import pod
from tests.harness.waiting import eventually


def make_service(api, name="web", **spec):
    spec = {"selector": {"app": "web"}, "ports": [{"port": 80}], **spec}
    return api.create(SERVICES, {"metadata": {"name": name, "labels": {"team": "shop"}}, "spec": spec})


def run_pod(api, name, container=None, **spec):
    manifest = pod(name, {"app": "web"}, **{"nodeName": "node01", **spec})
    manifest["spec"]["containers"][0] |= container or {}
    api.create(PODS, manifest)
    return api.wait(PODS, name, lambda pod: is_true(pod, "ContainersReady"))


def slices_of(api, service="web"):
    return api.list(ENDPOINT_SLICES, labelSelector=f"kubernetes.io/service-name={service}")


def wait_states(api, expected, service="web"):
    """Waits until the slices hold these pods, each with these true conditions, and returns their endpoints."""

    def check():
        slices = slices_of(api, service)
        endpoints = {e["targetRef"]["name"]: e for s in slices for e in s["endpoints"] or ()}
        assert {name: {c for c, true in e["conditions"].items() if true} for name, e in endpoints.items()} == expected
        return slices and [endpoints]

    return eventually(check)[0]


def wait_listed(api, ready, unready=(), service="web"):
    def listed(endpoints, field):
        return {a["targetRef"]["name"] for subset in endpoints.get("subsets", ()) for a in subset.get(field, ())}

    wanted = set(ready), set(unready)
    return api.wait(ENDPOINTS, service, lambda e: (listed(e, "addresses"), listed(e, "notReadyAddresses")) == wanted)


def reasons(api, name):
    return {event["reason"] for event in api.list(EVENTS, fieldSelector=f"involvedObject.name={name}")}


def test_a_service_lists_its_pods(api, kubectl):
    service = make_service(api, ports=[{"name": "http", "port": 80, "targetPort": 8080, "appProtocol": "http"}])
    (empty,) = eventually(lambda: slices_of(api))
    assert (empty["addressType"], empty["endpoints"], empty["ports"]) == ("IPv4", None, None)
    assert "subsets" not in api.wait(ENDPOINTS, "web")

    backend = run_pod(api, "a")
    ip, port = backend["status"]["podIP"], {"name": "http", "port": 8080, "protocol": "TCP", "appProtocol": "http"}
    target = {"kind": "Pod", "namespace": api.namespace, "name": "a", "uid": backend["metadata"]["uid"]}
    identity = {"nodeName": "node01", "targetRef": target}
    endpoints = wait_listed(api, ["a"])
    assert endpoints["subsets"] == [{"addresses": [{"ip": ip, **identity}], "ports": [port]}]
    assert labels_of(endpoints) == {"team": "shop", "endpoints.kubernetes.io/managed-by": "endpoint-controller"}
    wait_states(api, {"a": {"ready", "serving"}})
    (slice_,) = slices_of(api)
    conditions = {"ready": True, "serving": True, "terminating": False}
    assert (slice_["endpoints"], slice_["ports"]) == (
        [{"addresses": [ip], "conditions": conditions, **identity}],
        [port],
    )
    assert name_of(slice_) == name_of(empty)
    assert labels_of(slice_) == {
        "team": "shop",
        "kubernetes.io/service-name": "web",
        "endpointslice.kubernetes.io/managed-by": "endpointslice-controller.k8s.io",
    }
    assert slice_["metadata"]["ownerReferences"][0]["uid"] == service["metadata"]["uid"]
    assert f"{ip}:8080" in kubectl("describe", "service", "web")

    api.delete(ENDPOINTS, "web")
    api.delete(ENDPOINT_SLICES, name_of(slice_))
    wait_listed(api, ["a"])
    wait_states(api, {"a": {"ready", "serving"}})

    api.patch(PODS, "a", {"metadata": {"labels": {"app": "other"}}})
    wait_listed(api, [])
    wait_states(api, {})
    api.patch(SERVICES, "web", {"spec": {"selector": {"app": "other"}}})
    wait_listed(api, ["a"])

    api.delete(SERVICES, "web")
    api.wait_gone(ENDPOINTS, "web")
    eventually(lambda: not slices_of(api))


@pytest.fixture
def report(api):
    """Makes the pod `a` on a node that has no kubelet, and gives the function with which the test reports on it."""

    def report(*, ready):
        conditions = [{"type": "Ready", "status": str(ready)}]
        api.patch(PODS, "a", {"status": {"phase": "Running", "podIP": "192.0.2.1", "conditions": conditions}}, "status")

    metadata = {"name": api.namespace, "labels": {LABEL_ZONE: "north"}}
    status = {"conditions": [{"type": "Ready", "status": "True"}]}
    api.create(NODES, {"metadata": metadata, "spec": {"unschedulable": True}, "status": status})
    api.create(PODS, pod("a", {"app": "web"}, nodeName=api.namespace))
    yield report
    api.delete(PODS, gracePeriodSeconds=0)
    api.delete(NODES, api.namespace)


def test_readiness_and_termination(api, report):
    make_service(api)
    make_service(api, "all", publishNotReadyAddresses=True)
    report(ready=False)
    wait_listed(api, [], ["a"])
    wait_states(api, {"a": set()})
    wait_listed(api, ["a"], service="all")
    wait_states(api, {"a": {"ready"}}, "all")

    report(ready=True)
    wait_listed(api, ["a"])
    wait_states(api, {"a": {"ready", "serving"}})

    api.delete(PODS, "a")
    wait_listed(api, [])
    wait_states(api, {"a": {"serving", "terminating"}})
    wait_states(api, {"a": {"ready", "serving", "terminating"}}, "all")

    api.delete(PODS, "a", gracePeriodSeconds=0)
    wait_states(api, {})
    wait_listed(api, [], service="all")


def test_a_named_port_is_looked_up_in_each_pod(api):
    make_service(api, ports=[{"name": "web", "port": 80, "targetPort": "http"}, {"name": "admin", "port": 90}])
    for name, number in (("a", 8080), ("b", 8081)):
        run_pod(api, name, {"ports": [{"name": "http", "containerPort": number}]})
    run_pod(api, "c")

    wait_states(api, {name: {"ready", "serving"} for name in "abc"})
    ports = {s["endpoints"][0]["targetRef"]["name"]: {p["port"] for p in s["ports"]} for s in slices_of(api)}
    assert ports == {"a": {90, 8080}, "b": {90, 8081}, "c": {90}}
    subsets = wait_listed(api, "abc")["subsets"]
    served = {s["ports"][0]["port"]: {a["targetRef"]["name"] for a in s["addresses"]} for s in subsets}
    assert served == {90: {"a", "b", "c"}, 8080: {"a"}, 8081: {"b"}}


def test_a_headless_service_has_hostnames_and_needs_no_ports(api):
    make_service(api, clusterIP="None", ports=[])
    run_pod(api, "a", hostname="first", subdomain="web")
    run_pod(api, "b", hostname="second", subdomain="other")

    endpoints = wait_states(api, {name: {"ready", "serving"} for name in "ab"})
    assert {name: e.get("hostname") for name, e in endpoints.items()} == {"a": "first", "b": None}
    listed = wait_listed(api, "ab")
    (subset,), (slice_,) = listed["subsets"], slices_of(api)
    assert {address.get("hostname") for address in subset["addresses"]} == {"first", None}
    assert (subset.get("ports"), slice_["ports"]) == (None, None)
    assert (
        labels_of(listed)["service.kubernetes.io/headless"] == labels_of(slice_)["service.kubernetes.io/headless"] == ""
    )


def test_endpoints_have_their_zone_and_hints(api, report):
    make_service(api, trafficDistribution="PreferSameNode")
    report(ready=True)
    endpoint = wait_states(api, {"a": {"ready", "serving"}})["a"]
    hints = {"forZones": [{"name": "north"}], "forNodes": [{"name": api.namespace}]}
    assert (endpoint["zone"], endpoint["hints"]) == ("north", hints)


def test_endpoints_that_a_user_wrote_are_mirrored(api):
    subset = {
        "addresses": [{"ip": "192.0.2.1", "hostname": "db"}],
        "notReadyAddresses": [{"ip": "192.0.2.2"}],
        "ports": [{"port": 5432}],
    }
    api.create(ENDPOINTS, {"metadata": {"name": "web", "labels": {"team": "data"}}, "subsets": [subset]})
    make_service(api, selector=None)

    (slice_,) = eventually(lambda: slices_of(api))
    assert sorted(slice_["endpoints"], key=lambda endpoint: endpoint["addresses"]) == [
        {"addresses": ["192.0.2.1"], "conditions": {"ready": True}, "hostname": "db"},
        {"addresses": ["192.0.2.2"], "conditions": {"ready": False}},
    ]
    assert slice_["ports"] == [{"name": "", "port": 5432, "protocol": "TCP"}]
    assert slice_["metadata"]["ownerReferences"][0]["kind"] == "Endpoints"
    assert labels_of(slice_) == {
        "team": "data",
        "kubernetes.io/service-name": "web",
        "endpointslice.kubernetes.io/managed-by": "endpointslicemirroring-controller.k8s.io",
    }

    api.patch(ENDPOINTS, "web", {"subsets": [subset | {"notReadyAddresses": None}]})
    api.wait(ENDPOINT_SLICES, name_of(slice_), lambda slice_: len(slice_["endpoints"]) == 1)
    api.patch(ENDPOINTS, "web", {"metadata": {"labels": {"endpointslice.kubernetes.io/skip-mirror": "true"}}})
    api.wait_gone(ENDPOINT_SLICES, name_of(slice_))


def address_of(api, name):
    service = api.wait(SERVICES, name, lambda service: dig(service, "status", "loadBalancer", "ingress"))
    return service["status"]["loadBalancer"]["ingress"][0]["ip"]


@pytest.mark.only_on("minik8s", "hybrid")
def test_load_balancers_get_addresses_and_give_them_back(api):
    make_service(api, "foreign", type="LoadBalancer", loadBalancerClass="example.com/other")
    names = [name_of(make_service(api, f"web-{i}", type="LoadBalancer")) for i in range(6)]
    addresses = [address_of(api, name) for name in names]
    assert len(set(addresses)) == 6
    assert all(ip_address(address) in ip_network("198.51.100.0/24") for address in addresses)
    assert api.get(SERVICES, "foreign")["status"] == {"loadBalancer": {}}

    for name, address in zip(("heir-0", "heir-1"), addresses, strict=False):
        make_service(api, name, type="LoadBalancer", loadBalancerIP=address)
    eventually(lambda: "SyncLoadBalancerFailed" in reasons(api, "heir-0") & reasons(api, "heir-1"))
    assert is_deleting(api.delete(SERVICES, "web-0"))
    api.patch(SERVICES, "web-1", {"spec": {"type": "ClusterIP"}})
    assert [address_of(api, "heir-0"), address_of(api, "heir-1")] == addresses[:2]
    api.wait(SERVICES, "web-1", lambda service: not finalizers_of(service))
    verbs = ("Ensuring", "Ensured", "Deleting", "Deleted")
    eventually(lambda: reasons(api, "web-0") == {f"{verb}LoadBalancer" for verb in verbs})
