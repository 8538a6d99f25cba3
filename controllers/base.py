"""What the manager needs to know of a controller."""

from typing import Any, ClassVar

from minik8s.runtime.context import Context
from minik8s.runtime.controller import Controller, Loop

from .options import Options


class ManagedLoop(Loop[Any]):
    """A loop that the manager runs."""

    aliases: ClassVar[tuple[str, ...]] = ()
    """The older names that `--controllers` also accepts."""
    on_by_default: ClassVar[bool] = True

    def __init__(self, context: Context, options: Options) -> None:
        super().__init__(context)
        self.options = options
        self.set_up()

    @classmethod
    def applies(cls, options: Options) -> bool:
        """Whether the flags give it what it needs. Flags that contradict each other raise FatalError."""
        return True

    def set_up(self) -> None:
        """The place to ask for caches and watches."""


class ManagedController(ManagedLoop, Controller):
    """The usual kind: a loop over the objects of one resource."""
