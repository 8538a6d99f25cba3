"""An entry of the catalogue, as a YAML file spells it: what a Dockerfile would say of an image."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from .names import parse_name

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_PORT = re.compile(r"[1-9][0-9]{0,4}(/(TCP|UDP))?")


class CatalogueError(Exception):
    """Its message names the file and the field."""


@dataclass(frozen=True)
class Recipe:
    __pydantic_config__ = {"extra": "forbid", "coerce_numbers_to_str": True}

    names: list[str]
    base: str = ""
    """The image that this one adds to. In a tag with `alpine` in it, `alpine` stands in for `debian`."""
    versions: dict[int, int] = field(default_factory=dict)
    """The highest minor version of each major one. Without this, every tag exists."""
    entrypoint: list[str] | None = None
    command: list[str] | None = None
    wrapper: str = ""
    """The path of a script, which is made too, that runs its arguments and hands bare options to `command`."""
    env: dict[str, str] = field(default_factory=dict)
    version_variable: str = ""
    """A variable of `env` that follows the tag, when that is a version."""
    user: str = ""
    workdir: str = ""
    ports: list[str] = field(default_factory=list)
    programs: dict[str, str] = field(default_factory=dict)
    """Names by directory. `mongod=generic-server` is a file of one name that runs the program of another."""
    files: dict[str, str] = field(default_factory=dict)
    """Texts by path. One that starts with `#!` is executable."""
    links: dict[str, str] = field(default_factory=dict)
    directories: dict[str, str] = field(default_factory=dict)
    """By path: a mode and, if not root, an owner's number, as in `0700 999`."""
    accounts: dict[str, int] = field(default_factory=dict)
    """Users to add, each with a group of the same name and number."""

    def complaints(self) -> list[str]:
        found = [] if self.names else ["names: give at least one"]
        for about, name in (*(("names", name) for name in self.names), ("base", self.base or "scratch")):
            try:
                parse_name(name)
            except ValueError as error:
                found.append(f'{about}: "{name}": {error}')
        paths = {"programs": self.programs, "files": self.files, "links": self.links, "directories": self.directories}
        for about, given in (*paths.items(), ("workdir", [self.workdir or "/"]), ("wrapper", [self.wrapper or "/"])):
            found += (f'{about}: "{path}" must be an absolute path' for path in given if not path.startswith("/"))
        found += (f'ports: "{port}" must look like 80 or 53/UDP' for port in self.ports if not _PORT.fullmatch(port))
        modes = (mode for mode in self.directories.values() if not re.fullmatch("[0-7]{3,4}( [0-9]{1,9})?", mode))
        return [*found, *(f'directories: "{mode}" must look like "0755" or "0700 999"' for mode in modes)]


def read_own(path: Path) -> list[Recipe]:
    """For the files that come with minik8s. Its tests validate those, which spares each start the time."""
    return [Recipe(**entry) for entry in yaml.load(path.read_bytes(), _LOADER)]


def read_checked(path: Path) -> list[Recipe]:
    import pydantic

    try:
        entries = yaml.load(path.read_bytes(), _LOADER) or []
        recipes = pydantic.TypeAdapter(list[Recipe]).validate_python(entries if type(entries) is list else [entries])
    except pydantic.ValidationError as error:
        first = error.errors()[0]
        number, *fields = first["loc"]
        why = "there is no such field" if first["type"] == "unexpected_keyword_argument" else first["msg"]
        raise CatalogueError(f"{path}: image {int(number) + 1}: {'.'.join(map(str, fields))}: {why}") from error
    except (OSError, yaml.YAMLError) as error:
        raise CatalogueError(f"{path}: {' '.join(str(error).split())}") from error
    for place, recipe in enumerate(recipes, 1):
        if complaints := recipe.complaints():
            raise CatalogueError(f"{path}: image {place}: {complaints[0]}")
    return recipes
