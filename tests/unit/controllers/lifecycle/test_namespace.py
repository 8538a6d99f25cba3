import pytest

from minik8s.api.conditions import conditions_of
from minik8s.api.resources import PODS, SECRETS
from minik8s.controllers.discovery import Served
from minik8s.controllers.lifecycle.namespace import DeleteAll, plan_deletions, plan_finish
from minik8s.controllers.lifecycle.serviceaccount import plan_account
from minik8s.runtime.actions import Delete, Requeue
from tests.unit.controllers.objects import NOW, flat, pod, stored


def namespace(*finalizers, **metadata):
    spec = {"finalizers": ["kubernetes", *finalizers]}
    return stored("Namespace", "team", spec, {"phase": "Terminating"}, **{"deleting": True} | metadata)


@pytest.mark.parametrize(
    ("observed", "account", "creates"),
    [
        (namespace(deleting=False), None, 1),
        (namespace(deleting=False), {"kind": "ServiceAccount"}, 0),
        (namespace(), None, 0),
    ],
)
def test_the_default_account(observed, account, creates):
    assert len(plan_account(observed, account)) == creates


@pytest.mark.parametrize(
    ("contents", "kinds"),
    [
        ({}, []),
        ({Served(PODS): [pod("a", deleting=True)]}, []),
        ({Served(PODS): [pod("a"), pod("b"), pod("c", deleting=True)]}, [DeleteAll, Requeue]),
        ({Served(PODS, frozenset({"delete"})): [pod("a"), pod("b", deleting=True)]}, [Delete, Requeue]),
    ],
)
def test_deletions(contents, kinds):
    assert [type(action) for action in flat(plan_deletions(namespace(), contents))] == kinds


def problems(update):
    return {c["reason"]: c["message"].split(": ", 1)[1] for c in conditions_of(update.obj) if c["status"] == "True"}


def test_an_empty_namespace_is_finalized_in_one_write():
    (update,) = plan_finish(namespace(), {}, [], NOW)
    assert (update.subresource, update.obj["spec"]) == ("finalize", {"finalizers": []})


def test_one_that_another_finalizer_keeps_first_gets_its_report():
    (report,) = plan_finish(namespace("example.com/mine"), {}, [], NOW)
    assert (report.subresource, problems(report)) == ("status", {})
    (update,) = plan_finish(report.obj, {}, [], NOW + 1)
    assert (update.subresource, update.obj["spec"]) == ("finalize", {"finalizers": ["example.com/mine"]})


def test_what_remains_is_reported_once():
    held = pod("a", deleting=True, finalizers=["x"])
    contents = {Served(SECRETS): [held], Served(PODS): [held, pod("b", deleting=True)]}
    (report,) = plan_finish(namespace(), contents, [], NOW)
    assert problems(report) == {
        "SomeResourcesRemain": "pods. has 2 resource instances, secrets. has 1 resource instances",
        "SomeFinalizersRemain": "x in 2 resource instances",
    }
    assert plan_finish(report.obj, contents, [], NOW + 1) == []


def test_a_group_that_cannot_be_discovered_holds_the_namespace():
    (report,) = plan_finish(namespace(), {}, ["metrics.k8s.io/v1beta1"], NOW)
    assert (report.subresource, list(problems(report))) == ("status", ["DiscoveryFailed"])
