"""Fixtures and options for all tests.

A test that takes `cluster`, `api` or `kubectl` runs on a whole cluster of each flavour in `--clusters`.
One that takes `server` or `bare` runs on an API server alone. Both are shared, so a test keeps to its
own namespace and removes whatever else it makes. A test that needs more takes `stack`, and starts its own.
"""

import contextlib
import functools
import os
import random

import pytest
from hypothesis import settings

from minik8s.api.objects import random_suffix
from minik8s.api.resources import NAMESPACES, SERVICE_ACCOUNTS
from tests.harness.flavours import FLAVOURS, bare_server, whole_cluster
from tests.harness.mutations import sample
from tests.harness.programs import HAS_REFERENCE
from tests.harness.stack import Stack

settings.register_profile("quick", derandomize=True, deadline=None, database=None, max_examples=100)
settings.register_profile("all", settings.get_profile("quick"), max_examples=1000)


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true", help="run the long suites whole")
    parser.addoption("--clusters", default="minik8s,reference", help=f"some of {','.join(FLAVOURS)}")


def pytest_configure(config):
    os.environ.pop("PYTEST_ADDOPTS", None)  # some tests run a pytest of their own, and read its output
    chosen = settings.get_profile("all" if config.getoption("--all") else "quick")
    settings.register_profile("chosen", chosen, derandomize=not config.getoption("--hypothesis-seed"))
    settings.load_profile("chosen")


def pytest_generate_tests(metafunc):
    if "flavour" in metafunc.fixturenames:
        flavours = metafunc.config.getoption("--clusters").split(",")
        if only := metafunc.definition.get_closest_marker("only_on"):
            flavours = [flavour for flavour in flavours if flavour in only.args]
        metafunc.parametrize("flavour", [f for f in flavours if HAS_REFERENCE or f == "minik8s"])


def pytest_collection_modifyitems(config, items):
    if config.getoption("--all"):
        return
    left_out, cases = {item for item in items if item.get_closest_marker("long")}, {}
    for item in items:
        if marker := item.get_closest_marker("sampled"):
            cases.setdefault((item.nodeid.partition("[")[0], marker.args[0]), []).append(item)
    for (name, size), group in cases.items():
        left_out.update(random.Random(name).sample(group, max(len(group) - size, 0)))
    config.hook.pytest_deselected(items=list(left_out))
    items[:] = [item for item in items if item not in left_out]


@pytest.fixture(scope="session")
def shared(tmp_path_factory):
    """Starts a cluster when a test first asks for it, and keeps it for the session."""
    with contextlib.ExitStack() as running:

        @functools.cache
        def start(kind, flavour):
            if flavour != "minik8s" and not HAS_REFERENCE:
                pytest.skip("the real control plane runs on Linux alone")
            return running.enter_context(kind(flavour, tmp_path_factory.mktemp(flavour)))

        yield start


@pytest.fixture
def cluster(shared, flavour):
    return shared(whole_cluster, flavour)


@pytest.fixture
def api(cluster):
    """A client in a new namespace of the whole cluster."""
    api = _in_new_namespace(cluster.api)
    api.wait(SERVICE_ACCOUNTS, "default")
    yield api
    api.http.delete(NAMESPACES.path(name=api.namespace))


@pytest.fixture
def kubectl(cluster, api):
    return functools.partial(cluster.kubectl, f"--namespace={api.namespace}")


@pytest.fixture
def server(shared, flavour):
    return shared(bare_server, flavour)


@pytest.fixture
def bare(server):
    """A client in a new namespace of the API server that has no controllers."""
    return _with_service_account(_in_new_namespace(server.api))


@pytest.fixture
def pair(shared):
    """Clients for our API server and the real one, in new namespaces of one name: to compare their answers."""
    name = f"test-{random_suffix(8)}"
    servers = [shared(bare_server, flavour) for flavour in ("minik8s", "reference")]
    return [_with_service_account(_in_new_namespace(server.api, name)) for server in servers]


@pytest.fixture
def sampler(request):
    """`sampler(cases, size)` gives a seeded sample of the cases or, with --all, every one."""
    whole = request.config.getoption("--all")
    return lambda cases, size: sample(cases, None if whole else size, request.node.name)


@pytest.fixture
def stack(tmp_path):
    with Stack(tmp_path) as stack:
        yield stack


def _in_new_namespace(api, name=None):
    name = name or f"test-{random_suffix(8)}"
    api.create(NAMESPACES, {"metadata": {"name": name}})
    return api.within(name)


def _with_service_account(api):
    api.create(SERVICE_ACCOUNTS, {"metadata": {"name": "default"}})
    return api
