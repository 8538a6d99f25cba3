"""Pod."""

from minik8s.api.objects import Object
from minik8s.api.pods import is_finished, node_of

from ...registry.call import Call
from ...registry.strategy import Strategy, field_at


class PodStrategy(Strategy):
    serves = ("", "v1", "pods")
    has_generation = finalizers_need_domain = returns_deleted_object = True
    selectable = {
        "spec.nodeName": field_at("spec", "nodeName"),
        "spec.schedulerName": field_at("spec", "schedulerName"),
        "status.phase": field_at("status", "phase"),
    }

    def prepare_create(self, call: Call, obj: Object) -> None:
        obj["status"] = {"phase": "Pending"}

    def grace_period(self, obj: Object, requested: int | None) -> int:
        """A pod that no kubelet runs has nothing to wait for."""
        if not node_of(obj) or is_finished(obj):
            return 0
        period: int = obj["spec"].get("terminationGracePeriodSeconds", 0) if requested is None else requested
        return 1 if period < 0 else period
