"""A small kopf operator: each Greeting owns a ConfigMap with its text."""

import os

import kopf
from kubernetes import client, config

GREETINGS = (os.environ["GROUP"], "v1", "greetings")
core = client.CoreV1Api(config.new_client_from_config(os.environ["KUBECONFIG"]))


@kopf.on.create(*GREETINGS)
def create(name, namespace, spec, **_):
    child = {"metadata": {"name": name}, "data": {"text": spec["text"]}}
    kopf.append_owner_reference(child)
    core.create_namespaced_config_map(namespace, child)
    return {"configMap": name}


@kopf.on.update(*GREETINGS, field="spec.text")
def update(name, namespace, new, **_):
    core.patch_namespaced_config_map(name, namespace, {"data": {"text": new}})


@kopf.on.delete(*GREETINGS)
def delete(name, namespace, **_):
    core.create_namespaced_config_map(namespace, {"metadata": {"name": f"{name}-farewell"}})
