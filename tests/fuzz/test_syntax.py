"""Damaged selectors, quantities, durations, schedules and queries: each is read, or refused with a ValueError."""

import contextlib
import json
import math

import pytest

from minik8s.api.cron import parse_cron
from minik8s.api.errors import ApiError
from minik8s.api.quantity import parse_quantity
from minik8s.api.resources import CONFIG_MAPS, CONTROLLER_REVISIONS, CRON_JOBS, DEPLOYMENTS
from minik8s.api.selectors import parse_field_selector, parse_label_selector
from minik8s.api.streams import ExecOptions, LogOptions, Query
from minik8s.api.times import parse_duration
from tests.fuzz.damage import damaged, trying
from tests.harness.api import JSON_PATCH, typed
from tests.harness.differential import creating, patching, sweep
from tests.harness.manifests import pod_spec, workload

pytestmark = pytest.mark.fuzz

ODD = ["\0", "\n", "\v", "é", "²", "٣", "\ud800", "9" * 20, "9" * 90, "0" * 5000]
# For each syntax: some valid texts, and its tokens.
LABELS = ["a=1,b!=in", "a in (1,5),!b", "x.io/b notin (v, w)", "a>1", "a,b==in"], [*" ,()!=<>\t-", "in", "notin"]
FIELDS = ["metadata.name=c1", r"metadata.name!=c\,1,metadata.namespace!=x", "metadata.name==c2"], [*" ,=!\\"]
QUANTITIES = ["1.5Gi", "250m", "12e5", "1E-2", "1000000k", "0.001Ki", "1000e999"], [*"0159.+-eEimkKn "]
DURATIONS = ["1h30m", "-1.5s", ".5ms", "0", "3µs"], [*"09.+-hmsn ", "\N{GREEK SMALL LETTER MU}", "99999999999"]
SCHEDULES = ["*/5 1-3,7 ? jan-mar MON", "@every 1h30m", "@daily", "0 0 1 1 *"], [*"*/-,?09 .+\t", "99999999999"]
SCALARS = ["y", "null", "1_000", "0x1F", "0o17", "017", "-1.5e3", "1:30", ".inf", "!!str 1", "! 1"], [*"_+-.eEXO0189"]
QUERIES = (
    ["sinceTime=2020-01-02T03:04:05Z&tailLines=5&stdout=1", "sinceSeconds=1&limitBytes=9&stdin&ports=80,443"],
    [*"&=%+,-:Z0", "%ff", "%2B23:59"],
)


def some(chance, syntax, more_tokens=()):
    valid, tokens = syntax
    return damaged(chance, chance.choice(valid), [*tokens, *more_tokens])


def read_label_selector(text):
    parse_label_selector(text).matches({"a": "5", "b": ""})


def read_quantity(text):
    quantity = parse_quantity(text)
    try:
        assert parse_quantity(str(quantity)).value == quantity.value
    except ValueError as error:
        raise AssertionError("what is stored must read back") from error


def read_duration(text):
    assert math.isfinite(parse_duration(text))


def read_query(text):
    query = Query(text.encode(errors="surrogatepass"))
    for read in (LogOptions.of, ExecOptions.of, Query.ports):
        with contextlib.suppress(ApiError):
            read(query)


@pytest.mark.parametrize(
    ("read", "syntax"),
    [
        (read_label_selector, LABELS),
        (parse_field_selector, FIELDS),
        (read_quantity, QUANTITIES),
        (read_duration, DURATIONS),
        (parse_cron, SCHEDULES),
        (read_query, QUERIES),
    ],
)
def test_damaged_text(rounds, read, syntax):
    for chance in rounds(3000):
        with trying(text := some(chance, syntax, ODD)), contextlib.suppress(ValueError):
            read(text)


def selecting(parameter, text):
    return lambda api: api.http.get(api.path(CONFIG_MAPS), params={parameter: text})


def scheduling(text):
    job = {"spec": {"template": {"spec": pod_spec(restartPolicy="Never")}}}
    return creating(
        CRON_JOBS, {"metadata": {"name": "a"}, "spec": {"schedule": text, "jobTemplate": job}}, dryRun="All"
    )


def embedding(scalar):
    header = json.dumps(typed(CONTROLLER_REVISIONS, {"metadata": {"name": "a"}, "revision": 1}))
    options = {"headers": {"content-type": "application/yaml"}, "params": {"dryRun": "All"}}
    body = f"{header[:-1]}, data: {{value: {scalar}\n}}}}"
    return lambda api: api.http.post(api.path(CONTROLLER_REVISIONS), content=body, **options)


@pytest.mark.parametrize(
    ("syntax", "send"),
    [
        (LABELS, lambda text: selecting("labelSelector", text)),
        (FIELDS, lambda text: selecting("fieldSelector", text)),
        (SCHEDULES, scheduling),
        (DURATIONS, lambda text: scheduling(f"@every {text}")),
        (SCALARS, embedding),
    ],
    ids=("labels", "fields", "schedules", "durations", "yaml"),
)
def test_the_real_server_reads_it_alike(pair, rounds, syntax, send):
    for api in pair:
        for index, labels in enumerate([{}, {"a": "1"}, {"a": "", "b": "in"}, {"a": "5", "x.io/b": "v"}]):
            api.create(CONFIG_MAPS, {"metadata": {"name": f"c{index}", "labels": labels}})
    texts = [some(chance, syntax) for chance in rounds(40)]
    sweep(pair, ((repr(text), text) for text in texts), send)


def test_the_real_server_reads_stray_commas_and_underscores_alike(pair):
    lists = (f"a in ({first}{',' * count})" for first in ("", "1", ",1", "1, ") for count in range(5))
    sweep(pair, ((text, text) for text in lists), lambda text: selecting("labelSelector", text))
    sweep(pair, ((text, text) for text in ("._0", ".5_0", ".5_", ".5__0", ".5e1_0", "0._5", "+._5")), embedding)


def test_the_real_server_counts_indexes_from_the_end_alike(pair):
    for api in pair:
        api.create(DEPLOYMENTS, workload("web", {"containers": [{"name": "a", "image": "a", "args": ["x", "y", "z"]}]}))
    paths = [f"/spec/template/spec/containers/-1/args/{index}" for index in (-1, -3, -4, -5, 0)]
    operations = [
        *({"op": verb, "path": path, "value": "z"} for verb in ("add", "remove", "replace", "test") for path in paths),
        *({"op": verb, "path": a, "from": b} for verb in ("copy", "move") for a in paths for b in paths[:2]),
    ]
    cases = ((operation, [operation]) for operation in operations)
    sweep(pair, cases, lambda patch: patching(DEPLOYMENTS, "web", patch, content_type=JSON_PATCH, dryRun="All"))
