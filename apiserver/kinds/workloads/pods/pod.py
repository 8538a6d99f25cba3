"""Pod."""

from minik8s.api.objects import Object
from minik8s.api.pods import is_finished, node_of

from ....registry.call import Call
from ....registry.strategy import Strategy, field_at
from ..podspec.gates import drop_gated_fields
from .binding import Bind
from .defaults import qos_class


class PodStrategy(Strategy):
    serves = ("", "v1", "pods")
    has_generation = finalizers_need_domain = returns_deleted_object = True
    subresources = {"binding": Bind()}
    selectable = {
        **{
            f"spec.{n}": field_at("spec", n)
            for n in ("nodeName", "restartPolicy", "schedulerName", "serviceAccountName")
        },
        **{f"status.{n}": field_at("status", n) for n in ("phase", "podIP", "nominatedNodeName")},
        "spec.hostNetwork": field_at("spec", "hostNetwork", default="false"),
    }

    def prepare_create(self, call: Call, obj: Object) -> None:
        spec = obj["spec"]
        drop_gated_fields(spec)
        obj["status"] = {"phase": "Pending", "qosClass": qos_class(spec)}
        if "schedulingGates" in spec:
            gated = {
                "type": "PodScheduled",
                "status": "False",
                "lastProbeTime": None,
                "lastTransitionTime": call.registry.timestamp(),
                "reason": "SchedulingGated",
                "message": "Scheduling is blocked due to non-empty scheduling gates",
            }
            obj["status"]["conditions"] = [gated]

    def prepare_status(self, call: Call, obj: Object, old: Object) -> None:
        obj["status"].setdefault("qosClass", old["status"]["qosClass"])

    def grace_period(self, obj: Object, requested: int | None) -> int:
        """A pod that no kubelet runs has nothing to wait for."""
        if not node_of(obj) or is_finished(obj):
            return 0
        period: int = obj["spec"].get("terminationGracePeriodSeconds", 0) if requested is None else requested
        return 1 if period < 0 else period
