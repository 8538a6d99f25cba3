"""What must hold of RBAC whatever the roles are."""

import itertools
import random
from dataclasses import replace

import pytest

from minik8s.api.errors import ApiError
from minik8s.api.objects import Key
from minik8s.api.resources import CLUSTER_ROLE_BINDINGS, CLUSTER_ROLES, ROLE_BINDINGS, ROLES
from minik8s.apiserver.auth.escalation import check_role
from minik8s.apiserver.auth.rbac import Rbac
from minik8s.apiserver.auth.rules import Access
from minik8s.apiserver.auth.user import User
from minik8s.apiserver.bootstrap import ensure
from minik8s.apiserver.registry.deletion import DeleteOptions, delete
from tests.harness.access import binding, rule

JANE, JOE = User("jane", ("dev",)), User("joe")
QUESTIONS = [
    Access(verb, group, resource, subresource, "default", name)
    for verb, group, resource, subresource, name in itertools.product(
        ("get", "list", "other"), ("", "other"), ("pods", "other"), ("", "log", "other"), ("", "a", "other")
    )
]


def random_rule(pick):
    resources = pick(["pods", "pods/log", "*", "*/log", "pods/*"])
    return rule(pick(["get", "get list", "*"]), resources, pick(["", "*"]), pick([None, None, "a", "a b", "*"]))


def put(registry, resource, name, obj):
    key = Key("default" if resource.namespaced else "", name)
    ensure(registry, resource, obj | {"metadata": key._asdict()})
    assert registry.view(resource, key)


def give(registry, user, rules):
    put(registry, ROLES, user.name, {"rules": rules})
    put(registry, ROLE_BINDINGS, user.name, binding("", user.name, user.name))


def allowed(rbac, user):
    return {question for question in QUESTIONS if rbac.decide(user, question).allowed}


async def test_remembered_answers_follow_every_change(registry):
    pick, lasting, sizes = random.Random(1).choice, Rbac(registry), set()
    for _ in range(200):
        resource, name = pick([ROLES, CLUSTER_ROLES, ROLE_BINDINGS, CLUSTER_ROLE_BINDINGS]), pick("ab")
        call, before = registry.own_call(resource, Key("default" * resource.namespaced, name)), registry.store.revision
        if registry.find(call):
            delete(call, DeleteOptions())
        elif resource in (ROLES, CLUSTER_ROLES):
            put(registry, resource, name, {"rules": [random_rule(pick)]})
        else:
            kind = pick(["Role", "ClusterRole"]) if resource.namespaced else "ClusterRole"
            subject = pick(["jane", {"kind": "Group", "name": "dev"}])
            put(registry, resource, name, binding("", pick("ab"), subject, role_kind=kind))
        assert allowed(lasting, JANE) == allowed(Rbac(registry), JANE)
        if pick([True, False, False]):  # as after a dry run
            registry.store.undo_after(before)
            assert allowed(lasting, JANE) == allowed(Rbac(registry), JANE)
        sizes.add(len(allowed(lasting, JANE)))
    assert len(sizes) > 5


async def test_a_role_that_passes_the_check_gives_nothing_that_its_author_lacks(registry):
    pick, rbac, passed = random.Random(1).choice, Rbac(registry), 0
    call, start = replace(registry.own_call(ROLES, Key("default", "new")), user=JANE), registry.store.revision
    for _ in range(200):
        registry.store.undo_after(start)
        give(registry, JANE, [random_rule(pick), random_rule(pick)])
        try:
            check_role(call, {"rules": (rules := [random_rule(pick)])}, None)
        except ApiError:
            continue
        give(registry, JOE, rules)
        assert allowed(rbac, JOE) <= allowed(rbac, JANE)
        passed += 1
    assert 20 < passed < 180


async def test_a_vast_role_is_refused_without_being_spelled_out(registry):
    words = " ".join(map(str, range(1000)))
    call = replace(registry.own_call(ROLES, Key("default", "new")), user=JANE)
    with pytest.raises(ApiError, match="takes the verb escalate"):
        check_role(call, {"rules": [rule(words, words, names=words)]}, None)
