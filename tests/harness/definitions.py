"""A custom resource that lasts for one test."""

import contextlib

from minik8s.api.conditions import is_true
from minik8s.api.resources import CUSTOM_RESOURCE_DEFINITIONS, Resource
from tests.harness.waiting import eventually


@contextlib.contextmanager
def custom_resource(api, **version_fields):
    """Defines Widgets, which accept any content, in a group named after the client's namespace."""
    widgets = Resource(f"{api.namespace}.example.com", "v1", "widgets", "Widget")
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    spec = {
        "group": widgets.group,
        "scope": "Namespaced",
        "names": {"plural": widgets.plural, "kind": widgets.kind},
        "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema, **version_fields}],
    }
    api.create(CUSTOM_RESOURCE_DEFINITIONS, {"metadata": {"name": str(widgets)}, "spec": spec})
    try:
        api.wait(CUSTOM_RESOURCE_DEFINITIONS, str(widgets), lambda definition: is_true(definition, "Established"))
        eventually(lambda: api.http.get(api.path(widgets)).is_success)
        yield widgets
    finally:
        api.delete(CUSTOM_RESOURCE_DEFINITIONS, str(widgets))
