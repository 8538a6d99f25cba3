"""A fault that a test has injected."""

from collections.abc import Callable
from typing import Any, Literal, Self

Effect = Literal["conflict", "error", "delay", "lost-reply"]


class Fault:
    """It strikes until it is spent or removed, or the cluster is reset. Leaving a `with` block removes it."""

    def __init__(self, request: Callable[[str, str], Any], number: int) -> None:
        self._request, self._path = request, f"/admin/faults/{number}"

    @property
    def strikes(self) -> int:
        """How many requests it has struck. Assert on it, or a test may pass without ever meeting its fault."""
        return int(self._request("GET", self._path)["strikes"])

    def remove(self) -> None:
        self._request("DELETE", self._path)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.remove()
