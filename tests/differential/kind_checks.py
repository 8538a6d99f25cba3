"""The comparisons that every stored kind gets, from one valid example of it."""

import contextlib
import re
from dataclasses import dataclass, field

from minik8s.api.resources import Resource
from tests.harness.api import typed
from tests.harness.differential import TABLE, compare, creating, patching, same, same_table, steady, updating
from tests.harness.mutations import mutations


def empty_is_absent(*names):
    return {rf"\.?({'|'.join(names)}) = (\[\]|{{}}|'')$": "the real server at times tells an empty value from none"}


@dataclass
class Example:
    resource: Resource
    obj: dict
    status: dict | None = None
    label: str = ""
    depth: int = 2
    known: dict = field(default_factory=dict)
    """Differences that are left on purpose: a pattern for the description of the case, and the reason."""

    def __str__(self):
        return "-".join(filter(None, (self.resource.plural, self.label)))

    @property
    def name(self):
        return self.obj["metadata"]["name"]

    def changes(self, *, of_status=False):
        obj = self.obj | ({"status": self.status} if of_status else {})
        for what, changed in mutations(self.resource, obj, self.depth):
            if what.startswith("status") == of_status and not any(re.search(p, what) for p in self.known):
                yield what, changed


def named(name, **fields):
    return {"metadata": {"name": name}, **fields}


def remove(api, resource, name):
    if api.exists(resource, name):
        api.delete(resource, name)
    if api.exists(resource, name):
        api.patch(resource, name, {"metadata": {"finalizers": None}})


@contextlib.contextmanager
def stored(pair, resource, obj, status=None):
    """The object on both servers. It is removed afterwards, since its name or its ports may be the whole cluster's."""
    name = obj["metadata"]["name"]
    try:
        same(pair, creating(resource, obj))
        assert pair[0].exists(resource, name), "the example is not valid"
        if status:
            same(pair, patching(resource, name, {"status": status}, "status"))
        yield
    finally:
        for api in pair:
            remove(api, resource, name)


def disagreements(pair, sends):
    return [f"{what}\n    {found[0]}" for what, send in sends if (found := compare(pair, send))]


def check_changes(pair, sampler, example, size):
    """Creates, updates and status updates that each differ from the example in one field."""
    resource, dry, cases = example.resource, {"dryRun": "All"}, sampler(example.changes(), size)
    failures = disagreements(pair, ((f"create: {what}", creating(resource, obj, **dry)) for what, obj in cases))
    with stored(pair, resource, example.obj, example.status):
        failures += disagreements(pair, ((f"update: {what}", updating(resource, obj, **dry)) for what, obj in cases))
        cases = sampler(example.changes(of_status=True), size // 2) if example.status else ()
        failures += disagreements(pair, ((what, updating(resource, obj, "status", **dry)) for what, obj in cases))
    assert not failures, f"{len(failures)} differ:\n" + "\n".join(failures)


def check_life(pair, example):
    """The columns, and all that a Strategy's flags decide."""
    resource, name, dry = example.resource, example.name, {"dryRun": "All"}

    def put(api):
        return api.http.put(api.path(resource, name), json=typed(resource, example.obj), params=dry)

    def with_metadata(**metadata):
        return creating(resource, example.obj | {"metadata": example.obj["metadata"] | metadata}, **dry)

    def deleting(**options):
        return lambda api: api.http.request("DELETE", api.path(resource, name), json=options | {"dryRun": ["All"]})

    sends = {"update of nothing": put, "bare finalizer": with_metadata(finalizers=["bare"])}
    sends |= {f"name {text}": with_metadata(name=text) for text in ("a.b", "1a", "A:b", "x" * 64)}
    if example.status:
        sends["status in a create"] = creating(resource, example.obj | {"status": example.status}, **dry)
    failures = disagreements(pair, sends.items())
    with stored(pair, resource, example.obj, example.status):
        sends = {"update without a version": put, "delete": deleting(), "orphan": deleting(propagationPolicy="Orphan")}
        if example.status:
            bare_status = {"metadata": example.obj["metadata"], "status": example.status}
            sends["status without a spec"] = updating(resource, bare_status, "status", **dry)
        sends["new label"] = patching(resource, name, {"metadata": {"labels": {"new": "label"}}}, **dry)
        failures += disagreements(pair, sends.items())
        assert not failures, "\n".join(failures)
        if "columns" not in example.known:
            same_table(pair, resource, name)


def cells(api, resource, obj):
    """The row that the object would have in a table, or the code with which it is refused."""
    response = api.http.post(api.path(resource), json=typed(resource, obj), params={"dryRun": "All"}, headers=TABLE)
    if not response.is_success:
        return response.status_code
    table = response.json()
    shown = table["rows"][0]["cells"][: len(table["columnDefinitions"])]
    return re.sub(r"\b(\d+[smhdy]){1,2}\b|:3\d{4}/", "...", str(steady(shown)))
