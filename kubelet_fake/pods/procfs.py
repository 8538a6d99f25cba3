"""/proc. Its files are made at the moment that they are looked up."""

from collections.abc import Callable

from minik8s.api.quantity import milli

from ..nodes.machine import KERNEL, Machine
from ..system.inodes import Device, Directory, File, Inode, Link
from ..system.mounts import mount_table
from ..system.process import Namespace, Process


def _meminfo(machine: Machine, namespace: Namespace) -> str:
    total = milli(machine.memory) // 1000 // 1024
    free = max(total - namespace.memory // 1024, 0)
    sizes = {"MemTotal": total, "MemFree": free, "MemAvailable": free, "Buffers": 0, "Cached": 0, "SwapTotal": 0}
    return "".join(f"{name + ':':<16}{size:>8} kB\n" for name, size in sizes.items())


def _cpuinfo(machine: Machine, _: Namespace) -> str:
    count = min(-(-milli(machine.cpu) // 1000), 1024)
    return "".join(f"processor\t: {number}\nmodel name\t: minik8s simulated CPU\n\n" for number in range(count))


def _mounts(_: Machine, namespace: Namespace) -> str:
    return "".join(f"{row.source} {row.point} {row.type} {row.options} 0 0\n" for row in mount_table(namespace.files))


_FILES: dict[str, Callable[[Machine, Namespace], str]] = {
    "cpuinfo": _cpuinfo,
    "meminfo": _meminfo,
    "mounts": _mounts,
    "version": lambda *_: f"Linux version {KERNEL}\n",
    "loadavg": lambda _, namespace: f"0.00 0.00 0.00 1/{len(namespace.processes)} {namespace.last_pid}\n",
}


class Proc(Directory):
    """`self` is the container's main process, since a lookup does not say who makes it."""

    __slots__ = ("_machine", "_namespace")

    def __init__(self, machine: Machine, namespace: Namespace) -> None:
        super().__init__(mode=0o555)
        self._machine, self._namespace = machine, namespace

    def names(self) -> list[str]:
        return sorted((*map(str, self._namespace.processes), *_FILES, "self"))

    def get(self, name: str) -> Inode | None:
        processes = self._namespace.processes
        if name in _FILES:
            return _file(_FILES[name](self._machine, self._namespace))
        if name == "self":
            return Link(str(next((pid for pid, p in processes.items() if p.namespace is self._namespace), 1)))
        process = processes.get(int(name)) if name.isdecimal() and len(name) < 10 else None
        return _directory_of(process) if process else None


class _ProcessDirectory(Directory):
    __slots__ = ()

    def names(self) -> list[str]:
        """`root` is really a link, which `find` and `du` would not follow."""
        return [name for name in super().names() if name != "root"]


def _directory_of(process: Process) -> Directory:
    name, (uid, gid, _) = process.argv[0].rpartition("/")[2][:15], process.files.user
    facts = {"Name": name, "Pid": process.pid, "PPid": process.parent_pid, "Uid": f"{uid}\t" * 4, "Gid": f"{gid}\t" * 4}
    fds: dict[str, Inode | None] = {str(n): Device(lambda s=stream: s) for n, stream in process.fds.items()}  # type: ignore[misc]
    entries: dict[str, Inode | None] = {
        "cmdline": _file("".join(f"{word}\0" for word in process.argv)),
        "comm": _file(f"{name}\n"),
        "cwd": Link(process.files.cwd),
        "environ": _file("".join(f"{key}={value}\0" for key, value in process.env.items())),
        "fd": Directory(fds, mode=0o555),
        "root": process.namespace.files.mounts["/"].inode,
        "status": _file("".join(f"{key}:\t{str(value).rstrip()}\n" for key, value in facts.items())),
    }
    return _ProcessDirectory(entries, mode=0o555, uid=uid, gid=gid)


def _file(text: str) -> File:
    return File(text.encode(errors="surrogateescape"), mode=0o444)
