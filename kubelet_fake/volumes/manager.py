"""The volumes of one pod."""

import contextlib
from collections.abc import Callable

from minik8s.api.errors import ApiError, UnreachableError
from minik8s.api.objects import Object, dig, namespace_of, uid_of
from minik8s.api.quantity import milli
from minik8s.api.resources import PERSISTENT_VOLUME_CLAIMS, PERSISTENT_VOLUMES
from minik8s.api.volumes import claim_name

from ..nodes.hosts import Host
from ..system.files import Files, FileSystem, Mount
from ..system.inodes import Directory, Inode
from .projection import KINDS, Projection
from .references import Reader
from .storage import MountError, Storage, host_path_of

_API_ACCESS = "kube-api-access-"


class Volumes:
    __slots__ = ("_awake", "_host", "_mounts", "_projections", "_reader", "_scratch", "_storage")

    def __init__(self, storage: Storage, host: Host, reader: Reader) -> None:
        self._storage, self._host, self._reader = storage, host, reader
        self._mounts: dict[str, Mount] = {}
        self._projections: dict[str, Projection] = {}
        self._scratch: list[str] = []
        self._awake = False

    @property
    def renew_at(self) -> float | None:
        """When a token is next due."""
        return min(filter(None, (projection.renew_at for projection in self._projections.values())), default=None)

    async def set_up(self, pod: Object, now: float, *, lenient: bool = False) -> list[str]:
        """Mounts what is not mounted, and updates what is. Returns the failures, if any.

        For a pod that runs already, be `lenient`: a volume that fails is then left empty.
        """
        failures = []
        for volume in pod["spec"].get("volumes", ()):
            name = volume["name"]
            try:
                if name not in self._mounts and name not in self._projections:
                    await self._mount(pod, volume)
                if projection := self._projections.get(name):
                    if self._awake or not name.startswith(_API_ACCESS):
                        await projection.update(pod, self._host, self._reader, now)
                    self._mounts[name] = Mount(projection.root, read_only=True)
            except UnreachableError:
                raise
            except (MountError, ApiError, OSError, ValueError) as error:
                failures.append(f'MountVolume.SetUp failed for volume "{name}" : {error}')
                if lenient:
                    projection = self._projections.get(name)
                    self._mounts[name] = Mount(projection.root if projection else Directory(), read_only=True)
        return failures

    async def provide_token(self, pod: Object, now: float) -> None:
        """Most pods never read their ServiceAccount's volume, so it is filled only once a command could."""
        self._awake = True
        for name, projection in list(self._projections.items()):
            if name.startswith(_API_ACCESS):
                with contextlib.suppress(MountError, ApiError):  # `set_up` tries again, and reports it
                    await projection.update(pod, self._host, self._reader, now)

    def mount_for(self, volume_mount: Object, sub_path: str) -> Mount:
        """Raises OSError if the subPath cannot be had."""
        inode, read_only = self._mounts[volume_mount["name"]]
        if sub_path:
            files = Files(FileSystem({"/": Mount(inode)}), umask=~inode.mode & 0o777)
            if not files.find(sub_path):
                files.make_directories(sub_path)
            inode = files.stat(sub_path)
        return Mount(inode, read_only or bool(volume_mount.get("readOnly")))

    def overflow(self, pod: Object) -> str | None:
        """Why the pod is to be evicted, if an emptyDir has outgrown its sizeLimit."""
        for volume in pod["spec"]["volumes"] if self._scratch else ():
            limit, mount = _size_limit(volume), self._mounts.get(volume["name"])
            if limit and mount and mount.inode.disk.used > limit:
                size = volume["emptyDir"]["sizeLimit"]
                return f'Usage of EmptyDir volume "{volume["name"]}" exceeds the limit "{size}". '
        return None

    def tear_down(self) -> None:
        for name in self._scratch:
            self._storage.disks.drop("pods", name)
        self._mounts, self._projections, self._scratch = {}, {}, []

    async def _mount(self, pod: Object, volume: Object) -> None:
        name, node = volume["name"], self._host.name
        if kind := next((kind for kind in KINDS if kind in volume), None):
            self._projections[name] = Projection(kind, volume[kind])
        elif "hostPath" in volume:
            self._mounts[name] = Mount(self._storage.host_path(node, volume["hostPath"]))
        elif "nfs" in volume:
            self._mounts[name] = Mount(self._storage.share(volume["nfs"]), volume["nfs"].get("readOnly", False))
        elif claim := claim_name(pod, volume):
            bound = await self._bound_volume(pod, claim)
            inode = self._storage.persistent(node, bound)
            inode = inode if host_path_of(bound) else _owned(pod, inode)
            self._mounts[name] = Mount(inode, dig(volume, "persistentVolumeClaim", "readOnly", default=False))
        elif "emptyDir" in volume:
            self._mounts[name] = Mount(_owned(pod, self._empty_dir(pod, volume)))
        else:
            kind = next((field for field in volume if field != "name"), "such")
            raise MountError(f"minik8s does not simulate {kind} volumes")

    async def _bound_volume(self, pod: Object, name: str) -> Object:
        # The scheduler saw the claim bound, which our cache may not have yet.
        claim = await self._reader.get(PERSISTENT_VOLUME_CLAIMS, name, live=True)
        about = f"error processing PVC {namespace_of(pod)}/{name}"
        if not claim:
            raise MountError(f'{about}: persistentvolumeclaims "{name}" not found')
        if not (volume := await self._reader.get(PERSISTENT_VOLUMES, claim["spec"].get("volumeName", ""))):
            raise MountError(f"{about}: PVC is not bound")
        return volume

    def _empty_dir(self, pod: Object, volume: Object) -> Directory:
        root = self._storage.disks.open("pods", name := f"{uid_of(pod)}.{volume['name']}")
        self._scratch.append(name)
        if (limit := _size_limit(volume)) and volume["emptyDir"].get("medium") == "Memory":
            root.disk.capacity = min(root.disk.capacity, limit)
        elif limit:
            root.disk.on_change = _also(root.disk.on_change, lambda: root.disk.used > limit and self._reader.wake())
        return root


def _size_limit(volume: Object) -> int:
    return milli(dig(volume, "emptyDir", "sizeLimit", default="0")) // 1000


def _also(first: Callable[[], None] | None, second: Callable[[], object]) -> Callable[[], None]:
    def both() -> None:
        if first:
            first()
        second()

    return both


def _owned(pod: Object, inode: Inode) -> Inode:
    """Hands a volume to the pod's fsGroup."""
    group = dig(pod, "spec", "securityContext", "fsGroup")
    if group is not None and isinstance(inode, Directory) and inode.gid != group:
        for _, each in (("", inode), *inode.walk()):
            each.gid, each.mode = group, each.mode | (0o2770 if isinstance(each, Directory) else 0o660)
        inode.disk.change()
    return inode
