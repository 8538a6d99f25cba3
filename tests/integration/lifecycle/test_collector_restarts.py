"""Random graphs of ownership, deleted from while the controller manager is away, against a model."""

import random

import pytest

from minik8s.api.objects import name_of, owners_of, uid_of
from minik8s.api.resources import CONFIG_MAPS, ROLES, SECRETS, Resource
from tests.harness.waiting import eventually

KINDS = (CONFIG_MAPS, SECRETS, ROLES, Resource("", "v1", "limitranges", "LimitRange"))


def survivors(owners, deleted):
    """Each remaining object's owners. An object comes after all that own it."""
    left = {}
    for name, its_owners in owners.items():
        binding = {owner for owner in its_owners if deleted.get(owner) != "Orphan"}
        if name not in deleted and (not binding or binding & left.keys()):
            left[name] = binding & left.keys()
    return left


@pytest.mark.sampled(1)
@pytest.mark.parametrize("seed", range(6))
def test_a_manager_that_starts_late_and_is_killed_leaves_just_what_is_owned(stack, seed):
    chance = random.Random(seed)
    stack.start_apiserver()
    api, objects, owners = stack.api, {}, {}
    for name in (f"object-{number}" for number in range(150)):
        owners[name] = chance.sample(sorted(objects), min(chance.choice((0, 1, 1, 1, 2)), len(objects)))
        references = [
            {"apiVersion": kind.api_version, "kind": kind.kind, "name": name_of(owner), "uid": uid_of(owner)}
            | {"blockOwnerDeletion": chance.random() < 0.7}
            for kind, owner in map(objects.get, owners[name])
        ]
        kind = chance.choice(KINDS)
        objects[name] = kind, api.create(kind, {"metadata": {"name": name, "ownerReferences": references}})

    # An object with an orphaning owner and another that goes has a fate that depends on which goes first.
    shared = {owner for its_owners in owners.values() if len(its_owners) > 1 for owner in its_owners}
    deleted = {}
    for name in chance.sample(sorted(objects), 30):
        deleted[name] = chance.choice(["Background", "Foreground", *([] if name in shared else ["Orphan"])])
        api.delete(objects[name][0], name, propagationPolicy=deleted[name])

    def observed():
        found = (obj for kind in KINDS for obj in api.list(kind) if name_of(obj) in objects)
        return {name_of(obj): {owner["name"] for owner in owners_of(obj)} for obj in found}

    before = observed()
    stack.start_controller_manager()
    eventually(lambda: observed() != before)
    stack.stop("controller-manager")
    stack.start("controller-manager")

    def settled():
        assert observed() == survivors(owners, deleted)
        return True

    eventually(settled)
