"""Namespace. Deleting one only marks it: the namespace controller empties it, and then lets it go."""

from collections.abc import Iterable

from minik8s.api.names import dns_label, qualified_name
from minik8s.api.objects import Object, is_deleting

from ...registry.call import Call
from ...registry.columns import AGE, NAME, Column
from ...registry.invalid import Errors, FieldError, invalid
from ...registry.metadata import follows, validate_finalizer_domains
from ...registry.strategy import Strategy, field_at
from ...registry.subresources import Facet, put_back
from ...schema.defaults import default_values, defaults_for
from ..rules import each

default_values("core.v1.NamespaceStatus", phase="Active")


@defaults_for("core.v1.Namespace")
def _label_with_name(namespace: Object) -> None:
    if name := namespace["metadata"].get("name"):
        namespace["metadata"].setdefault("labels", {})["kubernetes.io/metadata.name"] = name


def _finalizer_errors(finalizer: str, path: str) -> Errors:
    yield from follows(qualified_name, path, finalizer)
    for error in validate_finalizer_domains([finalizer], ""):
        yield error._replace(field=path)


class Finalize(Facet):
    """The only way to change `spec.finalizers`."""

    def prepare(self, call: Call, obj: Object, old: Object) -> None:
        put_back(obj, old, ["status"])

    def validate(self, call: Call, obj: Object, old: Object) -> Iterable[FieldError]:
        for path, finalizer in each(obj["spec"], "finalizers", "spec"):
            yield from _finalizer_errors(finalizer, path)


class NamespaceStrategy(Strategy):
    serves = ("", "v1", "namespaces")
    name_rule = staticmethod(dns_label)
    finalizers_need_domain = returns_deleted_object = True
    columns = (NAME, Column("Status", field_at("status", "phase")), AGE)
    selectable = {"status.phase": field_at("status", "phase")}
    subresources = {"finalize": Finalize()}

    def prepare_create(self, call: Call, obj: Object) -> None:
        obj["status"] = {"phase": "Active"}
        if "kubernetes" not in (finalizers := obj["spec"].setdefault("finalizers", [])):
            finalizers.append("kubernetes")
        _label_with_name(obj)  # a generated name is known only now

    def prepare_update(self, call: Call, obj: Object, old: Object) -> None:
        put_back(obj, old, ["spec"])

    def validate(self, obj: Object) -> Iterable[FieldError]:
        for finalizer in obj["spec"].get("finalizers", ()):
            yield from _finalizer_errors(finalizer, "spec.finalizers")

    def validate_status(self, obj: Object, old: Object) -> Errors:
        phase, state = ("Terminating", "not empty") if is_deleting(obj) else ("Active", "empty")
        if obj["status"]["phase"] != phase:
            yield invalid(
                "status.Phase", obj["status"]["phase"], f"may only be '{phase}' if `deletionTimestamp` is {state}"
            )

    def prepare_delete(self, call: Call, obj: Object) -> None:
        obj["status"]["phase"] = "Terminating"
        del obj["metadata"]["deletionGracePeriodSeconds"]

    def is_held(self, obj: Object) -> bool:
        return super().is_held(obj) or "finalizers" in obj["spec"]
