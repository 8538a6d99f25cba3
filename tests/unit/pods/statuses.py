"""Containers that the tests of pods share, and ways to read a pod's status."""

from tests.harness.kubelet import box

SERVER = box(image="registry.k8s.io/pause:3.10")
FOREVER = "sleep 9999"


def first(status):
    return status["containerStatuses"][0]


def state(status):
    ((name, details),) = first(status)["state"].items()
    return details.get("reason", name)


def condition(status, type_):
    return next(condition for condition in status["conditions"] if condition["type"] == type_)
