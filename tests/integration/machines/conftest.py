import pytest

from minik8s.cluster.home import Home
from minik8s.cluster.nodes import run_on_node
from tests.harness.supervised import Supervised
from tests.harness.waiting import eventually


class WithNodes(Supervised):
    def attempt_on(self, node, script):
        return run_on_node(Home(self.home), node, script)

    def on(self, node, script):
        """The output of a script that must succeed."""
        code, output = self.attempt_on(node, f"set -e; {script}")
        assert code == 0, output
        return output.strip()

    def fails_on(self, node, script):
        code, output = self.attempt_on(node, script)
        assert code != 0, output
        return output

    def wait_for_node(self, name, state):
        eventually(lambda: self.kubectl("get", "node", name, "--no-headers").split()[1] == state)

    def wait_for_pod(self, name, state, namespace="kube-system"):
        eventually(lambda: state in self.kubectl("get", "pod", name, "-n", namespace, "--no-headers"))

    def wait_for_component(self, name, state):
        eventually(lambda: self.status()["components"][name]["state"] == state)


@pytest.fixture(scope="module")
def machines(tmp_path_factory):
    """One cluster for each file. Each test puts back what it breaks."""
    with WithNodes(tmp_path_factory.mktemp("machines"), "--speed=20") as cluster:
        yield cluster
