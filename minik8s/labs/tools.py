"""Runs a lab's kubectl and helm lines. A lab may come from anyone, so a line gets no shell, file or server of ours."""

import re
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from minik8s.cluster.components import ADMIN
from minik8s.cluster.home import ClusterError, Home, write_private

from .copies import check_copies

TIME_LIMIT = 120


class Tool(NamedTuple):
    verbs: list[str]
    switches: list[str]
    options: list[str]
    """Flags that take a value."""
    file_options: list[str]


TOOLS = {
    "kubectl": Tool(
        """annotate api-resources api-versions apply auth autoscale certificate cordon create delete describe drain
        events exec explain expose get label logs patch replace rollout run scale set taint top uncordon version
        wait""".split(),  # noqa: SIM905
        """-A -i --all --all-containers --all-namespaces --cascade --command --delete-emptydir-data --disable-eviction
        --dry-run --expose --force --force-conflicts --global-default --ignore-daemonsets --ignore-not-found --list
        --namespaced --no-headers --now --overwrite --prefix --previous --recursive --save-config --server-side
        --show-labels --wait""".split(),  # noqa: SIM905
        """-c -e -l -n -o -p --annotation --annotations --api-group --as --as-group --audience --class
        --cluster-ip --clusterip --clusterrole --container --containers --cpu --cpu-percent --default-backend
        --description --docker-email --docker-password --docker-server --docker-username --duration --env
        --external-name --field-selector --for --from --from-literal --grace-period --group --hard --image
        --image-pull-policy --keys --labels --limits --max --max-unavailable --memory --min --min-available --name
        --namespace --node-port --non-resource-url --output --overrides --patch --pod-selector --port
        --preemption-policy --protocol --replicas --requests --resource --resource-name --restart --revision --role
        --rule --aggregation-rule --schedule --scopes --selector --serviceaccount --session-affinity --since
        --sort-by --subresource --tail --target-port --tcp --timeout --to-revision --type --user --value
        --verb""".split(),  # noqa: SIM905
        ["-f", "--filename", "-k", "--kustomize"],
    ),
    "helm": Tool(
        ["get", "history", "install", "list", "rollback", "status", "template", "uninstall", "upgrade"],
        ["-A", "--all", "--create-namespace", "--install", "--reset-values", "--reuse-values", "--skip-crds"],
        ["-n", "-o", "--namespace", "--output", "--revision", "--set", "--set-string"],
        ["-f", "--values"],
    ),
}
_SHELL_WORDS = {"|", "||", "&&", ";", "&", ">", ">>", "<", "<<", "2>&1"}
_NODE_PATH = re.compile(r"(/\w[\w.-]*)+/?")


class Line(NamedTuple):
    words: list[str]
    paths: list[int]
    """Which of the words name files on a node."""


def arguments_of(line: str, *, with_files: bool = False) -> Line:
    """Raises ValueError for a line that could reach anything but the cluster."""
    return checked(shlex.split(line.replace("\\\n", " ")), with_files=with_files)


def checked(words: Sequence[str], *, with_files: bool) -> Line:
    if not words or not (tool := TOOLS.get(words[0])):
        raise ValueError("a command starts with kubectl or helm; for a node's shell, write `node:` and `run:`")
    line, operands, rest = Line([words[0]], []), list[int](), iter(words[1:])
    for word in rest:
        if word in _SHELL_WORDS:
            raise ValueError(f"no shell runs this line, so it cannot have {word}")
        if not word.startswith("-"):
            operands.append(len(line.words))
            line.words.append(word)
        elif not operands and not word.startswith(("-n", "--namespace")):
            raise ValueError(f"a lab may not put {word} before the verb")  # it could take the verb as its value
        elif word == "--" and words[0] == "kubectl":
            if line.words[-1] == "--prefix":  # a switch to `logs`, but `set env` would take the dashes as its value
                raise ValueError("--prefix needs a value")
            line.words.extend((word, *rest))
        elif word.partition("=")[0] in tool.switches:
            line.words.append(word)
        else:
            _add_option(tool, line, word, rest)
    subject = [line.words[index] for index in operands]
    if not subject or subject[0] not in tool.verbs or "edit-last-applied" in subject:
        raise ValueError(f"a lab may use these {words[0]} commands: {', '.join(tool.verbs)}")
    if words[0] == "helm" and subject[0] in ("install", "template", "upgrade"):
        line.paths.append(operands[-1])
    for index in line.paths:
        if not (with_files and _NODE_PATH.fullmatch(line.words[index])):
            raise ValueError(f"{line.words[index]} must be an absolute path on the node that `files:` names")
    return line


def _add_option(tool: Tool, line: Line, word: str, rest: Iterator[str]) -> None:
    flag, attached, value = word.partition("=")
    if not word.startswith("--"):
        flag, attached, value = word[:2], word[2:], word[2:].removeprefix("=")
    if flag not in (*tool.options, *tool.file_options):
        raise ValueError(f"a lab may not use the flag {flag}")
    value = value if attached else next(rest, "")
    if flag in ("-o", "--output") and "file" in value.partition("=")[0].lower():
        raise ValueError(f"{flag} {value} would read a file of this machine")
    if word.startswith("--") and attached and flag in tool.options:
        line.words.append(word)
        return
    # A command to which the flag is a switch would read such a value as a flag of its own.
    if not value or (value.startswith("-") and value != "-"):
        raise ValueError(f"{flag} needs a value that does not start with a dash")
    line.words.extend((flag, value))
    if flag in tool.file_options and value != "-":
        line.paths.append(len(line.words) - 1)


def run_tool(home: Home, server: str, line: Line, stdin: str, files: Mapping[str, bytes]) -> tuple[int, str, str]:
    """As the admin, whatever the user has done to their kubeconfig, in an empty folder but for copies of `files`."""
    if not (program := shutil.which(line.words[0])):
        raise ClusterError(f"this needs {line.words[0]}, which is not on your PATH")
    check_copies(files)
    with tempfile.TemporaryDirectory(prefix="minik8s-") as scratch:
        copies, kubeconfig = Path(scratch, "node"), Path(scratch, "kubeconfig")
        write_private(kubeconfig, admin_kubeconfig(home, server))
        for path, content in files.items():
            write_private(copies / path.lstrip("/"), content)
        words = [f"{copies}{word}" if index in line.paths else word for index, word in enumerate(line.words)]
        environment = {"HOME": scratch, "PATH": str(Path(scratch, "none")), "KUBECONFIG": str(kubeconfig)}
        try:
            done = subprocess.run(
                [Path(program).absolute(), *words[1:]],
                input=stdin.encode(),
                capture_output=True,
                env=environment,
                cwd=scratch,
                timeout=TIME_LIMIT,
            )
        except subprocess.TimeoutExpired:
            return 1, "", f"it did not end in {TIME_LIMIT} seconds"
    return done.returncode, done.stdout.decode(errors="replace"), done.stderr.decode(errors="replace")


def admin_kubeconfig(home: Home, server: str) -> bytes:
    from minik8s.cluster import pki

    admin = pki.KeyPair((home.pki / "admin.crt").read_bytes(), (home.pki / "admin.key").read_bytes())
    return pki.kubeconfig(server, (home.pki / "ca.crt").read_bytes(), ADMIN, admin)
