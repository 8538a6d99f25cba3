"""Finds a pod its node: filter out those that cannot take it, and score the rest. Nothing here does I/O."""

import operator
import random
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from .cache import Cluster
from .framework import Change, Check, Plugin, Refusal, UnschedulableError, refusal
from .node_info import NodeInfo
from .plugins import PLUGINS
from .pod_info import PodInfo

ENOUGH_NODES = 100


@dataclass
class Attempt:
    """One try at one pod. It remembers who refused what, for the pod's owner and for preemption."""

    pod: PodInfo
    cluster: Cluster
    refusals: dict[str, Refusal] = field(default_factory=dict)
    objection: str = ""
    """Why the pod fits nowhere, if that was plain without looking at nodes."""
    retry_on: set[Change] = field(default_factory=lambda: {Change.NODE})
    _checks: list[tuple[Plugin, Check]] = field(default_factory=list)
    _passed_over: Refusal | None = None

    def best_node(self) -> NodeInfo | None:
        nodes = self.feasible_nodes()
        if len(nodes) < 2:
            return nodes[0] if nodes else None
        # The search began at a random node, so the first of equals is a fair choice.
        totals = self.scores(nodes)
        return nodes[totals.index(max(totals))]

    def scores(self, nodes: list[NodeInfo]) -> list[float]:
        totals = [0.0] * len(nodes)
        for plugin in PLUGINS:
            if plugin.score and (scores := plugin.score(self.pod, self.cluster, nodes)):
                weighted = scores if plugin.weight == 1 else [plugin.weight * score for score in scores]
                totals = list(map(operator.add, totals, weighted))
        return totals

    def _prepare(self) -> list[NodeInfo]:
        """Returns the nodes worth trying."""
        nodes = self.cluster.nodes
        for plugin in PLUGINS:
            try:
                if plugin.narrow and (names := plugin.narrow(self.pod)) is not None:
                    nodes = {name: nodes[name] for name in names if name in nodes}
                    self._passed_over = refusal(f"node(s) didn't satisfy plugin(s) [{plugin.name}]")
                if plugin.filter and (check := plugin.filter(self.pod, self.cluster)):
                    self._checks.append((plugin, check))
            except UnschedulableError as error:
                self.objection = str(error)
                self.retry_on.update(plugin.retry_on)
                return []
        return list(nodes.values())

    def feasible_nodes(self) -> list[NodeInfo]:
        nodes = self._prepare()
        nominated = self.cluster.nodes.get(self.cluster.nomination(self.pod.uid))
        if nominated and nominated in nodes and not self.refusal_by(nominated):
            return [nominated]
        feasible, enough, start = [], self._enough(len(nodes)), random.randrange(len(nodes) or 1)
        for node in nodes[start:] + nodes[:start]:
            if refused := self.refusal_by(node):
                self.refusals[node.name] = refused
                continue
            feasible.append(node)
            if len(feasible) == enough:
                break
        return feasible

    def _enough(self, nodes: int) -> int:
        """A large cluster is only sampled. A pod with wishes gets a larger sample: up to half."""
        has_wishes = "affinity" in self.pod.spec or "topologySpreadConstraints" in self.pod.spec
        return max(nodes * max(50 - nodes // 125, 5) // 100, ENOUGH_NODES) if has_wishes else ENOUGH_NODES

    def refusal_by(self, node: NodeInfo) -> Refusal | None:
        """The pod must fit both with and without the pods, no less important, that the node is being cleared for."""
        if node.name in self.cluster.nominated:
            fuller = node.suppose()
            for other in self.cluster.nominated[node.name].values():
                if other.priority >= self.pod.priority and other.uid != self.pod.uid:
                    fuller.add(other)
            if refused := self._first_refusal(fuller):
                return refused
        return self._first_refusal(node)

    def _first_refusal(self, node: NodeInfo) -> Refusal | None:
        for plugin, check in self._checks:
            if refused := check(node):
                self.retry_on.update(plugin.retry_on)
                return refused
        return None

    def all_refusals(self) -> dict[str, list[Refusal]]:
        """For a person who asks: every node, and every filter's answer, where a try stops at the first."""
        tried = {node.name: node for node in self._prepare()}

        def refusals(node: NodeInfo | None) -> list[Refusal | None]:
            if node is None:
                return [self._passed_over]
            return [self.refusal_by(node), *(check(node) for _, check in self._checks)]

        return {name: list(dict.fromkeys(filter(None, refusals(tried.get(name))))) for name in self.cluster.nodes}

    def explanation(self) -> str:
        """Why `best_node` found none."""
        total = len(self.cluster.nodes)
        if self.objection:
            return f"0/{total} nodes are available: {self.objection}."
        passed_over = [self._passed_over] * (total - len(self.refusals)) if self._passed_over else []
        return summary([*self.refusals.values(), *passed_over])


def summary(refusals: Iterable[Refusal]) -> str:
    """Given one refusal for each node: `0/3 nodes are available: 1 this, 2 that.`"""
    nodes = Counter(refusals)
    reasons: Counter[str] = Counter()
    for refused, count in nodes.items():
        reasons.update(dict.fromkeys(refused.reasons, count))
    counted = sorted(f"{count} {reason}" for reason, count in reasons.items())
    return f"0/{nodes.total()} nodes are available: {', '.join(counted)}."
