"""Pods: the mistakes that people make, the warnings, the columns and the subresources."""

import random

import pytest

from minik8s.api.resources import POD_DISRUPTION_BUDGETS, PODS, Resource
from tests.harness.api import STRATEGIC
from tests.harness.differential import creating, outcome, patching, same, same_table, steady
from tests.harness.manifests import pod

BINDINGS = Resource("", "v1", "bindings", "Binding")
APP_ARMOR = "container.apparmor.security.beta.kubernetes.io/web"
SECCOMP = "seccomp.security.alpha.kubernetes.io/pod"


def web(*others, **fields):
    return {"containers": [{"name": "web", "image": "nginx", **fields}, *others]}


def both(pair, act):
    ours, real = (steady(act(api)) for api in pair)
    assert ours == real
    return ours


def items(*paths):
    return [{"key": "k", "path": path} for path in paths]


def old_zone(**more):
    return {"matchExpressions": [{"key": "failure-domain.beta.kubernetes.io/zone", "operator": "Exists"}], **more}


SPECS = {
    "no containers": {"containers": []},
    "capital in a name": web(name="Web"),
    "same name twice": web({"name": "web", "image": "a"}),
    "padded image": web(image=" nginx"),
    "mount of no volume": web(volumeMounts=[{"name": "data", "mountPath": "/data"}]),
    "request over limit": web(resources={"requests": {"memory": "2Gi"}, "limits": {"memory": "1Gi"}}),
    "gpu without limit": web(resources={"requests": {"nvidia.com/gpu": 1}}),
    "long port name": web(ports=[{"name": "prometheus-metrics", "containerPort": 80}]),
    "quoted probe port": web(livenessProbe={"httpGet": {"port": "80"}}),
    "two handlers": web(readinessProbe={"tcpSocket": {"port": 80}, "exec": {"command": ["a"]}}),
    "two sources": {"volumes": [{"name": "a", "configMap": {"name": "a"}, "emptyDir": {}}]},
    "decimal mode": {"volumes": [{"name": "a", "secret": {"secretName": "a", "defaultMode": 755}}]},
    "probe on init": {"initContainers": [{"name": "a", "image": "a", "readinessProbe": {"tcpSocket": {"port": 1}}}]},
    "value with Exists": {"tolerations": [{"key": "a", "operator": "Exists", "value": "b"}]},
    "privileged": web(securityContext={"privileged": True}),
    "memory in thousandths": web(resources={"limits": {"memory": "100m"}}),
    "env twice": web(env=[{"name": "A", "value": "1"}, {"name": "A", "value": "2"}, {"name": "A", "value": "$(A):3"}]),
    "env used between": web(env=[{"name": "A", "value": "1"}, {"name": "B", "value": "$(A)"}, {"name": "A"}]),
    "env from itself": web(env=[{"name": "A", "value": "1"}, {"name": "A", "value": "$(A)"}]),
    "port twice": web(ports=[{"containerPort": 80}, {"containerPort": 80}, {"containerPort": 80, "hostPort": 80}]),
    "port name twice": web(
        {"name": "b", "image": "b", "ports": [{"name": "http", "containerPort": 81, "hostIP": "10.0.0.1"}]},
        ports=[{"name": "http", "containerPort": 80}],
    ),
    "ambiguous ports": web(
        ports=[{"containerPort": 80, "hostPort": 80}, {"containerPort": 80, "hostPort": 80, "hostIP": "10.0.0.1"}]
    ),
    "old labels": {
        "nodeSelector": {"beta.kubernetes.io/os": "linux", "node-role.kubernetes.io/master": ""},
        "affinity": {
            "nodeAffinity": {
                "requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [old_zone()]},
                "preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 1, "preference": old_zone()}],
            }
        },
    },
    "pull secrets": {"imagePullSecrets": [{"name": "a"}, {"name": "a"}, {"name": "b"}]},
    "host aliases": {"hostAliases": [{"ip": "10.0.0.1"}, {"ip": "10.0.0.1"}, {"ip": "010.0.0.2"}]},
    "overlapping files": {"volumes": [{"name": "a", "configMap": {"name": "a", "items": items("a", "a/b", "c", "c")}}]},
    "overlapping sources": {
        "volumes": [
            {
                "name": "a",
                "projected": {
                    "sources": [
                        {"secret": {"name": "s", "items": items("a/b")}},
                        {"serviceAccountToken": {"path": "a"}},
                    ]
                },
            }
        ]
    },
    "old volume": {"volumes": [{"name": "a", "gitRepo": {"repository": "a"}}]},
    "image volume": web(volumeMounts=[{"name": "a", "mountPath": "/a"}])
    | {"volumes": [{"name": "a", "image": {"reference": "a"}}]},
    "restart policy of a container": web(restartPolicy="Never"),
    "mount of a broken volume": web(volumeMounts=[{"name": "a", "mountPath": "/a"}])
    | {"volumes": [{"name": "a", "secret": {}}]},
    "host port twice in the second init container": {
        "initContainers": [
            {"name": n, "image": "a", "ports": [{"containerPort": 1, "hostPort": 1}] * c}
            for n, c in (("a", 1), ("b", 2))
        ]
    },
    "resize policy of an init container": {
        "initContainers": [
            {"name": "a", "image": "a", "resizePolicy": [{"resourceName": "cpu", "restartPolicy": r}]}
            for r in ["RestartContainer"]
        ]
    },
    "host network of an init container": {
        "hostNetwork": True,
        "initContainers": [{"name": "a", "image": "a", "ports": [{"containerPort": 1, "hostPort": 2}]}],
    },
    "empty projection": {"volumes": [{"name": "a", "projected": {"sources": [{}]}}, {"name": "b", "projected": {}}]},
    "padded pull secret": {"imagePullSecrets": [{"name": " a"}]},
    "pod resources below the containers'": web(resources={"requests": {"cpu": "2"}})
    | {"resources": {"requests": {"cpu": "1"}}},
    "pod limit alone": web(resources={"requests": {"cpu": "100m"}}) | {"resources": {"limits": {"memory": "1Gi"}}},
    "guaranteed": web(resources={"limits": {"cpu": "1", "memory": "1Gi"}}),
    "guaranteed as a whole": {"resources": {"limits": {"cpu": "1", "memory": "1Gi"}}},
    "empty pod resources": web(resources={"limits": {"cpu": "1"}}) | {"resources": {}},
}
ANNOTATIONS = [
    {APP_ARMOR: "runtime/default"},
    {APP_ARMOR: "localhost/a"},
    {APP_ARMOR: "other"},
    {f"{APP_ARMOR}-2": "unconfined"},
    {SECCOMP: "runtime/default"},
    {SECCOMP: "localhost/../a"},
    {"scheduler.alpha.kubernetes.io/critical-pod": ""},
    {"scheduler.alpha.kubernetes.io/tolerations": '[{"operator": "Other"}]'},
    {"kubernetes.io/config.mirror": "a"},
    *({"controller.kubernetes.io/pod-deletion-cost": cost} for cost in ("-5", "+5", "05", "2147483648")),
]
IMAGES = ["a", "a:1", "a:latest", "Bad", "a/B", "localhost:5000/a", "A.b/c", f"a@sha256:{'a' * 64}", "a@sha256:1", "a:"]


@pytest.mark.parametrize("case", SPECS)
def test_spec(pair, case):
    same(pair, creating(PODS, pod("a", **SPECS[case]), dryRun="All"), messages=True)


@pytest.mark.parametrize("annotations", ANNOTATIONS, ids=str)
def test_annotations(pair, annotations):
    profiles = {name: {"type": "RuntimeDefault"} for name in ("seccompProfile", "appArmorProfile")}
    for context in ({}, profiles):
        obj = pod("a.b", securityContext=context)
        obj["metadata"]["annotations"] = annotations
        same(pair, creating(PODS, obj, dryRun="All"), messages=True)


def test_pull_policy(pair):
    containers = [{"name": f"c{index}", "image": image} for index, image in enumerate(IMAGES)]
    same(pair, creating(PODS, pod("a", containers=containers)))


@pytest.mark.parametrize(
    ("subresource", "patch"),
    [
        ("", {"spec": web(image="httpd")}),
        ("", {"spec": web(env=[{"name": "A"}])}),
        ("", {"spec": web(resources={"limits": {"memory": "1073741824"}})}),
        ("", {"metadata": {"annotations": {APP_ARMOR: "unconfined"}}}),
        ("resize", {"spec": web(resources={"limits": {"memory": "2Gi"}}), "metadata": {"labels": {"a": "b"}}}),
        ("resize", {"spec": web(resizePolicy=[{"resourceName": "cpu", "restartPolicy": "RestartContainer"}])}),
        ("resize", {"spec": web(resources={"limits": {"cpu": "1"}})}),
        ("resize", {"spec": web({"name": "other", "image": "a"})}),
        ("ephemeralcontainers", {"spec": {"ephemeralContainers": [{"name": "debug", "image": "a"}]}}),
        ("status", {"status": {"podIP": "10.1.0.1"}, "metadata": {"labels": {"a": "b"}}}),
    ],
    ids=str,
)
def test_patch(pair, subresource, patch):
    both(pair, lambda api: api.create(PODS, pod("a", **web(resources={"limits": {"memory": "1Gi"}})))["status"])
    same(pair, patching(PODS, "a", patch, subresource, STRATEGIC))
    same(pair, patching(PODS, "a", {"spec": {"ephemeralContainers": None}}, "ephemeralcontainers"), messages=True)


def random_status(choose):
    def container(name):
        ended = {"exitCode": choose([0, 0, 1]), "signal": choose([0, 9]), "reason": choose(["", "Completed", "Error"])}
        waiting = {"reason": choose(["", "PodInitializing", "CrashLoopBackOff"])}
        return {
            "name": name,
            "state": choose([{"running": {}}, {"running": {}}, {"waiting": waiting}, {"terminated": ended}]),
            "lastState": choose([{}, {"terminated": {"finishedAt": "2020-01-01T00:00:00Z"}}]),
            "ready": choose([True, False]),
            "started": choose([True, False]),
            "restartCount": choose([0, 1, 5]),
        }

    return {
        "phase": choose(["Pending", "Running", "Failed"]),
        "reason": choose(["", "", "Evicted", "NodeLost"]),
        "conditions": [{"type": name, "status": choose(["True", "False"])} for name in ("Initialized", "Ready", "a/b")],
        "initContainerStatuses": [container(name) for name in ("setup", "sidecar")[: choose([0, 0, 1, 2])]],
        "containerStatuses": [container(name) for name in ("web", "other")],
    }


def test_completed_beside_failed(pair):
    ended = [
        {"name": n, "state": {"terminated": {"reason": r, "exitCode": c}}}
        for n, r, c in (("web", "Completed", 0), ("b", "Error", 1))
    ]
    for api in pair:
        api.create(PODS, pod("a"))
        api.patch(PODS, "a", {"status": {"containerStatuses": ended}}, "status")
    same_table(pair, PODS, "a")


def test_columns(pair, sampler):
    init = [{"name": "setup", "image": "a"}, {"name": "sidecar", "image": "a", "restartPolicy": "Always"}]
    spec = web({"name": "other", "image": "a"}) | {"initContainers": init, "readinessGates": [{"conditionType": "a/b"}]}
    for api in pair:
        for name in ("live", "deleted"):
            api.create(PODS, pod(name, nodeName="node01", **spec))
        api.delete(PODS, "deleted")
    for seed in sampler(range(400), 40):
        name, status = "live" if seed % 8 else "deleted", random_status(random.Random(seed).choice)
        for api in pair:
            api.patch(PODS, name, {"status": status}, "status")
        print(status)  # shown if the test fails
        same_table(pair, PODS, name)


def test_field_selectors(pair):
    for api in pair:
        api.create(PODS, pod("a", nodeName="node01", hostNetwork=True, restartPolicy="Never"))
        api.create(PODS, pod("b"))
        api.patch(PODS, "b", {"status": {"podIP": "10.1.0.1", "nominatedNodeName": "node02"}}, "status")
    for selector in (
        *("spec.nodeName=", "spec.host=node01", "spec.hostNetwork=false", "spec.restartPolicy!=Always"),
        *("spec.serviceAccountName=default", "spec.schedulerName=a", "status.phase=Pending"),
        *("status.podIP=10.1.0.1", "status.podIPs=10.1.0.1", "status.podIPs=", "status.nominatedNodeName=node02"),
    ):
        both(pair, lambda api, s=selector: [p["metadata"]["name"] for p in api.list(PODS, fieldSelector=s)])


def posting(subresource, body):
    return lambda api: api.http.post(api.path(PODS, "a", subresource), json={"metadata": {"name": "a"}} | body)


@pytest.mark.parametrize("spec", [{}, {"nodeName": "node02"}, {"schedulingGates": [{"name": "a"}]}], ids=str)
def test_binding(pair, spec):
    binding = {"metadata": {"name": "a", "annotations": {"a": "b"}, "labels": {"c": "d"}}, "target": {"name": "node01"}}
    same(pair, posting("binding", binding), messages=True)
    same(pair, creating(PODS, pod("a", **spec)))
    same(pair, posting("binding", {"target": {"kind": "Pod", "name": "a"}}), messages=True)
    same(pair, posting("binding", {"target": {}}), messages=True)
    same(pair, posting("binding", binding | {"metadata": {"name": "a", "uid": "other"}}))
    same(pair, creating(BINDINGS, binding), messages=True)
    same(pair, lambda api: api.http.get(api.path(PODS, "a")))


SPENT = {"observedGeneration": 1, "currentHealthy": 1, "desiredHealthy": 1}
EVICTIONS = {
    "no budget": ("Running", True, [], {}),
    "allowed": ("Running", True, [SPENT | {"disruptionsAllowed": 2}], {}),
    "the last allowed": ("Running", True, [SPENT | {"disruptionsAllowed": 1}], {}),
    "spent": ("Running", True, [SPENT], {}),
    "stale": ("Running", True, [{"disruptionsAllowed": 1}], {}),
    "two budgets": ("Running", True, [SPENT, SPENT], {}),
    "pending": ("Pending", False, [SPENT, SPENT], {}),
    "finished": ("Failed", False, [SPENT], {}),
    "unready, with enough healthy": ("Running", False, [SPENT], {}),
    "unready, with too few healthy": ("Running", False, [SPENT | {"desiredHealthy": 2}], {}),
    "dry run": ("Running", True, [SPENT | {"disruptionsAllowed": 1}], {"dryRun": ["All"]}),
    "own grace period": ("Running", True, [], {"gracePeriodSeconds": 7}),
    "another pod's UID": ("Running", True, [], {"preconditions": {"uid": "other"}}),
}


@pytest.mark.parametrize("case", EVICTIONS)
def test_eviction(pair, case):
    phase, ready, budgets, options = EVICTIONS[case]

    def evict(api):
        api.create(PODS, pod("a", nodeName="node01"))
        api.patch(
            PODS, "a", {"status": {"phase": phase, "conditions": [{"type": "Ready", "status": str(ready)}]}}, "status"
        )
        for index, status in enumerate(budgets):
            api.create(POD_DISRUPTION_BUDGETS, {"metadata": {"name": f"b{index}"}, "spec": {"selector": {}}})
            api.patch(POD_DISRUPTION_BUDGETS, f"b{index}", {"status": status}, "status")
        response = posting("eviction", {"apiVersion": "policy/v1", "kind": "Eviction", "deleteOptions": options})(api)
        pods = [(p["metadata"].get("deletionGracePeriodSeconds"), p["status"]) for p in api.list(PODS)]
        after = [budget["status"] for budget in api.list(POD_DISRUPTION_BUDGETS)]
        return [
            outcome(response, messages=response.status_code != 409),
            response.headers.get("retry-after"),
            pods,
            after,
        ]

    both(pair, evict)
