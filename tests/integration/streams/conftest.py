"""One fast cluster for all tests of logs, exec, port-forward and metrics."""

import contextlib
import subprocess

import pytest

from minik8s.api.pods import is_ready
from minik8s.api.resources import PODS
from tests.harness.programs import program
from tests.harness.supervised import Supervised


@pytest.fixture(scope="package")
def cluster(tmp_path_factory):
    with Supervised(tmp_path_factory.mktemp("streams"), "--speed=20") as cluster:
        yield cluster
        for component in ("apiserver", "kubelet"):
            assert "Traceback" not in (log := cluster.log(component)), log


@pytest.fixture
def attempt(cluster, api):
    """Runs kubectl, and returns the finished process whatever its exit code."""
    return lambda *args, **options: cluster.run("kubectl", f"--namespace={api.namespace}", *args, **options)


@pytest.fixture
def spawn(cluster, api):
    """Starts kubectl, and ends it with the test."""
    with contextlib.ExitStack() as running:

        def start(*args, env=None, **options):
            pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
            command = [program("kubectl"), f"--namespace={api.namespace}", *args]
            process = subprocess.Popen(command, env=cluster.env | (env or {}), **(pipes | options))
            running.enter_context(process)
            running.callback(process.kill)
            return process

        yield start


@pytest.fixture
def run_pod(api):
    def run(name, script="sleep 1000000", image="busybox", until=is_ready, spec=None, **fields):
        container = {"name": "main", "image": image, **({"command": ["sh", "-c", script]} if script else {}), **fields}
        metadata = {"name": name, "labels": {"app": name, "tier": "test"}}
        api.create(PODS, {"metadata": metadata, "spec": {"containers": [container], **(spec or {})}})
        return api.wait(PODS, name, until)

    return run


@pytest.fixture(params=["websocket", "spdy"])
def protocol(request):
    """An environment in which kubectl uses that protocol. Most programs built on client-go still use SPDY."""
    names = "KUBECTL_REMOTE_COMMAND_WEBSOCKETS", "KUBECTL_PORT_FORWARD_WEBSOCKETS"
    return dict.fromkeys(names, str(request.param == "websocket").lower())
