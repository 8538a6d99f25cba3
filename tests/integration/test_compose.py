"""docker-compose.yml, without a Docker engine: Compose reads the file, and each service runs as a local process."""

import json
import re
import shutil
import signal
import subprocess

import pytest

from minik8s.cluster.components import COMPONENTS
from minik8s.cluster.home import Home
from minik8s.cluster.ports import free_port
from minik8s.cluster.settings import Settings
from tests.harness.programs import ROOT, program
from tests.harness.supervised import Supervised
from tests.harness.waiting import eventually


def services_of(folder, **variables):
    command = [program("docker-compose"), "--file", folder / "docker-compose.yml", "config", "--format=json"]
    return json.loads(subprocess.check_output(command, env=variables | {"HOME": str(folder)}))["services"]


@pytest.fixture
def services(tmp_path):
    shutil.copy(ROOT / "docker-compose.yml", tmp_path)
    return services_of(tmp_path)


def test_each_component_is_confined(services):
    assert services.keys() == {"setup", *COMPONENTS}
    for name in COMPONENTS:
        service = services[name]
        assert (service["user"], service["restart"], service["read_only"]) == ("10001", "unless-stopped", True)
        assert [port["host_ip"] for port in service["ports"]] == ["127.0.0.1"]
        assert all(volume["source"].startswith((f"{name}-", "control-plane")) for volume in service["volumes"])
        for volume in service["volumes"]:  # or the image's user would not own it
            assert volume["target"] in (ROOT / "Dockerfile").read_text().split()


def test_compose_and_up_pass_the_same_flags(services, tmp_path):
    def plain(arguments):
        flags = dict(argument.split("=", 1) for argument in arguments)
        unlike = ("--bind-address", "--leader-elect-identity")
        return {name: value.removeprefix(str(tmp_path)) for name, value in flags.items() if name not in unlike}

    settings = Settings(speed=1, ports={name: services[name]["ports"][0]["target"] for name in COMPONENTS})
    for name in COMPONENTS:
        own = services[name]["command"][1 if name == "kubelet" else 3 :]  # the others are run by `obey`
        assert plain(own) == plain(settings.arguments(Home(tmp_path), name))


class Composed(Supervised):
    """Stands in for the engine. A volume is a folder, and the network is loopback with the published ports."""

    def __init__(self, folder, nodes=1):
        super().__init__(folder)
        self.home, self.kubeconfig = folder / ".minik8s", folder / ".minik8s/admin.kubeconfig"
        variables, self.processes = {"MINIK8S_NODES": str(nodes)}, {}
        for name in ("", "CONTROLLER_MANAGER_", "SCHEDULER_", "KUBELET_"):
            variables[f"MINIK8S_{name}PORT"] = str(free_port(*map(int, variables.values())))
        self.services = services_of(folder, **variables)

    def launch(self, name, words):
        """A service sees no file but those in its own mounts."""
        service, root = self.services[name], self.folder / "containers" / name
        for mount in service["volumes"]:
            source = self.folder / "volumes" / mount["source"]  # the source of a bind mount is absolute
            if not source.exists():
                source.mkdir(parents=True)
            if not (link := root / mount["target"][1:]).exists():
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(source)
        ports = {str(p["target"]): p["published"] for s in self.services.values() for p in s.get("ports", ())}

        def local(word):
            word = re.sub(r"(^|=)/", rf"\1{root}/", word).replace("0.0.0.0", "127.0.0.1")
            return re.sub(r"(port=|//)(?:apiserver:)?(\d+)$", lambda m: _address(m[1], ports[m[2]]), word)

        environment = {name: local(value) for name, value in service.get("environment", {}).items()}
        return self.popen(*map(local, words), env=environment)

    def finish(self, name, words):
        with self.launch(name, words) as process:
            complaint = process.stderr.read()
        assert process.returncode == 0, complaint
        return True

    def __enter__(self):
        self.finish("setup", self.services["setup"]["command"])
        self.processes = {name: self.launch(name, self.services[name]["command"]) for name in COMPONENTS}
        return self

    def __exit__(self, *_):
        for process in reversed(self.processes.values()):
            process.send_signal(signal.SIGTERM)
            process.communicate()


def _address(prefix, port):
    return f"//127.0.0.1:{port}" if prefix == "//" else prefix + port


@pytest.mark.usefixtures("services")
def test_the_services_form_a_cluster_that_the_commands_find(tmp_path):
    with Composed(tmp_path) as cluster:
        for name in COMPONENTS:
            check = cluster.services[name]["healthcheck"]["test"]
            assert check[:2] == ["CMD", "minik8s"]
            eventually(lambda name=name, check=check: cluster.finish(name, check[2:]))
        cluster.kubectl("create", "deployment", "web", "--image=nginx")
        cluster.kubectl("rollout", "status", "deployment/web", "--timeout=60s")
        assert "Nodes Ready: controlplane, node01\n" in cluster.minik8s("status") + "\n"
        assert "workqueue_depth" in cluster.minik8s("metrics", "controller-manager")
        cluster.minik8s("snapshot", "save", "web")
        cluster.kubectl("delete", "deployment", "web")
        assert "is stopped" in cluster.minik8s("stop", "node/node01")
        cluster.minik8s("ssh", "controlplane", "mv /etc/kubernetes/manifests/kube-{apiserver,scheduler}.yaml /tmp")
        eventually(lambda: cluster.status()["components"]["apiserver"]["state"] == "Unreachable")
        assert cluster.status()["components"]["scheduler"]["state"] == "Unreachable"
        assert "kube-apiserver" not in cluster.minik8s("ssh", "controlplane", "crictl ps")
        cluster.minik8s("snapshot", "restore", "web")
        assert cluster.status()["nodes"]["node01"] == "Ready"
        eventually(lambda: cluster.status()["components"]["scheduler"]["state"] == "Running")
        eventually(lambda: cluster.kubectl("exec", "deployment/web", "--", "hostname").startswith("web-"))
        assert "Use `docker compose stop scheduler`" in cluster.refusal("stop", "scheduler")
        assert "Use `docker compose down --volumes`" in cluster.refusal("down", "--delete")
    assert [process.returncode for process in cluster.processes.values()] == [0] * 4
    with pytest.raises(AssertionError, match="the kubelet does not answer"):
        cluster.finish(name, check[2:])
    with cluster:
        assert eventually(lambda: cluster.kubectl("get", "deployments", "-o=name")) == "deployment.apps/web"


@pytest.mark.long
@pytest.mark.usefixtures("services")
def test_labs_run_on_the_services(tmp_path):
    with Composed(tmp_path, nodes=2) as cluster:
        eventually(lambda: cluster.attempt("status").returncode == 0)
        cluster.kubectl("create", "configmap", "mine")
        for name in ("split-3-kubelet", "split-2-controllers"):
            cluster.minik8s("lab", "start", name)
            assert cluster.attempt("lab", "check").returncode == 1
            assert "Solved." in cluster.minik8s("lab", "solve")
        cluster.minik8s("lab", "stop")
        assert "mine" in cluster.kubectl("get", "configmaps")
