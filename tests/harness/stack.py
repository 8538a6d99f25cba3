"""A cluster put together from single processes, each either ours or the real one."""

import os
import signal
import socket
import subprocess
import sys

import httpx

from minik8s.cluster import pki
from tests.harness.cluster import Cluster
from tests.harness.programs import program
from tests.harness.waiting import eventually

SERVICE_RANGE, POD_RANGE = "10.96.0.0/16", "10.244.0.0/16"
_MODULES = {"controller-manager": "controllers", "kubelet": "kubelet_fake"}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Stack(Cluster):
    """Every part runs with the admin's credentials, and logs to NAME.log in the folder."""

    def __init__(self, folder):
        super().__init__(folder, folder / "kubeconfig", keys=folder)
        self.port, self.processes, self._commands = free_port(), {}, {}
        self.server = f"https://127.0.0.1:{self.port}"
        self.authority = pki.new_authority()
        serving = pki.issue(self.authority, "kube-apiserver", hosts=["127.0.0.1", "localhost", "kubelet"])
        pems = {"ca.crt": self.authority.certificate, "ca.key": self.authority.key, "sa.key": pki.new_key()}
        for name, pem in (pems | {"tls.crt": serving.certificate, "tls.key": serving.key}).items():
            (folder / name).write_bytes(pem)
        self.kubeconfig_for("admin", ["system:masters"]).rename(self.kubeconfig)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for name in list(self.processes):
            self.stop(name)

    def serving_flags(self, port):
        return [
            f"--secure-port={port}",
            "--bind-address=127.0.0.1",
            f"--tls-cert-file={self.folder}/tls.crt",
            f"--tls-private-key-file={self.folder}/tls.key",
            f"--client-ca-file={self.folder}/ca.crt",
        ]

    def start_apiserver(self, *flags, real=False):
        flags = [
            *self.serving_flags(self.port),
            f"--service-cluster-ip-range={SERVICE_RANGE}",
            "--service-account-issuer=https://kubernetes.default.svc.cluster.local",
            f"--service-account-key-file={self.folder}/sa.key",
            f"--service-account-signing-key-file={self.folder}/sa.key",
            "--enable-bootstrap-token-auth",
            *flags,
        ]
        if real:
            clients, peers = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
            urls = f"--listen-client-urls={clients}", f"--advertise-client-urls={clients}"
            self.start("etcd", [program("etcd"), f"--data-dir={self.folder}/etcd", *urls, "--listen-peer-urls", peers])
            flags += [f"--etcd-servers={clients}", "--authorization-mode=Node,RBAC", "--allow-privileged"]
            flags += ["--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none"]
            flags += ["--enable-priority-and-fairness=false"]
        else:
            flags += [f"--database={self.folder}/state.db"]
        self.start("apiserver", _command("apiserver", real, flags))
        self.wait_ready()

    def start_controller_manager(self, *flags, real=False, name="controller-manager"):
        common = [
            "--controllers=*,bootstrapsigner,tokencleaner",
            f"--root-ca-file={self.folder}/ca.crt",
            f"--service-account-private-key-file={self.folder}/sa.key",
            f"--cluster-signing-cert-file={self.folder}/ca.crt",
            f"--cluster-signing-key-file={self.folder}/ca.key",
            "--allocate-node-cidrs",
            f"--cluster-cidr={POD_RANGE}",
            f"--service-cluster-ip-range={SERVICE_RANGE}",
        ]
        if real:
            common.append("--pvclaimbinder-sync-period=1s")  # it finds some matches only by looking again
        self.start(name, _command("controller-manager", real, [*self._client_flags(real), *common, *flags]))

    def start_scheduler(self, *flags, real=False, name="scheduler"):
        self.start(name, _command("scheduler", real, [*self._client_flags(real), *flags]))

    def start_kubelet(self, *flags, name="kubelet"):
        self.start(name, _command("kubelet", False, [f"--kubeconfig={self.kubeconfig}", "--secure-port=0", *flags]))

    def _client_flags(self, real):
        unthrottled = ["--kube-api-qps=5000", "--kube-api-burst=10000"] if real else []
        return [f"--kubeconfig={self.kubeconfig}", "--secure-port=0", "--leader-elect=false", *unthrottled]

    def start(self, name, command=None):
        """Without a command, starts again what last ran under this name."""
        command = self._commands[name] = command or self._commands[name]
        with (self.folder / f"{name}.log").open("ab") as log:
            self.processes[name] = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)

    def stop(self, name, how=signal.SIGKILL):
        """Returns the exit code."""
        process = self.processes.pop(name)
        process.send_signal(how)
        return process.wait()

    def restart_apiserver(self):
        self.stop("apiserver")
        self.start("apiserver")
        self.wait_ready()

    def log(self, name):
        return (self.folder / f"{name}.log").read_text()

    def wait_ready(self):
        def ready():
            if self.processes["apiserver"].poll() is not None:
                raise ChildProcessError(self.log("apiserver")[-3000:])
            try:
                paths = ("/readyz", "/api/v1/namespaces/default")
                return all(self.api.http.get(path).is_success for path in paths)
            except httpx.TransportError:
                return False

        eventually(ready, timeout=120)


def _command(component, real, flags):
    if real:
        return [os.fspath(program(f"kube-{component}")), *flags]
    return [sys.executable, "-m", f"minik8s.{_MODULES.get(component, component)}", *flags]
