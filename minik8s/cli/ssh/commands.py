"""Turns a command that was typed on a node into one for the host, which names copies of the node's files."""

import os
import shlex
import shutil
from collections import deque
from collections.abc import Iterator

from minik8s.cluster.home import ClusterError

from ..lifecycle import NO_KUBECTL
from .copies import Copies
from .typed import EDITORS

_FILE_FLAGS = (
    *("-f", "--filename", "--from-file", "--from-env-file", "--patch-file", "--cert", "--key", "--custom"),
    *("--client-certificate", "--client-key", "--certificate-authority", "--values", "--set-file", "--destination"),
)
_FILE_FORMATS = ("jsonpath-file=", "go-template-file=", "custom-columns-file=")
_OFF_THE_NODE = (
    *("--server", "--kube-apiserver", "--post-renderer"),
    *("--enable-helm", "--enable-alpha-plugins", "--load-restrictor"),
)
_OWN_KUBECONFIGS = ("/etc/kubernetes/admin.conf", "/etc/kubernetes/super-admin.conf", "/root/.kube/config")
_WITH_VALUE = (*_FILE_FLAGS, "-k", "--kustomize", "--kubeconfig", "-n", "--namespace", "-c", "--container", "-o")


def for_host(argv: list[str], copies: Copies) -> list[str]:
    name, *arguments = argv
    if name in EDITORS:
        return [*_editor(name), *(word if word[:1] in ("-", "+") else str(copies.of(word)) for word in arguments)]
    if not (program := shutil.which(name)):
        raise ClusterError(NO_KUBECTL if name == "kubectl" else f"{name} is not on your PATH")
    return [os.path.abspath(program), *_with_copies(name, deque(arguments), copies)]  # noqa: PTH100


def _editor(typed: str) -> list[str]:
    chosen = (shlex.split(os.environ.get(name, "")) for name in ("VISUAL", "EDITOR"))
    for command in (*chosen, *([name] for name in (typed, *EDITORS))):
        if command and shutil.which(command[0]):
            return command
    raise ClusterError("you have no editor on your PATH. Set EDITOR before `minik8s ssh`")


def _with_copies(name: str, words: deque[str], copies: Copies) -> Iterator[str]:
    operands: list[str] = []
    while words and words[0] != "--":
        word = words.popleft()
        flag, equals, value = word.partition("=")
        if word[:2] in ("-f", "-k") and len(flag) > 2 and "logs" not in operands:
            flag, equals, value = word[:2], "=", word[2:]
        if name == "kubectl" and word.startswith("-s"):  # to helm it is --show-only
            flag = "--server"
        if flag in _OFF_THE_NODE:
            raise ClusterError(f"{flag} cannot be used on a node")
        if flag in _WITH_VALUE and (equals or words) and not (flag == "-f" and "logs" in operands):
            yield from _flag(flag, value if equals else words.popleft(), copies)
        elif word.startswith("-"):
            yield word
        else:
            yield _operand(name, operands, word, copies)
            operands.append(word)
    if operands == ["kustomize"]:
        copies.of_kustomization(".")
    yield from words


def _flag(flag: str, value: str, copies: Copies) -> list[str]:
    if flag == "--kubeconfig":
        if value not in _OWN_KUBECONFIGS:
            raise ClusterError("on a node, only this cluster's own kubeconfig can be used. Choose a --context in it")
        return []
    if flag in ("-k", "--kustomize"):
        return [flag, str(copies.of_kustomization(value))]
    if (flag in _FILE_FLAGS or value.startswith(_FILE_FORMATS)) and value != "-" and "://" not in value:
        pairs = (item.rpartition("=") for item in value.split(","))
        return [flag, ",".join(f"{key}{equals}{copies.of(path)}" for key, equals, path in pairs)]
    return [flag, value]


def _operand(name: str, before: list[str], word: str, copies: Copies) -> str:
    if name == "kubectl" and before == ["kustomize"]:
        return str(copies.of_kustomization(word))
    if name == "kubectl" and before[:1] == ["cp"] and ":" not in word:
        return str(copies.of(word))
    if name == "helm" and before and ":" not in word:
        is_chart = (copy := copies.of(word)).is_file() or (copy / "Chart.yaml").exists()
        return str(copy) if word.startswith(("/", ".")) or (is_chart and "/" in word) else word
    return word
