import pytest

from minik8s.api.resources import DAEMON_SETS
from minik8s.controllers.workloads.history import template_of
from minik8s.controllers.workloads.templates import hashed_name
from minik8s.runtime.informer import Cache
from tests.unit.controllers.objects import after, events, history_of, steps, stored, template, workload

OWNER = workload("DaemonSet", template=template("v2"))


def record(history, *existing):
    return history.record(DAEMON_SETS, "hash", Cache(existing))


def test_a_new_template_gets_the_next_number():
    (create,) = record(history_of(OWNER, "v0", "v1"))
    assert (create.obj["revision"], template_of(create.obj)) == (3, template("v2"))


def test_a_template_that_returns_is_renumbered():
    (patch,) = record(history_of(OWNER, "v2", "v3"))
    assert (steps([patch]), patch.patch) == (["Patch v2"], {"revision": 3})
    assert record(history_of(OWNER, "v1", "v2")) == []


def test_a_selector_that_pins_the_hash_makes_no_revision():
    actions = record(history_of(workload("DaemonSet", selector={"matchLabels": {"hash": "copied"}})))
    assert (steps(actions), events(actions)) == ([], ["FailedCreate"])


def test_a_taken_name_counts_as_a_collision():
    actions = record(history_of(OWNER), stored("ControllerRevision", hashed_name(OWNER)))
    assert after(actions, OWNER)["status"] == {"collisionCount": 1}


@pytest.mark.parametrize(
    ("in_use", "limit", "deleted"), [([], 3, []), ([], 1, ["a", "b"]), (["a"], 1, ["b"]), ([], 0, ["a", "b", "c"])]
)
def test_pruning_spares_the_latest_and_those_in_use(in_use, limit, deleted):
    assert steps(history_of(OWNER, *"abcd").prune(in_use, limit)) == [f"Delete {name}" for name in deleted]
