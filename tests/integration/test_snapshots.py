"""Snapshots of objects, node files and volumes: as a user takes them, and with a crash at each step of a restore."""

import contextlib
import json
import os
import signal
import socket
import ssl
import zipfile

import pytest

from minik8s.api.objects import name_of, random_suffix, uid_of, version_of
from minik8s.api.pods import is_ready
from minik8s.api.resources import CONFIG_MAPS, DEPLOYMENTS, PERSISTENT_VOLUME_CLAIMS, PODS
from minik8s.cluster import snapshots
from minik8s.cluster.admin import Admin
from minik8s.cluster.home import Home
from minik8s.cluster.locks import holder
from minik8s.cluster.settings import Settings
from tests.harness.manifests import workload
from tests.harness.supervised import Supervised
from tests.harness.waiting import eventually


@pytest.fixture
def cluster(minik8s, tmp_path):
    cluster = Supervised.of(minik8s, tmp_path)
    spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    cluster.api.create(PERSISTENT_VOLUME_CLAIMS, {"metadata": {"name": "data"}, "spec": spec})
    mark(cluster, "saved")
    return cluster


def run(cluster, script):
    """What a script prints in a pod on node01 that has the claim at /claim, and a folder of the node at /node."""
    sources = {"claim": {"persistentVolumeClaim": {"claimName": "data"}}, "node": {"hostPath": {"path": "/srv"}}}
    container = {"name": "c", "image": "busybox", "command": ["sh", "-c", f"({script}) > /dev/termination-log"]}
    container["volumeMounts"] = [{"name": name, "mountPath": f"/{name}"} for name in sources]
    spec = {"containers": [container], "nodeName": "node01", "restartPolicy": "Never"}
    spec["volumes"] = [{"name": name} | source for name, source in sources.items()]
    cluster.api.create(PODS, {"metadata": {"name": (name := f"run-{random_suffix(8)}")}, "spec": spec})
    pod = cluster.api.wait(PODS, name, lambda pod: pod["status"]["phase"] == "Succeeded")
    return pod["status"]["containerStatuses"][0]["state"]["terminated"].get("message", "")


def mark(cluster, word):
    """Leaves a file of that name in the volume and on the node, and a ConfigMap."""
    run(cluster, f": > /claim/{word}; : > /node/{word}")
    cluster.api.create(CONFIG_MAPS, {"metadata": {"name": word, "labels": {"mark": ""}}})


def marks(cluster):
    """They must be the same in all three places."""
    objects = " ".join(map(name_of, cluster.api.list(CONFIG_MAPS, labelSelector="mark")))
    assert run(cluster, "cd /claim; echo *; cd /node; echo *").splitlines() == [objects, objects]
    return objects


def admin_of(cluster):
    return Admin(home := Home(cluster.home), Settings.load(home))


def pid_of(cluster, name):
    return holder(Home(cluster.home).pid_file(name))


def kill(cluster, *names):
    pids = {name: pid_of(cluster, name) for name in names}
    for pid in pids.values():
        os.kill(pid, signal.SIGKILL)
    eventually(lambda: all(pid_of(cluster, name) not in (None, pid) for name, pid in pids.items()))
    eventually(lambda: all(map(admin_of(cluster).is_healthy, names)))


def test_a_restore_brings_back_objects_files_and_running_pods(cluster):
    api = cluster.api
    web = workload("web", {"volumes": [{"name": "cache", "emptyDir": {}}]}, replicas=2)
    web["spec"]["template"]["spec"]["containers"][0]["volumeMounts"] = [{"name": "cache", "mountPath": "/cache"}]
    api.create(DEPLOYMENTS, web)
    api.wait(DEPLOYMENTS, "web", lambda web: web["status"].get("readyReplicas") == 2)
    pods = set(map(uid_of, api.list(PODS, labelSelector="app=web")))
    inside = "exec", name_of(api.list(PODS, labelSelector="app=web")[0]), "--"
    cluster.kubectl(*inside, "touch", "/cache/kept", "/tmp/lost")
    cluster.minik8s("snapshot", "save", "good")
    mark(cluster, "later")
    api.delete(DEPLOYMENTS, "web")
    api.delete(PERSISTENT_VOLUME_CLAIMS, "data")
    api.delete(PODS)
    api.wait_gone(PERSISTENT_VOLUME_CLAIMS, "data")
    cluster.minik8s("stop", "node/node01")
    latest = version_of(api.ok("GET", api.path(PODS)))

    with api.watch(DEPLOYMENTS, resourceVersion=latest) as events:
        cluster.minik8s("snapshot", "restore", "good")
        assert [event["object"]["code"] for event in events] == [410]

    assert cluster.kubectl(*inside, "find", "/cache", "/tmp", "-type", "f") == "/cache/kept"
    assert marks(cluster) == "saved"
    restored = api.list(PODS, labelSelector="app=web")
    assert set(map(uid_of, restored)) == pods
    assert all(is_ready(pod) and version_of(pod) > latest for pod in restored)
    api.delete(PODS, name_of(restored[0]))  # it goes only if the kubelet runs it, and a controller replaces it
    api.wait_gone(PODS, name_of(restored[0]))
    eventually(lambda: sum(map(is_ready, api.list(PODS, labelSelector="app=web"))) == 2)


def test_the_commands_say_what_is_wrong(cluster):
    cluster.minik8s("snapshot", "save", "one")
    assert "add --force" in cluster.refusal("snapshot", "save", "one")
    assert "cannot name a snapshot" in cluster.refusal("snapshot", "save", "../two")
    assert "The snapshots are: one" in cluster.refusal("snapshot", "restore", "two")
    folder = cluster.home / "snapshots"
    assert (folder / "one.zip").stat().st_mode & 0o077 == 0
    (folder / "cut.zip").write_bytes((folder / "one.zip").read_bytes()[:-100])
    with zipfile.ZipFile(folder / "newer.zip", "w") as archive:
        archive.writestr("snapshot.json", '{"format": 2}')
    assert "it is damaged" in cluster.refusal("snapshot", "restore", "cut")
    assert "has format 2, and this minik8s reads format 1" in cluster.refusal("snapshot", "restore", "newer")
    cluster.minik8s("snapshot", "delete", "newer")
    rows = [line.split() for line in cluster.minik8s("snapshot", "list").splitlines()]
    assert [(row[0], row[2]) for row in rows] == [("NAME", "NODES"), ("cut", "-"), ("one", "3")]


@pytest.mark.parametrize("committed", [False, True])
def test_a_crash_during_a_restore_leaves_all_of_it_or_none(cluster, committed):
    admin = admin_of(cluster)
    snapshot = snapshots.capture(admin)
    mark(cluster, "unsaved")
    snapshots.capture(admin)  # which puts the latest files on disk
    admin.text("PUT", "/admin/files/abc", snapshot.files, "kubelet")
    os.kill(pid_of(cluster, "kubelet"), signal.SIGSTOP)
    if committed:
        admin.text("PUT", "/admin/state?epoch=abc", snapshot.objects)
    kill(cluster, "apiserver", "kubelet")
    assert marks(cluster) == ("saved" if committed else "saved unsaved")


def test_objects_are_read_as_of_the_revision_that_goes_with_the_files(cluster):
    admin = admin_of(cluster)
    before, after = (cluster.api.create(CONFIG_MAPS, {"metadata": {"name": name}}) for name in ("before", "after"))
    cluster.api.delete(CONFIG_MAPS, "before")
    keys = json.loads(snapshots.export_objects(admin, version_of(before)))["objects"]["configmaps"]
    assert ("default/before" in keys, "default/after" in keys) == (True, False)
    assert snapshots.capture(admin).summary.revision > version_of(after)


def test_a_connection_from_before_a_restore_never_reaches_the_old_kubelet(cluster, minik8s):
    tls = ssl.create_default_context(cafile=cluster.keys / "ca.crt")
    with socket.create_connection(("127.0.0.1", Settings.load(Home(cluster.home)).ports["kubelet"])) as early:
        minik8s.reset()
        with contextlib.suppress(OSError), tls.wrap_socket(early, server_hostname="kubelet") as late:
            late.sendall(b"GET /healthz HTTP/1.1\r\nhost: kubelet\r\n\r\n")
            assert late.recv(100) == b""


def test_the_objects_can_be_restored_alone(cluster):
    admin = admin_of(cluster)
    objects = snapshots.export_objects(admin)
    mark(cluster, "unsaved")
    admin.text("PUT", "/admin/state", objects)
    assert not cluster.api.exists(CONFIG_MAPS, "unsaved")
    assert run(cluster, "cd /claim; echo *") == "saved unsaved\n"
