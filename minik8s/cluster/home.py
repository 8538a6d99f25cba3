"""The state folder. It is all that the commands know of a cluster, so each folder is a cluster of its own."""

import contextlib
import os
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from .locks import exclusively

NOT_RUNNING = "the cluster is not running. Start it with `minik8s up`."


class ClusterError(Exception):
    """Ends a command with a message for the user, and no traceback."""


@dataclass(frozen=True)
class Home:
    root: Path

    @classmethod
    def from_environment(cls) -> Self:
        if chosen := os.environ.get("MINIK8S_HOME"):
            return cls(Path(chosen).expanduser().absolute())
        import platformdirs

        return cls(platformdirs.user_data_path("minik8s"))

    @property
    def kubeconfig(self) -> Path:
        return self.root / "admin.kubeconfig"

    @property
    def settings(self) -> Path:
        return self.root / "settings.json"

    @property
    def pki(self) -> Path:
        """The authority, the key that signs tokens, and the admin's certificate."""
        return self.root / "pki"

    @property
    def token_key(self) -> Path:
        return self.pki / "sa.key"

    @property
    def credentials(self) -> Path:
        """Has a folder for each component, with what that one may know."""
        return self.root / "credentials"

    @property
    def data(self) -> Path:
        return self.root / "data"

    @property
    def snapshots(self) -> Path:
        return self.root / "snapshots"

    @property
    def labs(self) -> Path:
        """While a lab or an exam is on: its state, and the user's own cluster."""
        return self.data / "labs"

    @property
    def logs(self) -> Path:
        return self.root / "logs"

    @property
    def run(self) -> Path:
        """What matters only while the cluster runs."""
        return self.root / "run"

    def log(self, process: str) -> Path:
        return self.logs / f"{process}.log"

    def pid_file(self, process: str) -> Path:
        return self.run / f"{process}.pid"

    @property
    def exists(self) -> bool:
        return self._lock.exists()

    def require(self) -> None:
        if not (self.exists and self.settings.exists()):
            raise ClusterError(f"there is no cluster in {self.root}. Start one with `minik8s up`.")

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Makes the folder ours if it is new, and keeps other commands waiting until the block ends."""
        in_the_way = [path.name for path in self._contents if os.path.lexists(path)]
        if in_the_way and not self.exists:
            problem = f"{self.root} already holds {in_the_way[0]}, which minik8s did not make"
            raise ClusterError(f"{problem}. Set MINIK8S_HOME to another folder.")
        with exclusively(self._lock):
            yield

    def own_files(self) -> list[Path]:
        tops = [path for path in (*self._contents, self._lock) if path.exists()]
        return [*tops, *(path for top in tops if top.is_dir() for path in top.rglob("*"))]

    def delete(self) -> None:
        """Removes what minik8s made, and nothing else: the folder may be one that the user also uses."""
        for path in (*self._contents, self._lock):
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink(missing_ok=True)
        with contextlib.suppress(OSError):
            self.root.rmdir()

    @property
    def _lock(self) -> Path:
        """Also the mark by which a state folder is known."""
        return self.root / "minik8s.lock"

    @property
    def _contents(self) -> tuple[Path, ...]:
        return (
            self.kubeconfig,
            self.settings,
            self.pki,
            self.credentials,
            self.data,
            self.snapshots,
            self.logs,
            self.run,
        )


def private_folder(path: Path) -> Path:
    if not path.is_dir():
        private_folder(path.parent)
        path.mkdir(0o700, exist_ok=True)
    return path


def write_private(path: Path, content: bytes, *, durable: bool = False) -> None:
    """Replaces a file in one step with one that only its owner can read. Equal content is left untouched."""
    with contextlib.suppress(FileNotFoundError):
        if path.read_bytes() == content:
            path.chmod(0o600)
            return
    draft = private_folder(path.parent) / f".{path.name}.{os.getpid()}"
    try:
        with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_NOFOLLOW, 0o600), "wb") as file:
            file.write(content)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        draft.replace(path)
        if durable:
            with contextlib.ExitStack() as stack:
                stack.callback(os.close, folder := os.open(path.parent, os.O_RDONLY))
                os.fsync(folder)
    finally:
        draft.unlink(missing_ok=True)
