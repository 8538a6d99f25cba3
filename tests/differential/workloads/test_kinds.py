"""The kinds that make pods: how they are updated, scaled and deleted, and the mistakes that people make."""

import pytest

from minik8s.api.resources import CRON_JOBS, DAEMON_SETS, DEPLOYMENTS, HORIZONTAL_POD_AUTOSCALERS, JOBS, STATEFUL_SETS
from tests.differential.workloads.examples import AUTOSCALERS_V1, EXAMPLES, example, stored
from tests.harness.api import typed
from tests.harness.differential import creating, patching, same, same_table
from tests.harness.manifests import pod_spec, workload

ONE_OF_EACH = [name for name in EXAMPLES if name not in ("containers", "placement", "host", "windows", "indexed-job")]


@pytest.mark.parametrize("name", ONE_OF_EACH)
def test_life_of_an_object(pair, name):
    resource, obj = example(name)

    def putting(api):
        current = api.get(resource, name) if api.exists(resource, name) else typed(resource, obj)
        current["metadata"].pop("resourceVersion", None)
        current["metadata"]["annotations"] = current["metadata"].get("annotations", {}) | {"a": "b"}
        return api.http.put(api.path(resource, name), json=current)

    for metadata in (
        {"name": "a.b"},
        {"name": "A"},
        {"name": "a" * 60},
        {"name": "a" * 70},
        {"name": "a", "finalizers": ["a"]},
    ):
        same(pair, creating(resource, obj | {"metadata": metadata}, dryRun="All"), messages=True)
    same(pair, putting)
    same(pair, creating(resource, obj))
    same_table(pair, resource, name)
    same(pair, putting)
    same(pair, patching(resource, name, {"metadata": {"labels": {"a": "b"}}}, "status"))
    same(pair, patching(resource, name, {"spec": {"replicas": 3}}, "scale"))
    for field in ("status.replicas", "status.successful"):
        ours, real = (api.http.get(api.path(resource), params={"fieldSelector": f"{field}=0"}).json() for api in pair)
        assert (ours.get("code"), len(ours.get("items", ()))) == (real.get("code"), len(real.get("items", ())))
    same(pair, lambda api: api.http.delete(api.path(resource, name)))


def job(**spec):
    return {"metadata": {"name": "a"}, "spec": {"template": {"spec": pod_spec(restartPolicy="Never")}, **spec}}


MISTAKES = {
    "other labels": (DEPLOYMENTS, workload("a", selector={"matchLabels": {"app": "b"}})),
    "no selector": (DEPLOYMENTS, workload("a", selector=None)),
    "never restarted": (DAEMON_SETS, workload("a", {"restartPolicy": "Never"})),
    "no progress": (DEPLOYMENTS, workload("a", strategy={"rollingUpdate": {"maxSurge": 0, "maxUnavailable": "0%"}})),
    "quoted number": (DEPLOYMENTS, workload("a", strategy={"rollingUpdate": {"maxSurge": "1"}})),
    "recreate and roll": (DEPLOYMENTS, workload("a", strategy={"type": "Recreate", "rollingUpdate": {}})),
    "claim without a size": (STATEFUL_SETS, workload("a", volumeClaimTemplates=[{"metadata": {"name": "a"}}])),
    "old label in a template": (STATEFUL_SETS, workload("a", {"nodeSelector": {"beta.kubernetes.io/os": "linux"}})),
    "unused rolling update": (DAEMON_SETS, workload("a", updateStrategy={"type": "OnDelete", "rollingUpdate": {}})),
    "job that restarts": (JOBS, job(template={"spec": pod_spec()})),
    "job with its own selector": (JOBS, job(selector={"matchLabels": {"a": "b"}})),
    "indexed job without completions": (JOBS, job(completionMode="Indexed", parallelism=2)),
}


@pytest.mark.parametrize("case", MISTAKES)
def test_mistake(pair, case):
    same(pair, creating(*MISTAKES[case]), messages=True)


def test_immutable_fields(pair):
    for resource, patch in (
        (DEPLOYMENTS, {"selector": {"matchLabels": {"b": "c"}}}),
        (STATEFUL_SETS, {"serviceName": "b"}),
    ):
        same(pair, creating(resource, workload("a")))
        same(pair, patching(resource, "a", {"spec": patch}), messages=True)


def test_schedules(pair):
    schedules = [
        "@daily",
        "@every 5m",
        "@often",
        "* * * *",
        "60 * * * *",
        "0 0 * * 7",
        "0 0 ? JAN mon-fri",
        "TZ=UTC * * * * *",
    ]
    zones = ["UTC", "Etc/GMT+5", "Local", "Mars/Base", "../etc", "europe/oslo"]
    for spec in (*({"schedule": s} for s in schedules), *({"schedule": "@daily", "timeZone": z} for z in zones)):
        obj = {"metadata": {"name": "a"}, "spec": spec | {"jobTemplate": {"spec": job()["spec"]}}}
        same(pair, creating(CRON_JOBS, obj, dryRun="All"), messages=True)


def test_autoscaler_through_both_versions(pair):
    stored(pair, "autoscaler")
    for _ in range(2):
        ours, real = ([api.get(r, "autoscaler") for r in (AUTOSCALERS_V1, HORIZONTAL_POD_AUTOSCALERS)] for api in pair)
        for one, other in zip(ours, real, strict=True):
            assert one["metadata"].get("annotations") == other["metadata"].get("annotations")
            assert (one["spec"], one["status"]) == (other["spec"], other["status"])
        for api in pair:
            api.patch(AUTOSCALERS_V1, "autoscaler", {"spec": {"maxReplicas": 9, "targetCPUUtilizationPercentage": 60}})
