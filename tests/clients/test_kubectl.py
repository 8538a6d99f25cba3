"""The kubectl commands that lean on OpenAPI, patches and field managers. Each behaves the same on the real server."""

import functools
import json

import pytest

from minik8s.api.objects import name_of
from minik8s.api.resources import CONFIG_MAPS, CUSTOM_RESOURCE_DEFINITIONS, DEPLOYMENTS
from tests.harness import manifests
from tests.harness.api import typed
from tests.harness.definitions import custom_resource
from tests.harness.waiting import eventually


@pytest.fixture
def attempt(server, bare):
    return functools.partial(server.run, "kubectl", f"--namespace={bare.namespace}")


@pytest.fixture
def kubectl(server, bare):
    return functools.partial(server.kubectl, f"--namespace={bare.namespace}")


def web(*containers, **spec):
    pod = {"containers": [{"name": name, "image": "nginx:1.27"} for name in containers or ["web"]]}
    return json.dumps(typed(DEPLOYMENTS, manifests.workload("web", pod, **spec)))


def config_map(name, **data):
    return typed(CONFIG_MAPS, {"metadata": {"name": name, "labels": {"set": "mine"}}, "data": data})


def test_explain(kubectl):
    text = kubectl("explain", "deployment.spec.strategy.type")
    assert "FIELD: type <string>\nENUM:\n    Recreate\n    RollingUpdate" in text
    assert "DESCRIPTION:\n    Type of deployment" in text
    assert "containerPort\t<integer> -required-" in kubectl("explain", "pod.spec.containers", "--recursive")


def test_apply_diff_and_the_move_to_server_side_apply(kubectl, attempt, bare):
    assert kubectl("apply", "-f-", stdin=web("a", "b")) == "deployment.apps/web created"
    assert kubectl("apply", "-f-", stdin=web("a", "b")) == "deployment.apps/web unchanged"
    diff = attempt("diff", "-f-", stdin=web("a", "b", replicas=4))
    assert (diff.returncode, "-  replicas: 1\n+  replicas: 4" in diff.stdout) == (1, True)
    assert kubectl("apply", "-f-", stdin=web("c", "a", paused=True, strategy={"type": "Recreate"})).endswith(
        "configured"
    )
    assert [c["name"] for c in bare.get(DEPLOYMENTS, "web")["spec"]["template"]["spec"]["containers"]] == ["c", "a"]

    kubectl("apply", "--server-side", "-f-", stdin=web("a", replicas=1))
    moved = bare.get(DEPLOYMENTS, "web")
    assert [entry["manager"] for entry in moved["metadata"]["managedFields"] if "f:spec" in entry["fieldsV1"]] == [
        "kubectl"
    ]
    assert ("paused" in moved["spec"], len(moved["spec"]["template"]["spec"]["containers"])) == (False, 1)
    kubectl("scale", "deployment/web", "--replicas=3", "--current-replicas=1")
    refused = attempt("apply", "--server-side", "-f-", stdin=web("a", replicas=1))
    assert 'conflict with "kubectl" with subresource "scale" using apps/v1: .spec.replicas' in refused.stderr
    kubectl("apply", "--server-side", "--force-conflicts", "-f-", stdin=web("a", replicas=1))
    assert bare.get(DEPLOYMENTS, "web")["spec"]["replicas"] == 1


def test_a_misspelt_field_is_refused_or_warned_of(attempt):
    assert 'strict decoding error: unknown field "spec.replica"' in attempt("apply", "-f-", stdin=web(replica=2)).stderr
    warned = attempt("create", "--validate=warn", "-f-", stdin=web(replica=2))
    assert (warned.returncode, warned.stderr) == (0, 'Warning: unknown field "spec.replica"\n')


def test_edit_replace_and_patch(kubectl, bare, tmp_path):
    kubectl("create", "configmap", "a", "--from-literal=k=one")
    (editor := tmp_path / "editor").write_text('#!/bin/sh\nsed "s/k: one/k: two/" "$1" >"$1.new" && mv "$1.new" "$1"\n')
    editor.chmod(0o700)
    assert kubectl("edit", "configmap/a", env={"KUBE_EDITOR": str(editor)}) == "configmap/a edited"
    assert bare.get(CONFIG_MAPS, "a")["data"] == {"k": "two"}
    kubectl("replace", "-f-", stdin=json.dumps(config_map("a", other="x")))
    assert kubectl("patch", "configmap/a", "--patch", '{"data":{"other":"x"}}') == "configmap/a patched (no change)"
    kubectl("replace", "--force", "-f-", stdin=json.dumps(config_map("a", k="three")))
    assert kubectl("get", "configmap/a", "-ojsonpath={.data}") == '{"k":"three"}'


def test_lists_kustomize_and_prune(kubectl, bare, tmp_path):
    kubectl(
        "apply", "-f-", stdin=json.dumps({"apiVersion": "v1", "kind": "List", "items": list(map(config_map, "ab"))})
    )
    (tmp_path / "a.json").write_text(json.dumps(config_map("a", k="v")))
    (tmp_path / "kustomization.yaml").write_text("resources: [a.json]\n")
    output = kubectl("apply", "-k", tmp_path, "--prune", "--selector=set=mine", "--prune-allowlist=core/v1/ConfigMap")
    assert output.splitlines() == ["configmap/a configured", "configmap/b pruned"]
    assert list(map(name_of, bare.list(CONFIG_MAPS))) == ["a"]


def test_a_custom_resource_has_short_names_and_help(kubectl, attempt, bare):
    spec = {"type": "object", "properties": {"size": {"type": "integer", "description": "How big it is."}}}
    with custom_resource(bare, schema={"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}}) as widgets:
        bare.patch(CUSTOM_RESOURCE_DEFINITIONS, str(widgets), {"spec": {"names": {"shortNames": ["wdg"]}}})
        red = json.dumps(typed(widgets, {"metadata": {"name": "red"}, "spec": {"size": 2}}))
        eventually(lambda: attempt("apply", "-f-", stdin=red).returncode == 0)
        eventually(lambda: "wdg" in kubectl("api-resources"))
        assert kubectl("get", "wdg").split()[:3] == ["NAME", "AGE", "red"]
        eventually(lambda: "How big it is." in attempt("explain", "wdg.spec.size").stdout)
