"""Every field of every example is set to telling values, and both servers must give the same answer."""

import re

import pytest

from minik8s.api.resources import PODS
from tests.differential.workloads.examples import EXAMPLES, example, stored
from tests.harness.api import JSON_PATCH
from tests.harness.differential import creating, patching, same, same_table, sweep
from tests.harness.mutations import mutations

pytestmark = pytest.mark.timeout(900)
WITH_STATUS = [name for name, obj in EXAMPLES.items() if "status" in obj]


# The pods divide the fields among them, and templates get only a shallow sweep of their own.
FOCUS = {
    "containers": r"spec\.(containers\.|resourceClaims|initContainers\.\d\.(?!env|securityC|volume|.*\{.*\{))",
    "placement": r"spec\.(affinity|nodeSel|topology|tolerations|\w+Gates)",
    "host": r"spec\.(?!affinity|\w*[cC]ontainers =|containers\.0\.(?!ports|resources))",
    "windows": r"spec\.(os|host|share|securityContext|containers\.0\.securityContext)",
    "volumes": r"template\.(metadata|spec\.(host|volumes\.\d\.\w+( removed| = \{\}|\.)))",
    "running-pod": r"spec\.(\w*[cC]ontainers\.0\.(name|image|res)|[\w.]+ (removed|= [^{]*$))",
}
SHALLOW = r"(?!status|.*template\.spec\.(\w+\.|.*\{))"


# Where minik8s differs on purpose.
KNOWN = {
    "an empty list or map counts as absent": r".*(overhead|claims|supplementalGroups|policies|ownerReferences"
    r"|finalizers|managedFields|ephemeralContainers\.0\.(ports|resizePolicy))( =|':) (\[\]|\{\})",
    "Kubernetes misspells the field": r".*(volumes\.(1\.\w+|\d\.downwardAPI|\d\.cephfs) = \{\}|metadata = \{'uid')",
    "Kubernetes complains twice": r"status\.podIPs\.\d\.ip |.*completionMode = '(|Other)'|.*csi(':| =|\.driver)",
    "Kubernetes answers 500, or drops the connection": r"spec\.(runtimeClassName = '('|.*/)|completions removed)",
    "only managedFields differ": r"spec\.imagePullSecrets = \[\{('name': '')?\}|status\.conditions = .*\}, \{",
    "its feature gate is off": r".*dataSourceRef = \{'namespace'",
    "a resize may not add claims": r"spec\.containers\.0\.resources\.claims = \[\{",
}
_KNOWN = re.compile("|".join(KNOWN.values()))


def changes(resource, obj, focus=None):
    wanted = re.compile(focus or FOCUS.get(obj["metadata"]["name"], SHALLOW))
    return [case for case in mutations(resource, obj) if wanted.match(case[0]) and not _KNOWN.match(case[0])]


def replacing(resource, name, subresource=""):
    """Replaces the spec or the status alone, so that what each server chose for the rest stays."""

    def send(obj):
        parts = ["status"] if subresource == "status" else obj.keys() - {"metadata", "status"}
        patch = [{"op": "add", "path": f"/{part}", "value": obj.get(part, {})} for part in parts]
        return patching(resource, name, patch, subresource, JSON_PATCH, dryRun="All")

    return send


@pytest.mark.parametrize("name", EXAMPLES)
def test_create(pair, sampler, name):
    resource, obj = example(name)
    same(pair, creating(resource, obj, dryRun="All"), messages=True)
    sweep(pair, sampler(changes(resource, obj), 40), lambda changed: creating(resource, changed, dryRun="All"))


@pytest.mark.parametrize("name", WITH_STATUS)
def test_status_update(pair, sampler, name):
    resource, obj = stored(pair, name)
    same_table(pair, resource, name)
    sweep(pair, sampler(changes(resource, obj, "status"), 20), replacing(resource, name, "status"))


@pytest.mark.parametrize(
    ("name", "subresource"),
    [
        *((name, "") for name in (*WITH_STATUS, "placement", "controllerrevision")),
        ("running-pod", "resize"),
        ("running-pod", "ephemeralcontainers"),
    ],
)
def test_update(pair, sampler, name, subresource):
    resource, obj = example(name)
    if resource == PODS:  # a token volume has a random name
        obj["spec"]["automountServiceAccountToken"] = False
    if resource.plural == "jobs":  # and a generated selector holds the UID
        obj["spec"] |= {"manualSelector": True, "selector": {"matchLabels": {"a": "b"}}}
        obj["spec"]["template"]["metadata"] = {"labels": {"a": "b"}}
    stored(pair, name, obj)
    current = pair[1].get(resource, name)
    if subresource == "ephemeralcontainers":
        current["spec"]["ephemeralContainers"] = [{"name": "debug", "image": "busybox", "targetContainerName": "web"}]
    cases = changes(resource, current, r"spec\.ephemeralContainers\.0\.(?!.*\{.*\{)" if "eph" in subresource else None)
    sweep(pair, sampler(cases, 20), replacing(resource, name, subresource))
