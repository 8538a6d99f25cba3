"""Endpoints, slices and mirrors: what is written, and that nothing is written twice."""

import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from minik8s.api.objects import name_of
from minik8s.controllers.network.backends import (
    Port,
    backend_changed,
    backends_by_label,
    by_selector,
    ports_of,
)
from minik8s.controllers.network.endpoints import OVER_CAPACITY, plan_endpoints
from minik8s.controllers.network.endpointslice import plan_service_slices
from minik8s.controllers.network.mirroring import LEADER_RECORD, SKIP_MIRROR, plan_mirror
from minik8s.controllers.network.slices import Shape, Template, plan_slices
from minik8s.runtime.actions import Create, Delete, Update
from minik8s.runtime.informer import Cache

THEN = "2030-01-01T00:00:00Z"
NODES = Cache([{"metadata": {"name": "node01", "uid": "n"}}])
HTTP = {"port": 80, "targetPort": 8080, "protocol": "TCP"}
serial = itertools.count()


def service(metadata=(), **spec):
    metadata = {"namespace": "shop", "name": "web", "uid": "s", "creationTimestamp": THEN, **dict(metadata)}
    spec = {"selector": {"app": "web"}, "clusterIP": "10.96.0.9", "ports": [HTTP], **spec}
    return {"apiVersion": "v1", "kind": "Service", "metadata": metadata, "spec": spec}


def pod(n=1, *, ready=True, metadata=(), status=(), **spec):
    conditions = [{"type": "Ready", "status": str(ready)}]
    return {
        "metadata": {"namespace": "shop", "name": f"p{n}", "uid": f"u{n}", "labels": {"app": "web"}, **dict(metadata)},
        "spec": {"nodeName": "node01", "containers": [{}], **spec},
        "status": {"podIP": f"10.0.{n // 256}.{n % 256}", "conditions": conditions, **dict(status)},
    }


def carry_out(plan, slices):
    by_name = {name_of(slice_): slice_ for slice_ in slices}
    for action in plan:
        metadata = {"name": f"web-{next(serial):06}"} | action.obj["metadata"]
        by_name[metadata["name"]] = None if isinstance(action, Delete) else action.obj | {"metadata": metadata}
    return list(filter(None, by_name.values()))


def slices_for(pods, slices=(), **spec):
    return carry_out(plan_service_slices(service(**spec), pods, NODES, slices), slices)


def sizes(slices):
    return sorted((len(slice_["endpoints"] or ()) for slice_ in slices), reverse=True)


def named(number, protocol="TCP", **fields):
    return {"ports": [{"name": "http", "containerPort": number, "protocol": protocol}], **fields}


@pytest.mark.parametrize(
    ("spec", "number"),
    [
        ({"containers": [{}, named(81), named(82)]}, 81),
        ({"containers": [named(81, "UDP")]}, None),
        ({"initContainers": [named(81), named(82, restartPolicy="Always")]}, 82),
    ],
)
def test_a_named_port_is_found_in_containers_and_sidecars(spec, number):
    ports = ports_of(service(ports=[HTTP | {"targetPort": "http"}]), pod(**spec))
    assert ports == ((Port("", number, "TCP"),) if number else ())


@pytest.mark.parametrize(
    ("new", "matters"),
    [
        (pod(ready=False), True),
        (pod(metadata={"labels": {}}), True),
        (pod(metadata={"deletionTimestamp": THEN}), True),
        (pod(status={"phase": "Failed"}), True),
        (pod(status={"podIP": "10.9.9.9"}), True),
        (pod(metadata={"annotations": {"a": "b"}}, status={"containerStatuses": []}), False),
    ],
)
def test_only_some_pod_updates_matter(new, matters):
    assert backend_changed(pod(), new) == matters


def test_what_can_have_no_endpoints_is_in_no_index():
    assert backends_by_label(pod()) == by_selector(service()) == [("shop", "app", "web")]
    assert backends_by_label(pod() | {"status": {}}) == backends_by_label(pod(status={"phase": "Succeeded"})) == []
    assert by_selector(service(type="ExternalName")) == by_selector(service(selector=None)) == []


def test_endpoints_over_capacity_keep_the_ready_pods():
    pods = [pod(n, ready=n >= 50) for n in range(1040)]
    (create,) = plan_endpoints(service(), pods, None)
    (subset,) = create.obj["subsets"]
    assert (len(subset["addresses"]), len(subset["notReadyAddresses"])) == (990, 10)
    assert create.obj["metadata"]["annotations"][OVER_CAPACITY] == "truncated"
    assert plan_endpoints(service(), pods[::-1], create.obj) == []
    (update,) = plan_endpoints(service(), pods[:1000], create.obj)
    assert OVER_CAPACITY not in update.obj["metadata"]["annotations"]


def test_another_order_of_ports_is_no_reason_to_write():
    two = service(ports=[HTTP | {"name": "a"}, HTTP | {"name": "b"}])
    (create,) = plan_endpoints(two, [pod()], None)
    create.obj["subsets"][0]["ports"].reverse()
    assert plan_endpoints(two, [pod()], create.obj) == []


def test_each_address_family_has_its_own_slice():
    both = pod(status={"podIPs": [{"ip": "10.0.0.1"}, {"ip": "fd00::1"}]})
    slices = slices_for([both, pod(2)], ipFamilies=["IPv6", "IPv4"])
    addresses = {s["addressType"]: [e["addresses"][0] for e in s["endpoints"]] for s in slices}
    assert addresses == {"IPv6": ["fd00::1"], "IPv4": ["10.0.0.1", "10.0.0.2"]}


@pytest.mark.parametrize(("publish_all", "expected"), [(False, [0]), (True, [1])])
def test_a_pod_whose_node_is_gone_is_left_out(publish_all, expected):
    assert sizes(slices_for([pod(nodeName="gone")], publishNotReadyAddresses=publish_all)) == expected


@pytest.mark.parametrize(
    ("before", "after", "writes", "expected"),
    [
        (range(0), range(250), [Update, Create, Create], [100, 100, 50]),
        (range(250), range(251), [Update], [100, 100, 51]),
        (range(250), range(1, 251), [Update], [100, 100, 50]),
        (range(195), range(205), [Create], [100, 95, 10]),
        (range(250), range(200), [Delete], [100, 100]),
        (range(100), range(100, 200), [Update], [100]),
        (range(250), range(0), [Update, Delete, Delete], [0]),
    ],
)
def test_slices_change_with_the_fewest_writes(before, after, writes, expected):
    slices = slices_for([pod(n) for n in before])
    plan = plan_service_slices(service(), [pod(n) for n in after], NODES, slices)
    assert ([type(action) for action in plan], sizes(carry_out(plan, slices))) == (writes, expected)


@pytest.mark.parametrize(
    ("metadata", "has_slice", "writes"),
    [
        ({"labels": {"team": "shop"}}, True, [Update]),
        ({"uid": "successor"}, True, [Create, Delete]),
        ({"deletionTimestamp": THEN}, False, []),
    ],
)
def test_slices_follow_their_service(metadata, has_slice, writes):
    plan = plan_service_slices(service(metadata), [pod()], NODES, slices_for([pod()]) if has_slice else [])
    assert [type(action) for action in plan] == writes


@given(st.lists(st.dictionaries(st.integers(0, 20), st.tuples(st.sampled_from([80, 81]), st.booleans())), max_size=6))
def test_any_history_leaves_each_endpoint_in_one_slice_and_then_rests(history):
    template, slices = Template(service(), "test", 3, {}), []
    for state in history:
        wanted = {}
        for n, (port, ready) in state.items():
            endpoint = {"addresses": [f"10.0.0.{n}"], "conditions": {"ready": ready}}
            wanted.setdefault(Shape("IPv4", (Port("", port, "TCP"),)), []).append(endpoint)
        slices = carry_out(plan_slices(template, wanted, slices), slices)
        held = [
            (e["addresses"][0], s["ports"][0]["port"], e["conditions"]["ready"]) for s in slices for e in s["endpoints"]
        ]
        assert sorted(held) == sorted((f"10.0.0.{n}", *facts) for n, facts in state.items())
        assert all(1 <= size <= 3 for size in sizes(slices))
        assert plan_slices(template, wanted, slices) == []


def written_endpoints(*ips, **metadata):
    subsets = [{"addresses": [{"ip": ip} for ip in ips], "ports": [{"port": 53, "protocol": "UDP"}]}]
    return {"apiVersion": "v1", "kind": "Endpoints", "metadata": service(metadata)["metadata"], "subsets": subsets}


@pytest.mark.parametrize(
    ("owner", "endpoints", "writes"),
    [
        (service(selector=None), written_endpoints("192.0.2.1"), []),
        (service(selector=None), written_endpoints("192.0.2.1", "192.0.2.1"), []),
        (service(selector=None), written_endpoints("192.0.2.1", "2001:db8::1"), [Create]),
        (service(selector=None), written_endpoints("192.0.2.1", annotations={"a": "b"}), [Update]),
        (service(selector=None), written_endpoints("192.0.2.1", labels={SKIP_MIRROR: "true"}), [Delete]),
        (service(selector=None), written_endpoints("192.0.2.1", annotations={LEADER_RECORD: "{}"}), [Delete]),
        (service(selector=None), written_endpoints(), [Delete]),
        (service(selector=None), None, [Delete]),
        (service(), written_endpoints("192.0.2.1"), [Delete]),
        (None, written_endpoints("192.0.2.1"), [Delete]),
    ],
)
def test_a_mirror_follows_its_endpoints(owner, endpoints, writes):
    slices = carry_out(plan_mirror(service(selector=None), written_endpoints("192.0.2.1"), []), [])
    assert [type(action) for action in plan_mirror(owner, endpoints, slices)] == writes
