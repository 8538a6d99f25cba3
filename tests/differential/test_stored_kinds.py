"""Every cluster, network and storage kind gets the real server's verdicts, defaults and columns."""

import itertools

import pytest

from minik8s.api import resources as r
from minik8s.api.objects import name_of
from tests.differential import cluster_examples, network_examples, storage_examples
from tests.differential.kind_checks import cells, check_changes, check_life, named, remove, stored
from tests.harness.differential import creating, same, same_table, sweep, updating
from tests.harness.mutations import mutations, sample

EXAMPLES = [*cluster_examples.EXAMPLES, *network_examples.EXAMPLES, *storage_examples.EXAMPLES]


@pytest.mark.parametrize("example", EXAMPLES, ids=str)
def test_changes_of_one_field(pair, sampler, example):
    check_changes(pair, sampler, example, 12)


@pytest.mark.parametrize("example", EXAMPLES, ids=str)
def test_columns_and_life_cycle(pair, example):
    check_life(pair, example)


@pytest.mark.parametrize("example", EXAMPLES, ids=str)
def test_cells_of_changed_objects(pair, sampler, example):
    for what, obj in sampler(sample(example.changes(), 60, 0), 6):
        ours, real = (cells(api, example.resource, obj) for api in pair)
        assert ours == real, what


@pytest.mark.parametrize("name", storage_examples.SOURCES)
def test_sources_of_volumes(pair, sampler, name):
    volume = storage_examples.volume(**{name: storage_examples.SOURCES[name]})
    cases = [case for case in mutations(r.PERSISTENT_VOLUMES, volume, 1) if case[0].startswith(f"spec.{name}.")]
    sweep(pair, sampler(cases, 6), lambda obj: creating(r.PERSISTENT_VOLUMES, obj, dryRun="All"))


@pytest.mark.only_on("minik8s")
@pytest.mark.parametrize("example", EXAMPLES, ids=str)
def test_several_changes_at_once_never_break_the_server(bare, sampler, example):
    resource, dry = example.resource, {"dryRun": "All"}
    bare.create(resource, example.obj)
    try:
        for seed in sampler(range(12), 1):
            obj = example.obj | ({"status": example.status} if example.status else {})
            for step in range(4):
                [(what, obj)] = sample(mutations(resource, obj, min(example.depth, 1)), 1, f"{seed}-{step}")
                sends = [creating(resource, obj, **dry), updating(resource, obj, **dry)]
                sends += [updating(resource, obj, "status", **dry)] if example.status else []
                for response in (send(bare) for send in sends):
                    assert response.status_code < 500 or "failed to allocate" in response.text, (what, obj)
    finally:
        remove(bare, resource, example.name)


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
            assert example.name not in map(
                name_of, api.list(example.resource, fieldSelector=selector.replace("=", "!="))
            )


def test_namespaces(pair, sampler):
    name = pair[0].namespace
    namespace = named(name, spec={"finalizers": ["example.com/hold"]}, status={"phase": "Active"})
    cases = sampler(mutations(r.NAMESPACES, namespace), 15)
    sweep(pair, cases, lambda obj: creating(r.NAMESPACES, obj | named("new"), dryRun="All"))
    for subresource in ("", "status", "finalize"):
        sweep(pair, cases, lambda obj, part=subresource: updating(r.NAMESPACES, obj, part, dryRun="All"))
    same_table(pair, r.NAMESPACES, name)
