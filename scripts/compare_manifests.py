"""Sends the manifests in a folder to our API server and to the real one: `python -m scripts.compare_manifests DIR`.

Each distinct object of a built-in kind is created as a dry run. It agrees if both give the same code, and
the same reason and field paths or the same defaulted object.
"""

import contextlib
import json
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import yaml

from minik8s.api.objects import Object
from minik8s.api.resources import SERVICE_ACCOUNTS, Resource
from minik8s.apiserver.schema.table import read_table
from tests.harness.differential import compare, creating
from tests.harness.flavours import bare_server


def manifests(folder: Path) -> Iterator[tuple[Path, Object]]:
    for path in sorted(path for path in folder.rglob("*.y*ml") if path.is_file()):
        with contextlib.suppress(yaml.YAMLError, ValueError, TypeError):  # templates are not YAML yet
            for document in json.loads(
                json.dumps(list(yaml.load_all(path.read_bytes(), yaml.CSafeLoader)), default=str)
            ):
                items = document.get("items") or [document] if isinstance(document, dict) else []
                yield from (
                    (path, item) for item in items if isinstance(item, dict) and isinstance(item.get("metadata"), dict)
                )


def main(folder: Path) -> None:
    resources = [
        Resource(e["group"], e["version"], e["resource"], e["responseKind"]["kind"], e["scope"] == "Namespaced")
        for e in read_table("resources")
        if "create" in e["verbs"] and "list" in e["verbs"]
    ]
    by_kind = {(resource.api_version, resource.kind): resource for resource in resources}
    seen, totals = set(), Counter[str]()
    with contextlib.ExitStack() as running:
        folders = [Path(running.enter_context(tempfile.TemporaryDirectory())) for _ in range(2)]
        pair = [
            running.enter_context(bare_server(*side)).api
            for side in zip(("minik8s", "reference"), folders, strict=True)
        ]
        for api in pair:
            api.create(SERVICE_ACCOUNTS, {"metadata": {"name": "default"}})
        for path, obj in manifests(folder):
            resource = by_kind.get((str(obj.get("apiVersion")), str(obj.get("kind"))))
            obj["metadata"].pop("namespace", None)
            if prefix := obj["metadata"].pop("generateName", None):
                obj["metadata"].setdefault("name", f"{prefix}x")
            if resource and (text := json.dumps(obj, sort_keys=True)) not in seen:
                seen.add(text)
                found = compare(pair, creating(resource, obj, dryRun="All"))
                totals["different" if found else "same"] += 1
                if found:
                    print(f"{path} {resource.kind}\n    {found[0]}")
    print(f"{totals['same']} of {totals.total()} agree")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
