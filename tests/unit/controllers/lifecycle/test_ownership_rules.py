import pytest

from minik8s.api.objects import name_of
from minik8s.api.resources import CONFIG_MAPS
from minik8s.controllers.lifecycle.ownership import (
    FOREGROUND,
    ORPHAN,
    Item,
    Owner,
    plan_dependent,
    plan_owner,
    state_of,
)
from minik8s.runtime.actions import Delete
from tests.unit.controllers.objects import flat, stored

PRESENT, WAITING, ABSENT = Owner


def ref(uid, block=True):
    return {"uid": uid, "blockOwnerDeletion": block}


def item(name, *references, **metadata):
    return Item(CONFIG_MAPS, stored("ConfigMap", name, uid=name, ownerReferences=list(references), **metadata))


def waiting(name, *references, finalizer=FOREGROUND):
    return item(name, *references, deleting=True, finalizers=[finalizer])


def effects(plan):
    """Each write must also be conditional on the version that was judged."""

    def effect(action):
        if isinstance(action, Delete):
            assert action.if_unchanged
            return action.propagation
        changes = dict(action.patch["metadata"])
        assert changes.pop("resourceVersion")
        return name_of(action.obj), changes

    return [effect(action) for action in flat(plan)]


@pytest.mark.parametrize(
    ("owner", "state"),
    [
        (None, ABSENT),
        (item("stranger").obj, ABSENT),
        (item("a").obj, PRESENT),
        (item("a", finalizers=[FOREGROUND]).obj, PRESENT),
        (waiting("a", finalizer=ORPHAN).obj, PRESENT),
        (waiting("a", finalizer="other").obj, PRESENT),
        (waiting("a").obj, WAITING),
    ],
)
def test_the_state_of_an_owner(owner, state):
    assert state_of(owner, ref("a")) is state


@pytest.mark.parametrize(
    ("owners", "metadata", "dependents", "expected"),
    [
        ({}, {}, [], []),
        ({"a": PRESENT}, {}, [], []),
        ({"a": ABSENT}, {}, [item("y")], ["Background"]),
        ({"a": ABSENT}, {"finalizers": [ORPHAN]}, [], ["Orphan"]),
        ({"a": ABSENT}, {"finalizers": [FOREGROUND]}, [], ["Foreground"]),
        ({"a": ABSENT, "b": PRESENT, "c": WAITING}, {}, [], [("x", {"ownerReferences": [ref("b")]})]),
        ({"a": WAITING}, {}, [], ["Background"]),
        ({"a": WAITING, "b": ABSENT}, {}, [item("y")], ["Foreground"]),
        ({"a": WAITING}, {}, [waiting("a")], [("x", {"ownerReferences": [ref("a", block=False)]})]),
    ],
)
def test_what_becomes_of_a_dependent(owners, metadata, dependents, expected):
    assert effects(plan_dependent(item("x", *map(ref, owners), **metadata), owners, dependents)) == expected


LET_GO = [("a", {"finalizers": None})]


@pytest.mark.parametrize(
    ("owner", "dependents", "expected"),
    [
        (item("a", finalizers=[ORPHAN]), [], []),
        (waiting("a"), [], LET_GO),
        (waiting("a"), [item("x", ref("a"))], []),
        (waiting("a"), [item("x", ref("a", block=False), ref("b"))], LET_GO),
        (waiting("a", finalizer=ORPHAN), [], LET_GO),
        (waiting("a", finalizer=ORPHAN), [item("x", ref("a"), ref("b"))], [("x", {"ownerReferences": [ref("b")]})]),
        (item("a", deleting=True, finalizers=["other", ORPHAN]), [], [("a", {"finalizers": ["other"]})]),
    ],
)
def test_what_becomes_of_an_owner_that_waits(owner, dependents, expected):
    assert effects(plan_owner(owner, dependents)) == expected
