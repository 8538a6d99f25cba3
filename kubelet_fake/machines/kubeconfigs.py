"""The kubeconfig files on nodes, and whether one would get a program to the API server."""

import base64
from urllib.parse import urlsplit

from minik8s.api.objects import Object

from ..nodes.machine import CONTROL_PLANE, Machine
from ..system.files import Files
from . import certificates
from .documents import FaultError, at, entries, from_yaml, text_of, to_yaml

API_PORT = 6443
ENDPOINT = f"{Machine(0).address}:{API_PORT}"


def kubeconfig(user: str, credentials: Object) -> str:
    cluster = {"server": f"https://{ENDPOINT}", "certificate-authority-data": inline(certificates.authority_pem("ca"))}
    context = f"{user}@kubernetes"
    return to_yaml(
        {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "kubernetes", "cluster": cluster}],
            "contexts": [{"name": context, "context": {"cluster": "kubernetes", "user": user}}],
            "current-context": context,
            "users": [{"name": user, "user": credentials}],
        }
    )


def inline(pem: bytes) -> str:
    return base64.b64encode(pem).decode()


def client_certificate(files: Files, path: str) -> str:
    return _pem(files, _current(files, path)[1], "client-certificate")


def obstacle(files: Files, path: str, node: str) -> str:
    """Why requests made with it fail, if they do. Raises FaultError if it cannot even be loaded."""
    cluster, user = _current(files, path)
    authority = _pem(files, cluster, "certificate-authority")
    certificate, key = _pem(files, user, "client-certificate"), _pem(files, user, "client-key")
    if certificate and (fault := certificates.fault_of_pair(certificate, key)):
        raise FaultError(fault)
    server = str(cluster.get("server"))
    try:
        url = urlsplit(server)
        host, port = url.hostname, url.port or 443
    except ValueError as error:
        raise FaultError(f'host must be a URL or a host:port pair: "{server}"') from error
    own = ("127.0.0.1", "localhost") if node == CONTROL_PLANE else ()
    if host not in (Machine(0).address, CONTROL_PLANE, *own) or port != API_PORT:
        why = f"dial tcp {host}:{port}: connect: connection refused"
    elif url.scheme != "https":
        why = "Client sent an HTTP request to an HTTPS server."
    elif not (cluster.get("insecure-skip-tls-verify") or certificates.is_authority(authority, "ca")):
        why = "tls: failed to verify certificate: x509: certificate signed by unknown authority"
    elif not certificates.is_from(certificate, "ca"):
        why = "Unauthorized"
    else:
        return ""
    return f'Get "{server}/api/v1/nodes/{node}": {why}'


def _current(files: Files, path: str) -> tuple[Object, Object]:
    try:
        config = from_yaml(text_of(files, path))
    except FaultError as error:
        raise FaultError(f'error loading config file "{path}": {error}') from error

    def named(kind: str, name: object) -> Object:
        for entry in entries(config, f"{kind}s"):
            if entry.get("name") == name and isinstance(found := entry.get(kind), dict):
                return found
        raise FaultError(f'invalid configuration: {kind} "{name}" was not found in {path}')

    context = named("context", at(config, "current-context"))
    return named("cluster", context.get("cluster")), named("user", context.get("user"))


def _pem(files: Files, section: Object, field: str) -> str:
    try:
        if data := section.get(f"{field}-data"):
            return base64.b64decode(str(data), validate=True).decode()
        return text_of(files, str(section[field])) if section.get(field) else ""
    except ValueError as error:
        raise FaultError(f"illegal base64 data in {field}-data") from error
    except FaultError as error:
        raise FaultError(f"invalid configuration: unable to read {field} {section[field]} due to {error}") from error
