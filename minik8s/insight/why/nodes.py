"""Why a node is not Ready, or takes no pods."""

from minik8s.api.conditions import conditions_of, find_condition, is_true
from minik8s.api.errors import ApiError
from minik8s.api.nodes import LEASE_NAMESPACE, taints_of
from minik8s.api.objects import Key, Object, dig, name_of
from minik8s.api.resources import LEASES, NODES
from minik8s.cluster.components import KUBELET

from .components import idle, idle_controller
from .finding import Finding, ago, describe, said, title, well
from .inquiry import Inquiry


def explain(inquiry: Inquiry, node: Object) -> Finding:
    name, ready = name_of(node), find_condition(conditions_of(node), "Ready")
    taints = [f"It has the taint {spelled(taint)}." for taint in taints_of(node)]
    stopped = _stopped(inquiry, name)
    if not is_true(node, "Ready"):
        lease = inquiry.reader.find(LEASES, Key(LEASE_NAMESPACE, name))
        renewed = dig(lease or {}, "spec", "renewTime")
        details = [said(ready)] if ready else []
        details.append(f"Its last heartbeat was {ago(renewed)}." if renewed else "No kubelet has sent it a heartbeat.")
        return Finding(f"{title(node)} is NotReady.", details + taints, stopped, [describe(node)])
    if stopped:
        summary = f"{title(node)} still shows as Ready, until the node controller misses its heartbeats."
        return Finding(summary, causes=stopped + idle_controller(inquiry, "node-lifecycle"))
    if node["spec"].get("unschedulable"):
        return Finding(
            f"{title(node)} is Ready, but cordoned: it gets no new pods.", commands=[f"kubectl uncordon {name}"]
        )
    if pressures := [said(c) for c in conditions_of(node) if c["type"] != "Ready" and c["status"] == "True"]:
        return Finding(f"{title(node)} is Ready, but in trouble.", pressures + taints, commands=[describe(node)])
    return well(f"{title(node)} is Ready.", *taints)


def silence(inquiry: Inquiry, name: str) -> list[Finding]:
    """A cause, if nothing acts on this node's pods."""
    if (node := inquiry.reader.find(NODES, Key("", name))) is None:
        return [Finding(f"There is no node named {name}.", commands=["kubectl get nodes"])]
    return _stopped(inquiry, name) if is_true(node, "Ready") else [explain(inquiry, node)]


def _stopped(inquiry: Inquiry, name: str) -> list[Finding]:
    try:
        state = inquiry.reader.admin.request("GET", f"/admin/nodes/{name}", None, KUBELET)
    except ApiError:  # or another kubelet process hosts it
        return idle(inquiry, KUBELET)
    if state["running"]:
        return []
    faults = [
        Finding(f"The {unit} service on {name} {trouble}.", commands=[f"minik8s ssh {name} -- journalctl -u {unit}"])
        for unit, trouble in state["troubles"].items()
    ]
    return faults or [Finding(f"The node {name} was stopped.", commands=[f"minik8s start node/{name}"])]


def spelled(taint: Object) -> str:
    return "=".join(filter(None, (taint["key"], taint.get("value")))) + f":{taint['effect']}"
