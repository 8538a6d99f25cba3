"""What the API server answers by itself, before it would turn to a kubelet."""

import pytest

from minik8s.api.resources import PODS

CHOOSE = "a container name must be specified for pod two, choose one of: [init a b]"
OPTIONS = 'PodLogOptions "one" is invalid: '


@pytest.fixture
def pods(bare):
    a, b, init = ({"name": name, "image": "busybox"} for name in ("a", "b", "init"))
    specs = {
        "one": {"containers": [a], "initContainers": [init]},
        "two": {"containers": [a, b], "initContainers": [init]},
        "lost": {"containers": [a], "nodeName": "absent"},
    }
    for name, spec in specs.items():
        bare.create(PODS, {"metadata": {"name": name}, "spec": spec})
    return bare.path(PODS)


def test_refusals(bare, pods):
    expected = {
        "absent/log": (404, 'pods "absent" not found'),
        "two/log": (400, CHOOSE),
        "two/exec?stdout=1": (400, CHOOSE),
        "one/log?container=c": (400, "container c is not valid for pod one"),
        "one/exec?stdout=1": (400, "pod one does not have a host assigned"),
        "one/attach?stdout=1": (400, "pod one does not have a host assigned"),
        "one/portforward": (400, "pod one does not have a host assigned"),
        "one/proxy/": (400, "address not allowed"),
        "lost/exec?stdout=1": (404, 'pods "absent" not found'),
        "one/log?tailLines=-1": (422, OPTIONS + "tailLines: Invalid value: -1: must be greater than or equal to 0"),
        "one/log?limitBytes=0": (422, OPTIONS + "limitBytes: Invalid value: 0: must be greater than 0"),
        "one/log?sinceSeconds=0": (422, OPTIONS + "sinceSeconds: Invalid value: 0: must be greater than 0"),
        "one/log?tailLines=x": (400, 'strconv.ParseInt: parsing "x": invalid syntax'),
    }
    statuses = {path: bare.refused("GET", f"{pods}/{path}") for path in expected}
    assert {path: (status["code"], status["message"]) for path, status in statuses.items()} == expected


def test_a_pod_without_a_node_has_an_empty_log(bare, pods):
    assert bare.http.get(f"{pods}/one/log").status_code == 204
