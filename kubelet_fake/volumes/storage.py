"""Where the contents of hostPath volumes and PersistentVolumes are, and when they go."""

import contextlib
import hashlib
from collections.abc import Callable

from minik8s.api.objects import Object, annotations_of, dig, uid_of
from minik8s.api.volumes import HOSTPATH_PROVISIONER, PROVISIONED_BY

from ..system.files import Files, FileSystem, Mount
from ..system.inodes import Directory, File, Inode
from .disks import Disks

_KINDS = {"Directory": "directory", "File": "file", "Socket": "socket file", "CharDevice": "character device"}


class MountError(Exception):
    pass


class Storage:
    def __init__(self, disks: Disks) -> None:
        self.disks = disks
        self.prepare_node: Callable[[str, FileSystem], None] = lambda *_: None
        """Fills a new node's disk, and mounts what all nodes share."""
        self._nodes: dict[str, FileSystem] = {}

    def node_files(self, node: str) -> FileSystem:
        """Raises ValueError if the stored files cannot be read."""
        if node not in self._nodes:
            root = self.disks.open("nodes", node, mode=0o755)
            self.prepare_node(node, self._nodes.setdefault(node, FileSystem({"/": Mount(root)})))
        return self._nodes[node]

    def host_path(self, node: str, source: Object) -> Inode:
        files, path, type_ = Files(self.node_files(node)), source["path"], source.get("type") or ""
        if not files.find(path) and type_ in ("", "DirectoryOrCreate"):
            files.make_directories(path)
        elif not files.find(path) and type_ == "FileOrCreate":
            files.write(path, b"")
        inode, kind = files.find(path), type_.removesuffix("OrCreate")
        if inode is None or (kind and not isinstance(inode, {"Directory": Directory, "File": File}.get(kind, ()))):
            raise MountError(f"hostPath type check failed: {path} is not a {_KINDS.get(kind, 'block device')}")
        return inode

    def share(self, source: Object) -> Directory:
        """Every NFS export exists, and is the same from each node."""
        return self.disks.open("shares", _share_name(source))

    def persistent(self, node: str, volume: Object) -> Inode:
        spec = volume["spec"]
        if path := host_path_of(volume):  # a simulated node has whatever local disk a volume names
            return self.host_path(node, spec.get("hostPath") or {"path": path})
        return self.share(spec["nfs"]) if "nfs" in spec else self.disks.open("volumes", uid_of(volume))

    def drop_orphans(self, pod_uids: set[str], volume_uids: set[str]) -> None:
        """For what was deleted while no kubelet watched."""
        for name in self.disks.names("pods"):
            if name.partition(".")[0] not in pod_uids:
                self.disks.drop("pods", name)
        for name in self.disks.names("volumes") - volume_uids:
            self.disks.drop("volumes", name)

    def volume_changed(self, old: Object | None, new: Object | None) -> None:
        if old and not new:
            self.disks.drop("volumes", uid_of(old))
        if not old or not (claim := _claim_of(old)) or (new and _claim_of(new) == claim):
            return
        policy = old["spec"].get("persistentVolumeReclaimPolicy")
        if (policy == "Recycle" and new) or (policy == "Delete" and not new and _is_in_tmp(old)):
            self._scrub(old)

    def _scrub(self, volume: Object) -> None:
        self.disks.drop("volumes", uid_of(volume))
        if "nfs" in volume["spec"]:
            self.disks.drop("shares", _share_name(volume["spec"]["nfs"]))
        for node in self.disks.names("nodes") if (path := host_path_of(volume)) else ():
            with contextlib.suppress(ValueError):
                if isinstance(directory := Files(self.node_files(node)).find(path), Directory):
                    _empty(directory)


def host_path_of(volume: Object) -> str:
    """A provisioned volume may be reachable from any node, so it gets a disk of its own instead."""
    is_provisioned = annotations_of(volume).get(PROVISIONED_BY) == HOSTPATH_PROVISIONER
    source = volume["spec"].get("hostPath") or volume["spec"].get("local")
    return source["path"] if source and not is_provisioned else ""


def _is_in_tmp(volume: Object) -> bool:
    """Only those does the volume controller delete."""
    return host_path_of(volume).startswith("/tmp/")


def _claim_of(volume: Object) -> str:
    uid: str = dig(volume, "spec", "claimRef", "uid", default="")
    return uid


def _share_name(source: Object) -> str:
    return hashlib.sha256(f"{source['server']}:{source['path'].rstrip('/')}".encode()).hexdigest()[:32]


def _empty(directory: Directory) -> None:
    for name in directory.names():
        if isinstance(below := directory.get(name), Directory):
            _empty(below)
        directory.remove(name)
