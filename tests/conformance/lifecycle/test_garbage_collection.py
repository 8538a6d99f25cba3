"""Owners and dependents, on ConfigMaps and custom resources so that no other controller takes part."""

import pytest

from minik8s.api.objects import finalizers_of, is_deleting, owners_of, uid_of
from minik8s.api.resources import CONFIG_MAPS, EVENTS, PRIORITY_CLASSES, SECRETS
from tests.harness.definitions import custom_resource
from tests.harness.waiting import eventually

HOLD = "example.com/hold"


def reference(owner, block=True):
    named = {"apiVersion": owner["apiVersion"], "kind": owner["kind"], "name": owner["metadata"]["name"]}
    return named | {"uid": uid_of(owner), "blockOwnerDeletion": block}


def make(api, name, *references, resource=CONFIG_MAPS, finalizers=()):
    return api.create(resource, {"metadata": {"name": name, "ownerReferences": references, "finalizers": finalizers}})


def release(api, name):
    api.patch(CONFIG_MAPS, name, {"metadata": {"finalizers": None}})


def wait_for_collector(api):
    """Returns once the collector has dealt with an object that was made after all the others."""
    make(api, "probe", {"apiVersion": "v1", "kind": "ConfigMap", "name": "nobody", "uid": "1"})
    api.wait_gone(CONFIG_MAPS, "probe")


def test_background_deletion_takes_every_generation_of_any_kind(api):
    child = make(api, "child", reference(make(api, "owner")), resource=SECRETS)
    make(api, "grandchild", reference(child))
    api.delete(CONFIG_MAPS, "owner")
    api.wait_gone(CONFIG_MAPS, "grandchild")
    assert not api.exists(SECRETS, "child")


def test_a_namesake_is_not_the_owner(api):
    make(api, "child", reference(make(api, "owner")) | {"uid": "another"})
    api.wait_gone(CONFIG_MAPS, "child")
    assert api.exists(CONFIG_MAPS, "owner")


@pytest.mark.parametrize("policy", ["Background", "Foreground"])
def test_a_dependent_with_a_live_owner_only_loses_the_reference(api, policy):
    first, second = make(api, "first"), make(api, "second")
    make(api, "child", reference(first), reference(second))
    api.delete(CONFIG_MAPS, "first", propagationPolicy=policy)
    api.wait_gone(CONFIG_MAPS, "first")
    api.wait(CONFIG_MAPS, "child", lambda child: owners_of(child) == [reference(second)])
    api.delete(CONFIG_MAPS, "second")
    api.wait_gone(CONFIG_MAPS, "child")


def test_orphans_stay_without_their_references(api):
    make(api, "child", reference(make(api, "owner")))
    wait_for_collector(api)
    api.delete(CONFIG_MAPS, "owner", propagationPolicy="Orphan")
    api.wait_gone(CONFIG_MAPS, "owner")
    assert owners_of(api.get(CONFIG_MAPS, "child")) == []


def test_foreground_deletion_waits_for_blocking_dependents_all_the_way_down(api):
    owner = make(api, "owner")
    make(api, "grandchild", reference(make(api, "child", reference(owner))), finalizers=[HOLD])
    make(api, "bystander", reference(owner, block=False), finalizers=[HOLD])
    wait_for_collector(api)
    api.delete(CONFIG_MAPS, "owner", propagationPolicy="Foreground")
    api.wait(CONFIG_MAPS, "grandchild", is_deleting)
    api.wait(CONFIG_MAPS, "bystander", is_deleting)
    assert [finalizers_of(api.get(CONFIG_MAPS, name)) for name in ("owner", "child")] == [["foregroundDeletion"]] * 2
    release(api, "grandchild")
    api.wait_gone(CONFIG_MAPS, "owner")
    release(api, "bystander")


def test_foreground_deletion_ends_for_objects_that_own_each_other(api):
    second = make(api, "second", reference(make(api, "first")))
    api.patch(CONFIG_MAPS, "first", {"metadata": {"ownerReferences": [reference(second)]}})
    wait_for_collector(api)
    api.delete(CONFIG_MAPS, "first", propagationPolicy="Foreground")
    api.wait_gone(CONFIG_MAPS, "first")
    api.wait_gone(CONFIG_MAPS, "second")


def test_an_owner_that_another_finalizer_holds_keeps_its_dependents(api):
    make(api, "child", reference(make(api, "owner", finalizers=[HOLD])))
    api.delete(CONFIG_MAPS, "owner")
    wait_for_collector(api)
    assert api.exists(CONFIG_MAPS, "child")
    release(api, "owner")
    api.wait_gone(CONFIG_MAPS, "child")


def test_an_owner_of_an_unknown_kind_is_given_the_benefit_of_the_doubt(api):
    make(api, "child", {"apiVersion": "nowhere.example.com/v1", "kind": "Ghost", "name": "owner", "uid": "1"})
    wait_for_collector(api)
    assert api.exists(CONFIG_MAPS, "child")


def test_a_cluster_scoped_object_can_own(api):
    owner = api.create(PRIORITY_CLASSES, {"metadata": {"name": api.namespace}, "value": 1})
    make(api, "child", reference(owner))
    wait_for_collector(api)
    assert api.exists(CONFIG_MAPS, "child")
    api.delete(PRIORITY_CLASSES, api.namespace)
    api.wait_gone(CONFIG_MAPS, "child")


def test_an_owner_in_another_namespace_does_not_count(api):
    elsewhere = api.within("default")
    make(api, "child", reference(make(elsewhere, api.namespace)))
    api.wait_gone(CONFIG_MAPS, "child")
    (event,) = eventually(lambda: api.list(EVENTS, fieldSelector="reason=OwnerRefInvalidNamespace"))
    assert event["message"].startswith(f"ownerRef [v1/ConfigMap, namespace: {api.namespace}, name: {api.namespace}, ")
    assert event["message"].endswith(f'] does not exist in namespace "{api.namespace}"')
    elsewhere.delete(CONFIG_MAPS, api.namespace)


@pytest.mark.only_on("minik8s", "hybrid")  # the real collector takes up to 30 s to notice a new kind
def test_custom_resources_own_and_are_owned(api):
    with custom_resource(api) as widgets:
        widget = make(api, "widget", reference(make(api, "owner")), resource=widgets)
        make(api, "child", reference(widget))
        make(api, "survivor", reference(make(api, "other", resource=widgets)))
        api.delete(CONFIG_MAPS, "owner")
        api.wait_gone(CONFIG_MAPS, "child")
        assert api.exists(CONFIG_MAPS, "survivor")
    api.wait_gone(CONFIG_MAPS, "survivor")
