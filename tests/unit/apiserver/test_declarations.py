"""Defaults are declared by importing their module, so one that nothing imports would be lost without a word."""

import subprocess
import sys

from tests.harness.programs import ROOT


def test_the_server_imports_every_module_of_kinds():
    script = "import sys, minik8s.apiserver.main; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    paths = (path.relative_to(ROOT).with_suffix("") for path in (ROOT / "apiserver/kinds").rglob("[!_]*.py"))
    assert {".".join(["minik8s", *path.parts]) for path in paths} - set(loaded) == set()
