"""Every cluster, network and storage kind gets the real server's verdicts, defaults and columns."""

import itertools

import pytest

from minik8s.api import resources as r
from minik8s.api.objects import name_of
from tests.harness.differential import creating, same, same_table

from tests.differential import cluster_examples, network_examples, storage_examples
from tests.differential.kind_checks import check_changes, check_life, stored

EXAMPLES = [*cluster_examples.EXAMPLES, *network_examples.EXAMPLES, *storage_examples.EXAMPLES]


@pytest.mark.parametrize("example", EXAMPLES, ids=str)
def test_changes_of_one_field(pair, sampler, example):
    check_changes(pair, sampler, example, 12)


@pytest.mark.parametrize("example", EXAMPLES, ids=str)
def test_columns_and_life_cycle(pair, example):
    check_life(pair, example)


@pytest.mark.parametrize("form", ["core", "new"])
def test_events(pair, sampler, form):
    example = cluster_examples.events(pair[0].namespace)[form]
    check_changes(pair, sampler, example, 20)
    check_life(pair, example)


def test_both_event_apis_show_the_same_events(pair):
    examples = cluster_examples.events(pair[0].namespace).values()
    for example in examples:
        same(pair, creating(example.resource, example.obj))
    for example, other in itertools.permutations(examples):
        same(pair, lambda api, resource=other.resource, name=example.name: api.http.get(api.path(resource, name)))
        same_table(pair, other.resource, example.name)
    for resource, selector, names in [
        (r.EVENTS, "involvedObject.kind=Pod,involvedObject.name=web,involvedObject.uid=", ["core", "new"]),
        (r.EVENTS, "type!=Normal", ["new"]),
        (r.EVENTS, "source=kubelet,reason=Pulled", ["core"]),
        (r.EVENTS, "source=example.com/agent,reportingComponent=example.com/agent", ["new"]),
        (cluster_examples.NEW_EVENTS, "regarding.name=web,reportingController=", ["core"]),
    ]:
        for api in pair:
            assert [name_of(event) for event in api.list(resource, fieldSelector=selector)] == names, selector


@pytest.mark.parametrize(
    ("label", "selector"),
    [
        ("nodes", "spec.unschedulable=true"),
        ("secrets", "type=Opaque"),
        ("services-headless", "spec.clusterIP=None,spec.type=ClusterIP"),
        ("resourceslices", "spec.nodeName=n,spec.driver=gpu.example.com"),
    ],
)
def test_field_selectors(pair, label, selector):
    [example] = [example for example in EXAMPLES if str(example) == label]
    with stored(pair, example.resource, example.obj):
        for api in pair:
            assert example.name in map(name_of, api.list(example.resource, fieldSelector=selector))
            assert example.name not in map(name_of, api.list(example.resource, fieldSelector=selector.replace("=", "!=")))
