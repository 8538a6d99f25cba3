"""Writes the tables in apiserver/schema from the real kube-apiserver: `python -m scripts.generate_schema`.

They hold facts alone: names, types, numbers and rules. Upstream's descriptions are left out.
"""

import json
import re
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from minik8s.api.objects import Object
from minik8s.api.resources import AGGREGATED_DISCOVERY
from scripts.go_types import GoProgram
from tests.harness.programs import ROOT, program
from tests.harness.stack import Stack

OUTPUT = ROOT / "apiserver/schema"
OPAQUE = {"Quantity", "Time", "MicroTime", "IntOrString", "RawExtension", "FieldsV1", "JSON", "Patch"}
OPAQUE |= {"JSONSchemaPropsOrArray", "JSONSchemaPropsOrBool", "JSONSchemaPropsOrStringArray"}
EXTENSIONS = {
    "x-kubernetes-list-type": "list_type",
    "x-kubernetes-list-map-keys": "list_keys",
    "x-kubernetes-map-type": "map_type",
    "x-kubernetes-patch-strategy": "patch_strategy",
    "x-kubernetes-patch-merge-key": "merge_key",
}
INITIAL = {
    "rbac.authorization.k8s.io/v1": ["clusterroles", "clusterrolebindings", "roles", "rolebindings"],
    "scheduling.k8s.io/v1": ["priorityclasses"],
    "flowcontrol.apiserver.k8s.io/v1": ["prioritylevelconfigurations", "flowschemas"],
    "apiregistration.k8s.io/v1": ["apiservices"],
}


def short(spelling: str) -> str:
    """`[]io.k8s.api.core.v1.Container` becomes `[]core.v1.Container`."""

    def shorten(name: re.Match[str]) -> str:
        parts = name[0].split(".")
        return parts[-1] if parts[-1] in OPAQUE else ".".join(parts[-3:])

    return re.sub(r"io\.k8s\.[\w.-]+", shorten, spelling)


def fields(go: GoProgram, name: str, schema: Object, numbers: tuple[int, ...] = ()) -> Iterator[Object]:
    """The JSON fields of a struct. Those of an inlined struct have that struct's protobuf number before their own."""
    for field in go.fields(name):
        json_name, *options = field.tags.get("json", "").split(",")
        _, _, number = field.tags.get("protobuf", "").partition(",")
        path = (*numbers, int(number.partition(",")[0])) if number else ()
        if field.name == "TypeMeta":
            continue
        if not json_name:
            yield from fields(go, field.type, schema, path)
            continue
        described = schema["properties"][json_name]
        facts = {
            "name": json_name,
            "type": short(field.type),
            "numbers": path,
            "omit_empty": "omitempty" in options,
            "omit_zero": "omitzero" in options,
            "required": json_name in schema.get("required", ()),
            "default": described.get("default"),
            "enum": described.get("enum") or described.get("items", {}).get("enum"),
        } | {ours: described.get(theirs) for theirs, ours in EXTENSIONS.items()}
        yield {fact: value for fact, value in facts.items() if value}


def types(stack: Stack) -> Iterator[Object]:
    go, schemas = GoProgram(program("kube-apiserver")), {}
    for path in stack.api.ok("GET", "/openapi/v3")["paths"]:
        if re.fullmatch(r"api/v1|apis/.+/.+", path):
            schemas |= stack.api.ok("GET", f"/openapi/v3/{path}")["components"]["schemas"]
    for name, schema in sorted(schemas.items()):
        entry: Object = {"name": short(name), "definition": name}
        if short(name) in OPAQUE:
            yield entry | {"opaque": {key: value for key, value in schema.items() if key != "description"}}
            continue
        if schema.get("x-kubernetes-map-type") == "atomic":
            entry["atomic"] = True
        if kinds := schema.get("x-kubernetes-group-version-kind"):
            entry["kinds"] = [[kind["group"], kind["version"], kind["kind"]] for kind in kinds]
        yield entry | {"fields": list(fields(go, name, schema))}


def resources(stack: Stack) -> Iterator[Object]:
    """In the order of discovery, which is the order in which kubectl resolves a name."""
    for root in ("/api", "/apis"):
        for group in stack.api.ok("GET", root, headers={"accept": AGGREGATED_DISCOVERY})["items"]:
            for version in group["versions"]:
                for resource in version["resources"]:
                    yield {"group": group["metadata"].get("name", ""), "version": version["version"]} | resource


def initial_objects(stack: Stack) -> Iterator[Object]:
    """What a new cluster holds: the default roles above all."""
    for api_version, plurals in INITIAL.items():
        for plural in plurals:
            listed = stack.api.ok("GET", f"/apis/{api_version}/{plural}")
            for obj in listed["items"]:
                obj.pop("description", None)
                kept = ("name", "namespace", "labels", "annotations")
                obj["metadata"] = {name: value for name, value in obj["metadata"].items() if name in kept}
                for condition in obj.get("status", {}).get("conditions", ()):
                    del condition["lastTransitionTime"]
                yield {"apiVersion": api_version, "kind": listed["kind"].removesuffix("List")} | obj


def write(name: str, entries: Iterable[Object]) -> None:
    """One entry a line, and one field a line, so that a new version gives a readable diff."""

    def line(value: Any) -> str:
        return json.dumps(value, separators=(",", ":")).replace(
            '{"name":', '\n {"name":' if name == "types" else '{"name":'
        )

    (OUTPUT / f"{name}.json").write_text("[\n" + ",\n".join(line(entry).lstrip() for entry in entries) + "\n]\n")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, Stack(Path(folder)) as stack:
        stack.start_apiserver(real=True)
        write("types", types(stack))
        write("resources", resources(stack))
        write("initial", initial_objects(stack))


if __name__ == "__main__":
    main()
