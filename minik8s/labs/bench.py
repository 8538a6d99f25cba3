"""The cluster as a lab's steps and checks reach it: through the API and the simulated shells, and no other way."""

import base64
import shlex
from typing import Any

from minik8s.api.objects import Key, Object, dig, key_of, name_of
from minik8s.api.resources import PODS, Resource
from minik8s.cluster.components import KUBELET
from minik8s.cluster.home import ClusterError, Home
from minik8s.cluster.nodes import run_on_node
from minik8s.insight.reader import Reader

from .expectations import UnmetError, summary
from .format import Place, Query

MOST_PODS = 5
"""How many of a workload's pods a check looks into."""


class Bench:
    def __init__(self, home: Home, namespace: str, recorded: dict[str, Any] | None = None) -> None:
        self.home, self.namespace, self.reader = home, namespace, Reader(home)
        self.admin = self.reader.admin
        self.recorded = {} if recorded is None else recorded
        """What each query gave when the set-up ended."""

    def resource(self, type_: str) -> Resource:
        try:
            return self.reader.resource_named(type_)
        except ClusterError:
            vars(self.reader).pop("types", None)  # it may have been defined since
        try:
            return self.reader.resource_named(type_)
        except ClusterError:
            if "." not in type_:
                raise
            raise UnmetError(f"the cluster has no type {type_}") from None

    def locate(self, reference: str, namespace: str | None) -> tuple[Resource, Key]:
        type_, _, name = reference.partition("/")
        resource = self.resource(type_)
        return resource, Key((namespace or self.namespace) if resource.namespaced else "", name)

    def locate_manifest(self, manifest: Object, namespace: str | None = None) -> tuple[Resource, Key]:
        group = manifest["apiVersion"].rpartition("/")[0]
        type_ = f"{manifest['kind']}.{group}".rstrip(".")
        resource, key = self.locate(f"{type_}/{name_of(manifest)}", manifest["metadata"].get("namespace", namespace))
        return resource._replace(version=manifest["apiVersion"].rpartition("/")[2]), key

    def find(self, query: Query) -> Any:
        """An object or None; or a list, without those that are being deleted."""
        try:
            self.resource((query.object or query.objects or "").partition("/")[0])
        except UnmetError:  # a custom type that is yet to be defined
            return None if query.object else []
        if query.object:
            return _without_nulls(self.reader.find(*self.locate(query.object, query.namespace)))
        namespace = "" if query.namespace == "*" else query.namespace or self.namespace
        found = self.reader.all(self.resource(query.objects or ""), namespace, labelSelector=query.selector)
        return [_without_nulls(obj) for obj in found if "deletionTimestamp" not in obj["metadata"]]

    def get(self, query: Query) -> Any:
        if (found := self.find(query)) is None:
            namespace = self.locate(query.object or "", query.namespace)[1].namespace
            where = f" in the namespace {namespace}" if namespace else ""
            raise UnmetError(f"there is no {query.object}{where}")
        return found

    def pods(self, text: str, namespace: str | None) -> list[Object]:
        """By a name, a selector, or the TYPE/NAME of a workload."""
        if "=" not in text:
            found = self.get(Query(object=text if "/" in text else f"pod/{text}", namespace=namespace))
            if found["kind"] == PODS.kind:
                return [found]
            spec = found.get("spec", {})
            if not (labels := dig(spec, "selector", "matchLabels") or dig(spec, "template", "metadata", "labels")):
                raise ClusterError(f"{text} is neither a pod nor a workload")
            text = ",".join(f"{key}={value}" for key, value in labels.items())
        if not (pods := self.find(Query(objects="pods", selector=text, namespace=namespace))):
            raise UnmetError(f"there is no pod with the labels {text}")
        return list(pods[:MOST_PODS])

    def inspect(self, place: Place, command: list[str]) -> list[tuple[str, int, str]]:
        """Runs a command in each pod of a place, unseen. Gives the pod's name, the exit code and the output."""
        namespace = place.namespace or self.namespace
        if not place.pod:
            name = place.node or f"a client in {namespace}"
            return [(name, *self._inspect(command, namespace=namespace, labels=place.labels, node=place.node))]
        results = []
        for pod in self.pods(place.pod, namespace):
            where = {"namespace": namespace, "pod": key_of(pod).name, "container": place.container}
            results.append((name_of(pod), *self._inspect(command, summary(pod), **where)))
        return results

    def _inspect(self, command: list[str], subject: str = "", **where: Any) -> tuple[int, str]:
        reply = self.admin.request("POST", "/admin/inspect", {"command": command, **where}, KUBELET)
        if problem := reply.get("problem"):
            raise UnmetError(f"{subject}: {problem}".removeprefix(": "))
        return reply["exitCode"], reply["output"]

    def on_node(self, node: str, script: str, stdin: str = "") -> tuple[int, str]:
        return run_on_node(self.home, node, script, stdin.encode())

    def node_files(self, node: str, path: str) -> dict[str, bytes]:
        """A file or a folder and, since an overlay names its base, for a folder what lies beside it."""
        quoted = shlex.quote(path.rstrip("/"))
        script = f"""top={quoted}; [ -e "$top" ] || exit 1
            while grep -qs '[.][.]/' "$top/kustomization.yaml" || [ "${{top##*/}}" = overlays ]
            do top=${{top%/*}}; done
            find "$top" -type f | while read -r f; do echo "$f $(base64 < "$f" | tr -d '\\n')"; done"""
        code, output = self.on_node(node, script)
        if code:
            raise ClusterError(f"cannot read {path} on {node}. {output}".strip())
        entries = (line.rpartition(" ") for line in output.splitlines())
        return {name: base64.b64decode(content) for name, _, content in entries}


def _without_nulls(value: Any) -> Any:
    """To CEL, a missing field is missing, but looking into a null is a fault."""
    if isinstance(value, dict):
        return {key: _without_nulls(item) for key, item in value.items() if item is not None}
    return [_without_nulls(item) for item in value] if isinstance(value, list) else value
