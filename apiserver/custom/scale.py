"""The `scale` subresource of a custom resource, whose definition says where the counts are."""

from typing import Any

from minik8s.api.objects import Object

from ..registry.invalid import Errors, invalid
from ..registry.subresources import Scale
from .jsonpath import first_at


class CustomScale(Scale):
    def __init__(self, paths: Object) -> None:
        self._desired, self._actual = paths["specReplicasPath"], paths["statusReplicasPath"]
        self._selector = paths.get("labelSelectorPath")

    def _selector_of(self, obj: Object) -> Any:
        return first_at(obj, self._selector) if self._selector else None

    def counts(self, obj: Object) -> tuple[int, int, str]:
        return first_at(obj, self._desired) or 0, first_at(obj, self._actual) or 0, self._selector_of(obj) or ""

    def with_replicas(self, obj: Object, replicas: int) -> Object:
        return _with(obj, self._desired.split(".")[1:], replicas)

    def errors(self, obj: Object) -> Errors:
        for path in (self._desired, self._actual):
            if (count := first_at(obj, path)) is None:
                continue
            if type(count) is not int or count < 0:
                yield invalid(path, count, "should be a non-negative integer")
            elif count >= 2**31:
                yield invalid(path, count, f"should be less than or equal to {2**31 - 1}")
        if not isinstance(selector := self._selector_of(obj), str | None):
            yield invalid(str(self._selector), selector, "should be a string")


def _with(parent: Any, path: list[str], value: int) -> Object:
    holder, (name, *rest) = parent if isinstance(parent, dict) else {}, path
    return holder | {name: _with(holder.get(name), rest, value) if rest else value}
