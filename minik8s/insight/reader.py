"""Reads a cluster's objects, and finds them by the names that kubectl takes."""

from difflib import get_close_matches
from functools import cached_property
from typing import NamedTuple
from urllib.parse import urlencode

from minik8s.api.errors import ApiError
from minik8s.api.objects import Key, Object, key_of, namespace_of
from minik8s.api.resources import AGGREGATED_DISCOVERY, EVENTS, NODES, PODS, Resource
from minik8s.cluster.admin import Admin
from minik8s.cluster.home import ClusterError, Home
from minik8s.cluster.settings import Settings


class Target(NamedTuple):
    resource: Resource
    key: Key

    def __str__(self) -> str:
        return f"{self.resource.kind} {self.key.name}"


class Reader:
    def __init__(self, home: Home) -> None:
        self.home, self.settings = home, Settings.load(home).in_force(home)
        self.admin = Admin(home, self.settings)

    def get(self, path: str, **query: object) -> Object:
        reply: Object = self.admin.request("GET", f"{path}?{urlencode(query, doseq=True)}")
        return reply

    def find(self, resource: Resource, key: Key) -> Object | None:
        try:
            return self.get(resource.path(*key))
        except ApiError as error:
            if error.code != 404:
                raise
            return None

    def require(self, target: Target) -> Object:
        if obj := self.find(*target):
            return obj
        raise self.not_found(target)

    def not_found(self, target: Target) -> ClusterError:
        """Says where the object is, or what it may be called."""
        keys, (namespace, name) = [key_of(obj) for obj in self.all(target.resource)], target.key
        problem = f'there is no {target.resource.kind} "{name}"' + (
            f" in the namespace {namespace}" if namespace else ""
        )
        if elsewhere := [key.namespace for key in keys if key.name == name]:
            return ClusterError(f"{problem}. There is one in {elsewhere[0]}: add `-n {elsewhere[0]}`.")
        names = [key.name for key in keys if key.namespace == namespace]
        similar = [other for other in names if other.startswith(name)][:3] or get_close_matches(name, names)
        return ClusterError(f"{problem}." + (f" Did you mean {' or '.join(similar)}?" if similar else ""))

    def all(self, resource: Resource, namespace: str = "", **query: str) -> list[Object]:
        header = {"apiVersion": resource.api_version, "kind": resource.kind}
        return [header | item for item in self.get(resource.path(namespace), **query)["items"] or ()]

    def events(self, obj: Object) -> list[Object]:
        """The oldest first. A kubelet gives its node's name in place of the UID."""
        about = f"uid={obj['metadata'].get('uid', 'none')}"
        if obj.get("kind") == NODES.kind:
            about = f"kind=Node,involvedObject.name={key_of(obj).name}"
        events = self.all(EVENTS, namespace_of(obj), fieldSelector=f"involvedObject.{about}")
        return sorted(events, key=lambda event: int(event["metadata"]["resourceVersion"]))

    def log(self, pod: Key, container: str, lines: int, previous: bool = False) -> str:
        query = {"container": container, "tailLines": lines, "previous": str(previous).lower(), "limitBytes": 1 << 20}
        return self.admin.text("GET", f"{PODS.path(*pod, 'log')}?{urlencode(query)}")

    @cached_property
    def types(self) -> dict[Resource, list[str]]:
        """Each resource in its preferred version, with all that it may be called."""
        found: dict[tuple[str, str], tuple[Resource, list[str]]] = {}
        for root in ("/api", "/apis"):
            for group in self.admin.request("GET", root, accept=AGGREGATED_DISCOVERY)["items"]:
                group_name = group["metadata"].get("name", "")
                for version in group["versions"]:
                    for entry in version.get("resources", ()):
                        plural, kind = entry["resource"], entry["responseKind"]["kind"]
                        resource = Resource(group_name, version["version"], plural, kind, entry["scope"] != "Cluster")
                        names = [kind.lower(), plural, entry["singularResource"], *entry.get("shortNames", ())]
                        if "list" in entry["verbs"]:
                            found.setdefault((group_name, plural), (resource, names))
        return dict(found.values())

    def resource_named(self, text: str) -> Resource:
        """Takes `deploy`, `Deployment`, `deployments.apps` or `deployments.v1.apps`."""
        name, _, group = text.lower().partition(".")
        for resource, names in self.types.items():
            if name in names and group in ("", resource.group, f"{resource.version}.{resource.group}"):
                return resource
        similar = get_close_matches(name, [other for names in self.types.values() for other in names], 1)
        advice = f"Did you mean {similar[0]}?" if similar and not group else "`kubectl api-resources` lists them."
        raise ClusterError(f'the cluster has no resource type "{text}". {advice}')

    def owner_type(self, reference: Object) -> Resource | None:
        wanted = reference["apiVersion"].rpartition("/")[0], reference["kind"]
        return next((resource for resource in self.types if (resource.group, resource.kind) == wanted), None)

    def target(self, text: str, namespace: str | None) -> Target:
        type_, _, name = text.partition("/")
        if not type_ or not name or "/" in name:
            raise ClusterError(f'"{text}" names no object. Write TYPE/NAME, as in deploy/web.')
        resource = self.resource_named(type_)
        return Target(resource, Key((namespace or self.default_namespace()) if resource.namespaced else "", name))

    def default_namespace(self) -> str:
        """The one that kubectl would use: `kubectl config set-context --namespace` changes it."""
        import yaml

        try:
            config = yaml.safe_load(self.home.kubeconfig.read_bytes())
            context = next(c["context"] for c in config["contexts"] if c["name"] == config["current-context"])
            return str(context.get("namespace") or "default")
        except (OSError, LookupError, TypeError, StopIteration, yaml.YAMLError):
            return "default"
