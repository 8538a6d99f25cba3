"""The smallest valid objects, for tests to build on."""


def pod_spec(image="nginx:1.27", **fields):
    return {"containers": [{"name": "web", "image": image}], **fields}


def pod(name, labels=None, **spec):
    return {"metadata": {"name": name, "labels": labels or {}}, "spec": pod_spec(**spec)}


def workload(name, pod_fields=None, **spec):
    """A Deployment, ReplicaSet, StatefulSet or DaemonSet whose pods are labelled app=NAME."""
    template = {"metadata": {"labels": {"app": name}}, "spec": pod_spec(**(pod_fields or {}))}
    selector = {"matchLabels": {"app": name}}
    return {"metadata": {"name": name}, "spec": {"selector": selector, "template": template, **spec}}
