"""Valid input to start from: the examples of the differential tests, and a protobuf encoder for them."""

import base64
import json
import struct

import yaml

from minik8s.api.resources import CUSTOM_RESOURCE_DEFINITIONS, Resource
from minik8s.api.times import parse_timestamp
from minik8s.apiserver.codec.protobuf import MAGIC
from minik8s.apiserver.schema.table import is_struct, type_named, type_of_kind
from tests.differential import test_stored_kinds
from tests.differential.custom import test_resources
from tests.differential.workloads import examples
from tests.harness.api import typed

WIDGETS = Resource("example.com", "v1", "widgets", "Widget")
DEFINITION = test_resources.definition(WIDGETS.group)
WIDGET = test_resources.widget(
    **yaml.safe_load("""
    {low: 1, ratio: 1.5, max-age: 5m, code: A12, host: a.b, at: "2020-01-02T03:04:05Z", port: http, tags: [a, b],
     free: {a: [{b: 1}]}, env: {a: b}, choice: {a: x}, ports: [{name: a}, {name: b, number: 81}],
     child: {apiVersion: v1, kind: Pod, metadata: {name: p}}}
    """)
)
BUILT_IN = [
    (resource, typed(resource, obj))
    for resource, obj in (
        *((example.resource, example.obj) for example in test_stored_kinds.EXAMPLES),
        *map(examples.example, examples.EXAMPLES),
        (CUSTOM_RESOURCE_DEFINITIONS, test_resources.definition("other.example.com")),
    )
]


def _statuses():
    stored = ((example.resource, example.status) for example in test_stored_kinds.EXAMPLES)
    workloads = ((examples.example(name)[0], obj.get("status")) for name, obj in examples.EXAMPLES.items())
    found = {}
    for resource, status in (*stored, *workloads):
        if status:
            found.setdefault(resource, []).append(status)
    return found


STATUSES = _statuses()


def type_of(resource):
    return type_of_kind(resource.group, resource.version, resource.kind)


def as_protobuf(resource, obj, spoil=lambda payload: payload):
    """`spoil` may damage the payload of each field. The lengths around it stay right, so the parser gets there."""
    writer = _Writer(spoil)
    header = writer.field(1, resource.api_version) + writer.field(2, resource.kind)
    return MAGIC + writer.field(1, header) + writer.field(2, writer.payload(type_of(resource), obj))


class _Writer:
    def __init__(self, spoil):
        self.spoil = spoil

    def field(self, number, payload):
        if isinstance(payload, int):
            return _varint(number << 3) + _varint(payload % 2**64)
        if isinstance(payload, float):
            return _varint(number << 3 | 1) + self.spoil(struct.pack("<d", payload))
        payload = self.spoil(payload.encode() if isinstance(payload, str) else payload)
        return _varint(number << 3 | 2) + _varint(len(payload)) + payload

    def fields(self, number, spelling, value):
        """A list or a map is one field for each item."""
        if spelling.startswith("[]"):
            payloads = [self.payload(spelling[2:], item) for item in value]
        elif spelling.startswith("{}"):
            payloads = [self.field(1, k) + self.field(2, self.payload(spelling[2:], v)) for k, v in value.items()]
        else:
            payloads = [self.payload(spelling.removeprefix("*"), value)]
        return b"".join(self.field(number, payload) for payload in payloads)

    def member(self, declared, value):
        *inlined_through, number = declared.numbers
        encoded = self.fields(number, declared.type, value)
        for outer in reversed(inlined_through):
            encoded = self.field(outer, encoded)
        return encoded

    def payload(self, spelling, value):
        match spelling:
            case "string" | "bool" | "int32" | "int64":
                return value
            case "float64":
                return float(value)
            case "bytes":
                return base64.b64decode(value)
            case "Quantity":
                return self.field(1, str(value))
            case "IntOrString":
                return self.field(2, value) if isinstance(value, int) else self.field(1, 1) + self.field(3, value)
            case "Time" | "MicroTime":
                seconds, fraction = divmod(parse_timestamp(value), 1)
                return self.field(1, int(seconds)) + self.field(2, round(fraction * 1e6) * 1000)
            case "JSONSchemaPropsOrArray" | "JSONSchemaPropsOrBool":
                return self.fields(1 if spelling.endswith("Array") else 2, "apiextensions.v1.JSONSchemaProps", value)
            case _ if spelling.startswith("[]"):
                return self.fields(1, spelling, value)
            case _ if is_struct(spelling):
                given = (declared for declared in type_named(spelling).fields if value.get(declared.name) is not None)
                return b"".join(self.member(declared, value[declared.name]) for declared in given)
        return self.field(1, json.dumps(value))


def _varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)
