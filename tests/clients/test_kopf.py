"""An operator that knows nothing of minik8s: discovery, watches, finalizers, status and owner references."""

import subprocess
import sys
from pathlib import Path

import pytest

from minik8s.api.objects import finalizers_of
from minik8s.api.resources import CONFIG_MAPS, CUSTOM_RESOURCE_DEFINITIONS, Resource


@pytest.mark.only_on("minik8s")
def test_an_operator_runs(cluster, api):
    greetings = Resource(f"{api.namespace}.example.com", "v1", "greetings", "Greeting")
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    version = {"name": "v1", "served": True, "storage": True, "schema": schema, "subresources": {"status": {}}}
    names = {"plural": greetings.plural, "kind": greetings.kind}
    spec = {"group": greetings.group, "scope": "Namespaced", "names": names, "versions": [version]}
    api.create(CUSTOM_RESOURCE_DEFINITIONS, {"metadata": {"name": str(greetings)}, "spec": spec})

    script = Path(__file__).with_name("greeter.py")
    command = [sys.executable, "-m", "kopf", "run", "--standalone", f"--namespace={api.namespace}", script]
    operator = subprocess.Popen(command, env=cluster.env | {"GROUP": greetings.group})
    try:
        api.create(greetings, {"metadata": {"name": "hi"}, "spec": {"text": "one"}})
        handled = api.wait(
            greetings, "hi", lambda obj: "create" in obj.get("status", ()) and "annotations" in obj["metadata"]
        )
        assert finalizers_of(handled)
        api.patch(greetings, "hi", {"spec": {"text": "two"}})
        api.wait(CONFIG_MAPS, "hi", lambda obj: obj["data"] == {"text": "two"})
        api.delete(greetings, "hi")
        api.wait(CONFIG_MAPS, "hi-farewell")
        api.wait_gone(CONFIG_MAPS, "hi")
    finally:
        operator.kill()
        operator.wait()
        api.delete(CUSTOM_RESOURCE_DEFINITIONS, str(greetings))
