"""Containers that see one another's processes: with shareProcessNamespace, or as a debug container's target."""

from dataclasses import fields

from ..system.process import SIGKILL, Namespace, Process


class Guest(Namespace):
    """Its processes are numbered and listed with the owner's, so none of them is process 1. All else is its own."""

    __slots__ = ("_owner",)

    def __init__(self, own: Namespace, owner: Namespace) -> None:
        self._owner = owner
        for name in {field.name for field in fields(own)} - {"last_pid"}:
            setattr(self, name, getattr(own, name))
        self.processes = owner.processes

    @property
    def last_pid(self) -> int:
        return self._owner.last_pid

    @last_pid.setter
    def last_pid(self, pid: int) -> None:
        self._owner.last_pid = pid

    @property
    def memory(self) -> int:
        return sum(process.memory for process in self._own())

    def kill_all(self) -> None:
        for process in self._own():
            process.signal(SIGKILL)

    def _own(self) -> list[Process]:
        return [process for process in self.processes.values() if process.namespace is self]
