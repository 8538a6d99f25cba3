"""The three kinds of cluster on which conformance tests run."""

import contextlib

from minik8s.api.conditions import is_true
from minik8s.api.resources import NODES, SERVICE_ACCOUNTS, STORAGE_CLASSES
from tests.harness.stack import Stack
from tests.harness.supervised import Supervised

# Whether the API server is the real one, and whether the controller manager and the scheduler are.
FLAVOURS = {"minik8s": (False, False), "reference": (True, True), "hybrid": (True, False)}
WORKERS = ("node01", "node02")


@contextlib.contextmanager
def whole_cluster(flavour, folder):
    """Each flavour has our kubelet, with a tainted `controlplane` and two workers."""
    if flavour == "minik8s":
        with Supervised.owned(folder) as cluster:
            yield cluster
        return
    with Stack(folder) as stack:
        stack.start_apiserver(real=True)
        stack.start_controller_manager(real=flavour == "reference")
        stack.start_scheduler(real=flavour == "reference")
        stack.start_kubelet(f"--nodes={len(WORKERS)}")
        for name in WORKERS:
            stack.api.wait(NODES, name, lambda node: is_true(node, "Ready") and not node["spec"].get("taints"))
        stack.api.wait(SERVICE_ACCOUNTS, "default")
        yield stack


@contextlib.contextmanager
def bare_server(flavour, folder):
    """An API server alone, so that nothing but the test writes to it."""
    with Stack(folder) as stack:
        stack.start_apiserver(real=flavour != "minik8s")
        stack.api.http.delete(STORAGE_CLASSES.path(name="standard"))  # the real one starts with no class
        yield stack
