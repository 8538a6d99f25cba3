"""What the admission plugins add to an object, and the words in which they refuse one."""

import pytest

from minik8s.api.resources import (
    CONFIG_MAPS,
    DEPLOYMENTS,
    INGRESS_CLASSES,
    INGRESSES,
    LIMIT_RANGES,
    NAMESPACES,
    NODES,
    PERSISTENT_VOLUME_CLAIMS,
    PERSISTENT_VOLUMES,
    PODS,
    PRIORITY_CLASSES,
    RESOURCE_QUOTAS,
    RUNTIME_CLASSES,
    SERVICE_ACCOUNTS,
    SERVICES,
    STORAGE_CLASSES,
)
from tests.harness.access import agree
from tests.harness.api import STRATEGIC
from tests.harness.differential import compare, creating, patching, same
from tests.harness.manifests import pod, workload
from tests.harness.mutations import mutations
from tests.harness.waiting import eventually

CLAIMS = PERSISTENT_VOLUME_CLAIMS
ENFORCE_SECRETS = "kubernetes.io/enforce-mountable-secrets"
TOKEN_PATH = "/var/run/secrets/kubernetes.io/serviceaccount"
SECRET_VARIABLE = {"name": "A", "valueFrom": {"secretKeyRef": {"name": "other", "key": "k"}}}


def trying(resource, obj):
    return creating(resource, obj, dryRun="All")


def container(name="web", requests=None, limits=None, **fields):
    return {"name": name, "image": "nginx:1.27", "resources": {"requests": requests, "limits": limits}, **fields}


def claim(size="1Gi", name="data", **spec):
    spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": size}}, **spec}
    return {"metadata": {"name": name}, "spec": spec}


def service(name, ports=1, **spec):
    return {
        "metadata": {"name": name},
        "spec": {"ports": [{"name": f"p{n}", "port": n + 1} for n in range(ports)], **spec},
    }


def test_service_accounts(pair, both):
    strict = {"name": "strict", "annotations": {ENFORCE_SECRETS: "true"}}
    agree(pair, creating(SERVICE_ACCOUNTS, {"metadata": strict, "secrets": [{"name": "mine"}]}, dryRun="All"), 201)
    both(SERVICE_ACCOUNTS, {"metadata": strict, "secrets": [{"name": "mine"}]})
    quiet = {"automountServiceAccountToken": False, "imagePullSecrets": [{"name": "registry"}]}
    both(SERVICE_ACCOUNTS, {"metadata": {"name": "quiet"}, **quiet})
    own_mount = container(volumeMounts=[{"name": "own", "mountPath": TOKEN_PATH}])
    for spec, code in [
        ({"initContainers": [container("init")]}, 201),
        ({"serviceAccountName": "missing"}, 403),
        ({"serviceAccount": "quiet"}, 201),
        (
            {"serviceAccountName": "quiet", "automountServiceAccountToken": True, "imagePullSecrets": [{"name": "a"}]},
            201,
        ),
        ({"containers": [own_mount], "volumes": [{"name": "own"}]}, 201),
        ({"volumes": [{"name": "kube-api-access-own"}]}, 201),
        ({"serviceAccountName": "strict", "volumes": [{"name": "a", "secret": {"secretName": "mine"}}]}, 201),
        ({"serviceAccountName": "strict", "volumes": [{"name": "a", "secret": {"secretName": "other"}}]}, 403),
        ({"serviceAccountName": "strict", "initContainers": [container("init", env=[SECRET_VARIABLE])]}, 403),
        ({"serviceAccountName": "strict", "containers": [container(envFrom=[{"secretRef": {"name": "a"}}])]}, 403),
        ({"serviceAccountName": "strict", "imagePullSecrets": [{"name": "a"}]}, 403),
    ]:
        agree(pair, trying(PODS, pod("web", **spec)), code)


@pytest.mark.parametrize(
    ("spec", "code"),
    [
        ({}, 201),
        ({"serviceAccountName": "default"}, 403),
        ({"containers": [container(env=[SECRET_VARIABLE])]}, 403),
        ({"volumes": [{"name": "a", "csi": {"driver": "a.io", "nodePublishSecretRef": {"name": "b"}}}]}, 403),
        ({"volumes": [{"name": "a", "projected": {"sources": [{"serviceAccountToken": {"path": "t"}}]}}]}, 403),
    ],
)
def test_mirror_pods_get_no_credentials(pair, spec, code):
    metadata = {"name": "web", "annotations": {"kubernetes.io/config.mirror": "hash"}}
    agree(pair, trying(PODS, pod("web", nodeName="node01", **spec) | {"metadata": metadata}), code)


@pytest.mark.parametrize(
    "toleration",
    [
        {"operator": "Exists"},
        {"operator": "Exists", "effect": "NoSchedule"},
        {"key": "node.kubernetes.io/unreachable", "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 5},
    ],
)
def test_default_tolerations(pair, toleration):
    agree(pair, trying(PODS, pod("web", tolerations=[toleration])), 201)


def test_an_update_may_leave_out_what_admission_added(pair, both):
    both(PODS, pod("web"))
    agree(pair, patching(PODS, "web", {"spec": dict.fromkeys(["tolerations", "priority", "preemptionPolicy"])}), 200)


def test_new_nodes_and_volumes(pair):
    for taints in ([], [{"key": "node.kubernetes.io/not-ready", "effect": "NoSchedule"}]):
        agree(pair, trying(NODES, {"metadata": {"name": "new"}, "spec": {"taints": taints}}), 201)
    spec = {"capacity": {"storage": "1Gi"}, "accessModes": ["ReadWriteOnce"], "hostPath": {"path": "/data"}}
    agree(pair, trying(PERSISTENT_VOLUMES, {"metadata": {"name": "new"}, "spec": spec}), 201)


def test_priorities(pair, both):
    name = pair[0].namespace
    agree(pair, trying(PODS, pod("web", priorityClassName=name)), 403)
    agree(pair, trying(PODS, pod("web", priority=5)), 403)
    agree(pair, trying(PODS, pod("web", preemptionPolicy="Never")), 403)
    both(PRIORITY_CLASSES, {"metadata": {"name": name}, "value": 7, "globalDefault": True, "preemptionPolicy": "Never"})
    for spec in ({}, {"priority": 7}, {"priorityClassName": "system-node-critical"}):
        agree(pair, trying(PODS, pod("web", **spec)), 201)
    agree(pair, trying(PRIORITY_CLASSES, {"metadata": {"name": "second"}, "globalDefault": True}), 403)
    agree(pair, patching(PRIORITY_CLASSES, name, {"description": "the default"}, dryRun="All"), 200)


def test_default_classes(pair, both):
    def default(kind):
        return {"name": pair[0].namespace, "annotations": {f"{kind}class.kubernetes.io/is-default-class": "true"}}

    both(STORAGE_CLASSES, {"metadata": default("storage"), "provisioner": "example.com/disks"})
    both(INGRESS_CLASSES, {"metadata": default("ingress"), "spec": {"controller": "example.com/proxy"}})
    for spec in ({}, {"storageClassName": ""}, {"storageClassName": "other"}):
        agree(pair, trying(CLAIMS, claim(**spec)), 201)
    backend = {"defaultBackend": {"service": {"name": "web", "port": {"number": 80}}}}
    for annotations in ({}, {"kubernetes.io/ingress.class": "old"}):
        send = trying(INGRESSES, {"metadata": {"name": "web", "annotations": annotations}, "spec": backend})
        eventually(lambda send=send: not compare(pair, send))


@pytest.mark.parametrize(("expands", "code"), [(True, 200), (False, 403)])
def test_a_claim_grows_if_its_class_allows(pair, both, expands, code):
    name = pair[0].namespace
    both(STORAGE_CLASSES, {"metadata": {"name": name}, "provisioner": "a.io/b", "allowVolumeExpansion": expands})
    both(CLAIMS, claim(storageClassName=name, volumeName="disk"), status={"phase": "Bound"})
    agree(pair, patching(CLAIMS, "data", claim("2Gi"), dryRun="All"), code)


def test_runtime_classes(pair, both):
    name, sandbox = pair[0].namespace, {"key": "sandbox", "operator": "Exists"}
    agree(pair, trying(PODS, pod("web", runtimeClassName=name)), 403)
    agree(pair, trying(PODS, pod("web", overhead={"cpu": "1"})), 403)
    scheduling = {"nodeSelector": {"runtime": "kata"}, "tolerations": [sandbox]}
    runtime = {"handler": "kata", "overhead": {"podFixed": {"cpu": "250m"}}, "scheduling": scheduling}
    both(RUNTIME_CLASSES, {"metadata": {"name": name}, **runtime})
    for spec, code in [
        ({}, 201),
        ({"overhead": {"cpu": "0.25"}, "nodeSelector": {"disk": "ssd"}, "tolerations": [sandbox]}, 201),
        ({"tolerations": [{"key": "sandbox", "operator": "Equal", "value": "a"}]}, 201),
        ({"tolerations": [{"operator": "Exists"}]}, 201),
        ({"overhead": {"cpu": "1"}}, 403),
        ({"nodeSelector": {"runtime": "runc"}}, 403),
    ]:
        agree(pair, trying(PODS, pod("web", runtimeClassName=name, **spec)), code)


@pytest.mark.parametrize(
    ("item", "containers", "code"),
    [
        ({"default": {"cpu": "1", "memory": "1Gi"}, "defaultRequest": {"cpu": "100m"}}, [container()], 201),
        ({"max": {"cpu": "1"}}, [container(requests={"cpu": "100m"}), container("b", limits={"cpu": "1"})], 201),
        ({"default": {"cpu": "500m"}}, [container(requests={"cpu": "700m"})], 422),
        ({"max": {"memory": "1Gi"}}, [container(limits={"memory": "2Gi"}), container("b", {}, {"memory": "3G"})], 403),
        ({"min": {"cpu": "200m"}}, [container(requests={"cpu": "100m"})], 403),
        ({"maxLimitRequestRatio": {"cpu": "2"}}, [container("a", {"cpu": "300m"}, {"cpu": "1"})], 403),
        ({"maxLimitRequestRatio": {"cpu": "2"}}, [container(), container("b", {"cpu": "1"})], 403),
        ({"type": "Pod", "max": {"memory": "1Gi"}}, [container(n, limits={"memory": "600Mi"}) for n in "ab"], 403),
        ({"type": "Pod", "max": {"memory": "1Gi"}}, [container()], 403),
        ({"type": "Pod", "min": {"cpu": "1"}}, [container()], 403),
        ({"type": "Pod", "min": {"cpu": "1"}}, [container(name, {"cpu": "500m"}) for name in "ab"], 201),
    ],
)
def test_limit_ranges_on_pods(pair, both, item, containers, code):
    both(LIMIT_RANGES, {"metadata": {"name": "limits"}, "spec": {"limits": [{"type": "Container", **item}]}})
    agree(pair, trying(PODS, pod("web", containers=containers, initContainers=[container("init")])), code)


def test_limit_ranges_on_claims_and_older_pods(pair, both):
    both(PODS, pod("web", containers=[container(limits={"cpu": "2"})]))
    bounds = {"type": "PersistentVolumeClaim", "min": {"storage": "1Gi"}, "max": {"storage": "2Gi"}}
    limits = [bounds, {"type": "Container", "max": {"cpu": "1"}}]
    both(LIMIT_RANGES, {"metadata": {"name": "limits"}, "spec": {"limits": limits}})
    for size, code in (("500Mi", 403), ("2Gi", 201), ("3Gi", 403)):
        agree(pair, trying(CLAIMS, claim(size)), code)
    agree(pair, patching(PODS, "web", {"metadata": {"labels": {"a": "b"}}}), 200)
    agree(pair, resizing("3", dryRun="All"), 403)


def resizing(cpu, **params):
    resized = container(requests={"cpu": cpu}, limits={"cpu": cpu})
    return patching(PODS, "web", {"spec": {"containers": [resized]}}, "resize", STRATEGIC, **params)


@pytest.fixture
def quota(pair, both):
    """Makes a quota, and counts it as the controller would."""

    def make(hard, used=None, **spec):
        status = {"hard": hard, "used": dict.fromkeys(hard, "0") if used is None else used}
        both(RESOURCE_QUOTAS, {"metadata": {"name": "quota"}, "spec": {"hard": hard, **spec}}, status)

    return make


def same_charge(pair):
    ours, real = (api.get(RESOURCE_QUOTAS, "quota")["status"] for api in pair)
    assert ours == real


def test_a_quota_on_pods(pair, quota):
    quota({"pods": "2", "cpu": "1", "requests.memory": "1Gi", "limits.memory": "2Gi"})
    agree(pair, trying(PODS, pod("web", initContainers=[container("init", {"cpu": "1"})])), 403)
    agree(pair, trying(PODS, pod("web", resources={"limits": {"cpu": "1", "memory": "1Gi"}})), 201)
    sized = [container(requests={"cpu": "600m", "memory": "600Mi"}, limits={"memory": "1Gi"})]
    same(pair, creating(PODS, pod("web", containers=sized)))
    agree(pair, trying(PODS, pod("second", containers=sized)), 403)
    same_charge(pair)


def test_a_quota_on_growth(pair, both, quota):
    both(PODS, pod("web", containers=[container(limits={"cpu": "1"})]))
    both(SERVICES, service("web", ports=2))
    quota({"limits.cpu": "2", "services.nodeports": "1"}, {"limits.cpu": "1", "services.nodeports": "0"})
    agree(pair, resizing("3", dryRun="All"), 403)
    agree(pair, patching(SERVICES, "web", {"spec": {"type": "NodePort"}}, dryRun="All"), 403)
    same(pair, resizing("1500m"))
    same_charge(pair)


@pytest.mark.parametrize(
    ("name", "resource", "obj"),
    [
        ("configmaps", CONFIG_MAPS, {"metadata": {"name": "a"}}),
        ("count/deployments.apps", DEPLOYMENTS, workload("web")),
        ("services.loadbalancers", SERVICES, service("web", type="LoadBalancer")),
        ("requests.storage", CLAIMS, claim()),
        ("fast.storageclass.storage.k8s.io/persistentvolumeclaims", CLAIMS, claim(storageClassName="fast")),
        ("requests.example.com/gpu", PODS, pod("web", containers=[container(limits={"example.com/gpu": "1"})])),
    ],
)
def test_what_a_quota_can_limit(pair, quota, name, resource, obj):
    quota({name: "0"})
    agree(pair, trying(resource, obj), 403)


def test_a_quota_that_is_not_yet_counted(pair, quota):
    quota({"pods": "1", "count/pods": "1", "secrets": "1"}, used={})
    agree(pair, trying(PODS, pod("web")), 403)


def test_a_quota_with_a_scope(pair, both, quota):
    quota({"pods": "0"}, scopes=["Terminating"])
    agree(pair, trying(PODS, pod("web", activeDeadlineSeconds=5)), 403)
    both(PODS, pod("web"))
    agree(pair, patching(PODS, "web", {"spec": {"activeDeadlineSeconds": 5}}, dryRun="All"), 403)


def test_no_pod_breaks_a_plugin(pair, both, quota, sampler):
    """Most plugins see a pod before it is validated."""
    api, name = pair[0], pair[0].namespace
    limits = [
        {"type": kind, "max": {"cpu": "4"}, "maxLimitRequestRatio": {"cpu": "4"}} for kind in ("Container", "Pod")
    ]
    both(LIMIT_RANGES, {"metadata": {"name": "limits"}, "spec": {"limits": limits}})
    scheduling = {"nodeSelector": {"key": "a"}, "tolerations": [{"key": "a", "operator": "Exists"}]}
    both(RUNTIME_CLASSES, {"metadata": {"name": name}, "handler": "kata", "scheduling": scheduling})
    quota({"cpu": "4", "pods": "1"})
    api.patch(NAMESPACES, name, {"metadata": {"labels": {"pod-security.kubernetes.io/warn": "restricted"}}})
    api.patch(SERVICE_ACCOUNTS, "default", {"metadata": {"annotations": {ENFORCE_SECRETS: "true"}}})
    web = container(requests={"cpu": "1"}, limits={"cpu": "1"}, env=[{"name": "A"}], securityContext={"runAsUser": 1})
    obj = pod("web", containers=[web], volumes=[{"name": "a"}], runtimeClassName=name, securityContext={"runAsUser": 1})
    mirror = pod("web", nodeName="a", volumes=[{"name": "a"}])
    mirror["metadata"]["annotations"] = {"kubernetes.io/config.mirror": "hash"}
    cases = sampler([*mutations(PODS, obj), *(c for c in mutations(PODS, mirror) if "volumes" in c[0])], 300)
    codes = {what: trying(PODS, changed)(api).status_code for what, changed in cases}
    assert {what for what, code in codes.items() if code >= 500} == set()
    assert {201, 403} <= set(codes.values())
