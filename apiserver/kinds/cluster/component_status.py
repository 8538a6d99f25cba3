"""ComponentStatus. The real server asks each component for its health; this one dials nobody, and reads leases."""

from minik8s.api.objects import Key, Object
from minik8s.api.resources import LEASES
from minik8s.api.times import parse_timestamp

from ...registry.call import Call
from ...registry.columns import NAME, Column
from ...registry.strategy import VirtualStrategy

_LEASES = {"scheduler": "kube-scheduler", "controller-manager": "kube-controller-manager"}


def trouble(lease: Object | None, now: float) -> str | None:
    spec = lease["spec"] if lease else {}
    if not spec.get("holderIdentity") or "renewTime" not in spec:
        return "has no holder"
    if parse_timestamp(spec["renewTime"]) + spec.get("leaseDurationSeconds", 0) < now:
        return f"was last renewed at {spec['renewTime']}"
    return None


def _component(name: str, complaint: str | None) -> Object:
    condition = {"type": "Healthy", "status": str(complaint is None), "message": complaint or "ok"}
    return {"metadata": {"name": name}, "conditions": [condition]}


class ComponentStatusStrategy(VirtualStrategy):
    serves = ("", "v1", "componentstatuses")
    deprecation = "v1 ComponentStatus is deprecated in v1.19+"
    columns = (
        NAME,
        Column("Status", lambda obj: "Healthy" if obj["conditions"][0]["status"] == "True" else "Unhealthy"),
        Column("Message", lambda obj: obj["conditions"][0]["message"]),
        Column("Error", lambda obj: ""),
    )

    def objects(self, call: Call) -> list[Object]:
        components = []
        for name, lease in _LEASES.items():
            key = Key("kube-system", lease)
            problem = trouble(call.registry.view(LEASES, key), call.registry.now())
            components.append(_component(name, problem and f"the lease {key} {problem}"))
        return [*components, _component("etcd-0", None)]  # the store is part of the server that answers
