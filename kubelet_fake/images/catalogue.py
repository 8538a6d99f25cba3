"""The registry that nodes pull from: the images that come with minik8s, and those in the user's folder."""

import re
from functools import cache
from pathlib import Path

from .image import Image, build
from .names import OFFICIAL, Name, parse_name
from .recipes import CatalogueError, Recipe, read_checked, read_own

OWN_FILES = Path(__file__).parent / "data"
GENERIC = "docker.io/minik8s/generic"
_MIRRORS = ("public.ecr.aws/docker/library/", "mirror.gcr.io/library/")
_VERSION = re.compile(r"v?([0-9]+)(?:\.([0-9]+))?(?:\.([0-9]+))?(?:\.[0-9]+)*")
_HIGHEST_PATCH = 98
# The words of real tags, which may have a number after them, as in `stable-alpine3.20-slim`.
_TAG_WORDS = """
    latest stable unstable oldstable testing mainline edge rolling devel lts current innovation sid rc beta
    alpine slim perl otel musl glibc uclibc debian oracle oraclelinux ubi backports minimal
    jessie stretch buster bullseye bookworm trixie trusty xenial bionic focal jammy noble plucky questing
"""


class PullError(Exception):
    pass


class Catalogue:
    def __init__(self, folder: Path | None = None) -> None:
        self._folder = folder
        self._added: dict[str, Recipe] = {}
        self._version: list[tuple[Path, int, int]] = []
        self._fault = ""
        self._built: dict[tuple[str, bool], Image] = {}

    def pull(self, name: Name) -> Image:
        """Looks at the user's folder again, so that an image added there needs no restart. Raises PullError."""
        self._read_folder()
        repository = _without_mirror(name.repository)
        if repository not in self._added and repository not in _own_recipes():
            if self._fault:  # the image may be in the broken file
                raise PullError(self._fault)
            if repository.startswith(OFFICIAL):
                denied = "pull access denied, repository does not exist or may require authorization"
                raise PullError(f'failed to resolve reference "{name.full}": {denied}. {self._advice()}')
            repository = GENERIC
        elif not _has_tag(self._recipe(repository), name.tag):
            raise PullError(f'failed to resolve reference "{name.full}": {name.full}: not found. {self._advice()}')
        return self._image(repository, "alpine" in name.tag)

    def is_added(self, name: Name) -> bool:
        """The user's own images count as loaded on every node."""
        self._read_folder()
        return name.repository in self._added

    def stand_in(self) -> Image:
        return self._image(GENERIC, on_alpine=False)

    def _advice(self) -> str:
        place = self._folder or "a folder, and name that with the kubelet's --image-dir"
        return f"If the name is right, add the image to minik8s: describe it in a YAML file in {place}"

    def _recipe(self, repository: str) -> Recipe:
        return self._added.get(repository) or _own_recipes()[repository]

    def _image(self, repository: str, on_alpine: bool) -> Image:
        if (key := (repository, on_alpine)) not in self._built:
            layers = self._layers(self._recipe(repository), on_alpine)
            self._built[key] = build(layers)
            self._built[key].is_generic = self._recipe(GENERIC) in layers
        return self._built[key]

    def _layers(self, recipe: Recipe, on_alpine: bool = False) -> list[Recipe]:
        """An added image may be based on the built-in one whose name it takes."""
        layers = [recipe]
        while base := layers[0].base:
            repository = parse_name("alpine" if on_alpine and base == "debian" else base).repository
            choices = (self._added.get(repository), _own_recipes().get(repository))
            if not (below := next((choice for choice in choices if choice and choice not in layers), None)):
                raise CatalogueError(f'base: "{base}" is not in the catalogue, or is itself based on this image')
            layers.insert(0, below)
        return layers

    def _read_folder(self) -> None:
        try:
            paths = sorted(self._folder.glob("*.y*ml")) if self._folder else []
            version = [(path, (stat := path.stat()).st_mtime_ns, stat.st_size) for path in paths]
        except OSError as error:
            raise PullError(f"cannot read {error.filename}: {error.strerror}") from error
        if version == self._version:
            return
        self._version, self._added, self._built, self._fault = version, {}, {}, ""
        sources: list[tuple[Path, int, Recipe]] = []
        for path in paths:
            try:
                sources += ((path, place, recipe) for place, recipe in enumerate(read_checked(path), 1))
            except CatalogueError as error:
                self._fault = str(error)
        self._added = _by_repository([recipe for *_, recipe in sources])
        while broken := next(filter(None, map(self._fault_in, sources)), None):
            sources.remove(broken[0])
            self._added, self._fault = _by_repository([recipe for *_, recipe in sources]), broken[1]

    def _fault_in(self, source: tuple[Path, int, Recipe]) -> tuple[tuple[Path, int, Recipe], str] | None:
        path, place, recipe = source
        try:
            build(self._layers(recipe))
        except CatalogueError as error:
            return source, f"{path}: image {place}: {error}"
        except OSError as error:
            return source, f"{path}: image {place}: files: {error.filename}: {error.strerror}"
        return None


@cache
def _own_recipes() -> dict[str, Recipe]:
    return _by_repository([recipe for path in sorted(OWN_FILES.glob("*.yaml")) for recipe in read_own(path)])


def _by_repository(recipes: list[Recipe]) -> dict[str, Recipe]:
    return {parse_name(name).repository: recipe for recipe in recipes for name in recipe.names}


def _without_mirror(repository: str) -> str:
    for mirror in _MIRRORS:
        if repository.startswith(mirror):
            return OFFICIAL + repository.removeprefix(mirror)
    return repository.replace("k8s.gcr.io/", "registry.k8s.io/", 1)


def _has_tag(recipe: Recipe, tag: str) -> bool:
    if not recipe.versions:
        return True
    first, *words = tag.split("-")
    if version := _VERSION.fullmatch(first):
        major, minor, patch = map(int, version.groups("0"))
        if minor > recipe.versions.get(major, -1) or patch > _HIGHEST_PATCH:
            return False
    else:
        words.append(first)
    return all(word.rstrip("0123456789.") in ("", *_TAG_WORDS.split()) for word in words)
