"""Sends one request to our API server and to the real one, and compares the answers.

Every function takes the `pair` fixture: ours first, the real one second.
"""

import json
import re

from minik8s.apiserver.admission.unsupported import PREFIX
from tests.harness.api import MERGE, typed

TABLE = {"accept": "application/json;as=Table;g=meta.k8s.io;v=v1"}
_SERVER_CHOSEN = [
    (re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"), "UID"),
    (re.compile(r"20(2[6-9]|[3-9]\d)-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z"), "NOW"),  # so tests write earlier dates
    (re.compile(r"kube-api-access-\w{5}"), "kube-api-access-RANDOM"),
    (re.compile(r"\b10\.96\.\d+\.\d+"), "CLUSTER-IP"),
    (re.compile(r'("(?:nodePort|healthCheckNodePort)": )3[0-2]\d\d\d'), r'\1"ALLOCATED"'),
    (re.compile(r'("resourceVersion": )"\d+"'), r'\1"VERSION"'),
]


def steady(value):
    """The value without what differs from one run to the next."""
    text = json.dumps(value)
    for pattern, placeholder in _SERVER_CHOSEN:
        text = pattern.sub(placeholder, text)
    value = json.loads(text)
    if isinstance(value, dict):
        # Their order depends on whether two writes fell in one second.
        value.get("metadata", {}).get("managedFields", []).sort(key=lambda entry: json.dumps(entry, sort_keys=True))
    return value


def outcome(response, messages=False):
    """What must agree: the code and, for a failure, the reason and the field paths; otherwise the object."""
    body = response.json()
    result = {"code": response.status_code}
    if response.is_success:
        result["object"] = steady(body)
    else:
        causes = body.get("details", {}).get("causes", [])
        compared = ("field", "reason", "message") if messages else ("field", "reason")
        result["reason"] = body.get("reason")
        result["causes"] = sorted({tuple(steady(cause.get(name, "")) for name in compared) for cause in causes})
        if messages and not causes:
            result["message"] = steady(body["message"])
    if messages:
        result["warnings"] = sorted(w for w in steady(response.headers.get_list("warning")) if PREFIX not in w)
    return result


def differences(ours, real, path=""):
    """A line for each place where two values differ."""
    if isinstance(ours, dict) and isinstance(real, dict):
        for name in sorted(ours.keys() | real.keys()):
            yield from differences(ours.get(name, "<absent>"), real.get(name, "<absent>"), f"{path}.{name}")
    elif isinstance(ours, list) and isinstance(real, list) and len(ours) == len(real) and not path.endswith("causes"):
        for index, (left, right) in enumerate(zip(ours, real, strict=True)):
            yield from differences(left, right, f"{path}[{index}]")
    elif ours != real or isinstance(ours, bool) != isinstance(real, bool):
        yield f"{path}: ours {json.dumps(ours)[:600]}, real {json.dumps(real)[:600]}"


def compare(pair, send, messages=False):
    """Calls `send(api)` for each server, and returns the differences between the responses."""
    responses = [send(api) for api in pair]
    if responses[0].status_code != responses[1].status_code:
        ours, real = (f"{r.status_code} {r.json().get('message', '') if r.is_error else ''}"[:600] for r in responses)
        return [f"ours {ours}, real {real}"]
    return list(differences(*(outcome(response, messages) for response in responses)))


def same(pair, send, messages=False):
    found = compare(pair, send, messages)
    assert not found, "\n".join(found)


def creating(resource, obj, **params):
    """A `send` that creates an object. With `dryRun="All"` it leaves nothing behind."""
    return lambda api: api.http.post(api.path(resource), json=typed(resource, obj), params=params)


def updating(resource, obj, subresource="", **params):
    """A `send` that replaces an object, at its current version."""

    def send(api):
        name = obj["metadata"]["name"]
        version = {"resourceVersion": api.get(resource, name)["metadata"]["resourceVersion"]}
        body = typed(resource, obj) | {"metadata": obj["metadata"] | version}
        return api.http.put(api.path(resource, name, subresource), json=body, params=params)

    return send


def patching(resource, name, patch, subresource="", content_type=MERGE, **params):
    options = {"content": json.dumps(patch), "headers": {"content-type": content_type}, "params": params}
    return lambda api: api.http.patch(api.path(resource, name, subresource), **options)


def same_table(pair, resource, name):
    """The columns, plain and wide, and the cells of one object."""

    def table(api):
        body = api.ok("GET", api.path(resource, name), headers=TABLE)
        columns = [[c[fact] for fact in ("name", "type", "format", "priority")] for c in body["columnDefinitions"]]
        cells = json.dumps(steady(body["rows"][0]["cells"]))
        return {"columns": columns, "cells": json.loads(re.sub(r"\b(\d+[smhdy]){1,2}\b", "AGE", cells))}

    found = list(differences(*map(table, pair)))
    assert not found, "\n".join(found)


def sweep(pair, cases, send):
    """Compares the answers for (description, object) cases, where `send(obj)` makes a `send`."""
    failures = [f"{what}\n    {found[0]}" for what, obj in cases if (found := compare(pair, send(obj)))]
    assert not failures, f"{len(failures)} differ:\n" + "\n".join(failures[:60])
