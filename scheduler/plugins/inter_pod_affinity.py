"""Puts a pod near some pods and away from others, and respects what the placed pods ask of newcomers."""

from collections.abc import Iterable, Mapping, Sequence

from minik8s.api.selectors import Selector

from ..cache import Cluster
from ..census import Question
from ..framework import Change, Check, Plugin, Refusal, Scores, refusal, scaled
from ..node_info import NodeInfo
from ..pod_info import PodInfo, Term

NO_COMPANY = refusal("node(s) didn't match pod affinity rules")
BAD_COMPANY = refusal("node(s) didn't match pod anti-affinity rules", resolvable=True)
UNWELCOME = refusal("node(s) didn't satisfy existing pods anti-affinity rules", resolvable=True)


class Domains:
    """Sums by topology key and value: what a node gets is the sum over the domains that it is in."""

    def __init__(self, cluster: Cluster, parts: Iterable[tuple[Term, int, Mapping[str, int]]]) -> None:
        self.sums: dict[str, dict[str, int]] = {}
        for term, weight, per_node in parts:
            for domain, count in cluster.in_domains(per_node, term.topology_key):
                sums = self.sums.setdefault(term.topology_key, {})
                sums[domain] = sums.get(domain, 0) + weight * count

    def at(self, node: NodeInfo) -> int:
        return sum(sums.get(node.labels[key], 0) for key, sums in self.sums.items() if key in node.labels)


def check_for(pod: PodInfo, cluster: Cluster) -> Check | None:
    objections = [(term, 1, where) for term, where in cluster.repelling.items() if cluster.is_about(term, pod)]
    if not (pod.affinity or pod.anti_affinity or objections or cluster.nominated):
        return None
    objectors = Domains(cluster, objections)
    avoided = Domains(cluster, [(term, 1, _whereabouts(cluster, term)) for term in pod.anti_affinity])
    lacks_company = _company_check(pod, cluster) if pod.affinity else None

    def repels(one: PodInfo, other: PodInfo, node: NodeInfo) -> int:
        return sum(term.topology_key in node.labels and cluster.is_about(term, other) for term in one.anti_affinity)

    def check(node: NodeInfo) -> Refusal | None:
        if lacks_company and lacks_company(node):
            return NO_COMPANY
        if avoided.at(node) + sum(sign * repels(pod, other, node) for other, sign in node.supposed.items()):
            return BAD_COMPANY
        if objectors.at(node) + sum(sign * repels(other, pod, node) for other, sign in node.supposed.items()):
            return UNWELCOME
        return None

    return check


def _company_check(pod: PodInfo, cluster: Cluster) -> Check:
    """Only a pod that meets all the required terms at once is company."""
    company = _question(cluster, *pod.affinity)
    per_node = cluster.census.per_node(company)
    near = [Domains(cluster, [(term, 1, per_node)]) for term in pod.affinity]
    total = sum(count for domains in near for sums in domains.sums.values() for count in sums.values())

    def check(node: NodeInfo) -> Refusal | None:
        if any(term.topology_key not in node.labels for term in pod.affinity):
            return NO_COMPANY
        supposed = sum(sign for other, sign in node.supposed.items() if company.counts(other))
        # Pods that want to be with their own kind could never begin, unless the first may go anywhere.
        is_first = not total + supposed * len(near) and company.counts(pod)
        return None if is_first or all(domains.at(node) + supposed for domains in near) else NO_COMPANY

    return check


def score(pod: PodInfo, cluster: Cluster, nodes: Sequence[NodeInfo]) -> Scores | None:
    own = [(term, weight, _whereabouts(cluster, term)) for term, weight in pod.preferences]
    theirs = [(t, weight, where) for (t, weight), where in cluster.preferring.items() if cluster.is_about(t, pod)]
    if not (own or theirs):
        return None
    attraction = list(map(Domains(cluster, own + theirs).at, nodes))
    return scaled(attraction, min(attraction))


def _question(cluster: Cluster, *terms: Term) -> Question:
    namespaces = frozenset.intersection(*map(cluster.namespaces_of, terms))
    return Question(namespaces, Selector(tuple(r for term in terms for r in term.selector.requirements)), True)


def _whereabouts(cluster: Cluster, term: Term) -> Mapping[str, int]:
    return cluster.census.per_node(_question(cluster, term))


PLUGIN = Plugin(
    "InterPodAffinity",
    filter=check_for,
    retry_on=(Change.POD_CAME, Change.POD_LEFT, Change.NAMESPACE),
    score=score,
    weight=2,
)
