"""CEL rules compile, hold and fail as they do on the real server."""

import json
import math
import re
from itertools import islice

import pytest

from minik8s.api import cel
from minik8s.api.cel.values import Uint
from minik8s.api.resources import CUSTOM_RESOURCE_DEFINITIONS as DEFINITIONS
from minik8s.apiserver.custom.rules import as_cel
from tests.differential.custom.random_rules import expressions
from tests.differential.custom.rules import INVALID, OBJECT, SCHEMA, VALID
from tests.harness.definitions import custom_resource
from tests.harness.differential import creating


def version(rules):
    numbered = [{"rule": rule, "message": f"#{index}"} for index, rule in enumerate(rules)]
    spec = SCHEMA | {"x-kubernetes-validations": numbered}
    return {"schema": {"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}}}


def causes(response):
    assert response.status_code in (201, 422), response.text
    return response.json().get("details", {}).get("causes", [])


def refused(api, rules):
    versions = [{"name": "v1", "served": True, "storage": True, **version(rules)}]
    spec = {"group": "a.io", "scope": "Cluster", "names": {"plural": "as", "kind": "A"}, "versions": versions}
    found = causes(creating(DEFINITIONS, {"metadata": {"name": "as.a.io"}, "spec": spec}, dryRun="All")(api))
    return {rules[int(match[1])] for cause in found if (match := re.search(r"validations\[(\d+)", cause["field"]))}


def failures(api, rules):
    """The message of each rule that does not hold."""
    with custom_resource(api, **version(rules)) as widgets:
        found = causes(creating(widgets, {"metadata": {"name": "w"}, "spec": OBJECT}, dryRun="All")(api))
    return {rules[int(cause["message"].rpartition("#")[2])]: cause["message"] for cause in found}


def test_mistakes_are_found_in_the_definition(pair):
    assert [refused(api, VALID + INVALID) for api in pair] == [set(INVALID)] * 2


def test_results_and_errors(pair):
    ours, real = (failures(api, VALID) for api in pair)
    assert ours == real


def claim_of_our_result(source):
    """A rule that holds if the expression has the value that we find, and ends in an error if we find one."""
    try:
        value = cel.Expression(source).evaluate({"self": as_cel(OBJECT, SCHEMA)})
    except cel.EvaluationError:
        return f"type({source}) == type"
    if not isinstance(value, int | float | str) or (isinstance(value, float) and not math.isfinite(value)):
        return f"type({source}) != type"
    return f"dyn({source}) == {json.dumps(value)}{'u' * isinstance(value, Uint)}"


@pytest.mark.sampled(1)
@pytest.mark.parametrize("seed", range(8))
def test_random_expressions(pair, seed):
    rules = list(dict.fromkeys(map(claim_of_our_result, islice(expressions(seed), 150))))
    ours, real = (refused(api, rules) for api in pair)
    assert ours <= real  # the real server also estimates costs, and works out conversions of constants
    rules = [rule for rule in rules if rule not in real]
    ours, real = ({rule: "rule: #" in message for rule, message in failures(api, rules).items()} for api in pair)
    assert ours == real
