"""Properties of the parsers and patches: whatever comes in, the result is a value or a refusal, never a crash."""

import contextlib
import copy
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from minik8s.api.errors import ApiError
from minik8s.apiserver import kinds  # noqa: F401 - it declares the defaults
from minik8s.apiserver.codec.json_body import parse_json
from minik8s.apiserver.codec.yaml_body import parse_yaml
from minik8s.apiserver.codec.yaml_reply import dump_yaml
from minik8s.apiserver.custom.jsonpath import first_at
from minik8s.apiserver.fields import sets
from minik8s.apiserver.fields.compare import all_fields
from minik8s.apiserver.patch.json_patch import json_patch
from minik8s.apiserver.patch.merge import merge_patch
from minik8s.apiserver.patch.strategic import strategic_merge
from minik8s.apiserver.schema.decoder import DecodeError, decode
from minik8s.apiserver.schema.shape import ANY, shape_of

WORDS = "spec metadata containers name image ports containerPort env resources limits cpu finalizers labels volumes"
DIRECTIVES = "$patch delete replace $retainKeys $setElementOrder/containers $deleteFromPrimitiveList/finalizers"
words = st.sampled_from([*WORDS.split(), *DIRECTIVES.split(), "", "y", "1e3", "0o7", "010", "1_0", "~", "<<"])
values = st.recursive(
    st.none() | st.booleans() | st.integers(-2, 2**40) | words,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=4),
)
objects = st.dictionaries(words, values, max_size=4)
POD = decode("core.v1.Pod", {"metadata": {"finalizers": ["a"]}, "spec": {"containers": [{"name": "name"}]}})[0]


@pytest.mark.fuzz
@given(objects)
def test_decoding_twice_changes_nothing(spec):
    with contextlib.suppress(DecodeError):
        once, _ = decode("core.v1.Pod", {"spec": spec})
        assert decode("core.v1.Pod", once) == (once, [])


@pytest.mark.fuzz
@given(objects, objects)
def test_merge_patches_leave_their_arguments_alone_and_are_idempotent(target, patch):
    before = copy.deepcopy((target, patch))
    once = merge_patch(target, patch)
    assert merge_patch(once, patch) == once
    assert (target, patch) == before


@pytest.mark.fuzz
@given(objects, objects)
def test_strategic_merge_leaves_its_arguments_alone(metadata, spec):
    patch = {"metadata": metadata, "spec": spec}
    before = copy.deepcopy((POD, patch))
    with contextlib.suppress(ApiError):
        strategic_merge(POD, patch, shape_of("core.v1.Pod"))
    assert before == (POD, patch)


pointers = st.lists(words | st.sampled_from(["0", "-", "9"]), max_size=3).map(lambda steps: "/".join(["", *steps]))
verbs = st.sampled_from(["add", "remove", "replace", "move", "copy", "test"])


@pytest.mark.fuzz
@given(
    st.lists(
        st.fixed_dictionaries(
            {}, optional={"op": verbs | values, "path": pointers | values, "from": pointers, "value": values}
        )
    )
)
def test_json_patch_leaves_its_target_alone(operations):
    before = copy.deepcopy(POD)
    with contextlib.suppress(ApiError):
        json_patch(POD, operations)
    assert before == POD


@pytest.mark.fuzz
@given(objects)
def test_yaml_that_we_write_reads_back(value):
    assert parse_yaml(dump_yaml(json.dumps(value).encode())) == (value, [])


@pytest.mark.fuzz
@given(st.text("ab1:-[]{},&*<!?|>'\"#\n ", max_size=30))
def test_any_text_is_yaml_or_refused(text):
    with contextlib.suppress(ValueError):
        assert json.dumps(parse_yaml(text.encode())[0])


@pytest.mark.parametrize("text", ["a: 1\nb: x\n", "\ufeffa: 1\r\nb: x\r\n", "---\n# none\n---\na: 1\nb: x\n---\n"])
def test_yaml_as_people_save_it(text):
    assert parse_yaml(text.encode()) == ({"a": 1, "b": "x"}, [])


def test_repeated_keys_are_reported_with_their_path():
    assert parse_json(b'{"a":[{"b":"x:y","b":2}]}') == ({"a": [{"b": 2}]}, ["a[0].b"])
    assert parse_yaml(b"a:\n- {b: 1, b: 2}") == ({"a": [{"b": 2}]}, ["a[0].b"])


@pytest.mark.parametrize(
    ("text", "value"), [("! 1", "1"), ("!!binary YQ==", "a"), ("!!float 1", 1), ("'.inf'", ".inf")]
)
def test_yaml_tags(text, value):
    assert parse_yaml(text.encode()) == (value, [])


@pytest.mark.parametrize("text", [".inf", "!!int a", "!!binary YQ"])
def test_yaml_that_is_no_json(text):
    with pytest.raises(ValueError, match="error converting YAML to JSON"):
        parse_yaml(text.encode())


def test_a_strategic_patch_may_name_one_item_many_times():
    aliases = [{"ip": "127.0.0.1", "hostnames": [f"host{number}"]} for number in range(100)]
    pod = strategic_merge({"spec": {"hostAliases": []}}, {"spec": {"hostAliases": aliases}}, shape_of("core.v1.Pod"))
    assert pod == {"spec": {"hostAliases": aliases[-1:]}}


def test_an_order_for_what_was_no_list():
    assert strategic_merge({"a": 1}, {"a": [1, 2], "$setElementOrder/a": [2, 1]}, ANY) == {"a": [2, 1]}


@pytest.mark.fuzz
@given(objects, objects)
def test_field_sets_behave_as_sets(one, other):
    left, right = (sets.without_subtrees(all_fields(value, ANY), {".": {}}) for value in (one, other))
    members = [set(sets.paths(fields)) for fields in (left, right)]
    assert set(sets.paths(sets.union(left, right))) == members[0] | members[1]
    assert set(sets.paths(sets.difference(left, right))) == members[0] - members[1]
    assert set(sets.paths(sets.intersection(left, right))) == members[0] & members[1]


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        (".list[1].n", 2),
        (".list[-1].n", 2),
        (".list[*].n", 1),
        (".list[?(@.ok == true)].n", 2),
        (".list[?(@.n!=1)].n", 2),
        (r".labels.a\.b/c", "x"),
        (".labels['a.b/c']", "x"),
        (".list[5]", None),
        (".list..n", None),
    ],
)
def test_jsonpath(path, expected):
    assert first_at({"list": [{"n": 1}, {"n": 2, "ok": True}], "labels": {"a.b/c": "x"}}, path) == expected
