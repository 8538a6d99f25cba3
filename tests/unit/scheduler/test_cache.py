"""What the cache keeps current step by step must equal what a fresh look would give."""

import random

import pytest

from minik8s.scheduler import census
from minik8s.scheduler.cache import Cluster
from minik8s.scheduler.placement import Attempt
from minik8s.scheduler.pod_info import PodInfo
from tests.harness.scheduling import Dice

NODES = ["n0", "n1", "n2", "n3"]


def rating(pod, cluster):
    attempt = Attempt(pod, cluster)
    nodes = sorted(attempt.feasible_nodes(), key=lambda node: node.name)
    return attempt.refusals, attempt.scores(nodes) if nodes else []


@pytest.mark.parametrize("seed", range(10))
def test_history_leaves_no_trace(world, seed, monkeypatch):
    monkeypatch.setattr(census, "REMEMBERED_QUESTIONS", 6)
    dice, cluster, placed = Dice(random.Random(seed), NODES), world.cluster, {}
    for name in NODES:
        cluster.set_node(dice.node(name))
    for step in range(60):
        pod, fresh = PodInfo(world.stamped(dice.pod(f"p{step}", 0.25))), Cluster(world.caches.__getitem__)
        for node in cluster.nodes.values():
            fresh.set_node(node.node)
        for other, node_name in placed.items():
            fresh.place(other, node_name)
        assert rating(pod, cluster) == rating(pod, fresh)
        placed[pod] = dice.pick(NODES)
        cluster.place(pod, placed[pod])
        if len(placed) > 5:
            del placed[leaver := dice.pick(list(placed))]
            cluster.displace(leaver.uid)
    for pod in placed:
        cluster.displace(pod.uid)
    assert (cluster.repelling, cluster.preferring, cluster.claim_users) == ({}, {}, {})


@pytest.mark.parametrize("seed", range(10))
def test_supposing_that_a_pod_left_is_like_its_leaving(world, seed):
    dice, cluster = Dice(random.Random(seed), NODES), world.cluster
    for name in NODES:
        cluster.set_node(dice.node(name))
        cluster.place(PodInfo(world.stamped(dice.pod(name, 0.1))), name)
    for _ in range(60):
        leaver, pod = (PodInfo(world.stamped(dice.pod(name, 0.2))) for name in ("leaver", "new"))
        node = cluster.nodes[dice.pick(NODES)]
        cluster.place(leaver, node.name)
        before, without = Attempt(pod, cluster), node.suppose()
        before.feasible_nodes()
        without.remove(leaver)
        supposed = before.refusal_by(without)
        cluster.displace(leaver.uid)
        after = Attempt(pod, cluster)
        after.feasible_nodes()
        if node.name in after.refusals:
            assert supposed == after.refusals[node.name]
        elif node.name in before.refusals:
            assert supposed is None
