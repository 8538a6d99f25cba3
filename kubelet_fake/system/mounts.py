"""The mount table, as `mount`, `df` and /proc/mounts show it."""

from typing import NamedTuple

from .files import FileSystem, Mount
from .inodes import Device, Directory, Disk


class Mounted(NamedTuple):
    source: str
    point: str
    type: str
    options: str
    disk: Disk


def mount_table(system: FileSystem) -> list[Mounted]:
    """The pipes that a shell names for `<(...)` are left out: on Linux they are no mounts."""
    return [_described(point, mount) for point, mount in system.mounts.items() if not isinstance(mount.inode, Device)]


def _described(point: str, mount: Mount) -> Mounted:
    """With the source and the type that a container on a plain node would show."""
    is_in_memory = point.split("/")[1] == "dev" or (mount.read_only and "/secrets/" in point)
    if point == "/":
        source = type_ = "overlay"
    elif point == "/proc":
        source = type_ = "proc"
    elif is_in_memory and isinstance(mount.inode, Directory):
        source = type_ = "tmpfs"
    else:
        source, type_ = "/dev/vda1", "ext4"
    return Mounted(source, point, type_, f"{'ro' if mount.read_only else 'rw'},relatime", mount.inode.disk)
