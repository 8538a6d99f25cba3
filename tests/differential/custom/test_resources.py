"""CustomResourceDefinitions and their objects, compared with the real server."""

import copy

import pytest
import yaml

from minik8s.api.conditions import conditions_of, is_true
from minik8s.api.resources import CUSTOM_RESOURCE_DEFINITIONS as DEFINITIONS
from minik8s.api.resources import Resource
from tests.harness.api import APPLY, STRATEGIC, typed
from tests.harness.differential import compare, creating, patching, same, same_table, sweep, updating
from tests.harness.waiting import eventually

SPEC = yaml.safe_load(r"""
type: object
required: [size]
x-kubernetes-validations:
  - {rule: "!has(self.low) || self.low <= self.size", message: low must not exceed size}
  - {rule: "self.?tier.orValue('a') != 'z'", messageExpression: "'tier is ' + self.tier", fieldPath: .tier}
  - {rule: "!has(self.max__dash__age) || self.max__dash__age < duration('1h')", reason: FieldValueForbidden}
properties:
  size: {type: integer, minimum: 1, maximum: 10, exclusiveMaximum: true}
  low: {type: integer, format: int32}
  ratio: {type: number, multipleOf: 0.5}
  tier: {type: string}
  max-age: {type: string, format: duration}
  color: {type: string, enum: [red, blue], default: red}
  code: {type: string, pattern: '^\p{Lu}\d{2}[[:alpha:]]?$', minLength: 3, maxLength: 4}
  fixed: {type: string, maxLength: 9, x-kubernetes-validations: [{rule: self == oldSelf, message: is immutable}]}
  host: {type: string, maxLength: 30, x-kubernetes-validations: [{rule: "!isIP(self) && self.split('.').size() < 3"}]}
  at: {type: string, format: date-time}
  address: {type: string, format: ipv4}
  level: {type: string, enum: [a], nullable: true}
  port: {x-kubernetes-int-or-string: true}
  maybe: {type: string, nullable: true}
  free: {type: object, x-kubernetes-preserve-unknown-fields: true, properties: {known: {type: object}}}
  env: {type: object, maxProperties: 2, additionalProperties: {type: string}}
  tags: {type: array, minItems: 1, maxItems: 3, x-kubernetes-list-type: set, items: {type: string}}
  nested: {type: object, default: {}, properties: {deep: {type: integer, default: 3}}}
  child: {type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}
  choice:
    type: object
    properties: {a: {type: string}, b: {type: string}}
    oneOf: [{required: [a]}, {required: [b]}]
  ports:
    type: array
    maxItems: 8
    x-kubernetes-list-type: map
    x-kubernetes-list-map-keys: [name]
    x-kubernetes-validations: [{rule: "self.all(a, self.exists_one(b, a.number == b.number))", message: numbers repeat}]
    items: {type: object, required: [name], properties: {name: {type: string}, number: {type: integer, default: 80}}}
""")
VERSION = yaml.safe_load("""
name: v1
served: true
storage: true
subresources: {status: {}, scale: {specReplicasPath: .spec.size, statusReplicasPath: .status.size}}
selectableFields: [{jsonPath: .spec.color}]
additionalPrinterColumns:
  - {name: Size, type: integer, jsonPath: .spec.size}
  - {name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].status'}
  - {name: Tags, type: string, jsonPath: .spec.tags, priority: 1}
  - {name: First, type: string, jsonPath: '.spec.tags[0]'}
  - {name: Last, type: string, jsonPath: '.spec.tags[-1:]'}
  - {name: Low, type: string, jsonPath: '.spec.ports[?(@.number<100)].name'}
  - {name: Kind, type: string, jsonPath: .kind}
  - {name: Undated, type: date, jsonPath: .spec.size}
  - {name: Missing, type: boolean, jsonPath: .spec.none}
  - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
""")


def definition(group, spec=SPEC):
    status = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    schema = {"openAPIV3Schema": {"type": "object", "properties": {"spec": spec, "status": status}}}
    names = {"plural": "widgets", "kind": "Widget", "shortNames": ["wd"], "categories": ["toys"]}
    versions = [VERSION | {"schema": schema}]
    spec = {"group": group, "scope": "Namespaced", "names": names, "versions": versions}
    return copy.deepcopy({"metadata": {"name": f"widgets.{group}"}, "spec": spec})


def widget(name="w", **spec):
    return {"metadata": {"name": name}, "spec": {"size": 2, **spec}}


@pytest.fixture
def define(pair):
    """Creates a definition on both servers, and returns its resource once both serve it."""
    group = f"{pair[0].namespace}.example.com"

    def create(change=lambda _: None):
        change(obj := definition(group))
        same(pair, creating(DEFINITIONS, obj))
        resource = Resource(group, "v1", "widgets", "Widget")
        for api in pair:
            api.wait(DEFINITIONS, obj["metadata"]["name"], lambda d: is_true(d, "Established"))
            eventually(lambda api=api: api.http.get(api.path(resource)).is_success)
        return resource

    yield create
    for api in pair:
        api.http.delete(api.path(DEFINITIONS, f"widgets.{group}"))


VALUES = {
    "size": [None, 0, 9, 10],
    "low": [1, 3, "2", -(2**40), 2**63],
    "ratio": [1.5, 1.2],
    "tier": ["a", "z", 1],
    "max-age": ["5m", "2h", "soon", "2 days", "1ms" * 60 + "!"],
    "color": [None, "blue", "green"],
    "code": ["É12", "A12b", "a12", "A1", "A1234"],
    "host": ["a.b", "a.b.c", "10.0.0.1"],
    "at": ["2020-01-01T00:00:00Z", "noon"],
    "address": ["10.0.0.1", "10.0.0.256"],
    "port": [80, "http", True],
    "maybe": [None],
    "level": [None],
    "unknown": [1],
    "free": [{"any": [{"thing": None}], "known": {"dropped": 1}}],
    "env": [{"a": "b"}, {"a": 1}, {"a": None}, {"a": "", "b": "", "c": ""}],
    "tags": [["a"], [], ["a", "a"], list("abcd"), [None], "a"],
    "nested": [None, {"deep": None}, {"deep": 1, "other": 2}],
    "child": [
        {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "p", "x": 1}, "spec": {}},
        {"spec": {}},
        {"apiVersion": 1},
        {"apiVersion": "a/b/c", "kind": "a b", "metadata": {"name": "a/b"}},
    ],
    "choice": [{"a": ""}, {}, {"a": "", "b": ""}],
    "ports": [[{"name": "a"}], [{"name": "a"}, {"name": "b"}], [{"name": "a"}, {"name": "a", "number": 1}], [{}]],
}


def test_pruning_defaults_and_validation(pair, define):
    resource = define()
    failures = [
        f"{field} = {value!r}: {found[0]}"
        for field, values in VALUES.items()
        for value in values
        if (found := compare(pair, creating(resource, widget(**{field: value}), dryRun="All"), messages=True))
    ]
    assert not failures, "\n".join(failures)


def test_additional_properties_without_a_schema(pair, define):
    maps = {name: {"type": "object", "additionalProperties": name == "open"} for name in ("open", "closed")}
    spec = SPEC | {"properties": SPEC["properties"] | maps}
    resource = define(lambda obj: obj.update(definition(obj["spec"]["group"], spec)))
    for name in maps:
        same(pair, creating(resource, widget(**{name: {"a": [{"dropped": 1}]}}), dryRun="All"), messages=True)


def test_life_of_an_object(pair, define):
    resource = define()
    ready = {"size": 1, "conditions": [{"type": "Old", "status": "False"}, {"type": "Ready", "status": "True"}]}
    applied = typed(
        resource, {"metadata": {"name": "w"}, "spec": {"ports": [{"name": "b", "number": 1}], "tags": ["b"]}}
    )
    for step in [
        creating(resource, widget(fixed="a", tags=["a"], ports=[{"name": "a"}]) | {"status": {"size": 5}}),
        creating(resource, widget("strict", typo=1), fieldValidation="Strict"),
        creating(resource, widget("other") | {"kind": "Gadget"}),
        creating(resource, widget() | {"metadata": {"name": "held", "finalizers": ["plain"]}}, dryRun="All"),
        patching(resource, "w", {"spec": {"fixed": "b"}}),
        patching(resource, "w", {"metadata": {"labels": {"a": "b"}}}),
        patching(resource, "w", {"spec": {"size": 3}, "status": {"size": 9}}),
        patching(resource, "w", {"spec": {"size": 4}, "status": ready, "metadata": {"labels": None}}, "status"),
        patching(resource, "w", {"spec": {"replicas": 6}}, "scale"),
        patching(resource, "w", {"spec": {"replicas": 60}}, "scale"),
        patching(resource, "w", applied, "", APPLY, fieldManager="one"),
        patching(resource, "w", {}, "", STRATEGIC),
        lambda api: api.http.put(api.path(resource, "w"), json=typed(resource, widget())),
        lambda api: api.http.get(api.path(resource), params={"fieldSelector": "spec.color=blue"}),
        lambda api: api.http.get(api.path(resource), params={"fieldSelector": "spec.color=red"}),
        lambda api: api.http.get(api.path(resource), params={"fieldSelector": "spec.size=1"}),
    ]:
        same(pair, step, messages=True)
    same_table(pair, resource, "w")
    same(pair, updating(resource, widget(fixed="a")))
    same(pair, lambda api: api.http.delete(api.path(resource, "w")))


def test_versions_share_objects(pair, define):
    def add_versions(obj):
        first = obj["spec"]["versions"][0]
        small = {"type": "object", "properties": {"size": {"type": "integer"}, "extra": {"type": "string"}}}
        schema = {"openAPIV3Schema": {"type": "object", "properties": {"spec": small}}}
        obj["spec"]["versions"] += [
            {"name": "v2beta1", "served": True, "storage": False, "deprecated": True, "schema": schema},
            first | {"name": "v2", "storage": False},
            first | {"name": "v3", "storage": False, "served": False},
        ]

    resource = define(add_versions)
    same(pair, creating(resource._replace(version="v2"), widget(tier="a")))
    same(pair, creating(resource._replace(version="v2beta1"), widget("old", extra="lost")))
    for version in ("v1", "v2", "v2beta1"):
        same(pair, lambda api, v=version: api.http.get(api.path(resource._replace(version=v))), messages=True)
    assert [api.http.get(api.path(resource._replace(version="v3"))).status_code for api in pair] == [404, 404]
    for path in (f"/apis/{resource.group}", f"/apis/{resource.group}/v2beta1"):
        eventually(lambda path=path: pair[1].http.get(path).is_success)
        ours, real = (api.ok("GET", path) for api in pair)
        for listed in real.get("resources", ()):
            listed.pop("storageVersionHash", None)
        assert ours == real


def test_a_stricter_schema_does_not_freeze_old_objects(pair, define):
    resource = define()
    same(pair, creating(resource, widget(tier="long", tags=["long"])))
    stricter = copy.deepcopy(SPEC)
    stricter["properties"] |= {"tier": {"type": "string", "maxLength": 1}, "new": {"type": "string", "default": "x"}}
    stricter["properties"]["tags"]["items"]["x-kubernetes-validations"] = [{"rule": "size(self) == 1"}]
    for api in pair:
        api.patch(DEFINITIONS, f"widgets.{resource.group}", {"spec": definition(resource.group, stricter)["spec"]})
        api.wait(resource, "w", lambda obj: obj["spec"].get("new") == "x")
    same(pair, patching(resource, "w", {"spec": {"size": 3}}))
    same(pair, patching(resource, "w", {"spec": {"tags": ["long", "a"]}}), messages=True)
    same(pair, patching(resource, "w", {"spec": {"tier": "longer"}}))


def test_true_is_not_one(pair, define):
    resource = define()
    same(pair, creating(resource, widget(low=1, free={"any": 1})))
    same(pair, patching(resource, "w", {"spec": {"low": True}}), messages=True)
    changed = [api.patch(resource, "w", {"spec": {"free": {"any": True}}}) for api in pair]
    assert [(obj["metadata"]["generation"], str(obj["spec"]["free"]["any"])) for obj in changed] == [(2, "True")] * 2


def test_deleting_a_definition_waits_for_its_objects(pair, define):
    resource, held = define(), widget("held")
    name, held["metadata"]["finalizers"] = f"widgets.{resource.group}", ["a.b/hold"]
    for api in pair:
        api.create(resource, widget())
        api.create(resource, held)
        assert is_true(api.delete(DEFINITIONS, name), "Terminating")
        api.wait_gone(resource, "w")
        assert api.refused("POST", api.path(resource), json=typed(resource, widget()))["code"] == 403
        api.wait(resource, "held", lambda obj: "deletionTimestamp" in obj["metadata"])
        api.patch(resource, "held", {"metadata": {"finalizers": None}})
        api.wait_gone(DEFINITIONS, name)
        eventually(lambda api=api: api.http.get(api.path(resource)).status_code == 404)


def test_names_that_clash_wait_their_turn(pair, define):
    group = define().group
    second = definition(group)
    second["metadata"]["name"], second["spec"]["names"] = (
        f"others.{group}",
        {"plural": "others", "kind": "Other", "shortNames": ["wd"]},
    )
    for api in pair:
        api.create(DEFINITIONS, second)
        refused = api.wait(DEFINITIONS, f"others.{group}", conditions_of)
        assert [c["reason"] for c in conditions_of(refused)] == ["ShortNamesConflict", "NotAccepted"]
        api.delete(DEFINITIONS, f"widgets.{group}")
        api.wait(DEFINITIONS, f"others.{group}", lambda d: is_true(d, "Established"))
        api.delete(DEFINITIONS, f"others.{group}")


SCHEMAS = yaml.safe_load("""
- {}
- {type: text}
- {type: array}
- {type: array, items: {}}
- {type: array, items: [{type: string}]}
- {type: array, items: {type: string, description: "", typo: 1}, uniqueItems: true}
- {type: array, items: {type: string, description: "", minLength: 0}}
- {type: object, properties: {a: {type: string}}, additionalProperties: false}
- {type: object, additionalProperties: true}
- {type: object, $ref: x}
- {type: object, x-kubernetes-preserve-unknown-fields: false}
- {x-kubernetes-preserve-unknown-fields: true}
- {x-kubernetes-int-or-string: true, anyOf: [{type: integer}, {type: string}]}
- {type: object, x-kubernetes-embedded-resource: true}
- {type: object, anyOf: [{type: object}]}
- {type: string, pattern: "("}
- {type: string, pattern: "(?=a)"}
- {type: string, pattern: '^[a-z[&-]{1,2}\\/\\_{a}$'}
- {type: string, default: 1}
- {type: string, enum: [a], default: b}
- {type: object, default: {a: 1}}
- {type: string, x-kubernetes-list-type: set}
- {type: array, items: {type: string}, x-kubernetes-list-type: map}
- {type: array, items: {type: string}, x-kubernetes-list-map-keys: [a]}
- {type: array, items: {type: object, properties: {a: {type: string}}}, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [a]}
- {type: string, x-kubernetes-validations: [{rule: "self +"}]}
- {type: string, x-kubernetes-validations: [{rule: ""}]}
- {type: object, properties: {a: {type: string}}, x-kubernetes-validations: [{rule: "self.b == ''"}]}
- {type: string, pattern: '^[\\w-.]+\\Qa(\\E$'}
- {type: string, pattern: 'a{1001}'}
- {type: string, default: a, x-kubernetes-validations: [{rule: "self == 'b'"}]}
- {type: array, maxItems: 2, items: {type: integer, x-kubernetes-validations: [{rule: self == oldSelf}]}}
- {type: string, x-kubernetes-validations: [{rule: "true", optionalOldSelf: true}]}
- {type: string, x-kubernetes-validations: [{rule: "oldSelf.hasValue()", optionalOldSelf: true}]}
- {type: string, x-kubernetes-validations: [{rule: "true", message: "a\\nb"}]}
- {type: string, x-kubernetes-validations: [{rule: "true", messageExpression: "1"}]}
- {type: string, x-kubernetes-validations: [{rule: "true", fieldPath: .a}]}
- {type: object, additionalProperties: {type: string}, x-kubernetes-validations: [{rule: "true", fieldPath: "['a.b']"}]}
- {type: object, x-kubernetes-embedded-resource: true, properties: {kind: {type: integer}}}
- {type: array, x-kubernetes-list-type: set, items: {type: object}}
- {type: array, x-kubernetes-list-type: set, items: {type: string, nullable: true}}
- {type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [a, a], items: {type: object, required: [a], properties: {a: {type: object, nullable: true}}}}
- {x-kubernetes-int-or-string: true, allOf: [{anyOf: [{type: integer}, {type: string}]}, {pattern: a}]}
- {x-kubernetes-int-or-string: true, oneOf: [{type: integer}, {type: string}]}
- {x-kubernetes-int-or-string: true, x-kubernetes-preserve-unknown-fields: true}
- {x-kubernetes-preserve-unknown-fields: true, anyOf: [{type: integer}, {type: string}]}
- {type: object, allOf: [{x-kubernetes-preserve-unknown-fields: true}]}
""")  # noqa: E501
SPECS = [
    {"group": "nodot"},
    {"group": "a.k8s.io"},
    {"scope": "Global"},
    {"scope": ""},
    {"names": {"plural": "Widgets", "kind": "a b", "shortNames": ["A"]}},
    {"names": {"plural": "widgets"}},
    {"preserveUnknownFields": True},
    {"conversion": {"strategy": "Webhook"}},
    {"conversion": {"strategy": "Webhook", "webhook": {"conversionReviewVersions": ["v9"], "clientConfig": {}}}},
    {"versions": []},
]
VERSIONS = [
    {"name": "V1"},
    {"storage": False},
    {"schema": None},
    {"schema": {"openAPIV3Schema": {"type": "string"}}},
    {
        "schema": {
            "openAPIV3Schema": {"type": "object", "properties": {"metadata": {"type": "object", "required": ["x"]}}}
        }
    },
    {"schema": {"openAPIV3Schema": {"type": "object", "oneOf": [{"required": ["spec"]}]}}},
    {"deprecationWarning": "x"},
    {"deprecated": True, "deprecationWarning": "x" * 257},
    {"additionalPrinterColumns": [{"name": "a", "type": "string", "format": "x", "jsonPath": ".a"}]},
    {"additionalPrinterColumns": [{"name": "", "type": "x", "jsonPath": "a"}]},
    {"subresources": {"scale": {"specReplicasPath": ".a", "statusReplicasPath": ""}}},
    {"selectableFields": [{"jsonPath": ".spec.none"}]},
]


def test_definitions_get_the_same_verdict(pair):
    def cases():
        for schema in SCHEMAS:
            obj = definition("sweep.example.com", {"type": "object", "properties": {"x": schema}})
            del obj["spec"]["versions"][0]["selectableFields"]
            yield schema, obj
        for change in SPECS + VERSIONS:
            obj = definition("sweep.example.com")
            if change in VERSIONS:
                obj["spec"]["versions"][0] |= {"selectableFields": None} | change
            else:
                obj["spec"] |= change
            yield change, obj

    sweep(pair, cases(), lambda obj: creating(DEFINITIONS, obj, dryRun="All"))
