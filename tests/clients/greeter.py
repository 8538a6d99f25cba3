"""A small kopf operator: each Widget owns a ConfigMap with its text."""

import os

import kopf
from kubernetes import client, config

WIDGETS = (os.environ["GROUP"], "v1", "widgets")
core = client.CoreV1Api(config.new_client_from_config(os.environ["KUBECONFIG"]))


@kopf.on.create(*WIDGETS)
def create(name, namespace, spec, **_):
    child = {"metadata": {"name": name}, "data": {"text": spec["text"]}}
    kopf.append_owner_reference(child)
    core.create_namespaced_config_map(namespace, child)
    return {"configMap": name}


@kopf.on.update(*WIDGETS, field="spec.text")
def update(name, namespace, new, **_):
    core.patch_namespaced_config_map(name, namespace, {"data": {"text": new}})


@kopf.on.delete(*WIDGETS)
def delete(name, namespace, **_):
    core.create_namespaced_config_map(namespace, {"metadata": {"name": f"{name}-farewell"}})
