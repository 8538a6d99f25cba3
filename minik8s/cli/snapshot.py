"""`snapshot save`, `restore`, `list` and `delete`."""

import contextlib
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from minik8s.cluster.home import NOT_RUNNING, ClusterError, Home

if TYPE_CHECKING:
    from minik8s.cluster.admin import Admin

app = typer.Typer(help="Save the cluster's objects, node files and volumes, and go back to them.", no_args_is_help=True)

Name = Annotated[str, Argument(metavar="NAME")]


@app.command()
def save(name: Name, force: Annotated[bool, Option("--force", help="Replace one of that name.")] = False) -> None:
    """Save the running cluster under a name."""
    from minik8s.cluster import snapshots

    with _locked_home() as home:
        if (path := snapshots.path_of(home, name)).exists() and not force:
            raise ClusterError(f'there is already a snapshot "{name}". To replace it, add --force.')
        snapshots.write(path, snapshots.capture(_admin(home)))
    print(f'Saved the snapshot "{name}" in {path}.')


@app.command()
def restore(name: Name) -> None:
    """Take the cluster back to a snapshot. All that changed since is lost."""
    from minik8s.cluster import snapshots

    with _locked_home() as home:
        snapshot, admin = snapshots.read(_existing(home, name)), _admin(home)
        snapshots.restore(admin, snapshot)
        absent = set(snapshot.summary.nodes) - admin.hosted_nodes().keys()
    print(f'Restored the snapshot "{name}".')
    if absent:
        advice = f"They turn NotReady unless you run `minik8s up --nodes {len(snapshot.summary.nodes) - 1}`"
        print(f"note: the cluster now lacks {len(absent)} of the snapshot's nodes. {advice}.", file=sys.stderr)


@app.command("list")
def list_() -> None:
    """List the snapshots."""
    from minik8s.api.tables import table
    from minik8s.api.times import age
    from minik8s.cluster import snapshots

    rows = []
    with _locked_home() as home:
        for name in snapshots.names(home):
            size = f"{(path := snapshots.path_of(home, name)).stat().st_size // 1024 + 1}Ki"
            try:
                summary = snapshots.read_summary(path)
                rows.append([name, age(time.time() - summary.created), str(len(summary.nodes)), size])
            except ClusterError as error:
                rows.append([name, "-", "-", size])
                print(f"note: {error}", file=sys.stderr)
    if rows:
        print(table([["NAME", "AGE", "NODES", "SIZE"], *rows]), end="")
    else:
        print("There are no snapshots. Make one with `minik8s snapshot save NAME`.", file=sys.stderr)


@app.command()
def delete(name: Name) -> None:
    """Delete a snapshot."""
    with _locked_home() as home:
        _existing(home, name).unlink()
    print(f'Deleted the snapshot "{name}".')


@contextlib.contextmanager
def _locked_home() -> Iterator[Home]:
    home = Home.from_environment()
    home.require()
    with home.locked():
        yield home


def _existing(home: Home, name: str) -> Path:
    from minik8s.cluster import snapshots

    if not (path := snapshots.path_of(home, name)).exists():
        known = ", ".join(snapshots.names(home))
        advice = f" The snapshots are: {known}" if known else ""
        raise ClusterError(f'there is no snapshot "{name}".{advice}')
    return path


def _admin(home: Home) -> "Admin":
    from minik8s.cluster.admin import Admin
    from minik8s.cluster.components import APISERVER, KUBELET
    from minik8s.cluster.control import supervisor_of
    from minik8s.cluster.settings import Settings

    settings = Settings.load(home)
    if not (settings.compose or supervisor_of(home)):
        raise ClusterError(NOT_RUNNING)
    for name in (APISERVER, KUBELET):
        if name in settings.stopped:
            raise ClusterError(f"snapshots need the {name}, which is stopped. Start it with `minik8s start {name}`.")
    return Admin(home, settings, timeout=300)
