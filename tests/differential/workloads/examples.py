"""Loads the example objects."""

import json
from pathlib import Path

import yaml

from minik8s.api import resources
from minik8s.api.resources import HORIZONTAL_POD_AUTOSCALERS, Resource

POD_TEMPLATES = Resource("", "v1", "podtemplates", "PodTemplate")
AUTOSCALERS_V1 = HORIZONTAL_POD_AUTOSCALERS._replace(version="v1")
_RESOURCES = {
    r.plural: r
    for r in (*vars(resources).values(), POD_TEMPLATES)
    if isinstance(r, Resource) and r.group != "metrics.k8s.io"
}
_RESOURCES["horizontalpodautoscalers/v1"] = AUTOSCALERS_V1
EXAMPLES = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text())


def example(name):
    """The resource, and a copy of the object without its status."""
    obj = json.loads(json.dumps(EXAMPLES[name]))
    obj.pop("status", None)
    return _RESOURCES[obj.pop("resource")], {"metadata": {"name": name, "labels": {"abc": "x"}}, **obj}


def stored(pair, name, changed=None):
    """Creates an example, with its status, on both servers."""
    resource, obj = example(name)
    obj, status = changed or obj, EXAMPLES[name].get("status")
    for api in pair:
        api.create(resource, obj)
        if status:
            api.patch(resource, name, {"status": status}, subresource="status")
    return resource, obj | {"status": status}
