"""Finds the pods of lower priority whose removal would let a pod in, at the least harm."""

from typing import NamedTuple

from minik8s.api.conditions import conditions_of, find_condition
from minik8s.api.objects import dig, name_of
from minik8s.api.selectors import from_label_selector
from minik8s.api.times import parse_timestamp
from minik8s.runtime.informer import by_namespace

from .cache import Cluster
from .framework import Refusal, refusal
from .node_info import NodeInfo
from .placement import Attempt, summary
from .pod_info import PodInfo

PREEMPTED = "PreemptionByScheduler"
NOT_HELPFUL = refusal("Preemption is not helpful for scheduling")
NO_VICTIMS = refusal("No preemption victims found for incoming pod")
ENOUGH_CANDIDATES = 100
_LOWEST_PRIORITY = -(2**31)


class Candidate(NamedTuple):
    node: str
    victims: list[PodInfo]
    violations: int
    """How many of the victims a disruption budget would have spared."""

    def harm(self) -> tuple[float, ...]:
        """What matters most comes first. Last, the pods that have run for the shortest time lose least."""
        first = min(self.victims, key=_importance)
        priorities = sum(victim.priority - _LOWEST_PRIORITY for victim in self.victims)
        return self.violations, first.priority, priorities, len(self.victims), -_started(first)


class Verdict(NamedTuple):
    nominated: str
    """The node for which the pod is to wait, if any."""
    victims: list[PodInfo]
    explanation: str = ""


def preempt(attempt: Attempt) -> Verdict:
    """For an attempt that found no node."""
    pod, cluster = attempt.pod, attempt.cluster
    if why := _ineligibility(attempt):
        return Verdict(cluster.nomination(pod.uid), [], f"not eligible due to {why}.")
    candidates, failures = list[Candidate](), [NOT_HELPFUL] * (len(cluster.nodes) - len(attempt.refusals))
    for name, refused in attempt.refusals.items():
        result = _clear(attempt, cluster.nodes[name]) if refused.resolvable else NOT_HELPFUL
        if isinstance(result, Refusal):
            failures.append(result)
            continue
        candidates.append(result)
        if len(candidates) >= ENOUGH_CANDIDATES and any(not candidate.violations for candidate in candidates):
            break
    if not candidates:
        return Verdict("", [], summary(failures))
    best = min(candidates, key=Candidate.harm)
    return Verdict(best.node, best.victims)


def _ineligibility(attempt: Attempt) -> str:
    pod, nominated = attempt.pod, attempt.cluster.nomination(attempt.pod.uid)
    if pod.spec.get("preemptionPolicy") == "Never":
        return "preemptionPolicy=Never"
    if attempt.refusals.get(nominated, NOT_HELPFUL).resolvable:
        for other in attempt.cluster.nodes[nominated].pods.values():
            disruption = find_condition(conditions_of(other.pod), "DisruptionTarget") or {}
            if other.terminating and other.priority < pod.priority and disruption.get("reason") == PREEMPTED:
                return "a terminating pod on the nominated node"
    return ""


def _clear(attempt: Attempt, real: NodeInfo) -> Candidate | Refusal:
    """Takes off every pod of lower priority, then puts back all that can stay, those under a budget first."""
    priority = attempt.pod.priority
    if min(real.priorities, default=priority) >= priority:
        return NO_VICTIMS
    node, lower = real.suppose(), sorted((p for p in real.pods.values() if p.priority < priority), key=_importance)
    for pod in lower:
        node.remove(pod)
    if refused := attempt.refusal_by(node):
        return refused
    protected, victims = _over_budget(lower, attempt.cluster), []
    for pod in sorted(lower, key=lambda pod: pod not in protected):
        node.add(pod)
        if attempt.refusal_by(node):
            node.remove(pod)
            victims.append(pod)
    return Candidate(node.name, victims, len(protected.intersection(victims)))


def _over_budget(pods: list[PodInfo], cluster: Cluster) -> set[PodInfo]:
    """The pods that would break a disruption budget, if all went in this order."""
    over = set()
    for namespace in {pod.namespace for pod in pods}:
        for budget in cluster.budgets.find(by_namespace, namespace):
            selector = from_label_selector(budget["spec"].get("selector"))
            counted = dig(budget, "status", "disruptedPods", default=())
            covered = [
                pod
                for pod in pods
                if pod.namespace == namespace and selector.matches(pod.labels) and name_of(pod.pod) not in counted
            ]
            if selector.requirements:
                over.update(covered[dig(budget, "status", "disruptionsAllowed", default=0) :])
    return over


def _started(pod: PodInfo) -> float:
    started = pod.pod["status"].get("startTime")
    return parse_timestamp(started) if started else float("inf")


def _importance(pod: PodInfo) -> tuple[int, float]:
    """Sorts the most important first."""
    return -pod.priority, _started(pod)
