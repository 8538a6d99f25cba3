"""Quantities, selectors and times."""

import contextlib
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from minik8s.api.pods import total_resources
from minik8s.api.quantity import Quantity, milli, parse_quantity, scaled_count
from minik8s.api.selectors import (
    format_label_selector,
    from_label_selector,
    parse_field_selector,
    parse_label_selector,
)
from minik8s.api.times import age, parse_duration


@pytest.mark.fuzz
@given(
    st.integers(-(10**15), 10**15),
    st.sampled_from([1, 1000, 10**9]),
    st.sampled_from(["binary", "decimal", "exponent"]),
)
def test_a_quantity_reads_back(numerator, denominator, notation):
    value = Fraction(numerator, denominator)
    assert parse_quantity(str(Quantity(value, notation))).value == value


@pytest.mark.fuzz
@given(st.text("0123456789.+-eEimkKMG", max_size=12))
def test_canonical_text_is_stable(text):
    with contextlib.suppress(ValueError):
        assert milli(str(parse_quantity(text))) == milli(text)


def test_percentages_round_as_asked():
    assert [scaled_count("25%", 10, round_up=up) for up in (True, False)] == [3, 2]


keys, label_values = st.sampled_from(["a", "in", "x.io/b"]), st.sampled_from(["1", "in", "v"])
expressions = st.fixed_dictionaries({"key": keys, "operator": st.sampled_from(["Exists", "DoesNotExist"])})
expressions |= st.fixed_dictionaries(
    {"key": keys, "operator": st.sampled_from(["In", "NotIn"]), "values": st.lists(label_values, min_size=1)}
)
label_maps = st.dictionaries(keys, label_values)


@pytest.mark.fuzz
@given(st.fixed_dictionaries({"matchLabels": label_maps, "matchExpressions": st.lists(expressions)}), label_maps)
def test_a_selector_means_the_same_as_text(selector, labels):
    parsed = parse_label_selector(format_label_selector(selector))
    assert parsed.matches(labels) == from_label_selector(selector).matches(labels)


@pytest.mark.parametrize(
    ("text", "matches"),
    [
        ("", True),
        ("n>4", True),
        ("n<5", False),
        ("e=", True),
        ("x!=y", True),
        ("x notin (y)", True),
        (" n == 5 , !e", False),
    ],
)
def test_label_selector_syntax(text, matches):
    assert parse_label_selector(text).matches({"n": "5", "e": ""}) is matches


def test_a_field_selector_can_escape_its_punctuation():
    assert parse_field_selector(r"a=x\,y\=z,b!=").matches({"a": "x,y=z", "b": "set"})


@pytest.mark.parametrize(("text", "problem"), [("a=b=c", "unescaped character"), (r"a=b\c", "invalid escape sequence")])
def test_a_field_selector_must_escape_its_punctuation(text, problem):
    with pytest.raises(ValueError, match=problem):
        parse_field_selector(text)


def test_a_missing_selector_matches_nothing_and_an_empty_one_everything():
    assert [from_label_selector(selector).matches({}) for selector in (None, {})] == [False, True]


@pytest.mark.parametrize(
    ("duration", "shown"),
    [
        ("119s", "119s"),
        ("2m", "2m"),
        ("9m59s", "9m59s"),
        ("179m9s", "179m"),
        ("3h5m", "3h5m"),
        ("47h1m", "47h"),
        ("49h", "2d1h"),
        ("17544h", "2y1d"),
    ],
)
def test_ages(duration, shown):
    assert age(parse_duration(duration)) == shown


def test_a_pod_needs_the_most_of_any_moment():
    def container(cpu, **fields):
        return {"resources": {"requests": {"cpu": cpu}}, **fields}

    init = [container("1", restartPolicy="Always"), container("3")]
    assert total_resources({"containers": [container("1"), container("500m")], "initContainers": init})["cpu"] == 4000
    assert (
        total_resources({"containers": [container("5")], "initContainers": init, "overhead": {"cpu": "1m"}})["cpu"]
        == 6001
    )
