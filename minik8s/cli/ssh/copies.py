"""Copies of a node's files in a temporary folder, on which the user's programs work."""

import posixpath
from collections.abc import Callable, Iterator
from pathlib import Path

import yaml

from minik8s.api.node_shell import unpacked
from minik8s.cluster.home import ClusterError

_KUSTOMIZATIONS = ("kustomization.yaml", "kustomization.yml", "kustomization")
_REFERENCES = ("resources", "bases", "components", "crds", "configurations")
_PLUGINS = ("generators", "transformers", "validators", "helmCharts", "helmChartInflationGenerator")


class Copies:
    """The folder stands for the node's root. It holds only plain files and directories."""

    def __init__(self, folder: Path, cwd: str, fetch: Callable[[str], dict[str, str | None]]) -> None:
        self._root, self._fetch, self._cwd = folder, fetch, posixpath.normpath(f"/{cwd.lstrip('/')}")
        self._originals: dict[Path, bytes] = {}
        self._seen: set[str] = set()
        self.cwd = self._local(self._cwd)
        self.cwd.mkdir(parents=True, exist_ok=True)

    def of(self, path: str) -> Path:
        """Where the copy is, or would be if the node had such a file."""
        wanted = posixpath.normpath("/" + posixpath.join(self._cwd, path).lstrip("/"))
        if wanted not in self._seen:
            self._seen.add(wanted)
            self._local(wanted).parent.mkdir(parents=True, exist_ok=True)
            for name, content in self._fetch(wanted).items():
                if not (local := self._local(name)).is_relative_to(self._local(wanted)):
                    raise ClusterError(f"the node sent {name}, which was not asked for")
                if content is None:
                    local.mkdir(parents=True, exist_ok=True)
                else:
                    local.write_bytes(self._originals.setdefault(local, unpacked(content)))
        return self._local(wanted)

    def of_kustomization(self, path: str) -> Path:
        """With all that it builds on. That must be on the node, or kustomize would read the host's files or run git."""
        pending, done = [self.of(path)], set()
        while pending:
            done.add(folder := pending.pop())
            for reference in _references(folder) if folder.is_dir() else ():
                target = Path(posixpath.normpath(folder / reference))
                is_inside = target.is_relative_to(self._root) and not _is_remote(reference)
                if not (is_inside and self.of(self._on_node(target)).exists()):
                    raise ClusterError(f'{self._on_node(folder)}: "{reference}" is not a relative path to a file here')
                pending += {target} - done
        return self.of(path)

    def changes(self) -> Iterator[tuple[str, bytes]]:
        for path in sorted(self._root.rglob("*")):
            if path.is_file() and not path.is_symlink() and (data := path.read_bytes()) != self._originals.get(path):
                yield self._on_node(path), data

    def _on_node(self, local: Path) -> str:
        return posixpath.normpath(f"/{local.relative_to(self._root)}")

    def _local(self, path: str) -> Path:
        return self._root / posixpath.normpath(f"/{path.lstrip('/')}").lstrip("/")


def _is_remote(reference: str) -> bool:
    return ":" in reference or "@" in reference or reference.lower().startswith(("/", "github.com"))


def _references(folder: Path) -> Iterator[str]:
    for path in (path for path in folder.iterdir() if path.name.lower() in _KUSTOMIZATIONS and path.is_file()):
        try:
            documents = [found for found in yaml.safe_load_all(path.read_bytes()) if isinstance(found, dict)]
        except (yaml.YAMLError, ValueError, RecursionError) as error:
            raise ClusterError(f"{path.name}: {' '.join(str(error).split())}") from error
        for name, value in (item for document in documents for item in document.items()):
            # Go reads the names of fields in any case.
            if value and str(name).casefold() in map(str.lower, _PLUGINS):
                raise ClusterError(f"{path.name}: `{name}` is not supported on a node")
            if str(name).casefold() in _REFERENCES and isinstance(value, list):
                yield from (entry for entry in value if isinstance(entry, str))
            elif _has_address(value, is_path=False):
                raise ClusterError(f"{path.name}: `{name}` names a file that is not on the node")


def _has_address(value: object, *, is_path: bool, depth: int = 0) -> bool:
    """Whether a field that names a file holds a URL."""
    if isinstance(value, dict) and depth < 4:
        paths = ("path", "files", "envs", "env")
        return any(_has_address(v, is_path=str(k).casefold() in paths, depth=depth + 1) for k, v in value.items())
    if isinstance(value, list) and depth < 4:
        return any(_has_address(entry, is_path=is_path or not depth, depth=depth + 1) for entry in value)
    return is_path and isinstance(value, str) and "://" in value and "\n" not in value
