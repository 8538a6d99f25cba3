"""Why a pod has no node. Each node's verdict comes from the scheduler, which is asked for it."""

from collections import defaultdict
from fractions import Fraction

from minik8s.api.conditions import conditions_of, find_condition, is_true
from minik8s.api.errors import ApiError
from minik8s.api.objects import Object, dig, uid_of
from minik8s.api.quantity import Quantity
from minik8s.api.resources import NODES, PERSISTENT_VOLUME_CLAIMS
from minik8s.api.volumes import claims_of
from minik8s.cluster.components import SCHEDULER

from ..differences import listed
from .components import idle
from .finding import Finding, describe, kubectl, pairs, reference, said, title
from .inquiry import Inquiry
from .nodes import spelled

MOST_LINES = 24


def explain(inquiry: Inquiry, pod: Object) -> Finding:
    spec, pending = pod["spec"], f"{title(pod)} is Pending"
    if gates := [gate["name"] for gate in spec.get("schedulingGates", ())]:
        summary = f"{pending}: no scheduler may look at it while it has the scheduling gate {listed(gates)}."
        return Finding(summary, commands=[kubectl(pod, f"edit {reference(pod)}")])
    last = find_condition(conditions_of(pod), "PodScheduled")
    recorded = [f"The scheduler last said: {said(last)}"] if last else []
    if (name := spec["schedulerName"]) != "default-scheduler":
        summary = f'{pending}: it asks for the scheduler "{name}", which has not bound it.'
        return Finding(summary, recorded or ["No scheduler of that name has answered."], commands=[describe(pod)])
    if stopped := idle(inquiry, SCHEDULER):
        return Finding(f"{pending}: nothing has chosen a node for it.", recorded, stopped)
    try:
        answer = inquiry.reader.admin.request("GET", f"/admin/verdicts/{uid_of(pod)}", component=SCHEDULER)
    except ApiError as error:
        return Finding(f"{pending}: {error}.", recorded, commands=["minik8s logs scheduler"])
    claims = (inquiry.reader.find(PERSISTENT_VOLUME_CLAIMS, key) for key in claims_of(pod))
    causes = inquiry.explain_some(PERSISTENT_VOLUME_CLAIMS, list(filter(None, claims)))
    if answer["objection"]:
        return Finding(f"{pending}: {answer['objection']}.", causes=causes, commands=[describe(pod)])
    details = _by_node(answer) + _wishes(pod, answer)
    if nominated := pod["status"].get("nominatedNodeName"):
        summary = f"{pending}: it waits for less important pods to leave {nominated}."
    elif any(not node["reasons"] for node in answer["nodes"].values()):
        summary, details = f"{pending}, but a node can take it: the scheduler has yet to bind it.", details + recorded
    else:
        summary = f"{pending}: {'no node can take it' if answer['nodes'] else 'the cluster has no nodes'}."
    lost = [node for node in inquiry.all(NODES) if not is_true(node, "Ready")]
    commands = [describe(pod), "kubectl describe nodes"]
    return Finding(summary, details, causes + inquiry.explain_some(NODES, lost, 1), commands)


def _by_node(answer: Object) -> list[str]:
    """Nodes with the same verdict share their lines."""
    groups: defaultdict[tuple[str, ...], list[str]] = defaultdict(list)
    for name, node in sorted(answer["nodes"].items()):
        groups[tuple(_with_facts(reason, answer["requests"], node) for reason in node["reasons"])].append(name)
    lines = [f"{listed(names)}: {line}" for verdict, names in groups.items() for line in verdict or ["can take it"]]
    if len(lines) > MOST_LINES:
        return [*lines[:MOST_LINES], f"and {len(lines) - MOST_LINES} more verdicts"]
    return lines


def _with_facts(reason: str, requests: Object, node: Object) -> str:
    if "untolerated taint" in reason:
        return f"has the untolerated taint {listed([spelled(taint) for taint in node['untolerated']])}"
    if (resource := reason.removeprefix("Insufficient ")) not in requests:
        return reason.removeprefix("node(s) ").replace("were unschedulable", "is cordoned")

    def amount(thousandths: int) -> Quantity:
        in_bytes = resource == "memory" or "storage" in resource or resource.startswith("hugepages-")
        return Quantity(Fraction(max(thousandths, 0), 1000), "binary" if in_bytes else "decimal")

    return f"{reason} (the pod requests {amount(requests[resource])}, and {amount(node['free'][resource])} is free)"


def _wishes(pod: Object, answer: Object) -> list[str]:
    """What the pod asks of a node's labels, if that is why one refused it."""
    if not any("node affinity" in reason for node in answer["nodes"].values() for reason in node["reasons"]):
        return []
    selector = pod["spec"].get("nodeSelector")
    required = dig(pod, "spec", "affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution")
    terms = [
        " and ".join(f"{e['key']} {e['operator']} {','.join(e.get('values', ()))}".strip() for e in expressions)
        for term in dig(required or {}, "nodeSelectorTerms", default=())
        if (expressions := term.get("matchExpressions"))
    ]
    wishes = [f"The pod's nodeSelector is {pairs(selector)}."] if selector else []
    if terms:
        wishes.append(f"The pod's node affinity requires {' or '.join(terms)}.")
    return wishes
