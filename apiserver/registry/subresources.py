"""The ways to reach an object: as a whole, by one facet such as `status`, or by an action such as `binding`."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from minik8s.api.objects import Object, dig
from minik8s.api.selectors import format_label_selector

from ..fields.sets import Fields
from .invalid import FieldError, invalid, refuse_if_invalid
from .schemas import BuiltinSchema, Schema

if TYPE_CHECKING:
    from .call import Call
    from .kind import Kind


class Action:
    """A subresource that takes a POST with a body of another kind."""

    schema: Schema

    def run(self, call: "Call", body: Object) -> Object:
        """Returns a Status, or an object of the body's kind."""
        raise NotImplementedError


class Facet:
    """A subresource that can be read, updated and patched, and that changes only a part of the object."""

    def schema(self, kind: "Kind") -> Schema:
        return kind.schema

    def show(self, obj: Object) -> Object:
        """The object as this facet presents it."""
        return obj

    def absorb(self, shown: Object, old: Object) -> Object:
        """The whole object that a client means by sending `shown`. With an empty `old`, just the fields it sets."""
        return shown

    def ignored(self, kind: "Kind") -> Fields:
        return {"f:status": {}} if kind.has_status else {}

    def prepare(self, call: "Call", obj: Object, old: Object) -> None:
        """Puts back, in place, what may not change here."""

    def validate(self, call: "Call", obj: Object, old: Object) -> Iterable[FieldError]:
        return ()


Subresource = Action | Facet


def put_back(obj: Object, old: Object, names: Iterable[str]) -> None:
    """Gives these fields of `obj` the values that they have in `old`."""
    for name in names:
        if name in old:
            obj[name] = old[name]
        else:
            obj.pop(name, None)


def success(details: Object | None = None, code: int | None = None) -> Object:
    status: Object = {"kind": "Status", "apiVersion": "v1", "metadata": {}, "status": "Success"}
    return status | {name: value for name, value in (("details", details), ("code", code)) if value}


class Whole(Facet):
    """The object itself: all of it but a status that has its own subresource."""

    def prepare(self, call: "Call", obj: Object, old: Object) -> None:
        strategy = call.kind.strategy
        if call.kind.has_status:
            put_back(obj, old, ["status"])
        strategy.prepare_update(call, obj, old)
        if strategy.has_generation and strategy.spec_changed(obj, old):
            obj["metadata"]["generation"] = old["metadata"].get("generation", 0) + 1

    def validate(self, call: "Call", obj: Object, old: Object) -> Iterable[FieldError]:
        return call.kind.strategy.validate_update(obj, old)


class Status(Facet):
    def ignored(self, kind: "Kind") -> Fields:
        return {"f:spec": {}}

    def prepare(self, call: "Call", obj: Object, old: Object) -> None:
        put_back(obj, old, (obj.keys() | old.keys()) - {"metadata", "status"})
        call.kind.strategy.prepare_status(call, obj, old)

    def validate(self, call: "Call", obj: Object, old: Object) -> Iterable[FieldError]:
        return call.kind.strategy.validate_status(obj, old)


class Scale(Whole):
    """One shape for the replica count of any kind, so that `kubectl scale` and autoscalers need not know the kind."""

    def schema(self, kind: "Kind") -> Schema:
        return _SCALE

    def counts(self, obj: Object) -> tuple[int, int, str]:
        """The desired replicas, the actual ones, and the selector as text."""
        selector = format_label_selector(obj["spec"].get("selector"))
        return obj["spec"].get("replicas", 0), obj["status"].get("replicas", 0), selector

    def with_replicas(self, obj: Object, replicas: int) -> Object:
        return obj | {"spec": obj.get("spec", {}) | {"replicas": replicas}}

    def show(self, obj: Object) -> Object:
        desired, actual, selector = self.counts(obj)
        kept = ("name", "namespace", "uid", "resourceVersion", "creationTimestamp")
        return {
            "metadata": {name: obj["metadata"][name] for name in kept if name in obj["metadata"]},
            "spec": {"replicas": desired} if desired else {},
            "status": {"replicas": actual} | ({"selector": selector} if selector else {}),
        }

    def absorb(self, shown: Object, old: Object) -> Object:
        if (replicas := dig(shown, "spec", "replicas", default=0)) < 0:
            error = invalid("spec.replicas", replicas, "must be greater than or equal to 0")
            refuse_if_invalid("autoscaling", "Scale", shown["metadata"]["name"], [error])
        sent = {name: value for name, value in shown["metadata"].items() if name in ("name", "uid", "resourceVersion")}
        return self.with_replicas(old | {"metadata": old.get("metadata", {}) | sent}, replicas)


_SCALE = BuiltinSchema("autoscaling", "v1", "Scale")
