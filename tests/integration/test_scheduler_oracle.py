"""In random clusters, our scheduler must reach the real one's verdict on each pod, word for word."""

import random

import pytest

from minik8s.api import resources as r
from minik8s.api.conditions import conditions_of, find_condition
from minik8s.api.nodes import LABEL_ZONE
from minik8s.api.objects import is_deleting, name_of
from minik8s.api.pods import node_of
from minik8s.runtime.informer import Cache
from minik8s.scheduler.cache import Cluster
from minik8s.scheduler.placement import Attempt
from minik8s.scheduler.plans import failure_message
from minik8s.scheduler.pod_info import PodInfo
from minik8s.scheduler.preemption import preempt
from tests.harness.programs import HAS_REFERENCE
from tests.harness.scheduling import Dice, claim, late_class, volume
from tests.harness.stack import Stack
from tests.harness.waiting import eventually

pytestmark = pytest.mark.skipif(not HAS_REFERENCE, reason="the real control plane runs on Linux alone")

NODES = ["n0", "n1", "n2", "n3"]
PRIORITIES = {"low": 1, "middle": 10, "high": 100}
CLAIMS = [
    claim("local", bound_to="local"),
    claim("zonal", bound_to="zonal"),
    claim("anywhere", bound_to="anywhere"),
    claim("exclusive", mode="ReadWriteOncePod", bound_to="anywhere"),
    claim("orphan", bound_to="gone"),
    claim("immediate"),
    claim("late", "late"),
]
ROUNDING = 12
"""The real scheduler rounds each plugin's figures to whole numbers, which can turn a near tie."""


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    with Stack(tmp_path_factory.mktemp("oracle")) as stack:
        off = "TaintNodesByCondition,ServiceAccount,StorageObjectInUseProtection"
        stack.start_apiserver(f"--disable-admission-plugins={off}", real=True)
        api = stack.api
        for name, value in PRIORITIES.items():
            api.create(r.PRIORITY_CLASSES, {"metadata": {"name": name}, "value": value})
        api.create(r.STORAGE_CLASSES, late_class("late"))
        for each in (volume("local", on="n1"), volume("zonal", labels={LABEL_ZONE: "east"}), volume("anywhere")):
            api.create(r.PERSISTENT_VOLUMES, each)
        for each in CLAIMS:
            api.create(r.PERSISTENT_VOLUME_CLAIMS, each)
        api.create(r.SERVICES, {"metadata": {"name": "a"}, "spec": {"selector": {"app": "a"}, "ports": [{"port": 80}]}})
        budget = {"selector": {"matchLabels": {"app": "b"}}, "minAvailable": 1}
        api.create(r.POD_DISRUPTION_BUDGETS, {"metadata": {"name": "b"}, "spec": budget})
        yield stack


@pytest.fixture
def dice(real, seed):
    dice = Dice(random.Random(seed), NODES, [*map(name_of, CLAIMS), "missing", "anywhere", "local", "exclusive"])
    for name in NODES:
        real.api.create(r.NODES, dice.node(name))
    for number in range(7):
        pod = dice.pod(f"old{number}", 0.12)
        pod["spec"] |= {"nodeName": dice.pick(NODES), "priorityClassName": dice.pick(["low", "middle"])}
        if number:  # no kubelet would admit two pods with one host port, and the real scheduler miscounts them
            pod["spec"]["containers"][0].pop("ports", None)
        real.api.create(r.PODS, pod)
        started(real.api, name_of(pod), number)
    real.start_scheduler(real=True)
    yield dice
    real.stop("scheduler")
    real.api.delete(r.PODS, gracePeriodSeconds=0)
    real.api.delete(r.NODES)


def started(api, name, minute):
    api.patch(r.PODS, name, {"status": {"startTime": f"2020-01-01T00:{minute:02}:00Z"}}, "status")


def verdict_on(api, pod):
    """The pod as the real scheduler first leaves it."""
    selection = {
        "fieldSelector": f"metadata.name={name_of(pod)}",
        "resourceVersion": pod["metadata"]["resourceVersion"],
    }
    with api.watch(r.PODS, **selection) as events:
        return next(events)["object"]


@pytest.mark.sampled(2)
@pytest.mark.parametrize("seed", range(25))
def test_verdicts_match(real, dice):
    api, caches = real.api, {}
    for number in range(40):
        cluster = Cluster(lambda kind: caches.get(kind) or caches.setdefault(kind, Cache(api.list(kind))))
        for node in api.list(r.NODES):
            cluster.set_node(node)
        for pod in api.list(r.PODS):
            cluster.place(PodInfo(pod), node_of(pod))
        pod = dice.pod(f"new{number}", 0.2)
        pod["spec"]["priorityClassName"] = dice.pick(["low", "middle", "high"])
        pod = api.create(r.PODS, pod)
        theirs, attempt = verdict_on(api, pod), Attempt(PodInfo(pod), cluster)
        if feasible := attempt.feasible_nodes():
            scores = dict(zip((node.name for node in feasible), attempt.scores(feasible), strict=True))
            assert scores.get(node_of(theirs), -1000) >= max(scores.values()) - ROUNDING, (scores, theirs)
            if dice.maybe(0.3, stays=True):
                started(api, name_of(pod), 10 + number)
                continue
        else:
            assert not node_of(theirs), attempt.explanation()
            check_failure(api, attempt, theirs)
        api.delete(r.PODS, name_of(pod), gracePeriodSeconds=0)


def check_failure(api, attempt, theirs):
    verdict = preempt(attempt)
    assert failure_message(attempt, verdict) == find_condition(conditions_of(theirs), "PodScheduled")["message"]
    assert verdict.nominated == theirs["status"].get("nominatedNodeName", "")
    victims = {name_of(victim.pod) for victim in verdict.victims}
    eventually(lambda: {name_of(pod) for pod in api.list(r.PODS) if is_deleting(pod)} == victims)
    for name in victims:
        api.delete(r.PODS, name, gracePeriodSeconds=0)
