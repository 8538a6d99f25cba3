import pytest

from minik8s.api import resources as r
from minik8s.api.nodes import LABEL_ZONE
from minik8s.scheduler.placement import ENOUGH_NODES, Attempt
from minik8s.scheduler.pod_info import PodInfo
from tests.harness import scheduling as s


@pytest.fixture
def world(world):
    """Two nodes in the east, one of them with a `db` pod; one in the west; and one in no zone."""
    world.node("e1", {LABEL_ZONE: "east"})
    world.node("e2", {LABEL_ZONE: "east"}, {"example.com/gpu": "1"})
    world.node("w1", {LABEL_ZONE: "west"})
    world.node("x")
    world.pod("db", "db", on="e1", requests={"cpu": "3", "host_port": 80})
    return world


@pytest.mark.parametrize(
    ("fields", "feasible"),
    [
        ({"requests": {"cpu": "1"}}, "e1 e2 w1 x"),
        ({"requests": {"cpu": "1001m"}}, "e2 w1 x"),
        ({"requests": {"example.com/gpu": "1"}}, "e2"),
        ({"requests": {"host_port": 80}}, "e2 w1 x"),
        ({"requests": {"cpu": "1"}, "initContainers": [s.container(cpu="1")]}, "e1 e2 w1 x"),
        ({"requests": {"cpu": "1"}, "initContainers": [s.container(cpu="1") | {"restartPolicy": "Always"}]}, "e2 w1 x"),
        ({"affinity": s.only_on(s.node_term(LABEL_ZONE, "east", operator="NotIn"))}, "w1 x"),
        ({"affinity": s.only_on(s.name_term("w1"), s.name_term("gone"))}, "w1"),
        ({"affinity": s.near(s.pod_term("db", LABEL_ZONE))}, "e1 e2"),
        ({"affinity": s.near(s.pod_term("db", namespaces=["other"]))}, ""),
        ({"affinity": s.near(s.pod_term("web", LABEL_ZONE)), "app": "web"}, "e1 e2 w1"),
        ({"affinity": s.apart(s.pod_term("db", LABEL_ZONE))}, "w1 x"),
        ({"topologySpreadConstraints": [s.spread("db", LABEL_ZONE)], "app": "db"}, "w1"),
        ({"topologySpreadConstraints": [s.spread("db", LABEL_ZONE)], "app": "other"}, "e1 e2 w1"),
        (
            {
                "topologySpreadConstraints": [s.spread("db", LABEL_ZONE)],
                "app": "db",
                "nodeSelector": {LABEL_ZONE: "east"},
            },
            "e1 e2",
        ),
    ],
)
def test_filters(world, fields, feasible):
    assert world.feasible(world.pod(**fields)) == feasible.split()


def test_a_term_can_choose_namespaces_by_label(world):
    newcomer = world.pod(affinity=s.near(s.pod_term("db", namespaceSelector={"matchLabels": {"team": "a"}})))
    assert world.feasible(newcomer) == []
    world.store(r.NAMESPACES, {"metadata": {"name": "default", "labels": {"team": "a"}}})
    assert world.feasible(newcomer) == ["e1"]


def test_a_pod_that_is_leaving_holds_its_resources_but_is_not_spread_against(world):
    world.pod("old", "web", on="w1", requests={"cpu": "4"}, metadata={"deletionTimestamp": "2020-01-01T00:00:00Z"})
    assert "w1" not in world.feasible(world.pod(requests={"cpu": "1"}))
    assert "w1" in world.feasible(world.pod(app="web", topologySpreadConstraints=[s.spread("web")]))


def test_pods_of_a_deleted_node_count_again_when_it_returns(world):
    world.cluster.remove_node("e1")
    assert world.feasible(world.pod(affinity=s.near(s.pod_term("db")))) == []
    world.node("e1")
    assert "e1" not in world.feasible(world.pod(requests={"cpu": "2"}))


@pytest.mark.parametrize(("reason", "counted"), [("Infeasible", 1000), ("Deferred", 3000)])
def test_a_pending_resize_counts_only_if_it_may_still_happen(world, reason, counted):
    status = {
        "conditions": [{"type": "PodResizePending", "reason": reason}],
        "containerStatuses": [{"name": "web", "resources": {"requests": {"cpu": "1"}}}],
    }
    assert PodInfo(world.pod(requests={"cpu": "3"}).pod | {"status": status}).requests["cpu"] == counted


def test_preferences_outweigh_emptiness(world):
    beside_db = {"podAffinity": {s.PREFERRED: [{"weight": 1, "podAffinityTerm": s.pod_term("db")}]}}
    in_the_west = {"nodeAffinity": {s.PREFERRED: [{"weight": 1, "preference": s.node_term(LABEL_ZONE, "west")}]}}
    assert world.best(world.pod()) != "e1"
    assert world.best(world.pod(affinity=beside_db)) == "e1"
    assert world.best(world.pod(affinity=in_the_west)) == "w1"
    world.node("w1", {LABEL_ZONE: "west"}, taints=[{"key": "old", "effect": "PreferNoSchedule"}])
    assert world.best(world.pod(affinity=in_the_west)) != "w1"


def test_a_services_pods_are_spread_even_onto_a_fuller_node(world):
    world.store(r.SERVICES, {"metadata": {"name": "web"}, "spec": {"selector": {"app": "web"}}})
    world.cluster.remove_node("x")
    for name in ("e2", "w1") * 2:
        world.pod(app="web", on=name)
    world.pod(on="w1", app="web")
    assert world.best(world.pod(app="web")) == "e1"


def test_a_volume_that_one_pod_is_about_to_get_is_not_offered_to_another(world):
    world.store(r.STORAGE_CLASSES, s.late_class("late"))
    world.store(r.PERSISTENT_VOLUMES, s.volume("only", "late", on="w1") | {"status": {"phase": "Available"}})
    for name in "ab":
        world.store(r.PERSISTENT_VOLUME_CLAIMS, s.claim(name, "late"))
    first, second, storage = (
        world.pod(volumes=s.mounting("a")),
        world.pod(volumes=s.mounting("b")),
        world.cluster.storage,
    )
    assert world.feasible(world.pod(volumes=s.mounting("a", "b"))) == []
    choices = storage.choose([storage.claim(first.claims[0])], world.cluster.nodes["w1"])
    storage.assume(choices)
    assert (world.feasible(first), world.feasible(second)) == (["w1"], [])
    storage.forget(choices)
    assert world.feasible(second) == ["w1"]


def test_a_large_cluster_is_sampled_but_a_lone_fit_is_found(world):
    for number in range(1000):
        world.node(f"n{number}")
    assert len(Attempt(world.pod(), world.cluster).feasible_nodes()) == ENOUGH_NODES
    assert world.best(world.pod(requests={"example.com/gpu": "1"})) == "e2"
