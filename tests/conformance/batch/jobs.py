"""Jobs whose pods run until a test ends them."""

from minik8s.api.objects import name_of
from minik8s.api.resources import PODS
from tests.harness.manifests import pod_spec

LONG_AGO = "2020-01-01T00:00:00Z"


def job_spec(**fields):
    """The gate keeps the pods off the nodes, so that no kubelet writes their status."""
    spec = pod_spec(restartPolicy="Never", schedulingGates=[{"name": "example.com/test"}])
    return {"template": {"spec": spec}, **fields}


def end(api, pod, exit_code=0, at=LONG_AGO, **status):
    """By default the pod ended so long ago that no back-off is left."""
    state = {"terminated": {"exitCode": exit_code, "finishedAt": at}}
    container = {"name": "web", "image": "nginx", "imageID": "", "ready": False, "restartCount": 0, "state": state}
    status |= {"phase": "Failed" if exit_code else "Succeeded", "containerStatuses": [container]}
    api.patch(PODS, name_of(pod), {"status": status}, "status")
