import pytest

from minik8s.api.nodes import LABEL_ZONE
from minik8s.api.objects import name_of
from minik8s.controllers.nodes.zones import LABEL_EXCLUDE, Limits, Zones
from tests.unit.controllers.nodes.objects import node

LIMITS = Limits(rate=0.1, secondary_rate=0.01, large_size=50, unhealthy_share=0.55)


def zone(name, up, down):
    states = ["True"] * up + ["Unknown"] * down
    return [node(f"{name}{i}", ready, labels={LABEL_ZONE: name}) for i, ready in enumerate(states)]


def evicted(nodes, checks, elapsed=5):
    zones = Zones(LIMITS)
    for _ in range(checks):
        zones.check(nodes, elapsed)
    return [name_of(each) for each in nodes if zones.may_evict(each)]


@pytest.mark.parametrize(
    ("nodes", "counts"),
    [
        pytest.param(zone("a", 2, 1), (1, 1, 1), id="one node goes at once"),
        pytest.param(zone("a", 20, 20), (1, 2, 11), id="one in ten seconds"),
        pytest.param(zone("a", 1, 2), (1, 2, 2), id="two never make a zone unhealthy"),
        pytest.param(zone("a", 2, 3), (0, 0, 0), id="a small unhealthy zone"),
        pytest.param(zone("a", 11, 40), (1, 1, 2), id="a large unhealthy zone"),
        pytest.param(zone("a", 0, 4) + zone("b", 1, 0), (1, 2, 4), id="a whole zone while another lives"),
        pytest.param(zone("a", 5, 2) + zone("b", 5, 2), (2, 4, 4), id="each zone has its own rate"),
        pytest.param(zone("a", 0, 2) + zone("b", 0, 1), (0, 0, 0), id="all down"),
        pytest.param([*zone("a", 0, 2), node(labels={LABEL_EXCLUDE: ""})], (0, 0, 0), id="all that count are down"),
    ],
)
def test_nodes_evicted_at_once_after_ten_seconds_and_after_a_hundred(nodes, counts):
    assert tuple(len(evicted(nodes, checks)) for checks in (1, 3, 21)) == counts


def test_a_long_period_gives_several_turns_and_a_pause_none():
    assert [len(evicted(zone("a", 20, 20), 2, elapsed)) for elapsed in (50, 0)] == [10, 0]


def test_the_node_that_has_been_down_longest_goes_first():
    assert evicted([node("a", "False", age=1), node("b", "Unknown", age=9), node("c")], 1) == ["b"]


def test_a_taint_stays_in_an_unhealthy_zone_but_not_when_all_are_down():
    tainted = node("tainted", "Unknown", taints=["unreachable:NoExecute"], labels={LABEL_ZONE: "a"})
    assert [evicted([tainted, *zone("a", up, 3)], 1) for up in (1, 0)] == [["tainted"], []]
