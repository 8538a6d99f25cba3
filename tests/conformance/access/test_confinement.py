"""A permission or a quota reaches no further than it says."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from minik8s.api.resources import CONFIG_MAPS, RESOURCE_QUOTAS, ROLE_BINDINGS
from tests.harness.access import acting_as, grant, rule
from tests.harness.differential import creating
from tests.harness.waiting import eventually


def test_a_role_does_not_reach_other_namespaces(bare):
    grant(bare, "jane", rule("*", "*"))
    jane, own = acting_as(bare, "jane"), f"/api/v1/namespaces/{bare.namespace}"
    eventually(lambda: jane.http.get(own).is_success)
    for path in (f"{own}/namespaces", f"{own}/namespaces/default", f"{own}/nodes", "/api/v1/namespaces/default"):
        assert jane.http.get(path).status_code in (403, 404), path


def test_a_rule_for_one_name_shows_no_other_in_a_watch(bare):
    for name in ("mine", "yours"):
        bare.create(CONFIG_MAPS, {"metadata": {"name": name}})
    grant(bare, "jane", rule("get watch", "configmaps", names="mine"))
    jane, path = acting_as(bare, "jane"), f"/api/v1/watch/namespaces/{bare.namespace}/configmaps/mine"
    eventually(lambda: jane.get(CONFIG_MAPS, "mine"))
    assert (
        '"yours"' not in jane.http.get(path, params={"fieldSelector": "metadata.name!=a\\", "timeoutSeconds": 1}).text
    )


@pytest.mark.only_on("minik8s")
def test_a_binding_takes_effect_and_ends_at_once(bare):
    jane = acting_as(bare, "jane")
    assert jane.refused("GET", jane.path(CONFIG_MAPS))["code"] == 403
    grant(bare, "jane", rule("list", "configmaps"))
    assert jane.list(CONFIG_MAPS) == []
    bare.delete(ROLE_BINDINGS, "jane")
    assert jane.refused("GET", jane.path(CONFIG_MAPS))["code"] == 403


@pytest.mark.only_on("minik8s")
def test_a_quota_is_exact_and_charges_only_what_is_stored(bare):
    hard = {"configmaps": "10"}
    quota = bare.create(RESOURCE_QUOTAS, {"metadata": {"name": "quota"}, "spec": {"hard": hard}})
    bare.update(RESOURCE_QUOTAS, quota | {"status": {"hard": hard, "used": {"configmaps": "0"}}}, "status")

    def create(name, **params):
        return creating(CONFIG_MAPS, {"metadata": {"name": name}}, **params)(bare).status_code

    assert [create("a"), create("a"), create("b", dryRun="All"), create("Not Valid")] == [201, 409, 201, 422]
    with ThreadPoolExecutor(16) as pool:
        codes = sorted(pool.map(create, [f"n{number}" for number in range(40)]))
    assert codes == [201] * 9 + [403] * 31
    assert bare.get(RESOURCE_QUOTAS, "quota")["status"]["used"] == hard
