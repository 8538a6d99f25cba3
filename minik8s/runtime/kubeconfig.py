"""Reads a kubeconfig file into an address and credentials."""

import base64
import ssl
import tempfile
from dataclasses import dataclass
from pathlib import Path

import yaml

from minik8s.api.objects import Object

from .process import FatalError


@dataclass(frozen=True)
class Connection:
    server: str
    tls: ssl.SSLContext
    token: str = ""


def load_kubeconfig(path: Path) -> Connection:
    """The server and the user of the file's current context."""
    try:
        config = yaml.safe_load(path.read_bytes())
        if not isinstance(config, dict) or not config.get("current-context"):
            raise ValueError("it has no current-context")
        context = _named(config, "context", config["current-context"])
        cluster, user = _named(config, "cluster", context["cluster"]), _named(config, "user", context["user"])
        if unsupported := sorted(user.keys() & {"exec", "auth-provider", "username"}):
            raise ValueError(f"its user has `{unsupported[0]}`; only client certificates and tokens are supported")
        token = (path.parent / user["tokenFile"]).read_text().strip() if "tokenFile" in user else user.get("token", "")
        return Connection(cluster["server"].rstrip("/"), _tls(cluster, user, path.parent), token)
    except KeyError as error:
        raise FatalError(f"cannot use the kubeconfig {path}: the field {error} is missing") from error
    except (OSError, ValueError, TypeError, AttributeError, yaml.YAMLError) as error:
        raise FatalError(f"cannot use the kubeconfig {path}: {error}") from error


def _named(config: Object, section: str, name: str) -> Object:
    for entry in config.get(f"{section}s") or ():
        if entry["name"] == name:
            return entry[section] or {}
    raise ValueError(f'it has no {section} named "{name}"')


def _tls(cluster: Object, user: Object, folder: Path) -> ssl.SSLContext:
    def pem(section: Object, field: str) -> bytes:
        if data := section.get(f"{field}-data"):
            return base64.b64decode(data)
        return (folder / str(section[field])).read_bytes() if section.get(field) else b""

    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if authority := pem(cluster, "certificate-authority"):
        tls.load_verify_locations(cadata=authority.decode())
    elif cluster.get("insecure-skip-tls-verify"):
        tls.check_hostname, tls.verify_mode = False, ssl.CERT_NONE
    else:
        tls.load_default_certs()
    if certificate := pem(user, "client-certificate"):
        # The ssl module reads keys from files alone. This one is readable only by its owner.
        with tempfile.NamedTemporaryFile() as file:
            file.write(certificate + b"\n" + pem(user, "client-key"))
            file.flush()
            tls.load_cert_chain(file.name)
    return tls
