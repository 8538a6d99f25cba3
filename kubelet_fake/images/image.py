"""Builds an image from its recipes: a root file system that its containers share, and how to start it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from ..system.files import Files, FileSystem, Mount
from ..system.inodes import Device, Directory, File, Inode, Link
from ..system.process import DEFAULT_PATH
from .devices import DEVICES
from .recipes import Recipe

BUILT = 1_756_684_800
"""The time on every image's files."""
TERMINATION_LOG = "/dev/termination-log"
_MOUNT_POINTS = ("/etc/hostname", "/etc/hosts", "/etc/resolv.conf", TERMINATION_LOG)
_VERSION = re.compile(r":([0-9]+\.[0-9]+)(\.[0-9]+)?")
_WRAPPER = """#!/bin/sh
case "$1" in -*|*.conf) set -- {} "$@" ;; esac
exec "$@"
"""


@dataclass(eq=False)
class Image:
    root: Directory = field(default_factory=Directory)
    entrypoint: Sequence[str] = ()
    command: Sequence[str] = ()
    wrapper: str = ""
    env: dict[str, str] = field(default_factory=lambda: {"PATH": DEFAULT_PATH})
    version_variable: str = ""
    user: str = ""
    workdir: str = "/"
    ports: Sequence[str] = ()
    accounts: dict[str, tuple[int, int, str]] = field(default_factory=dict)
    """The user number, group number and home of each name in /etc/passwd."""
    is_generic: bool = False
    """It stands in for an image whose programs the catalogue does not know."""

    def env_for(self, reference: str) -> dict[str, str]:
        version = self.version_variable and _VERSION.search(reference)
        return self.env | {self.version_variable: version[1] + (version[2] or ".0")} if version else self.env

    def argv(self, command: Sequence[str], args: Sequence[str]) -> list[str]:
        """A container's `command` replaces the entrypoint, and its `args` replace the image's command."""
        if command:
            return [*command, *args]
        return [self.wrapper, *args] if args and self.wrapper else [*self.entrypoint, *(args or self.command)]


def build(layers: Sequence[Recipe]) -> Image:
    """The base comes first. Raises OSError if a path cannot be made."""
    image = Image()
    files = Files(FileSystem({"/": Mount(image.root)}, lambda: BUILT))
    for path in ("/proc", "/sys", "/dev/shm"):
        files.make_directories(path)
    files.stat("/dev/shm").mode = 0o1777
    for path in _MOUNT_POINTS:
        _put(files, path, File())
    for name, opener in DEVICES.items():
        _put(files, f"/dev/{name}", Device(opener))
    for name, target in {"fd": "", "stdin": "/0", "stdout": "/1", "stderr": "/2"}.items():
        _put(files, f"/dev/{name}", Link(f"/proc/self/fd{target}"))
    for recipe in layers:
        _configure(image, recipe)
        _fill(files, recipe, image)
    files.make_directories(image.workdir)
    for line in files.read("/etc/passwd").decode().splitlines() if files.find("/etc/passwd") else ():
        if len(parts := line.split(":")) > 5 and parts[2].isdecimal() and parts[3].isdecimal():
            image.accounts[parts[0]] = int(parts[2]), int(parts[3]), parts[5]
    return image


def _configure(image: Image, recipe: Recipe) -> None:
    if recipe.entrypoint is not None:
        image.entrypoint, image.command, image.wrapper = recipe.entrypoint, (), ""
    if recipe.command is not None:
        image.command = recipe.command
    image.wrapper, image.user = recipe.wrapper or image.wrapper, recipe.user or image.user
    image.version_variable = recipe.version_variable or image.version_variable
    image.workdir, image.env = recipe.workdir or image.workdir, image.env | recipe.env
    image.ports = [*image.ports, *(port if "/" in port else f"{port}/TCP" for port in map(str, recipe.ports))]


def _fill(files: Files, recipe: Recipe, image: Image) -> None:
    for path, setting in recipe.directories.items():
        mode, _, owner = setting.partition(" ")
        files.make_directories(path)
        directory = files.stat(path)
        directory.mode, directory.uid, directory.gid = int(mode, 8), int(owner or 0), int(owner or 0)
    for path, target in recipe.links.items():
        _put(files, path, Link(target))
    for folder, names in recipe.programs.items():
        files.make_directories(folder)
        for name, _, program in (word.partition("=") for word in names.split()):
            _put(files, f"{folder}/{name}", File(program=program or name, mode=0o755))
    wrapper = {recipe.wrapper: _WRAPPER.format(*image.command[:1] or [""])} if recipe.wrapper else {}
    for path, text in (wrapper | recipe.files).items():
        _put(files, path, File(text.encode(), mode=0o755 if text.startswith("#!") else 0o644))
    for name, number in recipe.accounts.items():
        _append(files, "/etc/passwd", f"{name}:x:{number}:{number}::/home/{name}:/bin/sh\n")
        _append(files, "/etc/group", f"{name}:x:{number}:\n")


def _put(files: Files, path: str, inode: Inode) -> None:
    if not files.find(folder := path.rpartition("/")[0] or "/"):
        files.make_directories(folder)
    if files.find(path, follow=False):
        files.remove(path)
    files.create(path, inode)


def _append(files: Files, path: str, line: str) -> None:
    _put(files, path, File((files.read(path) if files.find(path) else b"") + line.encode()))
