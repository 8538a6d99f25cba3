"""A running cluster, as a test sees it."""

import functools
import os
import subprocess

from minik8s.cluster import pki
from minik8s.runtime.kubeconfig import load_kubeconfig
from tests.harness.api import Api
from tests.harness.programs import PREFIX, program
from tests.harness.waiting import PATIENCE


class Cluster:
    def __init__(self, folder, kubeconfig, keys=None):
        """`keys` is the folder with ca.crt, ca.key and sa.key."""
        self.folder, self.kubeconfig, self.keys = folder, kubeconfig, keys

    @functools.cached_property
    def authority(self):
        return pki.KeyPair((self.keys / "ca.crt").read_bytes(), (self.keys / "ca.key").read_bytes())

    @functools.cached_property
    def server(self):
        return load_kubeconfig(self.kubeconfig).server

    def kubeconfig_for(self, user, groups=()):
        path = self.folder / f"{user}.kubeconfig"
        credentials = pki.issue(self.authority, user, groups=groups)
        path.write_bytes(pki.kubeconfig(self.server, self.authority.certificate, user, credentials))
        return path

    @functools.cached_property
    def api(self):
        return Api.connect(self.kubeconfig)

    @property
    def env(self):
        """An environment in which kubectl and Helm find this cluster, and nothing of the user's."""
        path = f"{PREFIX / 'bin'}{os.pathsep}{os.environ['PATH']}"
        return {"PATH": path, "HOME": str(self.folder), "KUBECONFIG": str(self.kubeconfig)}

    def run(self, name, *args, stdin="", env=None):
        """Runs kubectl or helm, and returns the finished process whatever its exit code."""
        command, env = [program(name), *map(str, args)], self.env | (env or {})
        return subprocess.run(command, input=stdin, env=env, text=True, capture_output=True, timeout=2 * PATIENCE)

    def kubectl(self, *args, **options):
        """The output of a kubectl command that must succeed."""
        done = self.run("kubectl", *args, **options)
        assert done.returncode == 0, f"kubectl {' '.join(map(str, args))}: {done.stderr}"
        return done.stdout.strip()
