"""ControllerRevision: one version of the template of a StatefulSet or a DaemonSet."""

from minik8s.api.objects import Object, controller_of

from ....registry.columns import AGE, NAME, Column
from ....registry.invalid import Errors, required
from ....registry.strategy import Strategy
from ...cells import NONE
from ...rules import immutable, non_negative
from ..workload import count_at


def _controller(revision: Object) -> str:
    if not (owner := controller_of(revision)):
        return NONE
    group = owner["apiVersion"].rpartition("/")[0]
    return f"{owner['kind'].lower()}{group and '.'}{group}/{owner['name']}"


class ControllerRevisionStrategy(Strategy):
    serves = ("apps", "v1", "controllerrevisions")
    finalizers_need_domain = True
    columns = (NAME, Column("Controller", _controller), Column("Revision", count_at("revision")), AGE)

    def validate(self, obj: Object) -> Errors:
        if obj.get("data") is None:
            yield required("data", "data is mandatory")
        elif not isinstance(obj["data"], dict):
            yield required("data", "data must be a valid JSON object")
        yield from non_negative("revision", obj["revision"])

    def validate_update(self, obj: Object, old: Object) -> Errors:
        yield from non_negative("revision", obj["revision"])
        yield from immutable("data", obj.get("data"), old["data"])
