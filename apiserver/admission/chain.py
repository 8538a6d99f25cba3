"""Admission: plugins that may change or refuse a write, after it is authorized and before it is stored."""

from collections.abc import Callable, Collection, Iterable
from typing import TYPE_CHECKING, ClassVar, Literal, NamedTuple

from minik8s.api.objects import Object

if TYPE_CHECKING:
    from ..registry.call import Call

Operation = Literal["CREATE", "UPDATE", "DELETE"]


class Attempt(NamedTuple):
    call: "Call"
    operation: Operation
    obj: Object
    """Empty for a deletion. The whole object for a facet such as `scale`, and the body for an action."""
    old: Object | None
    """For a deletion, only `validate` gets it."""


class Plugin:
    resources: ClassVar[Collection[str] | None] = None
    """Such as `pods`, `pods/resize` or `deployments.apps`. None is every resource and subresource."""
    operations: ClassVar[tuple[Operation, ...]] = ("CREATE",)

    def admit(self, attempt: Attempt) -> None:
        """Before validation. It may change the object; what it adds must be complete, defaults included."""

    def validate(self, attempt: Attempt) -> None:
        """After validation, when the object is final."""


class Chain:
    def __init__(self, plugins: Iterable[type[Plugin]]) -> None:
        self._plugins = [plugin() for plugin in plugins]
        self._steps: dict[tuple[str, ...], list[Callable[[Attempt], None]]] = {}

    def admit(self, attempt: Attempt) -> None:
        self._run("admit", attempt)

    def validate(self, attempt: Attempt) -> None:
        self._run("validate", attempt)

    def _run(self, phase: str, attempt: Attempt) -> None:
        resource, subresource = attempt.call.kind.collection, attempt.call.subresource
        if (case := (phase, attempt.operation, resource, subresource)) not in self._steps:
            target = f"{resource}/{subresource}" if subresource else resource
            self._steps[case] = [
                getattr(plugin, phase)
                for plugin in self._plugins
                if attempt.operation in plugin.operations
                and (plugin.resources is None or target in plugin.resources)
                and getattr(type(plugin), phase) is not getattr(Plugin, phase)
            ]
        for step in self._steps[case]:
            step(attempt)
