import os

import pytest

from minik8s.cluster.home import Home
from tests.harness.programs import program
from tests.harness.supervised import Supervised

SPEED = 20


@pytest.fixture(scope="session")
def classroom(tmp_path_factory):
    """One cluster for all labs, with the real kubectl and helm on the PATH."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", str(program("kubectl").parent), prepend=os.pathsep)
        patch.delenv("MINIK8S_LABS", raising=False)
        with Supervised(tmp_path_factory.mktemp("labs"), f"--speed={SPEED}") as cluster:
            yield cluster


@pytest.fixture
def home(classroom):
    return Home(classroom.home)
