"""No expression crashes or stalls its evaluator. What expressions mean is compared with the real server's."""

import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from minik8s.api import cel
from minik8s.api.cel import budget

DOUBLING = ".map(x, [x, x])" * 60


@pytest.mark.parametrize("source", ["(" * 3000 + "1" + ")" * 3000, "1+" * 5000 + "1", "self" + ".a" * 5000, "!" * 5000])
def test_deep_expressions_are_refused(source):
    with pytest.raises(cel.CompileError, match="recursion limit"):
        cel.Expression(source).check({"self": cel.DYN})


def test_a_long_chain_of_conditions_is_not_deep():
    assert cel.Expression("false || " * 2000 + "true").evaluate({}) is True


@pytest.mark.parametrize(
    "source",
    [
        "[0, 1, 2, 3].all(a, " * 30 + "true" + ")" * 30,
        "true && !([0, 1, 2, 3].exists(a, " * 20 + "1 / 0 == 1" + "))" * 20,
        "[[1]]" + ".map(x, x + x)" * 60,
        f"[1]{DOUBLING} == [1]{DOUBLING}",
        f"'%s'.format([1]{DOUBLING})",
        "['aa']" + ".map(x, x + x)" * 60,
        "['aaaaaaaa']" + ".map(x, x.replace('', x))" * 9,
        "['aaaaaaaa']" + ".map(x, x.split('').join(x))" * 9,
        "['aaaaaaaa']" + ".map(x, x + x)" * 14 + "[0].findAll('a*b|a')",
        "'abcdefghij'.split('').all(a, 'abcdefghij'.split('').all(b, !''.matches(a + b)))",
    ],
    ids=range(10),
)
def test_work_is_bounded(source, monkeypatch):
    monkeypatch.setattr(budget, "MOST_STEPS", 50_000)
    with pytest.raises(cel.BudgetError):
        cel.Expression(source).evaluate({})


def test_types_cannot_grow_without_end():
    assert cel.Expression("[1]" + ".map(x, {x: x})" * 60).check({}).name == "list"


def test_an_error_points_at_its_place():
    source = "true &&\n  self.b"
    with pytest.raises(cel.CompileError) as raised:
        cel.Expression(source).check({"self": cel.Type("object", fields={})})
    assert raised.value.located(source) == "ERROR: <input>:2:7: undefined field 'b'\n |   self.b\n | ......^"


ATOMS = ["1", "-1", "2u", "1.5", "'a'", "'%d'", "b'a'", "null", "true", "self", "self.a", "[]", "{}", "int", "self.?a"]
FORMS = ["(_ + _)", "(_ < _)", "(_ in _)", "_[_]", "_[?_]", "[_, ?_]", "{_: _}", "(_ ? _ : _)", "(_).a", "has((_).a)"]
FORMS += [f"(_).{macro}(x, _)" for macro in ("all", "map", "optMap", "optFlatMap")]
FORMS += [f"(_).{macro}(x, y, _)" for macro in ("transformMap", "transformMapEntry")]
FORMS += [f"(_).{name}(_)" for name in ("format", "join", "or", "orValue", "indexOf", "matches")]
FORMS += [f"(_).{name}()" for name in ("sum", "min", "isSorted", "unwrapOpt")] + ["string(_)", "int(_)", "type(_)"]


def filled(form, parts):
    return form.replace("{", "{{").replace("}", "}}").replace("_", "{}").format(*parts)


sources = st.recursive(
    st.sampled_from(ATOMS), lambda inner: st.builds(filled, st.sampled_from(FORMS), st.tuples(inner, inner, inner))
)


@pytest.mark.fuzz
@given(sources | st.text("self.?a1'\\\"ubrx()[]{},:-e ", max_size=12))
def test_any_expression_gives_a_value_or_its_own_error(source):
    with contextlib.suppress(cel.CompileError):
        cel.Expression(source).check({"self": cel.DYN})
    with contextlib.suppress(cel.CompileError, cel.EvaluationError):
        cel.Expression(source).evaluate({"self": {"a": [1, "a", None, {}]}})
