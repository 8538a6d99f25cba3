import pytest
from hypothesis import given
from hypothesis import strategies as st

from minik8s.api.heartbeats import RENEW_SECONDS, shortest_interval
from minik8s.controllers.nodes.heartbeats import Beat, Heartbeats, Timing
from minik8s.runtime.clock import Clock


def timing(speed=1, period=5, grace=40):
    return Timing(Clock(speed), period, grace, startup_grace=60)


def beats(check, silent, nodes, posted="once"):
    """The first `silent` nodes never renew. The others have at every check."""
    return {f"n{i}": Beat("uid", None if i < silent else str(check), posted) for i in range(nodes)}


def seconds_until_lost(timing, silent=1, nodes=3, **options):
    heartbeats = Heartbeats(timing)
    for check in range(1000):
        heartbeats.check(latest := beats(check, silent, nodes, **options))
        if heartbeats.is_lost("n0", latest["n0"]):
            return check * timing.real_period(nodes)
    return None


@pytest.mark.parametrize(
    ("flags", "cluster", "seconds"),
    [
        (timing(), {}, 40),
        (timing(), {"silent": 3}, 40),
        (timing(), {"posted": None}, 60),
        (timing(), {"silent": 0}, None),
        (timing(period=0.25, grace=1), {}, 1),
        (timing(grace=2), {}, 5),
        (timing(speed=10), {}, 4),
        (timing(speed=1000), {}, 2),
        (timing(speed=1000), {"silent": 2}, 2),
        (timing(speed=1000), {"silent": 3}, 5),
        (timing(speed=1000), {"silent": 4, "nodes": 10}, 5),
        (timing(speed=1000), {"nodes": 100}, 4),
    ],
)
def test_how_long_silence_is_borne(flags, cluster, seconds):
    assert seconds_until_lost(flags, **cluster) == pytest.approx(seconds)


@given(st.floats(0.5, 5000), st.integers(1, 60))
def test_nodes_that_renew_as_the_kubelet_does_are_never_even_late(speed, nodes):
    flags = timing(speed)
    heartbeats, interval = Heartbeats(flags), max(RENEW_SECONDS / speed, shortest_interval(nodes))
    for check in range(25):
        latest = beats(int(check * flags.real_period(nodes) / interval), 0, nodes)
        assert not heartbeats.would_be_late(latest)
        heartbeats.check(latest)


def after(checks):
    heartbeats = Heartbeats(timing())
    for check in range(checks):
        heartbeats.check(beats(check, 1, 3))
    return heartbeats


def test_evidence_is_asked_for_from_half_the_grace_period_until_the_verdict():
    asked = [checks for checks in range(12) if after(checks).would_be_late(beats(checks, 1, 3))]
    assert asked == [4, 5, 6, 7, 8]


def test_forgiveness_restarts_the_wait_but_does_not_undo_a_verdict():
    for checks, stays_lost in ((8, False), (9, True)):
        heartbeats = after(checks)
        heartbeats.forgive()
        heartbeats.check(latest := beats(checks, 1, 3))
        assert heartbeats.is_lost("n0", latest["n0"]) == stays_lost


@pytest.mark.parametrize("change", [{"lease_renewed": "now"}, {"status_posted": "now"}, {"uid": "successor"}])
def test_any_sign_of_life_ends_the_verdict_before_the_next_check(change):
    assert not after(20).is_lost("n0", beats(0, 1, 3)["n0"]._replace(**change))
