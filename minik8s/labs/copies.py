"""Which of a node's files a lab may hand to kubectl or helm: none that would send them anywhere else."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from typing import Any

import yaml

from minik8s.cluster.home import ClusterError

_PATH = re.compile(r"(/\.?\w[\w.-]*)+")
_RELATIVE = re.compile(r"[\w.][\w./-]*")
_PLAIN_FIELDS = {"apiVersion", "kind", "metadata", "namespace", "namePrefix", "nameSuffix", "images", "replicas"}
_PLAIN_FIELDS |= {"labels", "commonLabels", "commonAnnotations", "generatorOptions"}
_GENERATOR_FIELDS = {"name", "namespace", "behavior", "type", "options", "literals", "files", "envs"}


def check_copies(files: Mapping[str, bytes]) -> None:
    for path, content in files.items():
        name = posixpath.basename(path).lower()
        # Helm fetches the addresses in a schema, and an archive could hold one.
        if not _PATH.fullmatch(path) or name == "values.schema.json" or name.endswith((".tgz", ".gz")):
            raise ClusterError(f"a lab cannot hand {path} to a program of this machine")
        if name.partition(".")[0] == "kustomization":
            try:
                for named in _named_by(yaml.safe_load(content)):
                    _require_copied(named, path, files)
            except (yaml.YAMLError, ValueError, TypeError, AttributeError) as error:
                raise ClusterError(f"a lab cannot use {path}: {error}") from None


def _named_by(kustomization: dict[str, Any]) -> Iterator[str]:
    """Kustomize would fetch any of these that is an address. It reads a field's name in any case."""
    for field, entries in kustomization.items():
        if field in ("resources", "components", "bases"):
            yield from entries or ()
        elif field in ("patches", "configMapGenerator", "secretGenerator"):
            for entry in entries or ():
                if unknown := entry.keys() - {"path", "patch", "target", *_GENERATOR_FIELDS}:
                    raise ValueError(f"the field {min(unknown)} is not allowed")
                yield from [entry["path"]] if "path" in entry else ()
                yield from (text.split("=", 1)[-1] for text in (*entry.get("files", ()), *entry.get("envs", ())))
        elif field not in _PLAIN_FIELDS:
            raise ValueError(f"the field {field} is not allowed")


def _require_copied(named: str, by: str, files: Mapping[str, bytes]) -> None:
    target = "/" + posixpath.normpath(posixpath.join(posixpath.dirname(by).lstrip("/"), named))
    is_local = _RELATIVE.fullmatch(named) and "github.com" not in named.lower()
    if not (is_local and any(path == target or path.startswith(f"{target}/") for path in files)):
        raise ValueError(f"{named} is not one of the files beside it")
