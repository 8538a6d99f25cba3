import pytest

from minik8s.api.quota import ONE, in_scope, total, usage_of, used_by
from minik8s.api.resources import PERSISTENT_VOLUME_CLAIMS, PODS, Resource
from minik8s.controllers.policy.resource_quota import SETTLE, Charge, plan_quota
from minik8s.runtime.actions import Requeue
from tests.unit.controllers.objects import NOW, ago, stored

CLAIMS = PERSISTENT_VOLUME_CLAIMS
DEVICE_CLAIMS = Resource("resource.k8s.io", "v1", "resourceclaims", "ResourceClaim")


def asking(name="web", **requests):
    return {"name": name, "resources": {"requests": requests}}


def pod(*containers, status=None, metadata=None, **spec):
    return stored("Pod", "web", {"containers": containers or [asking()], **spec}, status, **metadata or {})


def resizing(*conditions):
    return pod(asking(cpu="2"), status={"containerStatuses": [asking(cpu="1")], "conditions": conditions})


def leaving(seconds_ago):
    return pod(metadata={"deletionTimestamp": ago(seconds_ago), "deletionGracePeriodSeconds": 30})


def claim(size, status=None, **spec):
    return stored("PersistentVolumeClaim", "data", {"resources": {"requests": {"storage": size}}, **spec}, status)


def devices(*requests):
    return stored("ResourceClaim", "gpus", {"devices": {"requests": requests}})


@pytest.mark.parametrize(
    ("name", "resource"),
    [
        ("limits.ephemeral-storage", "pods"),
        ("requests.hugepages-2Mi", "pods"),
        ("requests.example.com/gpu", "pods"),
        ("limits.example.com/gpu", None),
        ("example.com/gpu", None),
        ("requests.storage", "persistentvolumeclaims"),
        ("gold.storageclass.storage.k8s.io/requests.storage", "persistentvolumeclaims"),
        ("count/deployments.apps", "deployments.apps"),
        ("count/events", None),
    ],
)
def test_what_uses_a_name(name, resource):
    assert used_by(name) == resource


GPUS, GPU = "gpu.deviceclass.resource.k8s.io/devices", {"deviceClassName": "gpu"}


@pytest.mark.parametrize(
    ("resource", "obj", "name", "amount"),
    [
        (PODS, pod(asking(memory="1Gi"), asking(memory="512Mi")), "memory", "1536Mi"),
        (PODS, pod(asking(memory="1G")), "requests.memory", "1G"),
        (PODS, pod(asking(cpu="1"), initContainers=[asking(cpu="3")], overhead={"cpu": "100m"}), "cpu", "3100m"),
        (PODS, pod(asking(cpu="1"), resources={"requests": {"cpu": "2"}}), "cpu", "2"),
        (PODS, pod(asking(cpu="1"), status={"containerStatuses": [asking(cpu="2")]}), "cpu", "2"),
        (PODS, resizing(), "cpu", "2"),
        (PODS, resizing({"type": "PodResizePending", "reason": "Infeasible"}), "cpu", "1"),
        (PODS, pod(status={"phase": "Failed"}), "pods", "0"),
        (PODS, pod(status={"phase": "Failed"}), "count/pods", "1"),
        (PODS, leaving(30), "pods", "1"),
        (PODS, leaving(31), "pods", "0"),
        (CLAIMS, claim("1500m"), "requests.storage", "2"),
        (CLAIMS, claim("1Gi", {"allocatedResources": {"storage": "2Gi"}}), "requests.storage", "2Gi"),
        (DEVICE_CLAIMS, devices({"exactly": GPU}, {"exactly": GPU | {"allocationMode": "All"}}), GPUS, "33"),
        (DEVICE_CLAIMS, devices({"firstAvailable": [GPU | {"count": 2}, GPU | {"count": 5}]}), GPUS, "5"),
    ],
)
def test_usage(resource, obj, name, amount):
    assert str(total([usage_of(resource, obj, NOW)], [name])[name]) == amount


@pytest.mark.parametrize(
    ("resource", "obj", "scope", "matches"),
    [
        (PODS, pod(asking(cpu="0", storage="1")), "BestEffort", True),
        (PODS, pod(initContainers=[asking(memory="1")]), "BestEffort", False),
        (PODS, pod(), "VolumeAttributesClass", False),
        (CLAIMS, claim("1"), "NotTerminating", False),
        (CLAIMS, claim("1"), "VolumeAttributesClass", False),
        (CLAIMS, claim("1", volumeAttributesClassName="fast"), "VolumeAttributesClass", True),
    ],
)
def test_scopes(resource, obj, scope, matches):
    assert in_scope({"spec": {"scopes": [scope]}}, resource, obj) == matches


def quota(used=None, hard=("pods",)):
    limits = dict.fromkeys(hard, "9")
    return stored("ResourceQuota", "quota", {"hard": limits}, used and {"hard": limits, "used": used})


@pytest.mark.parametrize(
    ("observed", "pods", "unsettled", "outcome"),
    [
        (quota(), [], 0, [{"pods": "0"}]),
        (quota(hard=()), [], 0, []),
        (quota({"pods": "1"}), [pod()], 0, []),
        (quota({"pods": "1"}), [pod()], 1, []),
        (quota({"pods": "0"}), [pod()], 1, [{"pods": "1"}]),
        (quota({"pods": "2"}), [pod()], 0, [{"pods": "1"}]),
        (quota({"pods": "2"}), [pod()], 1, [Requeue(SETTLE)]),
        (quota({"pods": "9"}), [pod()], 2, [{"pods": "3"}, Requeue(SETTLE)]),
        (quota({"pods": "1"}), [leaving(10)], 0, [Requeue(20)]),
        (quota({"pods": "0", "secrets": "4"}), [], 0, [{"pods": "0"}]),
        (quota({"count/odd": "4"}, ("pods", "count/odd", "count/odder")), [], 0, [{"pods": "0", "count/odd": "4"}]),
    ],
)
def test_the_status(observed, pods, unsettled, outcome):
    plan = plan_quota(observed, {PODS: pods}, [Charge(NOW, {"pods": ONE})] * unsettled, NOW)
    assert [step if isinstance(step, Requeue) else step.obj["status"]["used"] for step in plan] == outcome
