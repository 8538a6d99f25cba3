"""Every cluster, network and storage kind gets the real server's verdicts, defaults and columns."""

import pytest

from tests.differential import cluster_examples, network_examples, storage_examples
from tests.differential.kind_checks import check_changes, check_life

EXAMPLES = [*cluster_examples.EXAMPLES, *network_examples.EXAMPLES, *storage_examples.EXAMPLES]


@pytest.mark.parametrize("example", EXAMPLES, ids=str)
def test_changes_of_one_field(pair, sampler, example):
    check_changes(pair, sampler, example, 12)


@pytest.mark.parametrize("example", EXAMPLES, ids=str)
def test_columns_and_life_cycle(pair, example):
    check_life(pair, example)


@pytest.mark.parametrize("form", ["core", "new"])
def test_events(pair, sampler, form):
    example = cluster_examples.events(pair[0].namespace)[form]
    check_changes(pair, sampler, example, 20)
    check_life(pair, example)
