"""The official Python client, whose models refuse an object that lacks a required field."""

import pytest
from kubernetes import client, config, dynamic, watch

from minik8s.api.resources import DEPLOYMENTS
from tests.harness import manifests
from tests.harness.api import typed


@pytest.fixture
def connection(cluster):
    with config.new_client_from_config(str(cluster.kubeconfig)) as connection:
        yield connection


def test_crud_and_watch(connection, api):
    apps, core, namespace = client.AppsV1Api(connection), client.CoreV1Api(connection), api.namespace
    apps.create_namespaced_deployment(namespace, typed(DEPLOYMENTS, manifests.workload("web")))
    apps.patch_namespaced_deployment_scale("web", namespace, {"spec": {"replicas": 2}})
    for event in watch.Watch().stream(apps.list_namespaced_deployment, namespace, resource_version="0"):
        if event["object"].status.ready_replicas == 2:
            break
    pods = core.list_namespaced_pod(namespace, label_selector="app=web").items
    assert [pod.status.phase for pod in pods] == ["Running", "Running"]
    assert core.read_node(pods[0].spec.node_name).status.node_info.kubelet_version.startswith("v1.34")
    apps.delete_namespaced_deployment("web", namespace, propagation_policy="Background")
    with pytest.raises(client.ApiException) as missing:
        apps.read_namespaced_deployment("web", namespace)
    assert missing.value.status == 404


@pytest.mark.only_on("minik8s")
def test_all_that_a_cluster_holds_fits_the_models(connection):
    assert client.VersionApi(connection).get_code().minor == "34"
    groups = (client.CoreV1Api, client.AppsV1Api, client.RbacAuthorizationV1Api, client.CoordinationV1Api)
    groups += (client.StorageV1Api, client.DiscoveryV1Api, client.NetworkingV1Api, client.FlowcontrolApiserverV1Api)
    listed = 0
    for group in (group(connection) for group in groups):
        for name in dir(group):
            if name.startswith("list_") and "namespaced" not in name and not name.endswith(("_info", "_content")):
                listed += len(getattr(group, name)().items)
    assert listed > 150


@pytest.mark.only_on("minik8s")
def test_the_dynamic_client_applies(connection, api, tmp_path):
    anything = dynamic.DynamicClient(connection, cache_file=str(tmp_path / "discovery"))
    config_maps = anything.resources.get(api_version="v1", kind="ConfigMap")
    body = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}, "data": {"k": "v"}}
    applied = anything.server_side_apply(config_maps, body, namespace=api.namespace, field_manager="test")
    assert [(entry.manager, entry.operation) for entry in applied.metadata.managedFields] == [("test", "Apply")]
