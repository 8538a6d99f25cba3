"""What people really write gets the real server's answer, word for word, with the same warnings."""

import base64

import pytest

from minik8s.api import resources as r
from tests.differential.cluster_examples import NEW_EVENTS, THEN
from tests.differential.kind_checks import cells, named, stored
from tests.differential.network_examples import DNS, WEB, ingress, route, service
from tests.differential.storage_examples import BOUND, ON_NODE, SOURCES, claim, volume
from tests.harness.api import APPLY, typed
from tests.harness.differential import creating, patching, same, updating

NOT_BASE64 = "not base64!"
PORT = {"port": 80}


def annotated(obj, annotations):
    return obj | {"metadata": obj["metadata"] | {"annotations": annotations}}


def secret(type_, **text):
    return named("s", type=f"kubernetes.io/{type_}", stringData=text)


def policy(**spec):
    return named("p", spec={"podSelector": {}} | spec)


def from_block(cidr, *excepted):
    return policy(ingress=[{"from": [{"ipBlock": {"cidr": cidr, "except": excepted}}]}])


def endpoints(ip):
    return named("e", subsets=[{"addresses": [{"ip": ip}], "ports": [PORT]}])


def node(*taints, **spec):
    return named("mistaken", spec={"taints": taints} | spec)


def limits(**item):
    return named("l", spec={"limits": [{"type": "Container"} | item]})


def quota(hard, **spec):
    return named("q", spec={"hard": hard} | spec)


CREATES = {
    r.SERVICES: [
        service("Web_App"),
        service("1web"),
        service(ports=[]),
        service(ports=[PORT, {"port": 443}]),
        service(ports=[WEB, WEB | {"name": "again"}]),
        service(ports=[PORT | {"nodePort": 30080}]),
        service(ports=[PORT | {"targetPort": "8080"}]),
        service(ports=[PORT | {"protocol": "HTTP"}]),
        service(ports=[PORT | {"targetPort": "a-very-long-port-name"}]),
        service(type="Nodeport"),
        service(type="NodePort", clusterIP="None"),
        service(type="NodePort", ports=[WEB | {"nodePort": 30010}, DNS | {"protocol": "TCP", "nodePort": 30010}]),
        service(type="NodePort", ports=[DNS | {"nodePort": 30011}, DNS | {"name": "tcp", "protocol": "TCP"}]),
        service(type="LoadBalancer", allocateLoadBalancerNodePorts=False, loadBalancerIP="010.0.0.1"),
        service(type="LoadBalancer", loadBalancerSourceRanges=["10.0.0.1", " 10.0.0.0/8 "]),
        service(type="LoadBalancer", loadBalancerSourceRanges=["10.0.0.1/8"]),
        service(type="ExternalName"),
        service(type="ExternalName", externalName="https://example.com", clusterIP="None"),
        service(type="ExternalName", externalName="example.com", externalIPs=["192.0.2.1"]),
        service(externalName="example.com"),
        service(clusterIP="none"),
        service(clusterIP="2001:db8::1"),
        service(clusterIP="None", sessionAffinity="ClientIP", externalIPs=["192.0.2.1"], loadBalancerIP="192.0.2.2"),
        service(externalTrafficPolicy="Local"),
        service(externalIPs=["127.0.0.1", "0.0.0.0", "169.254.0.9", "224.0.0.1", "ff02::1", "example.com"]),
        service(externalIPs=["2001:DB8::1", "::ffff:192.0.2.1"]),
        service(ipFamilyPolicy="RequireDualStack"),
        service(ipFamilyPolicy="PreferDualStack", ipFamilies=["IPv4", "IPv6"]),
        service(ipFamilies=["IPv4", "IPv6"]),
        service(selector={"app": "my app"}),
        annotated(service(), {"service.kubernetes.io/topology-aware-hints": "auto"}),
        annotated(service(), {"service.beta.kubernetes.io/load-balancer-source-ranges": "10.0.0.0/8, no"}),
    ],
    r.ENDPOINTS: [*map(endpoints, ["127.0.0.1", "example.com", "010.1.1.1"]), named("e", subsets=[{"ports": [PORT]}])],
    r.ENDPOINT_SLICES: [
        named("e", addressType=type_, endpoints=[{"addresses": [address]}])
        for type_, address in [("FQDN", "example.com"), ("FQDN", "db"), ("IPv4", "db"), ("IPv6", "2001:DB8::1")]
    ],
    r.INGRESSES: [
        ingress(),
        ingress(rules=[route(type_=None)]),
        ingress(rules=[route("api"), route("/a//b/.."), route("/api(/|$)(.*)", "ImplementationSpecific")]),
        ingress(rules=[route(host=host) for host in ("192.0.2.1", "*", "a.*.com", "example.com:80", "*.a.com")]),
        ingress(
            rules=[route(backend={}), route(backend={"service": {"name": "a", "port": {"name": "a", "number": 1}}})]
        ),
        ingress(rules=[route(backend={"service": {"name": "a"}})]),
        annotated(ingress(rules=[route()]), {"kubernetes.io/ingress.class": "nginx"}),
        annotated(ingress(rules=[route()], ingressClassName="a"), {"kubernetes.io/ingress.class": "nginx"}),
    ],
    r.INGRESS_CLASSES: [named("mistaken", spec={"controller": "nginx"})],
    r.NETWORK_POLICIES: [
        named("p"),
        policy(egress=[]),
        policy(egress=[{}]),
        policy(policyTypes=["ingress"]),
        policy(ingress=[{"from": [{}], "ports": [{"port": "80"}, {"port": 90, "endPort": 80}]}]),
        from_block("10.0.0.1"),
        from_block("10.0.0.1/8"),
        from_block("10.0.0.0/8", "11.0.0.0/16", "10.0.0.0/8", "::/64"),
        from_block("0.0.0.0/0", "010.0.0.0/8"),
    ],
    r.CONFIG_MAPS: [
        named("c", data={"a/b": "", "..": "", "..a": "", "with space": ""}),
        named("c", data={"port": 8080}),
        named("c", data={"a": "b"}, binaryData={"a": "Yg=="}),
        named("c", data={"large": "é" * 600_000}),
    ],
    r.SECRETS: [
        named("s", data={"password": NOT_BASE64}),
        named("s", data={"large": base64.b64encode(bytes(2**20 + 1)).decode()}),
        *map(secret, ["tls", "basic-auth", "ssh-auth", "dockerconfigjson", "service-account-token"]),
        *(secret("dockerconfigjson", **{".dockerconfigjson": text}) for text in ("{}", "", "plain", '{"auths":', "[]")),
        secret("tls", **{"tls.crt": "", "tls.key": ""}),
    ],
    r.NODES: [
        node({"key": "a", "effect": "NoSchedul"}, {"key": "a b", "value": "c d"}),
        node(*[{"key": "a", "effect": "NoExecute"}] * 2),
        node(podCIDRs=["10.1.0.0/24", "10.2.0.0/24"]),
        node(podCIDR="10.1.0.1/24", externalID="old"),
    ],
    r.LIMIT_RANGES: [
        limits(default={"cpu": "100m"}, defaultRequest={"cpu": "1"}),
        limits(min={"memory": "1Gi"}, max={"memory": "1Mi"}),
        limits(max={"gpu": "1"}),
        limits(type="Pod", default={"cpu": "1"}),
        limits(type="container"),
        limits(type="PersistentVolumeClaim"),
    ],
    r.RESOURCE_QUOTAS: [
        quota({"deployments": "2", "storage": "1Gi", "pods": "1.5"}),
        quota({"requests.cpu": "2", "limits.cpu": "1", "memory": "2Gi", "limits.memory": "1Gi"}),
        quota({"cpu": "1"}, scopes=["BestEffort", "NotBestEffort"]),
        quota({"requests.nvidia.com/gpu": "1", "gold.storageclass.storage.k8s.io/requests.storage": "1Gi"}),
    ],
    r.PRIORITY_CLASSES: [named("mistaken", value=2_000_000_000), named("system-mine", value=1)],
    r.PERSISTENT_VOLUMES: [
        volume(),
        volume(local={"path": "/mnt"}),
        volume(hostPath={"path": "/"}, persistentVolumeReclaimPolicy="Recycle"),
        volume(hostPath={"path": "/data"}, persistentVolumeReclaimPolicy="Recycle", capacity={"storage": "100m"}),
        volume(hostPath={"path": "/data"}, accessModes=["RWO"], persistentVolumeReclaimPolicy="retain"),
        volume(hostPath={"path": "/data"}, capacity=None, accessModes=None),
        volume(hostPath={"path": "/data"}, nfs={"server": "a", "path": "/"}),
        volume(nfs={"path": "exports"}),
        *(volume(**{name: source}) for name, source in SOURCES.items()),
        volume(flocker={"datasetName": "a"}),
        volume(quobyte={"registry": "a:1", "volume": "v"}),
        volume(local={"path": "/a/../b"}, nodeAffinity={"required": ON_NODE}),
        annotated(volume(hostPath={"path": "/data"}), {"volume.beta.kubernetes.io/storage-class": "old"}),
    ],
    r.PERSISTENT_VOLUME_CLAIMS: [
        named("c", spec={}),
        claim("0"),
        claim("500m"),
        claim("1GB"),
        claim(accessModes=["ReadWriteOncePod", "ReadWriteOnce"], storageClassName="Fast"),
        annotated(claim(), {"volume.beta.kubernetes.io/storage-class": "old"}),
    ],
    r.STORAGE_CLASSES: [
        named("mistaken"),
        named("mistaken", provisioner="a", reclaimPolicy="Recycle", volumeBindingMode="WaitForConsumer"),
    ],
    r.EVENTS: [named("e", involvedObject={"kind": "Node", "name": "n"})],
    NEW_EVENTS: [named("e"), named("e", eventTime=THEN, deprecatedCount=1, series={"count": 1})],
}


@pytest.mark.parametrize("resource", CREATES, ids=str)
def test_create(pair, subtests, resource):
    for obj in CREATES[resource]:
        with subtests.test(str(obj)[:200]):
            same(pair, creating(resource, obj, dryRun="All"), messages=True)


@pytest.mark.parametrize(
    "spec",
    [
        {"clusterIP": "10.0.0.1"},
        {"clusterIP": "10.96.0.1"},
        {"clusterIP": "10.96.0.0"},
        {"clusterIP": "10.96.255.255"},
        {"type": "NodePort", "ports": [PORT | {"nodePort": 8080}]},
        {"type": "LoadBalancer", "externalTrafficPolicy": "Local", "healthCheckNodePort": 80},
    ],
    ids=str,
)
def test_what_cannot_be_allocated(pair, spec):
    pair[1].within("default").wait(r.SERVICES, "kubernetes")
    same(pair, creating(r.SERVICES, service(**spec)), messages=True)


TYPES = {
    "cluster-ip": {},
    "headless": {"clusterIP": "None"},
    "node-port": {"type": "NodePort"},
    "load-balancer": {"type": "LoadBalancer"},
    "local": {"type": "LoadBalancer", "externalTrafficPolicy": "Local"},
    "no-node-ports": {"type": "LoadBalancer", "allocateLoadBalancerNodePorts": False},
    "external": {"type": "ExternalName", "externalName": "example.com"},
}


@pytest.mark.parametrize("before", TYPES)
def test_changing_the_type_of_a_service(pair, subtests, before):
    """By a patch, which carries along what the old type had, and by a manifest, which lacks what was allocated."""
    with stored(pair, r.SERVICES, service(**TYPES[before])):
        for after, spec in TYPES.items():
            with subtests.test(f"patch to {after}"):
                same(pair, patching(r.SERVICES, "web", {"spec": {"type": "ClusterIP"} | spec}, dryRun="All"), True)
            with subtests.test(f"replace with {after}"):
                same(pair, updating(r.SERVICES, service(**spec), dryRun="All"), True)


CHANGES = [
    (r.SERVICES, service(), None, {"spec": {"clusterIP": "10.96.0.77"}}),
    (r.SECRETS, named("s", stringData={"a": "b"}), None, {"type": "example.com/other", "stringData": {"c": "d"}}),
    (r.SECRETS, named("s", stringData={"a": "b"}), None, {"stringData": {"c": "d"}}),
    (r.CONFIG_MAPS, named("c", immutable=True), None, {"immutable": False, "data": {"a": "b"}}),
    (r.PERSISTENT_VOLUME_CLAIMS, claim("2Gi"), BOUND, {"spec": {"resources": {"requests": {"storage": "1Gi"}}}}),
    (r.PERSISTENT_VOLUME_CLAIMS, claim(), None, {"spec": {"storageClassName": "late", "volumeName": "v"}}),
    (
        r.STORAGE_CLASSES,
        named("fixed", provisioner="a"),
        None,
        {"provisioner": "b", "reclaimPolicy": "Retain", "parameters": {"a": "b"}},
    ),
    (r.PRIORITY_CLASSES, named("fixed", value=1), None, {"value": 2, "preemptionPolicy": "Never"}),
    (r.NODES, node(podCIDR="10.9.0.0/24"), None, {"spec": {"podCIDR": "10.8.0.0/24"}}),
]


@pytest.mark.parametrize(
    ("resource", "obj", "status", "patch"), CHANGES, ids=lambda value: getattr(value, "plural", "")
)
def test_change(pair, resource, obj, status, patch):
    with stored(pair, resource, obj, status):
        same(pair, patching(resource, obj["metadata"]["name"], patch), messages=True)


def test_a_system_priority_class_stays(pair):
    path = r.PRIORITY_CLASSES.path(name="system-node-critical")
    same(pair, lambda api: api.http.request("DELETE", path, json={"dryRun": ["All"]}), messages=True)


LONG_CELLS = [
    (r.INGRESSES, ingress(rules=[route(host=host) for host in ("a.io", "", "b.io", "c.io", "d.io", "e.io")])),
    (r.INGRESSES, ingress(rules=[route(host="")])),
    (r.ENDPOINTS, named("e")),
    (r.ENDPOINTS, named("e", subsets=[{"notReadyAddresses": [{"ip": "10.1.0.1"}], "ports": [PORT]}])),
    (r.ENDPOINTS, named("e", subsets=[{"addresses": [{"ip": f"10.1.0.{n}"} for n in range(1, 6)]}])),
    (r.ENDPOINT_SLICES, named("e", addressType="IPv4", ports=[{}, {"name": "a"}])),
    (r.SERVICES, service(type="LoadBalancer", allocateLoadBalancerNodePorts=False)),
    (r.NETWORK_POLICIES, policy()),
    (r.NODES, node()),
    (
        r.STORAGE_CLASSES,
        annotated(named("marked", provisioner="a"), {"storageclass.kubernetes.io/is-default-class": "true"}),
    ),
    (
        r.INGRESS_CLASSES,
        annotated(
            named("marked", spec={"controller": "a.io/b"}), {"ingressclass.kubernetes.io/is-default-class": "true"}
        ),
    ),
]


@pytest.mark.parametrize(("resource", "obj"), LONG_CELLS, ids=lambda value: getattr(value, "plural", ""))
def test_empty_and_crowded_cells(pair, resource, obj):
    ours, real = (cells(api, resource, obj) for api in pair)
    assert isinstance(real, str), "the object is not valid"
    assert ours == real


@pytest.mark.parametrize(
    ("resource", "versions"),
    [
        (r.SECRETS, [named("s", stringData={"a": "b", "c": "d"}), named("s", stringData={"a": "changed"})]),
        (r.SERVICES, [service(type="NodePort"), service(type="NodePort", ports=[WEB, DNS]), service()]),
        (r.PERSISTENT_VOLUME_CLAIMS, [claim(), claim()]),
    ],
    ids=["secret", "service", "claim"],
)
def test_applying_one_manifest_after_another(pair, resource, versions):
    for obj in versions:
        name, body = obj["metadata"]["name"], typed(resource, obj)
        same(pair, patching(resource, name, body, content_type=APPLY, fieldManager="test"), messages=True)
