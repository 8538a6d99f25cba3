"""Snapshots: a cluster's objects, node files and volume contents at one moment, and the way back to it.

It needs only the admin channel, so it works under Compose too. Callers hold the state folder's lock.
Why a restore is whole or not at all is told in kubelet_fake/restore.py.
"""

import base64
import io
import json
import os
import re
import time
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, TypeVar

from minik8s.api.errors import UnreachableError

from .admin import Admin
from .components import APISERVER, KUBELET
from .home import ClusterError, Home, write_private

T = TypeVar("T")

FORMAT = 1
PATIENCE, _POLL = 60, 0.01
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}")


class Summary(NamedTuple):
    created: float
    revision: int
    nodes: list[str]
    """Those that the kubelet hosted."""


@dataclass(frozen=True)
class Snapshot:
    summary: Summary
    objects: bytes
    """As `export_objects` gives them."""
    files: bytes
    """The kubelet's own archive."""


def capture(admin: Admin) -> Snapshot:
    """The cluster keeps running. The objects are read as of a revision that is no older than this call, nor than
    anything that the kubelet had seen when it packed its files, and no newer than those files.
    """
    server = admin.request("GET", "/admin/epoch")
    _wait_for_kubelet(admin, server["epoch"])
    export = admin.request("GET", "/admin/files", None, KUBELET)
    revision = max(server["revision"], export["revision"])
    summary = Summary(time.time(), revision, list(admin.hosted_nodes()))
    return Snapshot(summary, export_objects(admin, revision), base64.b64decode(export["files"]))


def restore(admin: Admin, snapshot: Snapshot) -> str:
    """On return the objects and the files are the snapshot's, and its pods run. Returns the epoch that has begun."""
    epoch, deadline = swap(admin, snapshot), time.monotonic() + PATIENCE
    while not admin.request("GET", "/admin/epoch", None, KUBELET)["resumed"] and time.monotonic() < deadline:
        if not admin.is_healthy(APISERVER):  # one of the snapshot's manifests keeps it down, so no pod will start
            break
        time.sleep(_POLL)
    return epoch


def swap(admin: Admin, snapshot: Snapshot) -> str:
    """Like `restore`, without waiting for the pods."""
    revive_apiserver(admin)
    # It may have yet to finish a restore whose command was killed.
    _wait_for_kubelet(admin, current_epoch(admin))
    epoch = os.urandom(8).hex()
    admin.text("PUT", f"/admin/files/{epoch}", snapshot.files, KUBELET)
    admin.text("PUT", f"/admin/state?epoch={epoch}", snapshot.objects)
    _wait_for_kubelet(admin, epoch, longest_silence=PATIENCE)
    return epoch


def current_epoch(admin: Admin) -> str:
    """Each restore begins a new one."""
    return str(admin.request("GET", "/admin/epoch")["epoch"])


def export_objects(admin: Admin, revision: int = 0) -> bytes:
    """What a backup of etcd would hold: JSON with `format`, `revision`, and `objects` by resource and key."""
    return admin.text("GET", f"/admin/state?revision={revision}").encode()


def revive_apiserver(admin: Admin) -> None:
    """Starts one that a manifest keeps down, for the sake of files that are about to be replaced."""
    if not admin.is_healthy(APISERVER) and admin.request("POST", "/admin/control-plane/suspend", None, KUBELET)["down"]:
        deadline = time.monotonic() + PATIENCE
        while not admin.is_healthy(APISERVER) and time.monotonic() < deadline:
            time.sleep(_POLL)


def _wait_for_kubelet(admin: Admin, epoch: str, longest_silence: float = 5) -> None:
    """Until it is in that epoch. Its port is closed between epochs."""
    began = time.monotonic()
    while time.monotonic() < began + PATIENCE:
        try:
            if admin.request("GET", "/admin/epoch", None, KUBELET)["epoch"] == epoch:
                return
        except UnreachableError:
            if time.monotonic() > began + longest_silence:
                raise
        time.sleep(_POLL)
    raise ClusterError("the kubelet has yet to take up the restored files, and will when it can. See `minik8s status`.")


def path_of(home: Home, name: str) -> Path:
    if not _NAME.fullmatch(name):
        rule = 'at most 100 letters, digits, ".", "_" and "-", starting with a letter or a digit'
        raise ClusterError(f'"{name}" cannot name a snapshot: use {rule}.')
    return home.snapshots / f"{name}.zip"


def names(home: Home) -> list[str]:
    return sorted(path.stem for path in home.snapshots.glob("*.zip") if _NAME.fullmatch(path.stem))


def write(path: Path, snapshot: Snapshot) -> None:
    """After a crash the file is the new one or the old one, whole."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("snapshot.json", json.dumps({"format": FORMAT} | snapshot.summary._asdict()))
        archive.writestr("objects.json", snapshot.objects)
        archive.writestr("files.zip", snapshot.files)
    write_private(path, packed.getvalue(), durable=True)


def read(path: Path) -> Snapshot:
    def whole(archive: zipfile.ZipFile) -> Snapshot:
        return Snapshot(_summary(archive), archive.read("objects.json"), archive.read("files.zip"))

    return _reading(path, whole)


def read_summary(path: Path) -> Summary:
    return _reading(path, _summary)


def _summary(archive: zipfile.ZipFile) -> Summary:
    stored = json.loads(archive.read("snapshot.json"))
    if (found := stored["format"]) != FORMAT:
        raise ClusterError(f"{archive.filename} has format {found}, and this minik8s reads format {FORMAT}.")
    return Summary(float(stored["created"]), int(stored["revision"]), [str(node) for node in stored["nodes"]])


def _reading(path: Path, take: Callable[[zipfile.ZipFile], T]) -> T:
    """A zip archive checks each member against its checksum."""
    try:
        with zipfile.ZipFile(path) as archive:
            return take(archive)
    except (zipfile.BadZipFile, zlib.error, EOFError, LookupError, ValueError, TypeError, RuntimeError) as error:
        raise ClusterError(f"{path} is not a minik8s snapshot, or it is damaged: {error}") from error
