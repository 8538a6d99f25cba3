import pytest

from minik8s.api.resources import Resource
from minik8s.controllers.discovery import Served, defined, discovered


def test_each_resource_is_taken_from_the_best_version_that_has_it():
    def entry(plural, kind, scope="Namespaced", **more):
        return {"resource": plural, "responseKind": {"kind": kind}, "scope": scope, "verbs": ["get"], **more}

    newer = {"version": "v2", "resources": [entry("cats", "Cat", subresources=[{"subresource": "scale"}])]}
    older = {"version": "v1", "resources": [entry("cats", "Cat"), entry("dogs", "Dog", "Cluster"), entry("odds", "")]}
    assert list(discovered([{"metadata": {"name": "pets"}, "versions": [newer, older, {"version": "v0"}]}])) == [
        Served(Resource("pets", "v2", "cats", "Cat"), {"get"}, has_scale=True),
        Served(Resource("pets", "v1", "dogs", "Dog", namespaced=False), {"get"}),
    ]


@pytest.mark.parametrize(
    ("served", "established", "version"),
    [(("v1", "v2"), "True", "v2"), (("v1",), "True", "v1"), ((), "True", None), (("v1", "v2"), "False", None)],
)
def test_the_version_in_which_a_definition_is_watched(served, established, version):
    versions = [{"name": name, "served": name in served, "storage": name == "v2"} for name in ("v1", "v2")]
    status = {
        "acceptedNames": {"plural": "cats", "kind": "Cat"},
        "conditions": [{"type": "Established", "status": established}],
    }
    definition = {"spec": {"group": "pets", "scope": "Namespaced", "versions": versions}, "status": status}
    assert defined(definition) == (version and Served(Resource("pets", version, "cats", "Cat")))
