"""The generic path gives the real server's answer to ordinary requests and to mistaken ones."""

import pytest

from minik8s.api.resources import CONFIG_MAPS, DEPLOYMENTS, PODS, SECRETS
from tests.harness import manifests
from tests.harness.api import APPLY, JSON_PATCH, MERGE, STRATEGIC
from tests.harness.differential import creating, patching, same, steady

JSON, YAML = "application/json", "application/yaml"
OWNER = '{"apiVersion":"v1","kind":"Pod","name":"p","uid":"1","controller":true}'

# Method, path below the namespace's ConfigMaps, content type, body. The ConfigMap "a" exists.
WORD_FOR_WORD = [
    ("POST", "", JSON, '{"metadata":{"name":"b","generation":4},"data":{"k":"v"},"binaryData":null}'),
    ("POST", "", JSON, '{"metadata":{"name":"a"}}'),
    ("POST", "", JSON, "{}"),
    ("POST", "", JSON, '{"metadata":{"name":"B_"}}'),
    ("POST", "", JSON, '{"metadata":{"name":"b","namespace":"other"}}'),
    ("POST", "", JSON, '{"metadata":{"name":"b","resourceVersion":"5"}}'),
    ("POST", "", JSON, '{"metadata":{"name":"b","uid":"x","deletionTimestamp":"2020-01-01T00:00:00Z"}}'),
    ("POST", "", JSON, '{"metadata":{"name":"b"},"data":{"k":1}}'),
    ("POST", "", JSON, '{"metadata":{"name":"b"},"data":{"k":null}}'),
    ("POST", "", JSON, '{"metadata":{"name":"b"},"data":[]}'),
    ("POST", "", JSON, '{"metadata":{"name":"b"},"immutable":"yes"}'),
    ("POST", "", JSON, '{"metadata":{"name":"b","labels":{"a":true}}}'),
    ("POST", "", JSON, '{"metadata":{"name":"b","generation":1.5}}'),
    ("POST", "", JSON, '{"metadata":{"name":"b"},"binaryData":{"k":"ab!d"}}'),
    ("POST", "", JSON, '{"metadata":{"name":"b","labels":{"a b":"c d","/x":"","a/b/c":""}}}'),
    ("POST", "", JSON, '{"metadata":{"name":"b","annotations":{"Example.com/A":"","a b":""}}}'),
    ("POST", "", JSON, '{"metadata":{"name":"b","labels":{},"annotations":null,"finalizers":[]}}'),
    ("POST", "", JSON, '{"metadata":{"name":"b","finalizers":["plain"]}}'),
    ("POST", "", JSON, '{"metadata":{"name":"b","finalizers":["orphan","foregroundDeletion"]}}'),
    ("POST", "", JSON, '{"metadata":{"name":"b","ownerReferences":[{"name":"x"}]}}'),
    ("POST", "", JSON, '{"metadata":{"name":"b","ownerReferences":[' + OWNER + "]}}"),
    ("POST", "", JSON, '{"metadata":{"name":"b","x":1,"name":"b"},"foo":1}'),
    ("POST", "?fieldValidation=Strict", JSON, '{"metadata":{"name":"b","x":1},"foo":1}'),
    ("POST", "?fieldValidation=Strict", JSON, '{"metadata":{"name":"b","name":"b"}}'),
    ("POST", "?fieldValidation=Ignore", JSON, '{"metadata":{"name":"b"},"foo":1}'),
    ("POST", "?fieldValidation=x&dryRun=y", JSON, '{"metadata":{"name":"b"}}'),
    ("POST", "?dryRun=All&fieldManager=me", JSON, '{"metadata":{"name":"b"},"data":{"k":"v"}}'),
    ("POST", "", "text/plain", "{}"),
    ("POST", "/a", JSON, "{}"),
    ("POST", "", YAML, "\ufeffmetadata:\r\n  name: b\r\ndata:\r\n  1: &x 2020-01-01\r\n  t: 1:30\r\n  y: *x\r\n"),
    ("POST", "", YAML, "metadata: {name: b}\ndata: {k: n}"),
    ("POST", "", YAML, "metadata: {name: b, labels: &l {a: b}}\ndata: {<<: *l, c: d}"),
    ("PUT", "/a", JSON, '{"metadata":{"name":"a"},"data":{"k":"w"}}'),
    ("PUT", "/a", JSON, '{"metadata":{"name":"b"}}'),
    ("PUT", "/b", JSON, '{"metadata":{"name":"b"}}'),
    ("PUT", "/a", JSON, '{"metadata":{"name":"a","resourceVersion":"1"}}'),
    ("PUT", "/a", JSON, '{"metadata":{"name":"a","generation":7,"creationTimestamp":"2020-01-01T00:00:00Z"}}'),
    ("PUT", "/a", JSON, '{"metadata":{"name":"a","deletionTimestamp":"2020-01-01T00:00:00Z"}}'),
    ("PUT", "/a", JSON, '{"metadata":{"name":"a","managedFields":[{}]}}'),
    ("PATCH", "/a", MERGE, '{"data":{"k":null,"l":"m"}}'),
    ("PATCH", "/a?dryRun=All", MERGE, '{"data":null}'),
    ("PATCH", "/a", MERGE, '{"metadata":{"uid":"x"}}'),
    ("PATCH", "/a", MERGE, '{"metadata":{"name":"x"}}'),
    ("PATCH", "/a", MERGE, '{"metadata":{"resourceVersion":"1"}}'),
    ("PATCH", "/a", MERGE, '{"foo":1}'),
    ("PATCH", "/b", MERGE, "{}"),
    ("PATCH", "/a?force=true", MERGE, "{}"),
    ("PATCH", "/a", APPLY, "{}"),
    (
        "PATCH",
        "/a",
        JSON_PATCH,
        '[{"op":"test","path":"/data/k","value":"v"},{"op":"move","from":"/data/k","path":"/data/l"}]',
    ),
    ("PATCH", "/a", JSON_PATCH, '[{"op":"replace","path":"/data/new","value":"v"}]'),
    ("PATCH", "/a", JSON_PATCH, '[{"op":"test","path":"/data/new","value":null}]'),
    ("GET", "/a/status", JSON, ""),
    ("GET", "/b", JSON, ""),
    ("GET", "?fieldSelector=a=b", JSON, ""),
    ("GET", "?fieldSelector=metadata.name", JSON, ""),
    ("GET", "?fieldSelector=metadata.name!=a", JSON, ""),
    ("GET", "?labelSelector=a+in+(b,c),!d,e!=f", JSON, ""),
    ("GET", "?labelSelector=!a", JSON, ""),
    ("GET", "?resourceVersionMatch=Exact", JSON, ""),
    ("GET", "?watch=1&sendInitialEvents=true", JSON, ""),
    ("DELETE", "/a", JSON, ""),
    ("DELETE", "/b", JSON, ""),
    ("DELETE", "", JSON, ""),
    ("DELETE", "/a?dryRun=All", JSON, ""),
    ("DELETE", "/a?propagationPolicy=Foreground", JSON, ""),
    ("DELETE", "/a", JSON, '{"propagationPolicy":"Orphan"}'),
    ("DELETE", "/a", JSON, '{"preconditions":{"uid":"x"}}'),
    ("DELETE", "/a", JSON, '{"propagationPolicy":"x","orphanDependents":true}'),
]
IN_OUR_OWN_WORDS = [
    ("POST", "", JSON, ""),
    ("POST", "", JSON, "[]"),
    ("POST", "", JSON, '{"metadata":'),
    ("POST", "", JSON, '{"kind":"Secret","apiVersion":"v1","metadata":{"name":"b"}}'),
    ("POST", "", JSON, '{"kind":"ConfigMap","apiVersion":"apps/v1","metadata":{"name":"b"}}'),
    ("POST", "", JSON, '{"metadata":{"name":"b","creationTimestamp":"today"}}'),
    ("POST", "", JSON, '{"metadata":{"generateName":"B-"}}'),
    ("POST", "", YAML, "a: [b"),
    ("POST", "", "application/vnd.kubernetes.protobuf", "k8s\0\x0a\x7f"),
    ("PUT", "/a", JSON, '{"metadata":{"name":"a","uid":"x"}}'),
    ("PATCH", "/a", JSON, "{}"),
    ("PATCH", "/a", MERGE, "[1]"),
    ("PATCH", "/a", MERGE, '{"data":{"k":1}}'),
    ("PATCH", "/a", STRATEGIC, "{"),
    ("PATCH", "/a?fieldValidation=Strict", STRATEGIC, '{"foo":1}'),
    ("PATCH", "/a", JSON_PATCH, "{}"),
    ("PATCH", "/a", JSON_PATCH, '[{"op":"remove","path":"/x"}]'),
    ("PATCH", "/a", JSON_PATCH, '[{"op":"test","path":"/data/k","value":"w"}]'),
    ("PATCH", "/a", JSON_PATCH, '[{"op":"frobnicate","path":"/data"}]'),
    ("PATCH", "/a?fieldManager=m", APPLY, "{}"),
    ("PATCH", "/a?fieldManager=m", APPLY, "{apiVersion: v1, kind: ConfigMap, foo: 1}"),
    ("PATCH", "/a?fieldManager=m", APPLY, "{apiVersion: v1, kind: ConfigMap, data: {k: 1}}"),
    ("GET", "?labelSelector=a+in+b", JSON, ""),
    ("GET", "?labelSelector=a,", JSON, ""),
    ("GET", "?labelSelector=a>b", JSON, ""),
    ("GET", "?limit=x", JSON, ""),
    ("GET", "?continue=x", JSON, ""),
    ("GET", "?resourceVersion=x", JSON, ""),
]


@pytest.mark.parametrize("case", WORD_FOR_WORD + IN_OUR_OWN_WORDS, ids=lambda case: ascii(" ".join(case))[:90])
def test_request(pair, case):
    method, path, content_type, body = case
    same(pair, creating(CONFIG_MAPS, {"metadata": {"name": "a"}, "data": {"k": "v"}}))
    options = {"content": body, "headers": {"content-type": content_type}}
    same(pair, lambda api: api.http.request(method, api.path(CONFIG_MAPS) + path, **options), case in WORD_FOR_WORD)
    same(pair, lambda api: api.http.get(api.path(CONFIG_MAPS)))


def _container(name, **fields):
    return {"name": name, "image": "nginx:1", **fields}


def _template(**spec):
    return {"spec": {"template": {"spec": spec}}}


STRATEGIC_PATCHES = [
    _template(containers=[{"name": "b", "image": "new"}]),
    _template(containers=[_container("d")]),
    _template(containers=[{"name": "c"}, _container("d"), {"name": "a"}]),
    _template(containers=[{"name": "b", "$patch": "delete"}]),
    _template(containers=[_container("d"), {"$patch": "replace"}]),
    _template(containers=[{"name": "a", "env": [{"name": "X", "value": None}, {"name": "Z", "value": "z"}]}]),
    _template(containers=[{"name": "a", "env": None, "args": ["x"], "ports": [{"containerPort": 80, "name": "p"}]}]),
    _template(containers=[{"image": "no name"}]),
    _template(**{"$setElementOrder/containers": [{"name": "c"}, {"name": "a"}, {"name": "b"}]}),
    _template(containers=[_container("d")], **{"$setElementOrder/containers": [{"name": "a"}, {"name": "d"}]}),
    _template(volumes=[{"name": "v", "$retainKeys": ["name", "secret"], "secret": {"secretName": "s"}}]),
    _template(tolerations=[{"operator": "Exists"}], nodeSelector={"$patch": "replace", "b": "c"}),
    {"spec": {"strategy": {"$retainKeys": ["type"], "type": "Recreate"}}},
    {"spec": {"strategy": {"type": "Recreate"}}},
    {"metadata": {"finalizers": ["a.b/z", "a.b/x"]}},
    {"metadata": {"$deleteFromPrimitiveList/finalizers": ["a.b/x"]}},
    {"metadata": {"labels": {"new": "x", "gone": None}}},
    {"spec": {"replicas": None, "minReadySeconds": 3}},
]


@pytest.mark.parametrize("patch", STRATEGIC_PATCHES, ids=str)
def test_strategic_merge(pair, patch):
    env = [{"name": "X", "value": "x"}, {"name": "Y", "value": "y"}]
    spec = {"containers": [_container("a", env=env), _container("b"), _container("c")], "nodeSelector": {"a": "b"}}
    deployment = manifests.workload("web", spec | {"volumes": [{"name": "v", "emptyDir": {}}]}, replicas=2)
    deployment["metadata"]["finalizers"] = ["a.b/x", "a.b/y"]
    same(pair, creating(DEPLOYMENTS, deployment))
    same(pair, patching(DEPLOYMENTS, "web", patch, content_type=STRATEGIC))


def test_scale_and_status(pair):
    same(pair, creating(DEPLOYMENTS, manifests.workload("web") | {"status": {"replicas": 9}}))
    for subresource, patch in [
        ("scale", {"spec": {"replicas": 3}}),
        ("scale", {"spec": {"replicas": -1}}),
        ("scale", {"spec": {"replicas": 4}, "metadata": {"labels": {"a": "b"}}}),
        ("status", {"spec": {"replicas": 7}, "status": {"replicas": 2}, "metadata": {"labels": {"a": "b"}}}),
        ("", {"status": {"replicas": 5}, "metadata": {"annotations": {"a": "b"}}}),
    ]:
        same(pair, patching(DEPLOYMENTS, "web", patch, subresource), messages=True)
        same(pair, lambda api: api.http.get(api.path(DEPLOYMENTS, "web")))
        same(pair, lambda api: api.http.get(api.path(DEPLOYMENTS, "web", "scale")))


def test_graceful_deletion_and_finalizers(pair):
    pod = manifests.pod("p", nodeName="somewhere")
    pod["metadata"]["finalizers"] = ["a.b/hold"]
    same(pair, creating(PODS, pod))
    for seconds in (None, 60, 20, 0):
        same(
            pair, lambda api, s=seconds: api.http.request("DELETE", api.path(PODS, "p"), json={"gracePeriodSeconds": s})
        )
    same(pair, creating(PODS, pod), messages=True)
    same(pair, patching(PODS, "p", {"metadata": {"finalizers": ["a.b/hold", "a.b/new"]}}), messages=True)
    same(pair, patching(PODS, "p", {"metadata": {"finalizers": None}}))
    assert not any(api.exists(PODS, "p") for api in pair)


QUANTITIES = "1.5 1.500 +1 0.5Gi 1536Mi 1024Ki 1000 1e3 12e5 1E-2 100u .5 5. 1.5Ki 0.001Ki 007 1000m 2000M 9Ei 1K 1Mb"
QUANTITIES += " 1E-21 1e-12 1e45"


@pytest.mark.parametrize("text", [*QUANTITIES.split(), "1 Gi", "", 2, 0.25, True])
def test_quantities(pair, text):
    container = _container("a", resources={"limits": {"memory": text}})
    spec = {"containers": [container], "volumes": [{"name": "v", "emptyDir": {"sizeLimit": text}}]}
    same(pair, creating(DEPLOYMENTS, manifests.workload("web", spec)), messages=True)


@pytest.mark.parametrize("form", ["PartialObjectMetadata", "PartialObjectMetadataList"])
def test_metadata_alone(pair, form):
    same(pair, creating(SECRETS, {"metadata": {"name": "s", "labels": {"a": "b"}}, "data": {"k": "dg=="}}))
    headers = {"accept": f"application/json;as={form};g=meta.k8s.io;v=v1"}
    same(pair, lambda api: api.http.get(api.path(SECRETS, "" if "List" in form else "s"), headers=headers))


def test_discovery(pair):
    def builtin(document):
        return [group for group in document["items"] if not group["metadata"].get("name", "").endswith("example.com")]

    accept = {"accept": "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList"}
    for root in ("/api", "/apis"):
        ours, real = (builtin(api.ok("GET", root, headers=accept)) for api in pair)
        assert ours == real
    for path in ("/api/v1", "/apis/apps/v1", "/apis/autoscaling", "/apis/certificates.k8s.io/v1"):
        ours, real = (steady(api.ok("GET", path)) for api in pair)
        for resource in real.get("resources", ()):
            resource.pop("storageVersionHash", None)
        assert ours == real
