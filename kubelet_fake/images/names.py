"""Image names as a container runtime reports them."""

import hashlib
from functools import lru_cache
from typing import NamedTuple


class Image(NamedTuple):
    name: str
    """With its registry and tag: `nginx` is `docker.io/library/nginx:latest`."""
    id: str
    size: int


@lru_cache(maxsize=1024)
def resolve(reference: str) -> Image:
    """The digest and the size are made up, and always the same for one name."""
    tagged, _, digest = reference.partition("@")
    first, slash, _ = tagged.partition("/")
    if not slash or not ("." in first or ":" in first or first == "localhost"):
        tagged = f"docker.io/{tagged}"
    if tagged.startswith("docker.io/") and tagged.count("/") == 1:
        tagged = tagged.replace("/", "/library/")
    has_tag = ":" in tagged.rpartition("/")[2]
    repository = tagged.rpartition(":")[0] if has_tag else tagged
    name = f"{tagged}@{digest}" if digest else tagged if has_tag else f"{tagged}:latest"
    hashed = hashlib.sha256(name.encode()).hexdigest()
    return Image(name, f"{repository}@{digest or f'sha256:{hashed}'}", 2_000_000 + int(hashed[:8], 16) % 70_000_000)
