"""Damaged patches of all four kinds, and damaged managedFields, on stored objects of every kind."""

import contextlib
import json

import pytest

from minik8s.api.objects import name_of
from minik8s.api.resources import CUSTOM_RESOURCE_DEFINITIONS
from minik8s.apiserver.fields.apply import LAST_APPLIED
from minik8s.apiserver.fields.sets import is_well_formed
from tests.fuzz.corpus import BUILT_IN, DEFINITION, WIDGET, WIDGETS
from tests.fuzz.damage import ODD_VALUES, copied, damaged, mutated, places, trying
from tests.harness.api import APPLY, JSON_PATCH, MERGE, STRATEGIC, typed

pytestmark = pytest.mark.fuzz

DIRECTIVES = ("$patch", "$retainKeys", "$setElementOrder/{}", "$deleteFromPrimitiveList/{}")
STEPS = (".", "f:", "f:{}", "k:{{}}", 'k:{{"name":"web"}}', "k:1", "v:1", "v:", "i:0", "x:")


@pytest.fixture
async def stored(local):
    """Stores some example for a few patches, and gives its path and its manifest."""
    local.create(CUSTOM_RESOURCE_DEFINITIONS, DEFINITION)
    examples = [*BUILT_IN, *[(WIDGETS, typed(WIDGETS, WIDGET))] * 10]

    @contextlib.contextmanager
    def store(chance):
        (resource, obj), before = chance.choice(examples), local.registry.store.revision
        local.create(resource, obj)
        yield resource.path("default", name_of(obj)), copied(obj)
        local.registry.store.undo_after(before)

    return store


def operations(chance, obj):
    def pointer():
        path, _ = chance.choice(parts)
        steps = (*path, *chance.choice([()] * 6 + [("-",), (0,), (-1,), ("new",), ("~",)]))
        return "".join(f"/{str(step).replace('/', '~1')}" for step in steps)

    def operation():
        value = chance.choice((chance.choice(parts)[1], chance.choice(ODD_VALUES)))
        verb = chance.choice(("add", "remove", "replace", "move", "copy", "test"))
        return {"op": verb, "path": pointer(), "from": pointer(), "value": value}

    parts = list(places(obj))
    patch = [operation() for _ in range(chance.randint(1, 3))]
    return mutated(chance, patch) if chance.random() < 0.2 else patch


def with_directives(chance, obj):
    patch = mutated(chance, obj, DIRECTIVES)
    holder = chance.choice([part for _, part in places(patch) if isinstance(part, dict)])
    name = chance.choice([*holder, "absent"])
    if chance.random() < 0.5:
        value = chance.choice((holder.get(name), list(holder), [], "delete", "replace", "merge"))
        holder[chance.choice(DIRECTIVES).format(name)] = copied(value)
    return patch


@pytest.mark.parametrize(
    ("content_type", "make"),
    [(JSON_PATCH, operations), (MERGE, mutated), (STRATEGIC, with_directives)],
    ids=("json", "merge", "strategic"),
)
async def test_a_damaged_patch(local, stored, rounds, content_type, make):
    codes = set()
    for chance in rounds(100):
        with stored(chance) as (path, obj):
            for _ in range(8):
                with trying(path, patch := make(chance, obj)):
                    codes.add(local.send("PATCH", path, patch, content_type, dryRun="All")[0])
    assert codes >= {200, 400, 422}, "the damage is too slight or too heavy"


def tampering(chance, live, obj):
    """A merge patch that damages one of the two records that apply relies on."""
    if chance.random() < 0.5:
        return {"metadata": {"managedFields": mutated(chance, live["metadata"].get("managedFields", []), STEPS)}}
    text = chance.choice((json.dumps(mutated(chance, obj)), damaged(chance, json.dumps(obj), '[]{}",')))
    return {"metadata": {"annotations": {LAST_APPLIED: text}}}


async def test_managers_that_apply_damaged_configurations(local, stored, rounds):
    codes = set()
    for chance in rounds(100):
        with stored(chance) as (path, obj):
            for _ in range(6):
                config, live = mutated(chance, obj), local.send("GET", path)[1]
                options = {"fieldManager": chance.choice(("kubectl", "a", "b")), "force": chance.random() < 0.5}
                with trying(path, live, patch := tampering(chance, live, obj), config, options):
                    if chance.random() < 0.3:
                        local.send("PATCH", path, patch, MERGE, fieldManager="tamperer")
                    code, reply = local.send("PATCH", path, config, APPLY, **options)
                    assert code != 409 or not options["force"] or "Apply failed" not in reply["message"]
                    if code == 200:
                        entries = reply["metadata"].get("managedFields", ())
                        assert all(is_well_formed(entry["fieldsV1"]) for entry in entries)
                codes.add(code)
    assert codes >= {200, 409, 422}, "the damage is too slight or too heavy"
