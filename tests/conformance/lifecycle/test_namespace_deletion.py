"""The real controller waits five seconds before it starts on a namespace, so each test shows several things."""

import pytest

from minik8s.api.conditions import conditions_of, is_true
from minik8s.api.objects import is_deleting, uid_of
from minik8s.api.resources import CONFIG_MAPS, NAMESPACES, PODS, SECRETS, SERVICE_ACCOUNTS
from tests.harness.definitions import custom_resource
from tests.harness.manifests import pod

HOLD = {"finalizers": ["example.com/hold"]}
RELEASE = {"metadata": {"finalizers": None}}


def test_the_default_account_comes_back(api):
    first = api.get(SERVICE_ACCOUNTS, "default")
    api.delete(SERVICE_ACCOUNTS, "default")
    api.wait(SERVICE_ACCOUNTS, "default", lambda account: uid_of(account) != uid_of(first))


def test_a_namespace_is_emptied_says_what_holds_it_and_frees_its_name(api):
    api.create(SECRETS, {"metadata": {"name": "plain"}})
    api.create(CONFIG_MAPS, {"metadata": {"name": "held", **HOLD}})
    api.delete(NAMESPACES, api.namespace)

    stuck = api.wait(NAMESPACES, api.namespace, lambda namespace: is_true(namespace, "NamespaceFinalizersRemaining"))
    assert not api.exists(SECRETS, "plain")
    assert [f"{c['type']}={c['status']} {c['reason']}: {c['message']}" for c in conditions_of(stuck)] == [
        "NamespaceDeletionDiscoveryFailure=False ResourcesDiscovered: All resources successfully discovered",
        "NamespaceDeletionGroupVersionParsingFailure=False ParsedGroupVersions: "
        "All legacy kube types successfully parsed",
        "NamespaceDeletionContentFailure=False ContentDeleted: "
        "All content successfully deleted, may be waiting on finalization",
        "NamespaceContentRemaining=True SomeResourcesRemain: "
        "Some resources are remaining: configmaps. has 1 resource instances",
        "NamespaceFinalizersRemaining=True SomeFinalizersRemain: "
        "Some content in the namespace has finalizers remaining: example.com/hold in 1 resource instances",
    ]

    api.patch(CONFIG_MAPS, "held", RELEASE)
    api.wait_gone(NAMESPACES, api.namespace)
    api.create(NAMESPACES, {"metadata": {"name": api.namespace}})
    api.wait(SERVICE_ACCOUNTS, "default")
    assert not api.exists(CONFIG_MAPS, "held")


def test_pods_go_before_everything_else(api):
    api.create(SECRETS, {"metadata": {"name": "needed"}})
    api.create(PODS, pod("held", schedulerName="none") | {"metadata": {"name": "held", **HOLD}})
    api.delete(NAMESPACES, api.namespace)
    api.wait(PODS, "held", is_deleting)
    api.wait(NAMESPACES, api.namespace, conditions_of)
    assert api.exists(SECRETS, "needed")
    api.patch(PODS, "held", RELEASE)
    api.wait_gone(NAMESPACES, api.namespace)


@pytest.mark.only_on("minik8s", "hybrid")
def test_custom_resources_go_too_and_other_finalizers_are_respected(api):
    api.patch(NAMESPACES, api.namespace, {"metadata": HOLD})
    with custom_resource(api) as widgets:
        api.create(widgets, {"metadata": {"name": "one"}})
        api.delete(NAMESPACES, api.namespace)
        emptied = api.wait(NAMESPACES, api.namespace, lambda namespace: not namespace["spec"].get("finalizers"))
        assert api.list(widgets) == []
    assert [condition["status"] for condition in conditions_of(emptied)] == ["False"] * 5
    api.patch(NAMESPACES, api.namespace, RELEASE)
    api.wait_gone(NAMESPACES, api.namespace)
