"""Sets the user's cluster aside and brings it back, and in between prepares a clean one for each lab.

Callers hold the state folder's lock.
"""

import io
import json
import shutil
import time
import zipfile
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from minik8s.api.errors import ApiError
from minik8s.api.objects import Key
from minik8s.api.resources import NAMESPACES, NODES, SERVICE_ACCOUNTS
from minik8s.cluster import control, snapshots
from minik8s.cluster.admin import Admin
from minik8s.cluster.components import APISERVER, KUBELET
from minik8s.cluster.home import ClusterError, Home, write_private
from minik8s.cluster.readiness import wait_until_usable
from minik8s.cluster.settings import Settings

from .bench import Bench
from .format import Lab, Objects, OneObject
from .grading import wait_for
from .probes import record
from .steps import Performer
from .tools import admin_kubeconfig

WORKERS = 2
SPARE_NODE = "node02"
_DNS = Objects(objects="pods", namespace="kube-system", selector="k8s-app=kube-dns", each=["ready(self)"])


def is_set_aside(home: Home) -> bool:
    """A command may have been killed just before the swap, or just after the swap back. Then the snapshot is stale."""
    if not _kept(home, "cluster.zip").exists():
        return False
    try:
        return _epoch(home) != _kept(home, "epoch").read_bytes()
    except ApiError:
        return True


def set_aside(home: Home) -> bool:
    """Whether it had to. Until the snapshot exists, nothing of the user's has changed but what runs."""
    _run_with(home, settings := Settings.load(home))
    if is_set_aside(home):
        return False
    _kept(home, "cluster.zip").unlink(missing_ok=True)
    if not _kept(home, "settings.json").exists():
        write_private(_kept(home, "settings.json"), _choices(settings), durable=True)
    try:
        settings = Settings.load(home)
        _run_with(home, replace(settings, stopped=_without_snapshotters(settings.stopped)))
        snapshots.revive_apiserver(_admin(home))
        write_private(_kept(home, "kubeconfig"), home.kubeconfig.read_bytes(), durable=True)
        write_private(_kept(home, "epoch"), _epoch(home), durable=True)
        snapshots.write(_kept(home, "cluster.zip"), snapshots.capture(_admin(home)))
    except BaseException:
        bring_back(home)
        raise
    return True


def bring_back(home: Home) -> bool:
    """Whether there was anything to bring back. If it is cut short, it can be run again."""
    if not _kept(home, "settings.json").exists():
        return False
    theirs = json.loads(_kept(home, "settings.json").read_bytes())
    _run_with(home, Settings.load(home))
    if is_set_aside(home):
        snapshot = snapshots.read(_kept(home, "cluster.zip"))
        stopped = _without_snapshotters(theirs["stopped"])
        _run_with(home, replace(Settings.load(home), **theirs | {"stopped": stopped}))
        _replace_kubeconfig(home, _kept(home, "kubeconfig").read_bytes())
        epoch = snapshots.restore(_admin(home), snapshot)
        write_private(_kept(home, "epoch"), epoch.encode(), durable=True)
    _run_with(home, replace(Settings.load(home), **theirs))
    _kept(home, "cluster.zip").unlink(missing_ok=True)
    shutil.rmtree(home.labs)
    return True


def clear(home: Home) -> None:
    """Makes the cluster as a new one is: two workers, default flags, and the admin's own context."""
    _run_with(home, replace(Settings.load(home), nodes=WORKERS, flags={}, stopped=[]))
    if SPARE_NODE not in _admin(home).hosted_nodes():
        raise ClusterError(f"labs need {WORKERS} workers. Run `MINIK8S_NODES={WORKERS} docker compose up -d`.")
    no_files, no_objects = io.BytesIO(), json.dumps({"format": 1, "objects": {}}).encode()
    zipfile.ZipFile(no_files, "w").close()
    admin = _admin(home)
    snapshots.restore(admin, snapshots.Snapshot(snapshots.Summary(0, 0, []), no_objects, no_files.getvalue()))
    _replace_kubeconfig(home, b"")
    if missing := wait_until_usable(admin, Settings.load(home), time.time()):
        raise ClusterError(f"the cluster is not ready for a lab: {missing[0]}.")
    wait_for(Bench(home, "default"), [_DNS])


def set_up(home: Home, labs: Mapping[str, Lab]) -> dict[str, Bench]:
    """A lab that takes the spare node comes last, and the others' pods keep off that node."""
    takers = [name for name, lab in labs.items() if SPARE_NODE in lab.monopolises] if len(labs) > 1 else []
    benches = {name: Bench(home, lab.namespace) for name, lab in labs.items()}
    for bench in benches.values():
        if not bench.reader.find(NAMESPACES, Key("", bench.namespace)):
            bench.admin.request("POST", NAMESPACES.path(), {"metadata": {"name": bench.namespace}})

    def prepare(name: str) -> None:
        wait_for(benches[name], [OneObject(object=f"{SERVICE_ACCOUNTS}/default")])
        Performer(benches[name], as_student=False).perform(labs[name].setup, f"{name}: setup")
        for probe in (probe for check in labs[name].checks for probe in check.probes):
            record(benches[name], probe)

    def cordon(unschedulable: bool) -> None:
        if takers:
            _admin(home).request("PATCH", NODES.path(name=SPARE_NODE), {"spec": {"unschedulable": unschedulable}})

    cordon(True)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(prepare, [name for name in labs if name not in takers]))
    cordon(False)
    for name in takers:
        prepare(name)
    return benches


def _without_snapshotters(stopped: list[str]) -> list[str]:
    """A snapshot needs the API server and the kubelet. Whatever else is stopped must not act on the user's objects."""
    return [name for name in stopped if name not in (APISERVER, KUBELET)]


def _kept(home: Home, name: str) -> Path:
    return home.labs / "own" / name


def _choices(settings: Settings) -> bytes:
    return json.dumps({name: getattr(settings, name) for name in ("nodes", "speed", "flags", "stopped")}).encode()


def _admin(home: Home) -> Admin:
    return Admin(home, Settings.load(home))


def _epoch(home: Home) -> bytes:
    return snapshots.current_epoch(_admin(home)).encode()


def _run_with(home: Home, wanted: Settings) -> None:
    """Starts the cluster if it is down. Under Compose the processes and their flags are not ours to change."""
    if not wanted.compose and (wanted != (old := Settings.load(home)) or not control.supervisor_of(home)):
        control.apply(home, old, wanted)


def _replace_kubeconfig(home: Home, content: bytes) -> None:
    """With no content, a new one. Its server and keys are made current, since the port may have moved."""
    from minik8s.cluster.credentials import refresh_kubeconfig

    refresh_kubeconfig(home.kubeconfig, admin_kubeconfig(home, Settings.load(home).server), content)


def require_running(home: Home) -> None:
    """Starts a cluster that is down, and refuses one that cannot be graded."""
    _run_with(home, Settings.load(home))
    if silent := [name for name in (APISERVER, KUBELET) if not _admin(home).is_healthy(name)]:
        raise ClusterError(f"the {silent[0]} does not answer, so nothing can be graded. See `minik8s status`.")
