"""Carries out the steps of a set-up or an answer, and writes them as a student would type them."""

import json
import re
import shlex
import time
from collections.abc import Sequence
from typing import assert_never

from minik8s.api.errors import ApiError
from minik8s.api.objects import Object
from minik8s.cluster.home import ClusterError

from .bench import Bench
from .expectations import UnmetError
from .fields import manifests_in
from .format import Apply, Delete, NodeScript, Patch, Place, PodScript, Step, ToolLine, Wait
from .grading import wait_for
from .tools import arguments_of, checked, run_tool

_SAVED = re.compile(r"\$\{([A-Z][A-Z0-9_]*)\}")
_CATCH_UP_SECONDS = 10


class Performer:
    """With `as_student`, manifests go through kubectl. Without, a set-up needs no program but this one."""

    def __init__(self, bench: Bench, *, as_student: bool) -> None:
        self._bench, self._as_student = bench, as_student
        self._saved: dict[str, str] = {}

    def perform(self, steps: Sequence[Step], field: str) -> None:
        for index, step in enumerate(steps):
            try:
                self._perform(step)
            except (ApiError, ClusterError, UnmetError, ValueError) as error:
                raise ClusterError(f"{field}[{index}] failed: {error}") from error

    def _perform(self, step: Step) -> None:
        bench = self._bench
        match step:
            case Apply() | Patch() | Delete() if self._as_student:
                self._run_tool(_as_line(step, bench.namespace))
            case Apply():
                for manifest in manifests_in(self._filled(step.apply)):
                    self._apply(manifest)
            case Patch():
                resource, key = bench.locate(step.patch, step.namespace)
                self._patch(resource.path(*key), step.changes)
            case Delete():
                resource, key = bench.locate(step.delete, step.namespace)
                bench.admin.request("DELETE", resource.path(*key))
            case ToolLine():
                self._run_tool(step)
            case NodeScript():
                stdin = self._run_tool(ToolLine(command=step.input)) if step.input else ""
                self._finish(step, *bench.on_node(step.node, f"set -e\n{self._filled(step.run)}", stdin))
            case PodScript():
                place = Place(pod=step.pod, container=step.container, namespace=step.namespace)
                for name, code, output in bench.inspect(place, ["sh", "-c", self._filled(step.run)]):
                    if code:
                        raise ClusterError(f"exit code {code} in {name}: {output.strip()}")
            case Wait():
                wait_for(bench, step.wait)
            case _:
                assert_never(step)

    def _apply(self, manifest: Object) -> None:
        deadline = time.monotonic() + _CATCH_UP_SECONDS
        while True:
            try:
                resource, key = self._bench.locate_manifest(manifest)
                self._bench.admin.request("POST", resource.path(key.namespace), manifest)
            except (ApiError, UnmetError) as error:
                if isinstance(error, ApiError) and error.code == 409:
                    return self._patch(resource.path(*key), manifest)
                if not _will_pass(error) or time.monotonic() > deadline:
                    raise
                time.sleep(0.02)
            else:
                return None

    def _patch(self, path: str, changes: Object) -> None:
        try:
            self._bench.admin.request("PATCH", path, changes)
        except ApiError as error:
            if error.code != 415:
                raise
            self._bench.admin.text("PATCH", path, changes, patch_type="merge")  # a custom resource

    def _run_tool(self, step: ToolLine) -> str:
        bench, with_files = self._bench, bool(step.files)
        words = arguments_of(step.command, with_files=with_files).words
        line, files = checked([self._filled(word) for word in words], with_files=with_files), dict[str, bytes]()
        for index in line.paths:
            files |= bench.node_files(step.files or "", line.words[index])
        code, output, errors = run_tool(bench.home, bench.reader.settings.server, line, self._filled(step.stdin), files)
        self._finish(step, code, errors + output if code else output)
        return output

    def _finish(self, step: ToolLine | NodeScript, code: int, output: str) -> None:
        if code and not step.may_fail:
            raise ClusterError(f"exit code {code}: {output.strip()}")
        if step.save:
            self._saved[step.save] = output.rstrip("\n")

    def _filled(self, text: str) -> str:
        return _SAVED.sub(lambda match: self._saved.get(match[1], match[0]), text)


def _will_pass(error: Exception) -> bool:
    """Whether a controller has yet to catch up with an earlier manifest: a namespace, a quota or a definition."""
    signs = ("error looking up service account", "status unknown for quota", "the cluster has no type")
    return any(sign in str(error) for sign in signs)


def _as_line(step: Apply | Patch | Delete, namespace: str) -> ToolLine:
    match step:
        case Apply():
            elsewhere = any("namespace" in manifest["metadata"] for manifest in manifests_in(step.apply))
            kubectl = "kubectl" if elsewhere else f"kubectl -n {namespace}"
            return ToolLine(command=f"{kubectl} apply -f -", stdin=step.apply)
        case Patch():
            changes = shlex.quote(json.dumps(step.changes))
            return ToolLine(command=f"kubectl -n {step.namespace or namespace} patch {step.patch} -p {changes}")
    return ToolLine(command=f"kubectl -n {step.namespace or namespace} delete {step.delete}")


def as_typed(steps: Sequence[Step], namespace: str) -> str:
    """A script for the user's own shell."""
    saved = {name for step in steps if (name := getattr(step, "save", None))}

    def quoted(script: str) -> str:
        return _SAVED.sub(lambda m: f"'\"{m[0]}\"'" if m[1] in saved else m[0], shlex.quote(script))

    def typed(step: Step) -> str:
        match step:
            case Apply() | Patch() | Delete():
                return typed(_as_line(step, namespace))
            case ToolLine() if step.files:
                return f"# at the prompt of `minik8s ssh {step.files}`:\n{step.command}"
            case ToolLine() if step.stdin:
                mark = "EOF" if saved & set(_SAVED.findall(step.stdin)) else "'EOF'"
                return f"{step.command} <<{mark}\n{step.stdin.rstrip()}\nEOF"
            case ToolLine():
                return step.command
            case NodeScript():
                ssh = f"minik8s ssh {step.node} -- {quoted(step.run)}"
                return f"{step.input} | {ssh}" if step.input else ssh
            case PodScript():
                target = f"{step.pod} -c {step.container}" if step.container else step.pod
                return f"kubectl -n {step.namespace or namespace} exec {target} -- sh -c {quoted(step.run)}"
        return "# wait for that to take effect"

    lines = (f"{name}=$({typed(step)})" if (name := getattr(step, "save", None)) else typed(step) for step in steps)
    return "\n".join(lines)
