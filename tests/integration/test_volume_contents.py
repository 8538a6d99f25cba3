"""Files in volumes, across a restart of the whole cluster."""

from minik8s.api import resources as r
from minik8s.api.pods import is_finished, is_ready
from tests.harness.kubelet import box
from tests.harness.supervised import Supervised
from tests.harness.waiting import eventually

MOUNTS = [{"name": "claim", "mountPath": "/claim"}, {"name": "scratch", "mountPath": "/scratch"}]
VOLUMES = [{"name": "claim", "persistentVolumeClaim": {"claimName": "data"}}, {"name": "scratch", "emptyDir": {}}]


def test_volumes_and_statuses_outlast_down_and_up(tmp_path):
    with Supervised(tmp_path) as cluster:
        api, disks = cluster.api, cluster.home / "data/kubelet/disks"
        claim = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
        api.create(r.PERSISTENT_VOLUME_CLAIMS, {"metadata": {"name": "data"}, "spec": claim})
        setup = box("echo once > /scratch/f", "setup", volumeMounts=MOUNTS)
        main = box("cat /scratch/f >> /claim/f; trap exit TERM; sleep 9999 & wait", volumeMounts=MOUNTS)
        main["readinessProbe"] = {"exec": {"command": ["test", "-s", "/claim/f"]}}
        spec = {"initContainers": [setup], "containers": [main], "volumes": VOLUMES}
        api.create(r.PODS, {"metadata": {"name": "writer"}, "spec": spec})
        before = api.wait(r.PODS, "writer", is_ready)["status"]

        cluster.minik8s("down")
        cluster.minik8s("up")
        script = "until [ $(cat /claim/f | tail -c +6) ]; do sleep 0.1; done; cat /claim/f > /dev/termination-log"
        spec = {"containers": [box(script, volumeMounts=MOUNTS)], "volumes": VOLUMES, "restartPolicy": "Never"}
        api.create(r.PODS, {"metadata": {"name": "reader"}, "spec": spec})
        (status,) = api.wait(r.PODS, "reader", is_finished)["status"]["containerStatuses"]
        assert status["state"]["terminated"]["message"] == "once\nonce\n"
        assert api.get(r.PODS, "writer")["status"] == before

        assert {path.parent.name for path in disks.glob("*/*.tar")} == {"pods", "volumes"}
        api.delete(r.PODS)
        api.delete(r.PERSISTENT_VOLUME_CLAIMS, "data")
        eventually(lambda: not list(disks.glob("*/*.tar")))
