"""A running cluster, as a test sees it."""

import functools
import os
import subprocess

from tests.harness.api import Api
from tests.harness.programs import PREFIX, program
from tests.harness.waiting import PATIENCE


class Cluster:
    def __init__(self, folder, kubeconfig):
        self.folder, self.kubeconfig = folder, kubeconfig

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
