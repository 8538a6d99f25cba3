"""Containers share their image's files until they change them."""

import pytest

from minik8s.kubelet_fake.system.files import Files, FileSystem, Mount
from minik8s.kubelet_fake.system.inodes import Directory, Disk, File
from minik8s.kubelet_fake.system.process import MOST_FOLDERS, which


@pytest.fixture
def image():
    files = Files(FileSystem({"/": Mount(Directory())}))
    files.make_directories("/usr/bin")
    files.create("/usr/bin/tool", File(b"old", mode=0o755))
    return files


def container(image):
    return Files(FileSystem({"/": Mount(image.stat("/").layered(Disk()))}))


def test_reading_copies_nothing(image):
    files = container(image)
    files.change_directory("/usr")
    assert (files.read("bin/tool"), files.listing("bin"), which(files, {}, "tool")) == (
        b"old",
        ["tool"],
        "/usr/bin/tool",
    )
    assert files.stat("/").entries == {}


def test_a_change_is_seen_by_its_container_alone(image):
    writer, remover, bystander = container(image), container(image), container(image)
    writer.write("/usr/bin/tool", b"new")
    remover.remove("/usr/bin/tool")
    assert (writer.read("/usr/bin/tool"), bystander.read("/usr/bin/tool")) == (b"new", b"old")
    assert (remover.listing("/usr/bin"), which(remover, {}, "tool")) == ([], None)


def test_only_so_much_of_a_path_is_searched(image):
    found = [
        which(image, {"PATH": "/no:" * misses + "/usr/bin"}, "tool") for misses in (MOST_FOLDERS - 1, MOST_FOLDERS)
    ]
    assert found == ["/usr/bin/tool", None]
