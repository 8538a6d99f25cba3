"""A shell's variables, with the scopes of functions and a bound on their size."""

import contextlib
import copy
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple, Self

from ...system.process import Process
from .errors import ShellError

MOST_MEMORY, _MOST_SHARED = 8 * 1024 * 1024, 32 * 1024 * 1024
OVERHEAD = 64
"""What a string costs beyond its characters."""


class Variable(NamedTuple):
    """It never changes, so a subshell shares it. An array's keys are text, even where they are numbers."""

    value: str | Mapping[str, str] | None = None
    exported: bool = False
    read_only: bool = False
    associative: bool = False
    integer: bool = False

    @property
    def size(self) -> int:
        if self.value is None or isinstance(self.value, str):
            return OVERHEAD + len(self.value or "")
        return sum(map(len, self.value)) + sum(map(len, self.value.values())) + OVERHEAD * (len(self.value) + 1)


UNSET = Variable()
Scope = dict[str, Variable | None]
"""What some variables were before they were shadowed."""


class Variables:
    __slots__ = ("exports_all", "process", "scopes", "size", "table")

    def __init__(self, process: Process) -> None:
        self.process, self.size, self.exports_all = process, 0, False
        self.table = {name: Variable(value, exported=True) for name, value in process.env.items()}
        self.scopes: list[Scope] = []

    def copy(self) -> Self:
        other = copy.copy(self)
        other.table, other.scopes = dict(self.table), [{}] if self.scopes else []
        return other

    def __getitem__(self, name: str) -> Variable:
        return self.table.get(name, UNSET)

    def get(self, name: str) -> str | None:
        value = self.table.get(name, UNSET).value
        return value if value is None or isinstance(value, str) else value.get("0")

    def elements(self, name: str) -> Mapping[str, str]:
        value = self[name].value
        return {"0": value} if isinstance(value, str) else value or {}

    def keys(self, name: str) -> list[str]:
        return list(self.elements(name)) if self[name].associative else sorted(self.elements(name), key=int)

    def end(self, name: str) -> int:
        """The index after an array's last."""
        return 0 if self[name].associative else max(map(int, self.elements(name)), default=-1) + 1

    def key(self, name: str, subscript: str, calculate: Callable[[str], int]) -> str:
        if self[name].associative:
            return subscript
        index = calculate(subscript)
        return str(index + self.end(name) if index < 0 else index)

    def environment(self) -> dict[str, str]:
        return {name: v.value for name, v in self.table.items() if v.exported and isinstance(v.value, str)}

    def assign(self, name: str, value: str | Mapping[str, str], key: str | None = None) -> None:
        old = self.writable(name)
        if isinstance(value, str) and (key is not None or isinstance(old.value, dict)):
            value = {**self.elements(name), "0" if key is None else key: value}
        self.put(name, Variable(value, old.exported or self.exports_all, False, old.associative, old.integer))

    def writable(self, name: str) -> Variable:
        if (variable := self[name]).read_only:
            raise ShellError(f"{name}: is read only")
        return variable

    def put(self, name: str, variable: Variable | None) -> None:
        self.reserve(_size(name, variable) - _size(name, self.table.get(name)))
        self._set(name, variable)

    def shadow(self, name: str, scope: Scope) -> None:
        if name not in scope:
            self.reserve(_size(name, self.table.get(name)))
            scope[name] = self.table.get(name)

    def restore(self, scope: Scope) -> None:
        for name, variable in scope.items():
            self.size -= _size(name, self.table.get(name))
            self._set(name, variable)

    def _set(self, name: str, variable: Variable | None) -> None:
        if variable:
            self.table[name] = variable
        else:
            self.table.pop(name, None)

    def reserve(self, growth: int) -> None:
        """Accounts for what the shell keeps, in variables or elsewhere."""
        if growth > 0:
            self.require(self.size + growth)
        self.size += growth

    @contextlib.contextmanager
    def holding(self, size: int) -> Iterator[None]:
        """For what a command keeps while those inside it run, since a recursion keeps it many times over."""
        self.reserve(size)
        try:
            yield
        finally:
            self.reserve(-size)

    def require(self, size: int) -> None:
        """What outgrows the simulation would also outgrow a container's memory limit, so that kills it."""
        namespace = self.process.namespace
        if size > min(MOST_MEMORY, _MOST_SHARED // (len(namespace.processes) or 1)):
            if namespace.memory_limit is not None:
                self.process.use_memory(namespace.memory_limit + 1)
            raise ShellError("out of memory", 2)


def size_of_words(words: Sequence[str]) -> int:
    return sum(map(len, words)) + len(words) * OVERHEAD // 2


def _size(name: str, variable: Variable | None) -> int:
    return len(name) + variable.size if variable else 0
