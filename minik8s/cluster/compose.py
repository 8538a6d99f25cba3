"""What docker-compose.yml runs besides the components: the one-off set-up, and the health check."""

import http.client
import os
import ssl
from pathlib import Path

from .components import COMPONENTS
from .home import ClusterError, Home
from .settings import LOOPBACK, Settings


def set_up(home: Home, credentials: Path, server: str, published: list[str], owner_like: Path) -> None:
    """Fills each component's volume, and a state folder through which the host's commands find the cluster."""
    from .credentials import provision

    ports = {name: int(port) for name, _, port in (text.partition("=") for text in published) if port.isdecimal()}
    if ports.keys() != COMPONENTS.keys():
        raise ClusterError(f"--published needs NAME=PORT for each of {', '.join(COMPONENTS)}")
    with home.locked():
        if home.settings.exists() and not Settings.load(home).compose:
            raise ClusterError("the state folder belongs to a cluster made by `minik8s up`")
        settings = Settings(ports=ports, compose=True)
        provision(home, credentials, settings.server, server)
        settings.save(home)
    # Keys are readable by their owner alone, and the host's user is not the image's.
    _hand_over([home.root, *home.own_files()], owner_like)
    for name in COMPONENTS:
        _hand_over(list((credentials / name).iterdir()), credentials / name)


def _hand_over(paths: list[Path], owner_like: Path) -> None:
    owner = owner_like.stat()
    for path in paths:
        os.chown(path, owner.st_uid, owner.st_gid, follow_symlinks=False)


def check_health(component: str, port: int, authority: Path) -> None:
    """Needs no credentials, so a component can check itself with what it has."""
    try:
        tls = ssl.create_default_context(cafile=authority)
        connection = http.client.HTTPSConnection(LOOPBACK, port, timeout=3, context=tls)
        connection.request("GET", COMPONENTS[component].health_path)
        response = connection.getresponse()
    except (OSError, http.client.HTTPException) as error:
        raise ClusterError(f"the {component} does not answer: {error}") from error
    if response.status != 200:
        raise ClusterError(f"the {component} is not healthy: {response.read().decode(errors='replace')}")
