"""Image names as a container runtime reads and reports them."""

import hashlib
import re
from functools import lru_cache
from typing import NamedTuple

OFFICIAL = "docker.io/library/"

_REGISTRY = re.compile(r"[a-zA-Z0-9][a-zA-Z0-9.-]*(:[0-9]+)?")
_STEP = re.compile(r"[a-z0-9]+((\.|__?|-+)[a-z0-9]+)*")
_TAG = re.compile(r"\w[\w.-]{0,127}", re.ASCII)
_DIGEST = re.compile(r"sha256:[0-9a-f]{64}|sha512:[0-9a-f]{128}")


class Name(NamedTuple):
    """The digest and the size are made up, and always the same for one name."""

    full: str
    """With its registry and tag: `nginx` is `docker.io/library/nginx:latest`."""
    repository: str
    tag: str
    id: str
    size: int


@lru_cache(maxsize=1024)
def parse_name(reference: str) -> Name:
    """Raises ValueError for what is no image name."""
    tagged, at, digest = reference.partition("@")
    registry, slash, rest = tagged.partition("/")
    if not slash or not ("." in registry or ":" in registry or registry == "localhost"):
        registry, rest = "docker.io", tagged
    path, colon, tag = rest.partition(":")
    if registry in ("docker.io", "index.docker.io"):
        registry, path = "docker.io", path if "/" in path else f"library/{path}"
    if path != path.lower():
        raise ValueError(f"invalid reference format: repository name ({path}) must be lowercase")
    steps_hold = len(path) < 256 and all(map(_STEP.fullmatch, path.split("/")))
    ends_hold = (not colon or _TAG.fullmatch(tag)) and (not at or _DIGEST.fullmatch(digest))
    if not (steps_hold and ends_hold and _REGISTRY.fullmatch(registry)):
        raise ValueError("invalid reference format")
    repository = f"{registry}/{path}"
    full = f"{repository}{colon}{tag}{at}{digest}" if colon or at else f"{repository}:latest"
    hashed = hashlib.sha256(full.encode()).hexdigest()
    size = 2_000_000 + int(hashed[:8], 16) % 70_000_000
    return Name(full, repository, tag or "latest", f"{repository}@{digest or f'sha256:{hashed}'}", size)
