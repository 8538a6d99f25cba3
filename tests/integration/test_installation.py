"""Set-up as a new user does it. The long tests download the dependencies."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.harness.programs import ROOT
from tests.harness.supervised import Supervised


def run(*command, **options):
    done = subprocess.run(command, text=True, capture_output=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def clone(tmp_path):
    """The last commit, so a file that was never added is missed here as it would be by a user."""
    run("git", "clone", "--quiet", ROOT, tmp_path / "clone")
    return tmp_path / "clone"


def test_too_old_a_python_is_explained(tmp_path):
    for name in ("Makefile", "pyproject.toml"):
        shutil.copy(ROOT / name, tmp_path)
    (tmp_path / "old").write_text('#!/bin/sh\n[ "$1" = --version ] && echo Python 3.9.6\n')
    (tmp_path / "old").chmod(0o700)
    done = subprocess.run(["make", "run", "PYTHON=./old"], cwd=tmp_path, text=True, capture_output=True)
    assert done.returncode != 0
    assert "minik8s needs Python 3.11 or newer, but found: Python 3.9.6" in done.stderr
    assert not (tmp_path / ".venv").exists()


@pytest.mark.long
@pytest.mark.timeout(600)
def test_make_run_in_a_fresh_clone_needs_no_kubectl(tmp_path, clone):
    environment = os.environ | {"MINIK8S_HOME": str(tmp_path / "state"), "PATH": os.defpath}
    try:
        assert "3. Heal" in run("make", "run", f"PYTHON={sys.executable}", cwd=clone, env=environment)
    finally:
        run("make", "down", cwd=clone, env=environment)


@pytest.mark.long
@pytest.mark.timeout(600)
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_it_runs_when_installed_outside_the_checkout(tmp_path, clone, source):
    requirement = f"git+file://{clone}"
    if source == "wheel":
        run(sys.executable, "-m", "build", "--outdir", tmp_path / "dist", clone)
        (requirement,) = (tmp_path / "dist").glob("*.whl")
    run(sys.executable, "-m", "venv", tmp_path / "venv")
    run(tmp_path / "venv/bin/pip", "install", "--quiet", requirement, "pytest")
    shutil.rmtree(clone)
    cluster = Supervised(tmp_path)
    cluster.command = (tmp_path / "venv/bin/minik8s",)
    with cluster:
        assert "3. Heal" in cluster.minik8s("demo")
        assert "replicas" in cluster.kubectl("explain", "deployment.spec")
    (tmp_path / "test_it.py").write_text("def test_it(minik8s):\n    assert minik8s.kubeconfig.exists()\n")
    assert "1 passed" in run(tmp_path / "venv/bin/pytest", "test_it.py", cwd=tmp_path)  # by the entry point
    assert not list((tmp_path / "venv").glob("lib/*/site-packages/controllers"))
