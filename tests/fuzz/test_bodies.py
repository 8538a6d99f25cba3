"""Damaged JSON, YAML and protobuf, all the way through a create: the answer is an object or a refusal."""

import json

import pytest
import yaml

from minik8s.apiserver.codec.protobuf import parse_protobuf
from minik8s.apiserver.codec.yaml_body import parse_yaml
from minik8s.apiserver.codec.yaml_reply import dump_yaml
from minik8s.apiserver.http.bodies import JSON, PROTOBUF, YAML
from minik8s.apiserver.schema.decoder import decode
from tests.fuzz.corpus import BUILT_IN, as_protobuf, type_of
from tests.fuzz.damage import damaged, mutated, trying
from tests.harness.differential import TABLE

pytestmark = pytest.mark.fuzz

JSON_TOKENS = [*(b'{ } [ ] , : " \\ null -0 1e999 \\ud800 \\u0000 "name":1, 99999999999999999999'.split()), b"\xff"]
YAML_TOKENS = [
    *b"&a *a <<: ! !!int !!binary ? | >- --- ... %TAG # { } [ ] ' \" ~ 0x 0o .inf 1e999 _ \xff \xef\xbb\xbf".split(),
    *(b" &a ", b" *a\n", b"\n<<: *a\n", b"\n", b"\r", b"\t", b"- ", b": ", b"\n---\n"),
]


def as_json(chance, resource, obj):
    if chance.random() < 0.8:
        return json.dumps(mutated(chance, obj)).encode()
    return damaged(chance, json.dumps(obj).encode(), JSON_TOKENS)


def as_yaml(chance, resource, obj):
    style = chance.choice((True, False, None))
    return damaged(chance, yaml.dump(obj, Dumper=yaml.CSafeDumper, default_flow_style=style).encode(), YAML_TOKENS)


def as_damaged_protobuf(chance, resource, obj):
    return as_protobuf(resource, obj, lambda payload: damaged(chance, payload) if chance.random() < 0.03 else payload)


@pytest.mark.parametrize(
    ("content_type", "encode"),
    [(JSON, as_json), (YAML, as_yaml), (PROTOBUF, as_damaged_protobuf)],
    ids=("json", "yaml", "protobuf"),
)
async def test_a_damaged_body(local, rounds, content_type, encode):
    codes = set()
    for chance in rounds(1000):
        resource, obj = chance.choice(BUILT_IN)
        body, accept = encode(chance, resource, obj), chance.choice((JSON, TABLE["accept"]))
        with trying(resource.kind, body):
            code, reply = local.send("POST", resource.path("default"), body, content_type, accept, dryRun="All")
            if code == 201 and accept == JSON:
                assert decode(type_of(resource), reply) == (reply, []), "what is stored must read back as it is"
        codes.add(code)
    assert codes >= {201, 400, 422}, "the damage is too slight or too heavy"


def test_protobuf_means_what_json_does():
    for resource, obj in BUILT_IN:
        parsed = parse_protobuf(as_protobuf(resource, obj), type_of(resource))
        assert decode(type_of(resource), parsed) == decode(type_of(resource), obj)


def test_text_that_looks_like_something_else_survives_yaml(rounds):
    looks = ["y", "No", "null", "~", "<<", "1_000", "0x1F", "0o17", "0b11", "-1.5e3", "1:30", "2020-01-02", "a: b\n"]
    for chance in rounds(2000):
        text = damaged(chance, chance.choice(looks), "_+-.eEXOB019 \n#\x85é")
        assert parse_yaml(dump_yaml(json.dumps({text: [text]}).encode())) == ({text: [text]}, [])
