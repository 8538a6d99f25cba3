"""`shell`: the user's own shell, pointed at this cluster.

Their start-up files often set KUBECONFIG, which would aim the sandbox's commands at a real cluster.
So ours run after theirs.
"""

import os
import shutil
import sys
from collections.abc import Mapping
from pathlib import Path
from shlex import quote
from typing import NoReturn

from minik8s.cluster.home import ClusterError, Home, write_private

from .lifecycle import NO_KUBECTL
from .status import observe_running


def open_shell(home: Home) -> NoReturn:
    observe_running(home)
    if not shutil.which("kubectl"):
        print(f"note: {NO_KUBECTL}", file=sys.stderr)
    command, environment = prepare(home, os.environ.get("SHELL") or "/bin/sh", os.environ)
    print(
        "In this shell kubectl, or k, uses minik8s, and ssh reaches its nodes. Leave it with `exit`.",
        file=sys.stderr,
        flush=True,
    )
    try:
        os.execvpe(command[0], command, environment)
    except OSError as error:
        raise ClusterError(f"cannot run your shell {command[0]}: {error.strerror}. Check $SHELL.") from error


def prepare(home: Home, shell: str, inherited: Mapping[str, str]) -> tuple[list[str], dict[str, str]]:
    """Writes the start-up files, and returns the command and its environment."""
    folder = home.run / "shell"
    # As programs they also work in scripts, in `watch`, and in shells that we know nothing of.
    own = f"{quote(sys.executable)} -P -m minik8s.cli"
    ssh = _SSH.format(minik8s=own, theirs=quote(shutil.which("ssh", path=os.defpath) or "/usr/bin/ssh"))
    for name, script in {"k": 'exec kubectl "$@"', "minik8s": f'exec {own} "$@"', "ssh": ssh}.items():
        write_private(folder / "bin" / name, f"#!/bin/sh\n{script}\n".encode())
        (folder / "bin" / name).chmod(0o700)
    variables = {"KUBECONFIG": str(home.kubeconfig), "MINIK8S_HOME": str(home.root)}
    environment = {**inherited, **variables, "PATH": f"{folder / 'bin'}:{inherited.get('PATH', os.defpath)}"}
    ours = "".join(f"export {name}={quote(value)}\n" for name, value in variables.items()) + "alias k=kubectl\n"
    prompt = f'PATH={quote(str(folder / "bin"))}:"$PATH"\nPS1="(minik8s) $PS1"\n'

    def start_up_file(name: str, theirs: str, then: str) -> str:
        write_private(folder / name, f"[ -f {theirs} ] && . {theirs}\n{then}".encode())
        return str(folder / name)

    match Path(shell).name:
        case "bash":
            return [shell, "--rcfile", start_up_file("bashrc", "~/.bashrc", ours + prompt + _BASH_TAB)], environment
        case "zsh":
            write_private(folder / ".zshenv", _ZSHENV.format(folder=quote(str(folder)), ours=ours).encode())
            write_private(folder / ".zshrc", (_ZSHRC + ours + prompt + _ZSH_TAB).encode())
            theirs = inherited.get("ZDOTDIR") or inherited.get("HOME", "")
            return [shell], environment | {"ZDOTDIR": str(folder), "MINIK8S_ZDOTDIR": theirs}
        case "fish":
            return [shell, "--init-command", ours], environment
        case _:
            return [shell], environment | {"ENV": start_up_file("shrc", quote(inherited.get("ENV", "")), ours + prompt)}


# Other hosts are still the real ssh's, which git needs too.
_SSH = """\
case "${{1#*@}}" in
  *.*) ;;
  controlplane | node[0-9][0-9]*) exec {minik8s} ssh "$@" ;;
esac
exec {theirs} "$@"\
"""

_BASH_TAB = """\
if type _get_comp_words_by_ref kubectl >/dev/null 2>&1; then
  eval "$(kubectl completion bash)" && complete -o default -F __start_kubectl k
fi
"""
_ZSH_TAB = "(( $+functions[compdef] && $+commands[kubectl] )) && source <(kubectl completion zsh)\ntrue\n"

# zsh finds its start-up files through ZDOTDIR, which the user's own .zshenv may move.
_ZSHENV = """\
ZDOTDIR=$MINIK8S_ZDOTDIR
[ -f "$ZDOTDIR/.zshenv" ] && . "$ZDOTDIR/.zshenv"
MINIK8S_ZDOTDIR=$ZDOTDIR ZDOTDIR={folder}
{ours}"""
_ZSHRC = """\
ZDOTDIR=$MINIK8S_ZDOTDIR
[ -f "$ZDOTDIR/.zshrc" ] && . "$ZDOTDIR/.zshrc"
"""
