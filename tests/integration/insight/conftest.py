import pytest

from minik8s.api.objects import random_suffix
from minik8s.api.resources import NAMESPACES, SERVICE_ACCOUNTS
from minik8s.cluster.home import Home
from tests.harness.supervised import Supervised


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with Supervised(tmp_path_factory.mktemp("insight"), "--speed=20") as cluster:
        yield cluster


@pytest.fixture
def home(running):
    return Home(running.home)


@pytest.fixture
def api(running):
    name = f"test-{random_suffix(8)}"
    running.api.create(NAMESPACES, {"metadata": {"name": name}})
    api = running.api.within(name)
    api.wait(SERVICE_ACCOUNTS, "default")
    yield api
    api.http.delete(NAMESPACES.path(name=name))
