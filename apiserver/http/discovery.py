"""Discovery: which groups, versions and resources there are. kubectl reads it before anything else."""

from collections.abc import Iterable
from functools import lru_cache

import orjson

from minik8s.api.objects import Object

from ..registry.kind import Kind

Groups = dict[str, dict[str, list[Kind]]]
"""Kinds by group and then by version, the preferred version first."""


def by_group(kinds: Iterable[Kind]) -> Groups:
    groups: Groups = {}
    for kind in kinds:
        groups.setdefault(kind.resource.group, {}).setdefault(kind.resource.version, []).append(kind)
    return groups


@lru_cache(maxsize=2)
def aggregated(served: tuple[Kind, ...], core: bool) -> bytes:
    """The core group, or all the others, in one document."""

    def version(name: str, kinds: list[Kind]) -> Object:
        resources = [{k: v for k, v in kind.discovery.items() if k not in ("group", "version")} for kind in kinds]
        return {"version": name, "resources": resources, "freshness": "Current"}

    items = [
        {"metadata": {"name": group} if group else {}, "versions": [version(*entry) for entry in versions.items()]}
        for group, versions in by_group(served).items()
        if bool(group) != core
    ]
    header = {"kind": "APIGroupDiscoveryList", "apiVersion": "apidiscovery.k8s.io/v2"}
    return orjson.dumps(header | {"metadata": {}, "items": items}, option=orjson.OPT_APPEND_NEWLINE)


def api_group(name: str, versions: Iterable[str]) -> Object:
    listed = [{"groupVersion": f"{name}/{version}", "version": version} for version in versions]
    return {"name": name, "versions": listed, "preferredVersion": listed[0]}


def resource_list(kinds: list[Kind]) -> Object:
    resources = []
    for kind in kinds:
        entry, resource = kind.discovery, kind.resource
        names = {"name": resource.plural, "singularName": entry["singularResource"]}
        whole = names | {"namespaced": resource.namespaced, "kind": resource.kind, "verbs": entry["verbs"]}
        resources.append(whole | {extra: entry[extra] for extra in ("shortNames", "categories") if extra in entry})
        for sub in entry.get("subresources", ()):
            names = {"name": f"{resource.plural}/{sub['subresource']}", "singularName": ""}
            reply = {field: value for field, value in sub["responseKind"].items() if value}
            if (reply.get("group", ""), reply.get("version")) == resource[:2]:
                reply = {"kind": reply["kind"]}
            resources.append(names | {"namespaced": resource.namespaced} | reply | {"verbs": sub["verbs"]})
    api_version = kinds[0].resource.api_version
    header = {"kind": "APIResourceList"} | ({"apiVersion": "v1"} if "/" in api_version else {})
    return header | {"groupVersion": api_version, "resources": resources}
