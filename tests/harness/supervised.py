"""A cluster as a user has it: started by `minik8s up`, in a state folder of its own."""

import contextlib
import json
import os
import subprocess
import sys

from minik8s import testing
from tests.harness.cluster import Cluster
from tests.harness.waiting import PATIENCE


class Supervised(Cluster):
    """`with Supervised(folder, "--nodes=3") as cluster` starts it. Leaving the block stops whatever runs."""

    command = (sys.executable, "-P", "-m", "minik8s.cli")

    def __init__(self, folder, *up_flags, home=None):
        self.home, self._up_flags = home or folder / "state", up_flags
        super().__init__(folder, self.home / "admin.kubeconfig", keys=self.home / "pki")

    @classmethod
    def of(cls, cluster, folder):
        """The same view of a running `minik8s.testing.Cluster`, such as the `minik8s` fixture's."""
        return cls(folder, home=cluster.home)

    @classmethod
    @contextlib.contextmanager
    def owned(cls, folder, **options):
        """One to share between tests that need neither `up` nor `down`. It ends with pytest, even if that is killed."""
        with testing.Cluster(**options) as cluster:
            yield cls.of(cluster, folder)

    def __enter__(self):
        self.minik8s("up", *self._up_flags)
        return self

    def __exit__(self, *_):
        self.minik8s("down")

    @property
    def env(self):
        return super().env | {"MINIK8S_HOME": str(self.home)}

    def popen(self, *args, env=None):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        environment = os.environ | self.env | (env or {})
        return subprocess.Popen([*self.command, *map(str, args)], env=environment, cwd=self.folder, text=True, **pipes)

    def attempt(self, *args, stdin="", env=None):
        """Runs a minik8s command, and returns the finished process whatever its exit code."""
        process = self.popen(*args, env=env)
        try:
            output = process.communicate(stdin, timeout=2 * PATIENCE)
        finally:
            process.kill()
        return subprocess.CompletedProcess(args, process.returncode, *output)

    def minik8s(self, *args, **options):
        """The output of a minik8s command that must succeed."""
        done = self.attempt(*args, **options)
        assert done.returncode == 0, f"minik8s {' '.join(map(str, args))}: {done.stderr}"
        return done.stdout.strip()

    def refusal(self, *args, **options):
        """The message of a minik8s command that must fail, and do so without a traceback."""
        done = self.attempt(*args, **options)
        assert done.returncode != 0, f"minik8s {' '.join(map(str, args))} succeeded: {done.stdout}"
        assert "Traceback" not in done.stderr, done.stderr
        return done.stderr

    def status(self):
        return json.loads(self.attempt("status", "--output=json").stdout)

    def pids(self):
        """The supervisor's, and those of the components that run."""
        status = self.status()
        pids = {"supervisor": status["supervisor"]} | {name: its["pid"] for name, its in status["components"].items()}
        return {name: pid for name, pid in pids.items() if pid}

    def log(self, name):
        return self.minik8s("logs", name)
