"""An operator that knows nothing of minik8s: discovery, watches, finalizers, status and owner references."""

import subprocess
import sys
from pathlib import Path

import pytest

from minik8s.api.objects import finalizers_of
from minik8s.api.resources import CONFIG_MAPS
from tests.harness.definitions import custom_resource


@pytest.fixture
def widgets(api):
    with custom_resource(api, subresources={"status": {}}) as resource:
        yield resource


@pytest.mark.only_on("minik8s")
def test_an_operator_runs(cluster, api, widgets):
    script = Path(__file__).with_name("greeter.py")
    command = [sys.executable, "-m", "kopf", "run", "--standalone", f"--namespace={api.namespace}", script]
    operator = subprocess.Popen(command, env=cluster.env | {"GROUP": widgets.group})
    try:
        api.create(widgets, {"metadata": {"name": "hi"}, "spec": {"text": "one"}})
        handled = api.wait(
            widgets, "hi", lambda obj: "create" in obj.get("status", ()) and "annotations" in obj["metadata"]
        )
        assert finalizers_of(handled)
        api.patch(widgets, "hi", {"spec": {"text": "two"}})
        api.wait(CONFIG_MAPS, "hi", lambda obj: obj["data"] == {"text": "two"})
        api.delete(widgets, "hi")
        api.wait(CONFIG_MAPS, "hi-farewell")
        api.wait_gone(CONFIG_MAPS, "hi")
    finally:
        operator.kill()
        operator.wait()
