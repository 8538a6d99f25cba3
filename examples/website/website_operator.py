"""An operator that keeps a Deployment for each Website, and reports how many of its pods are ready.

It uses the official Python client, finds its cluster through KUBECONFIG, and knows nothing of minik8s.
"""

import logging
import threading
import time

from kubernetes import client, config, watch
from urllib3.exceptions import HTTPError

GROUP, VERSION, PLURAL = "example.com", "v1", "websites"
LABEL = "example.com/website"
RETRY_SECONDS = 0.1

log = logging.getLogger("website-operator")


def deployment_for(website):
    name, spec = website["metadata"]["name"], website["spec"]
    owner = {"apiVersion": f"{GROUP}/{VERSION}", "kind": "Website", "name": name, "uid": website["metadata"]["uid"]}
    pod = {"metadata": {"labels": {LABEL: name}}, "spec": {"containers": [{"name": "web", "image": spec["image"]}]}}
    return {
        "metadata": {"name": name, "labels": {LABEL: name}, "ownerReferences": [owner | {"controller": True}]},
        "spec": {"replicas": spec["replicas"], "selector": {"matchLabels": {LABEL: name}}, "template": pod},
    }


def reconcile(apps, custom, website):
    name, namespace = website["metadata"]["name"], website["metadata"]["namespace"]
    try:
        deployment = apps.patch_namespaced_deployment(name, namespace, deployment_for(website))
    except client.ApiException as error:
        if error.status != 404:
            raise
        deployment = apps.create_namespaced_deployment(namespace, deployment_for(website))
    status = {"readyReplicas": deployment.status.ready_replicas or 0}
    if status != website.get("status"):
        custom.replace_namespaced_custom_object_status(
            GROUP, VERSION, namespace, PLURAL, name, website | {"status": status}
        )


def follow(changed, list_objects, *arguments, **options):
    """Sets `changed` at each change. A watch that breaks may have missed some, so a new list counts as one."""
    while True:
        try:
            listed = list_objects(*arguments, **options, _preload_content=False).json()
            changed.set()
            version = listed["metadata"]["resourceVersion"]
            for _ in watch.Watch().stream(list_objects, *arguments, **options, resource_version=version):
                changed.set()
        except (client.ApiException, HTTPError) as error:
            log.warning("the watch ended: %s", error)
            time.sleep(RETRY_SECONDS)


def main():
    config.load_kube_config()
    apps, custom, changed = client.AppsV1Api(), client.CustomObjectsApi(), threading.Event()
    for arguments, options in (
        ((custom.list_cluster_custom_object, GROUP, VERSION, PLURAL), {}),
        ((apps.list_deployment_for_all_namespaces,), {"label_selector": LABEL}),
    ):
        threading.Thread(target=follow, args=(changed, *arguments), kwargs=options, daemon=True).start()
    while changed.wait():
        changed.clear()
        try:
            for website in custom.list_cluster_custom_object(GROUP, VERSION, PLURAL)["items"]:
                reconcile(apps, custom, website)
        except (client.ApiException, HTTPError) as error:
            log.warning("will try again: %s", error)
            time.sleep(RETRY_SECONDS)
            changed.set()


if __name__ == "__main__":
    main()
