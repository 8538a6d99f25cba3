"""What kubectl shows of pods that go wrong. The real API server must accept each of these statuses too."""

import json

from minik8s.api.resources import PODS
from tests.harness.kubelet import box
from tests.harness.waiting import eventually

NGINX = box(image="nginx")
TROUBLES = {
    "crashing": ({"containers": [box("exit 1")]}, "CrashLoopBackOff"),
    "misspelt": ({"containers": [box(image="ngnix")]}, "ImagePullBackOff"),
    "no-command": ({"containers": [box(command=["sleeep"])], "restartPolicy": "Never"}, "StartError"),
    "no-config": (
        {"containers": [NGINX | {"envFrom": [{"secretRef": {"name": "key"}}]}]},
        "CreateContainerConfigError",
    ),
    "no-init": ({"containers": [NGINX], "initContainers": [box("false", "setup")]}, "Init:CrashLoopBackOff"),
    "no-volume": (
        {"containers": [NGINX], "volumes": [{"name": "v", "secret": {"secretName": "key"}}]},
        "ContainerCreating",
    ),
    "unready": ({"containers": [NGINX | {"readinessProbe": {"httpGet": {"port": 80, "path": "/no"}}}]}, "Running"),
}


def test_each_trouble_shows_and_its_real_fix_works(api, kubectl):
    def shown():
        rows = [line.split() for line in kubectl("get", "pods", "--no-headers").splitlines()]
        return {row[0]: row[1:3] for row in rows}

    pods = [{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": n}, "spec": t[0]} for n, t in TROUBLES.items()]
    kubectl("create", "-f", "-", stdin="\n".join(map(json.dumps, pods)))
    awaited = {name: ["0/1", status] for name, (_, status) in TROUBLES.items()}

    def strike_off():
        for name, row in shown().items():
            if awaited.get(name) == row:
                del awaited[name]
        assert awaited == {}
        return True

    eventually(strike_off)
    eventually(lambda: "HTTP probe failed with statuscode: 404" in kubectl("describe", "pod", "unready"))
    eventually(lambda: 'for volume "v" : secret "key" not found' in kubectl("describe", "pod", "no-volume"))

    kubectl("create", "secret", "generic", "key")
    kubectl("set", "image", "pod/misspelt", "main=nginx")
    kubectl("wait", "--for=condition=Ready", "pod/no-config", "pod/no-volume", "pod/misspelt", "--timeout=60s")
    api.delete(PODS)
    eventually(lambda: not api.list(PODS))
