"""Hostile input as large as a request may be.

Each case takes seconds at most. With work that grew as its square it would meet the time-out, or fill the memory.
"""

import contextlib
import json

import pytest

from minik8s.api.cron import parse_cron
from minik8s.api.names import dns_subdomain, qualified_name
from minik8s.api.quantity import parse_quantity
from minik8s.api.resources import CONFIG_MAPS, CUSTOM_RESOURCE_DEFINITIONS, DEPLOYMENTS
from minik8s.api.selectors import parse_field_selector, parse_label_selector
from minik8s.api.times import parse_duration
from minik8s.apiserver.codec.limits import LARGEST_BODY
from minik8s.apiserver.fields.apply import LAST_APPLIED
from minik8s.apiserver.http.bodies import JSON, PROTOBUF, YAML
from tests.fuzz.corpus import DEFINITION, WIDGETS, as_protobuf
from tests.harness.api import APPLY, JSON_PATCH, MERGE, STRATEGIC, typed
from tests.harness.manifests import workload

pytestmark = [pytest.mark.fuzz, pytest.mark.long]

SIZE = LARGEST_BODY - 4096
REPEAT = '{"a":1,"a":1},'
WEB = DEPLOYMENTS.path("default", "web")


def names(share):
    """As many different names as fill the body, if each takes `share` bytes of it."""
    return [f"k{number}" for number in range(SIZE // share)]


def run(text, part=1):
    return text * (SIZE // len(text) // part)


def containers(*items):
    return {"spec": {"template": {"spec": {"containers": items}}}}


@pytest.mark.parametrize(
    ("parse", "start", "middle"),
    [
        *((parse_label_selector, "a", middle) for middle in (" ", ",a", "a", " in (a")),
        (parse_label_selector, "a in (", "a,"),
        *((parse_field_selector, "a", middle) for middle in ("\\", "=", "!", "=b,a")),
        *((parse_quantity, "1", middle) for middle in ("0", "e", ".")),
        *((parse_duration, "1", middle) for middle in ("1", "ms1", ".")),
        (parse_cron, "* * * * ", "0-6,"),
        *((rule, "a", middle) for rule in (dns_subdomain, qualified_name) for middle in ("a", "-", ".a", "/")),
    ],
)
def test_a_long_text_that_goes_wrong_at_its_end(parse, start, middle):
    with contextlib.suppress(ValueError):
        parse(f"{start}{run(middle, 4)}(")


BODIES = {
    "repeats under a long JSON key": (JSON, lambda: f'{{"{run("k", 2)}":[{run(REPEAT, 2)}0]}}'),
    "repeats under a long YAML key": (YAML, lambda: f"? {run('k', 2)}\n: {{{run('a: 1, ', 2)}}}"),
    "repeats deep in YAML": (YAML, lambda: f"{'[' * 100}{{{run('a: 1, ')}}}{']' * 100}"),
    "YAML directives": (YAML, lambda: "".join(f"%TAG !{name}! a\n" for name in names(17)) + "---\n{}"),
    "YAML merges": (YAML, lambda: f"a: &a {{{','.join(names(16))}}}\nb: [{run('{<<: *a},', 2)}]"),
    "YAML brackets": (YAML, lambda: run("[")),
    "YAML digits": (YAML, lambda: f"a: {run('1')}x"),
    "YAML documents": (YAML, lambda: run("---\n")),
    "unknown fields": (JSON, lambda: json.dumps(dict.fromkeys(names(14), 1))),
    "wrong labels": (JSON, lambda: json.dumps({"metadata": {"labels": dict.fromkeys(names(16), "!")}})),
    "protobuf entries": (PROTOBUF, lambda: as_protobuf(CONFIG_MAPS, {"data": dict.fromkeys(names(14), "")})),
}


@pytest.mark.parametrize("case", BODIES)
async def test_a_large_body(local, case):
    content_type, make = BODIES[case]
    body = make()
    code, _ = local.send(
        "POST", CONFIG_MAPS.path("default"), body if isinstance(body, bytes) else body.encode(), content_type
    )
    assert code in (400, 422)


def variables(share):
    return [{"name": name} for name in names(share)]


def managers(operation):
    entry = {"operation": operation, "apiVersion": "apps/v1", "fieldsType": "FieldsV1"}
    owned = ({"manager": name, "fieldsV1": {f"f:{name}{n}": {} for n in range(4)}} for name in names(240))
    return {"metadata": {"managedFields": [entry | its for its in owned]}, "spec": {"replicas": 2}}


def applied(**fields):
    return typed(DEPLOYMENTS, workload("web")) | fields


PATCHES = {
    "many items": lambda: [(STRATEGIC, containers({"name": "web", "env": variables(80)}), 200)] * 2,
    "one large item, many times": lambda: [
        (
            STRATEGIC,
            containers({"name": "web", "env": variables(40)}, *[{"name": "web", "env": []}] * (SIZE // 60)),
            413,
        )
    ],
    "many applied items": lambda: [
        (APPLY, applied(**containers({"name": "web", "image": "nginx:1.27", "env": env})), 200)
        for env in (variables(100), variables(100)[::-1], [])
    ],
    "repeats under a long name": lambda: [
        (APPLY, applied(**containers({"name": run("k", 2), "env": variables(80) * 2})), 500)
    ],
    "many appliers": lambda: [(MERGE, managers("Apply"), 200), (APPLY, applied(), 200)],
    "many updaters": lambda: [(MERGE, managers("Update"), 200)],
    "insertions at the front": lambda: [
        (
            JSON_PATCH,
            [
                {"op": "add", "path": "/a", "value": [0] * (SIZE // 4)},
                *[{"op": "add", "path": "/a/0", "value": 0}] * 9999,
            ],
            200,
        )
    ],
    "a large value, moved many times": lambda: [
        (
            JSON_PATCH,
            [{"op": "add", "path": "/a", "value": variables(40)}, *[{"op": "move", "from": "/a", "path": "/a"}] * 9999],
            413,
        )
    ],
    "a deep last applied configuration": lambda: [
        (MERGE, {"metadata": {"annotations": {LAST_APPLIED: '{"a":' * 1000 + "1" + "}" * 1000}}}, 200),
        (APPLY, applied(), 200),
    ],
}


@pytest.mark.parametrize("case", PATCHES)
async def test_large_patches(local, case):
    local.create(DEPLOYMENTS, workload("web"))
    for content_type, patch, expected in PATCHES[case]():
        code, reply = local.send("PATCH", WEB, patch, content_type, fieldManager="kubectl")
        assert code == expected, reply.get("message", "")[:500]


async def test_conflicts_under_a_long_key(local):
    local.create(CUSTOM_RESOURCE_DEFINITIONS, DEFINITION)
    for manager, expected in ((1, 201), (2, 409)):
        spec = {"size": 1, "free": {run("k", 4): dict.fromkeys(names(80), manager)}}
        config = typed(WIDGETS, {"spec": spec})
        assert local.send("PATCH", WIDGETS.path("default", "w"), config, APPLY, fieldManager=manager)[0] == expected
