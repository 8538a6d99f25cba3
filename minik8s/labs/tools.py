"""Runs a lab's kubectl and helm lines. A lab may come from anyone, so a line gets no shell, file or server of ours."""

import posixpath
import re
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from minik8s.cluster.home import ClusterError, Home, write_private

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
_REFUSED = {("kubectl", "auth", "reconcile"), ("helm", "get", "hooks")}
_SHELL_WORDS = {"|", "||", "&&", ";", "&", ">", ">>", "<", "<<", "2>&1"}
_NODE_PATH = re.compile(r"(/[\w][\w.-]*)+/?")
_LEAVES_THE_FOLDER = re.compile(r"//|@|github\.com|\\|!!|(^|[\s\"'=\[,])/|\.\./\.\./\.\./", re.IGNORECASE)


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
        if word == "--" and operands and words[0] == "kubectl":
            line.words.extend((word, *rest))
        elif not word.startswith("-"):
            operands.append(len(line.words))
            line.words.append(word)
        elif word.partition("=")[0] in tool.switches:
            line.words.append(word)
        else:
            flag, value = _option(tool, word)
            line.words.extend((flag, next(rest, "") if value is None else value))
            if flag in tool.file_options and line.words[-1] != "-":
                line.paths.append(len(line.words) - 1)
            _check_value(flag, line.words[-1])
    subject = [line.words[index] for index in operands]
    if not subject or subject[0] not in tool.verbs or (words[0], *subject[:2]) in _REFUSED:
        raise ValueError(f"a lab may use these {words[0]} commands: {', '.join(tool.verbs)}")
    if words[0] == "helm" and subject[0] in ("install", "template", "upgrade"):
        line.paths.append(operands[-1])
    for index in line.paths:
        if not (with_files and _NODE_PATH.fullmatch(line.words[index])):
            raise ValueError(f"{line.words[index]} must be an absolute path on the node that `files:` names")
    return line


def _option(tool: Tool, word: str) -> tuple[str, str | None]:
    flag, equals, value = word.partition("=")
    if not word.startswith("--"):
        flag, equals, value = word[:2], word[2:], word[2:].removeprefix("=")
    if flag not in (*tool.options, *tool.file_options):
        raise ValueError(f"a lab may not use the flag {flag}")
    return flag, value if equals else None


def _check_value(flag: str, value: str) -> None:
    if flag in ("-o", "--output") and "file" in value.partition("=")[0].lower():
        raise ValueError(f"{flag} {value} would read a file of this machine")
    # Where a command takes the flag as a switch, it would read the value as a flag of its own.
    if value.startswith("-") and value != "-":
        raise ValueError(f"the value of {flag} cannot start with a dash")


def run_tool(home: Home, server: str, line: Line, stdin: str, files: Mapping[str, bytes]) -> tuple[int, str, str]:
    """As the admin, whatever the user has done to their kubeconfig, in an empty folder but for copies of `files`."""
    if not (program := shutil.which(line.words[0])):
        raise ClusterError(f"this needs {line.words[0]}, which is not on your PATH")
    with tempfile.TemporaryDirectory(prefix="minik8s-") as scratch:
        copies, kubeconfig = Path(scratch, "node"), Path(scratch, "kubeconfig")
        write_private(kubeconfig, admin_kubeconfig(home, server))
        for path, content in files.items():
            _check_copy(path, content)
            write_private(copies / posixpath.normpath(path).lstrip("/"), content)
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


def _check_copy(path: str, content: bytes) -> None:
    """Kustomize fetches the addresses that its files name, and Helm those in a schema."""
    name = posixpath.basename(path).lower()
    if name == "values.schema.json" or name.endswith(".tgz") or not _NODE_PATH.fullmatch(path.replace("/.", "/_")):
        raise ClusterError(f"a lab cannot hand {path} to a program of this machine")
    if name.startswith("kustomization") and (found := _LEAVES_THE_FOLDER.search(content.decode(errors="replace"))):
        raise ClusterError(f"{path} has `{found[0].strip()}`, and a lab's kustomization may name only files beside it")


def admin_kubeconfig(home: Home, server: str) -> bytes:
    from minik8s.cluster import pki

    admin = pki.KeyPair((home.pki / "admin.crt").read_bytes(), (home.pki / "admin.key").read_bytes())
    return pki.kubeconfig(server, (home.pki / "ca.crt").read_bytes(), "kubernetes-admin", admin)
