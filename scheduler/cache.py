"""The cluster as the scheduler sees it: what is bound, and also what it has decided and not yet seen come back."""

from collections.abc import Callable, Iterator, Mapping
from typing import TypeVar

from minik8s.api.objects import Key, Object, labels_of, name_of
from minik8s.api.resources import (
    NAMESPACES,
    POD_DISRUPTION_BUDGETS,
    REPLICA_SETS,
    REPLICATION_CONTROLLERS,
    SERVICES,
    STATEFUL_SETS,
    Resource,
)
from minik8s.runtime.informer import Cache

from .census import Census, tally
from .node_info import NodeInfo
from .pod_info import PodInfo, Term
from .storage import Storage

T = TypeVar("T", Term, tuple[Term, int])

REQUIRED_AFFINITY_WEIGHT = 1


class Cluster:
    def __init__(self, cache_of: Callable[[Resource], Cache]) -> None:
        self.namespaces, self.services = cache_of(NAMESPACES), cache_of(SERVICES)
        self.budgets = cache_of(POD_DISRUPTION_BUDGETS)
        self.controllers = {r.kind: cache_of(r) for r in (REPLICA_SETS, STATEFUL_SETS, REPLICATION_CONTROLLERS)}
        self.storage = Storage(cache_of)
        self.nodes: dict[str, NodeInfo] = {}
        self.census = Census()
        self.repelling: dict[Term, dict[str, int]] = {}
        """The placed pods' required anti-affinity terms, and how many pods on each node have each."""
        self.preferring: dict[tuple[Term, int], dict[str, int]] = {}
        """The same for the weighted terms by which placed pods draw or repel a newcomer."""
        self.claim_users: dict[Key, int] = {}
        self.nominated: dict[str, dict[str, PodInfo]] = {}
        """By node, the waiting pods for which it is being cleared."""
        self._nominations: dict[str, str] = {}
        self._placed: dict[str, NodeInfo] = {}
        self._absent: dict[str, NodeInfo] = {}  # pods may name a node that does not exist

    def set_node(self, node: Object) -> None:
        name = name_of(node)
        if name not in self.nodes:
            self.nodes[name] = self._absent.pop(name, NodeInfo(name))
        self.nodes[name].describe(node)

    def remove_node(self, name: str) -> None:
        if (node := self.nodes.pop(name)).pods:
            self._absent[name] = node

    def placed(self, uid: str, node_name: str) -> PodInfo | None:
        node = self._placed.get(uid)
        return node.pods[uid] if node and node.name == node_name else None

    def place(self, pod: PodInfo, node_name: str) -> None:
        """Counts a pod that is bound, or that is assumed to be while its binding is on the way."""
        self.displace(pod.uid)
        self.nominate(pod, "")
        node = self.nodes.get(node_name) or self._absent.setdefault(node_name, NodeInfo(node_name))
        self._placed[pod.uid] = node
        node.add(pod)
        self.census.add(pod, node_name)
        self._count(pod, node_name, 1)

    def displace(self, uid: str) -> bool:
        """Returns whether the pod had a place."""
        if not (node := self._placed.pop(uid, None)):
            return False
        pod = node.pods[uid]
        node.remove(pod)
        self.census.remove(pod)
        self._count(pod, node.name, -1)
        if not node.pods:
            self._absent.pop(node.name, None)
        return True

    def _count(self, pod: PodInfo, node: str, change: int) -> None:
        for claim in pod.claims:
            tally(self.claim_users, claim, change)
        for term in pod.anti_affinity:
            _tally_term(self.repelling, term, node, change)
        for weighted in pod.preferences + [(term, REQUIRED_AFFINITY_WEIGHT) for term in pod.affinity]:
            _tally_term(self.preferring, weighted, node, change)

    def nomination(self, uid: str) -> str:
        return self._nominations.get(uid, "")

    def nominate(self, pod: PodInfo, node_name: str) -> None:
        """Keeps room for the pod on a node, or with no name on none."""
        if before := self._nominations.pop(pod.uid, ""):
            del self.nominated[before][pod.uid]
            if not self.nominated[before]:
                del self.nominated[before]
        if node_name:
            self._nominations[pod.uid] = node_name
            self.nominated.setdefault(node_name, {})[pod.uid] = pod

    def namespaces_of(self, term: Term) -> frozenset[str]:
        if (selector := term.namespace_selector) is None:
            return term.namespaces
        return term.namespaces | {name_of(n) for n in self.namespaces.all() if selector.matches(labels_of(n))}

    def is_about(self, term: Term, pod: PodInfo) -> bool:
        return term.selector.matches(pod.labels) and pod.namespace in self.namespaces_of(term)

    def in_domains(self, per_node: Mapping[str, int], topology_key: str) -> Iterator[tuple[str, int]]:
        """Each count with its node's value for a label. A node without the label is in no domain."""
        for name, count in per_node.items():
            if (node := self.nodes.get(name)) and topology_key in node.labels:
                yield node.labels[topology_key], count


def _tally_term(terms: dict[T, dict[str, int]], term: T, node: str, change: int) -> None:
    tally(terms.setdefault(term, {}), node, change)
    if not terms[term]:
        del terms[term]
