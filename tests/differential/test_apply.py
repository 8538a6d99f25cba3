"""Server-side apply: after each step both servers hold the same object, with the same managedFields."""

import json
import random

import pytest

from minik8s.api.resources import CONFIG_MAPS, DEPLOYMENTS, SERVICES
from tests.harness import manifests
from tests.harness.api import APPLY, STRATEGIC, typed
from tests.harness.differential import creating, patching, same


def applying(resource, obj, manager, subresource="", **params):
    body = typed(resource, obj)
    return patching(resource, obj["metadata"]["name"], body, subresource, APPLY, fieldManager=manager, **params)


def config_map(**data):
    return {"metadata": {"name": "a"}, "data": data}


def test_ownership_conflicts_and_pruning(pair):
    for step in [
        applying(CONFIG_MAPS, config_map(x="1", y="1", z="1"), "one"),
        applying(CONFIG_MAPS, config_map(x="1", y="1", z="1"), "one"),
        applying(CONFIG_MAPS, config_map(x="1"), "two"),
        applying(CONFIG_MAPS, config_map(y="2"), "two"),
        applying(CONFIG_MAPS, config_map(y="2", z="2"), "two"),
        applying(CONFIG_MAPS, config_map(x="1", y="2"), "two", force="true"),
        patching(CONFIG_MAPS, "a", {"data": {"z": "3"}}, fieldManager="editor"),
        applying(CONFIG_MAPS, config_map(y="9", z="9"), "one"),
        applying(CONFIG_MAPS, {"metadata": {"name": "a"}}, "one"),
        applying(CONFIG_MAPS, config_map(), "two", dryRun="All"),
        applying(CONFIG_MAPS, {"metadata": {"name": "a", "labels": {"a": "b"}}}, "two"),
        applying(CONFIG_MAPS, {"metadata": {"name": "a", "managedFields": []}}, "two"),
        applying(CONFIG_MAPS, {"metadata": {"name": "a", "resourceVersion": "1"}}, "two"),
        patching(CONFIG_MAPS, "a", {"metadata": {"managedFields": [{}]}}),
        patching(CONFIG_MAPS, "a", {"data": {"w": "1"}}),
        applying(CONFIG_MAPS, config_map(w="2"), "one"),
    ]:
        same(pair, step, messages=True)


def test_applying_the_same_again_writes_nothing(pair):
    send = applying(DEPLOYMENTS, manifests.workload("web"), "one")
    for api in pair:
        assert send(api).json()["metadata"]["resourceVersion"] == send(api).json()["metadata"]["resourceVersion"]


def test_subresources(pair):
    scale = {"apiVersion": "autoscaling/v1", "kind": "Scale", "metadata": {"name": "web"}, "spec": {"replicas": 5}}
    status = {
        "metadata": {"name": "web"},
        "spec": {"replicas": 9},
        "status": {"conditions": [{"type": "A", "status": "True"}]},
    }
    for step in [
        applying(DEPLOYMENTS, manifests.workload("web", replicas=2) | {"status": {"replicas": 1}}, "one"),
        applying(DEPLOYMENTS, status, "controller", "status"),
        patching(DEPLOYMENTS, "web", scale, "scale", APPLY, fieldManager="scaler", force="true"),
        applying(DEPLOYMENTS, manifests.workload("web", replicas=2), "one"),
        applying(DEPLOYMENTS, manifests.workload("web"), "one"),
    ]:
        same(pair, step, messages=True)


def test_list_keys_have_defaults(pair):
    service = {"metadata": {"name": "s"}, "spec": {"clusterIP": "None", "ports": [{"name": "a", "port": 80}]}}
    same(pair, applying(SERVICES, service, "one"))
    service["spec"]["ports"] = [{"name": "b", "port": 80, "protocol": "TCP"}]
    same(pair, applying(SERVICES, service, "two"), messages=True)
    service["spec"]["ports"] *= 2
    same(pair, applying(SERVICES, service, "two"))


def test_moving_from_client_side_apply(pair):
    first = typed(CONFIG_MAPS, config_map(x="1", y="1"))
    first["metadata"]["annotations"] = {"kubectl.kubernetes.io/last-applied-configuration": json.dumps(first)}
    same(pair, creating(CONFIG_MAPS, first, fieldManager="kubectl-client-side-apply"))
    same(pair, patching(CONFIG_MAPS, "a", {"data": {"y": "edited"}}, fieldManager="editor"))
    same(pair, applying(CONFIG_MAPS, config_map(x="2", y="2"), "kubectl"), messages=True)
    same(pair, applying(CONFIG_MAPS, config_map(x="2"), "kubectl"), messages=True)


def _random_deployment(rng):
    def some(**options):
        return {name: rng.choice(values) for name, values in options.items() if rng.random() < 0.5}

    def container(name):
        env = [{"name": key, "value": rng.choice("12")} for key in rng.sample("XYZ", rng.randint(1, 3))]
        limits = [{}, {"limits": {"cpu": "1"}}, {"limits": {"memory": "1Gi"}}]
        return {"name": name, "image": "nginx:1"} | some(env=[env], args=[["a"], ["b"]], resources=limits)

    containers = [container(name) for name in rng.sample("abc", rng.randint(1, 3))]
    pod = {"containers": containers} | some(
        nodeSelector=[{"a": "b"}, {"c": "d"}], securityContext=[{}, {"runAsUser": 1}]
    )
    deployment = manifests.workload("web", pod, **some(replicas=[1, 2], paused=[True, False]))
    finalizers = rng.sample(["a.b/x", "a.b/y", "a.b/z"], rng.randint(0, 3))
    deployment["metadata"] |= some(labels=[{"a": "1"}, {"b": "1"}, {}, None], finalizers=[finalizers])
    return deployment


@pytest.mark.sampled(10)
@pytest.mark.parametrize("seed", range(150))
def test_random_managers(pair, seed):
    rng = random.Random(seed)
    for _ in range(10):
        wanted, manager = _random_deployment(rng), rng.choice(["one", "two", "three"])
        if rng.random() < 0.2:
            same(pair, patching(DEPLOYMENTS, "web", wanted, content_type=STRATEGIC, fieldManager=manager))
        else:
            same(pair, applying(DEPLOYMENTS, wanted, manager, force=rng.choice(["true", "false"])), messages=True)
