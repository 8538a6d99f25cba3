"""The kubelet's files change with the epoch, whole or not at all."""

import io
import zipfile
from pathlib import Path

import pytest

from minik8s.api.errors import ApiError
from minik8s.kubelet_fake.restore import RootDir

OLD = {"disks/nodes/node01.tar": b"old", "disks/volumes/gone.tar": b"old", "stopped/node01": b""}
NEW = {"disks/nodes/node01.tar": b"new", "disks/pods/uid.cache.tar": b"new", "stopped/node02": b""}


def packed(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def contents(root):
    archive = zipfile.ZipFile(io.BytesIO(root.pack()))
    return {name: archive.read(name) for name in archive.namelist()}


def started(path):
    (root := RootDir(path)).resume()
    return root


@pytest.fixture
def root(tmp_path):
    root = started(tmp_path)
    root.stage("a", packed(OLD))
    root.enter("a")
    return root


def test_staged_files_wait_for_their_own_epoch(root, tmp_path):
    (tmp_path / "notes.txt").write_text("the user's")
    root.stage("b", packed(NEW))
    assert contents(started(tmp_path)) == OLD
    root.enter("c")
    assert contents(root) == OLD
    root.enter("b")
    assert contents(root) == NEW
    assert (tmp_path / "notes.txt").exists()


def test_a_finished_swap_is_not_repeated(root, tmp_path):
    (tmp_path / "stopped/node01").unlink()
    assert (started(tmp_path).epoch, "stopped/node01" in contents(root)) == ("a", False)


@pytest.mark.parametrize("files_written", range(1, len(NEW) + 1))
def test_a_swap_that_was_cut_short_is_finished_at_the_next_start(root, tmp_path, monkeypatch, files_written):
    root.stage("b", packed(NEW))
    steps, replace = iter(range(files_written)), Path.replace

    def replace_or_crash(path, target):
        if next(steps, None) is None:
            raise SystemExit
        replace(path, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", replace_or_crash)
        with pytest.raises(SystemExit):
            root.enter("b")
    assert contents(started(tmp_path)) == NEW


@pytest.mark.parametrize(
    "archive",
    [
        b"not a zip",
        packed(NEW).replace(b"new", b"bad"),
        packed({"disks/../../outside": b""}),
        packed({"epoch": b"f"}),
        packed({"disks/nodes": b"", "disks/nodes/node01.tar": b""}),
    ],
    ids=["no-archive", "checksum", "outside", "epoch", "file-for-a-folder"],
)
def test_bad_files_are_refused_before_anything_is_committed(root, archive):
    with pytest.raises(ApiError, match="the nodes' files"):
        root.stage("b", archive)
    root.enter("b")
    assert contents(root) == OLD
