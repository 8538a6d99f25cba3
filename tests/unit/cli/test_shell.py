import os
import shutil
import subprocess

import pytest

from minik8s.cli.shell import prepare
from minik8s.cluster.home import Home


@pytest.mark.parametrize("shell", list(filter(None, map(shutil.which, ["bash", "zsh", "fish", "dash"]))))
@pytest.mark.parametrize("mode", [["-i"], []], ids=["interactive", "script"])
def test_the_users_start_up_files_cannot_aim_kubectl_elsewhere(tmp_path, shell, mode):
    home, theirs = Home(tmp_path / "it's a home"), "export KUBECONFIG=/production\nexport THEIRS=read\n"
    (tmp_path / ".config/fish").mkdir(parents=True)
    for name in (".bashrc", ".zshrc", ".shrc", ".config/fish/config.fish"):
        (tmp_path / name).write_text(theirs)
    (tmp_path / "kubectl").write_text('#!/bin/sh\necho "$1 on $KUBECONFIG, $THEIRS."\n')
    (tmp_path / "kubectl").chmod(0o700)
    base = {"HOME": str(tmp_path), "ENV": str(tmp_path / ".shrc"), "PATH": f"{tmp_path}:{os.defpath}"}
    command, environment = prepare(home, shell, base)
    options = {"text": True, "capture_output": True, "start_new_session": True}
    output = subprocess.run([*command, *mode], input="k get\n", env=environment, **options).stdout
    assert f"get on {home.kubeconfig}, {'read.' if mode else ''}" in output
