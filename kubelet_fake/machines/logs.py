"""/var/log/pods and /var/log/containers. Their files are made at the moment that they are looked up."""

from minik8s.api.objects import name_of, namespace_of, uid_of
from minik8s.api.times import micro_timestamp

from ..system.inodes import Directory, File, Inode, Link
from .containers import Run, runs_on
from .node import Node


class _View(Directory):
    __slots__ = ("_node",)

    def __init__(self, node: Node) -> None:
        super().__init__(mtime=node.fleet.booted)
        self._node = node

    def names(self) -> list[str]:
        return sorted(set(map(self._name, runs_on(self._node))))

    def get(self, name: str) -> Inode | None:
        runs = [run for run in runs_on(self._node) if self._name(run) == name]
        return self._inode(runs) if runs else None

    def _name(self, run: Run) -> str:
        raise NotImplementedError

    def _inode(self, runs: list[Run]) -> Inode:
        raise NotImplementedError


class PodLogs(_View):
    def _name(self, run: Run) -> str:
        return _folder(run)

    def _inode(self, runs: list[Run]) -> Inode:
        folders = {run.name: Directory(mtime=self.mtime) for run in runs}
        for run in runs:
            lines = run.log().lines
            records = (
                f"{micro_timestamp(at)} {'stderr' if fd == 2 else 'stdout'} F ".encode() + text.rstrip(b"\n") + b"\n"
                for at, text, fd in lines
            )
            file = File(b"".join(records), mode=0o640, mtime=lines[-1].time if lines else self.mtime)
            folders[run.name].entries[f"{run.attempt}.log"] = file
        return Directory(dict(folders), mtime=self.mtime)


class ContainerLogs(_View):
    def _name(self, run: Run) -> str:
        return f"{name_of(run.pod)}_{namespace_of(run.pod)}_{run.name}-{run.id}.log"

    def _inode(self, runs: list[Run]) -> Inode:
        return Link(f"/var/log/pods/{_folder(runs[0])}/{runs[0].name}/{runs[0].attempt}.log", mtime=self.mtime)


def _folder(run: Run) -> str:
    return f"{namespace_of(run.pod)}_{name_of(run.pod)}_{uid_of(run.pod)}"
