"""Spreads related pods over nodes, zones or any other domain that a node label defines."""

import heapq
import math
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from minik8s.api.nodes import LABEL_HOSTNAME, LABEL_ZONE, selects_node, untolerated_taints
from minik8s.api.objects import Key, Object, controller_of, namespace_of
from minik8s.api.selectors import NOTHING, Selector, from_label_selector, from_labels

from ..cache import Cluster
from ..census import Question
from ..framework import BEST_SCORE, Change, Check, Plugin, Refusal, Scores, refusal
from ..node_info import NodeInfo
from ..pod_info import PodInfo

SKEWED = refusal("node(s) didn't match pod topology spread constraints", resolvable=True)
UNLABELLED = refusal("node(s) didn't match pod topology spread constraints (missing required label)")
DEFAULT_SKEWS = {LABEL_HOSTNAME: 3, LABEL_ZONE: 5}


class Constraint(NamedTuple):
    key: str
    max_skew: int
    peers: Question
    min_domains: int = 1
    honors_affinity: bool = True
    honors_taints: bool = False

    def counts_node(self, pod: PodInfo, node: NodeInfo) -> bool:
        return (not self.honors_affinity or selects_node(pod.spec, node.node)) and not (
            self.honors_taints and untolerated_taints(node.node, pod.spec.get("tolerations", ()))
        )


def check_for(pod: PodInfo, cluster: Cluster) -> Check | None:
    if not (constraints := _stated(pod, "DoNotSchedule")):
        return None
    labelled = _with_all_keys(cluster.nodes.values(), constraints)
    skews = [(constraint, _skew_for(constraint, pod, cluster, labelled)) for constraint in constraints]

    def check(node: NodeInfo) -> Refusal | None:
        for constraint, skew in skews:
            if constraint.key not in node.labels:
                return UNLABELLED
            if skew(node) > constraint.max_skew:
                return SKEWED
        return None

    return check


def _skew_for(rule: Constraint, pod: PodInfo, cluster: Cluster, nodes: list[NodeInfo]) -> Callable[[NodeInfo], int]:
    """By how many pods a node's domain would exceed the emptiest one, with this pod in it."""
    peers = _per_domain(rule, pod, cluster, nodes)
    emptiest = heapq.nsmallest(2, peers, key=peers.__getitem__)
    itself = rule.peers.selector.matches(pod.labels)

    def skew(node: NodeInfo) -> int:
        domain = node.labels[rule.key]
        here = peers.get(domain, 0) + sum(sign for other, sign in node.supposed.items() if rule.peers.counts(other))
        if len(peers) < rule.min_domains:
            return here + itself
        return here + itself - min([here, *(peers[other] for other in emptiest if other != domain)])

    return skew


def score(pod: PodInfo, cluster: Cluster, nodes: Sequence[NodeInfo]) -> Scores | None:
    """The fewer peers in a node's domains the better. A larger maxSkew waters the differences down."""
    stated = "topologySpreadConstraints" in pod.spec
    if not (constraints := _stated(pod, "ScheduleAnyway") if stated else _defaults(pod, cluster)):
        return None
    # The defaults apply as far as a node has their labels. Stated constraints need them all.
    rated = _with_all_keys(nodes, constraints) if stated else nodes
    crowding = dict.fromkeys(rated, 0.0)
    for rule in constraints:
        if not (inside := [node for node in rated if rule.key in node.labels]):
            continue
        weight, slack = math.log(len({node.labels[rule.key] for node in inside}) + 2), rule.max_skew - 1
        if rule.key == LABEL_HOSTNAME:
            per_node = cluster.census.per_node(rule.peers)
            for node in inside:
                crowding[node] += per_node.get(node.name, 0) * weight + slack
        else:
            counted = _with_all_keys(cluster.nodes.values(), constraints if stated else [rule])
            peers = _per_domain(rule, pod, cluster, counted)
            for node in inside:
                crowding[node] += peers.get(node.labels[rule.key], 0) * weight + slack
    most, least = (round(extreme(crowding.values(), default=0)) for extreme in (max, min))
    if not most:
        return [BEST_SCORE * (node in crowding) for node in nodes]
    return [BEST_SCORE * (most + least - round(crowding[node])) // most if node in crowding else 0 for node in nodes]


def _with_all_keys(nodes: Iterable[NodeInfo], constraints: list[Constraint]) -> list[NodeInfo]:
    keys = {constraint.key for constraint in constraints}
    return [node for node in nodes if node.labels.keys() >= keys]


def _per_domain(rule: Constraint, pod: PodInfo, cluster: Cluster, nodes: list[NodeInfo]) -> dict[str, int]:
    """The number of peers in each domain, the empty ones too."""
    if rule.honors_taints or "nodeSelector" in pod.spec or "affinity" in pod.spec:
        nodes = [node for node in nodes if rule.counts_node(pod, node)]
    per_node, peers = cluster.census.per_node(rule.peers), dict[str, int]()
    for node in nodes:
        domain = node.labels[rule.key]
        peers[domain] = peers.get(domain, 0) + per_node.get(node.name, 0)
    return peers


def _stated(pod: PodInfo, when_unsatisfiable: str) -> list[Constraint]:
    constraints = []
    for entry in pod.spec.get("topologySpreadConstraints", ()):
        if entry["whenUnsatisfiable"] == when_unsatisfiable:
            same = from_labels({key: pod.labels[key] for key in entry.get("matchLabelKeys", ()) if key in pod.labels})
            peers = _peers(pod, [from_label_selector(entry.get("labelSelector")), same])
            honors = entry.get("nodeAffinityPolicy") != "Ignore", entry.get("nodeTaintsPolicy") == "Honor"
            constraints.append(
                Constraint(entry["topologyKey"], entry["maxSkew"], peers, entry.get("minDomains", 1), *honors)
            )
    return constraints


def _defaults(pod: PodInfo, cluster: Cluster) -> list[Constraint]:
    """A pod that states nothing is spread among those that share its controller and its Services."""
    selectors = [
        from_labels(service["spec"]["selector"])
        for label in pod.labels.items()
        for service in cluster.services.find(_by_first_label, (pod.namespace, label))
        if service["spec"]["selector"].items() <= pod.labels.items()
    ]
    reference = controller_of(pod.pod)
    if reference and (cache := cluster.controllers.get(reference["kind"])):
        owner = cache.get(Key(pod.namespace, reference["name"]))
        parse = from_labels if reference["kind"] == "ReplicationController" else from_label_selector
        selectors += [parse(owner["spec"]["selector"])] if owner else []
    if not selectors:
        return []
    peers = _peers(pod, selectors)
    return [Constraint(key, max_skew, peers) for key, max_skew in DEFAULT_SKEWS.items()]


def _peers(pod: PodInfo, selectors: list[Selector]) -> Question:
    """Here, unlike elsewhere, an empty selector counts no pod."""
    requirements = tuple(requirement for selector in selectors for requirement in selector.requirements)
    return Question(frozenset([pod.namespace]), Selector(requirements) if requirements else NOTHING, False)


def _by_first_label(service: Object) -> list[tuple[str, tuple[str, str]]]:
    selector = service["spec"].get("selector")
    return [(namespace_of(service), min(selector.items()))] if selector else []


PLUGIN = Plugin(
    "PodTopologySpread", filter=check_for, retry_on=(Change.POD_CAME, Change.POD_LEFT), score=score, weight=2
)
