import pytest

from minik8s.cli.narration import narrate
from tests.harness.manifests import workload

READY = {"podIP": "10.244.1.2", "conditions": [{"type": "Ready", "status": "True"}]}


def pod(node=None, status=None, **metadata):
    return {"kind": "Pod", "metadata": {"name": "a", **metadata}, "spec": {"nodeName": node}, "status": status}


def deployment(replicas=2, image="nginx", available=0):
    status = {"observedGeneration": 1, "replicas": 2, "updatedReplicas": 2, "availableReplicas": available}
    rest = {"kind": "Deployment", "metadata": {"name": "a", "generation": 1}, "status": status}
    return workload("a", {"image": image}, replicas=replicas) | rest


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        (None, deployment(), "created Deployment a: 2 replicas of nginx"),
        (deployment(), deployment(3), "scaled Deployment a from 2 to 3"),
        (deployment(), deployment(image="httpd"), "changed the image of Deployment a to httpd"),
        (deployment(), deployment(available=1), None),
        (
            deployment(),
            deployment(available=2),
            "reported that Deployment a has 2 of 2 replicas up to date and available",
        ),
        (pod(), pod("node01"), "bound Pod a to node01"),
        (pod("node01"), pod("node01", READY), "reported that Pod a is Ready at 10.244.1.2"),
        (pod(), pod(deletionTimestamp="soon"), "asked Pod a to terminate"),
        (pod(status=READY, deletionTimestamp="soon"), pod(deletionTimestamp="soon"), None),
    ],
)
def test_a_change_in_words(old, new, words):
    resource = "pods" if new["kind"] == "Pod" else "deployments.apps"
    assert (
        narrate({"type": "MODIFIED" if old else "ADDED", "resource": resource, "object": new, "previous": old}) == words
    )


def test_other_resources_go_unmentioned():
    assert narrate({"type": "ADDED", "resource": "events", "object": {}, "previous": None}) is None
