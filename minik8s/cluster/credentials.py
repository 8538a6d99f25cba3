"""Gives the admin and each component their keys, and replaces those that are missing, damaged or growing old."""

import contextlib
import sys
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path

import yaml
from cryptography import x509
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.serialization import load_pem_private_key

from minik8s.api.streams import KUBELET_CLIENT

from . import pki
from .components import ADMIN, APISERVER, COMPONENTS, CONTROLLER_MANAGER
from .home import Home, write_private
from .settings import LOOPBACK, Settings

RENEW_BEFORE = timedelta(days=90)
_NAMES_IN_CLUSTER = (
    "kubernetes",
    "kubernetes.default",
    "kubernetes.default.svc",
    "kubernetes.default.svc.cluster.local",
)


def provision(home: Home, credentials: Path, admin_server: str, component_server: str) -> None:
    """Files that are in order stay untouched, so a component needs a restart only if one of its own changed."""
    authority = _kept(home.pki / "ca", None) or _save(home.pki / "ca", pki.new_authority(), durable=True)
    token_key = _token_key(home.token_key)

    def certificate(stem: Path, name: str, groups: Sequence[str] = (), hosts: Sequence[str] = ()) -> pki.KeyPair:
        return _save(stem, _kept(stem, authority) or pki.issue(authority, name, groups=groups, hosts=hosts))

    admin = certificate(home.pki / "admin", ADMIN, ["system:masters"])
    refresh_kubeconfig(home.kubeconfig, pki.kubeconfig(admin_server, authority.certificate, ADMIN, admin))
    for name, component in COMPONENTS.items():
        own = credentials / name
        hosts = [LOOPBACK, "localhost", name, *(_NAMES_IN_CLUSTER if name == APISERVER else ())]
        certificate(own / "tls", f"kube-{name}", hosts=hosts)
        write_private(own / "ca.crt", authority.certificate)
        if user := component.user:
            client = certificate(own / "client", user, component.groups)
            write_private(own / "kubeconfig", pki.kubeconfig(component_server, authority.certificate, user, client))
        if name == APISERVER:
            certificate(own / "kubelet-client", KUBELET_CLIENT)
        if name in (APISERVER, CONTROLLER_MANAGER):
            write_private(own / "sa.key", token_key)
        if name == CONTROLLER_MANAGER:  # it signs the certificate requests that are approved
            write_private(own / "ca.key", authority.key)


def _kept(stem: Path, authority: pki.KeyPair | None) -> pki.KeyPair | None:
    """The pair on disk, if it is whole, comes from this authority and has time left."""
    try:
        pair = pki.KeyPair(stem.with_suffix(".crt").read_bytes(), stem.with_suffix(".key").read_bytes())
        certificate = x509.load_pem_x509_certificate(pair.certificate)
        certificate.verify_directly_issued_by(x509.load_pem_x509_certificate((authority or pair).certificate))
        matches = load_pem_private_key(pair.key, None).public_key() == certificate.public_key()
    except (FileNotFoundError, ValueError, TypeError, InvalidSignature):
        return None
    is_fresh = certificate.not_valid_before_utc <= datetime.now(UTC) < certificate.not_valid_after_utc - RENEW_BEFORE
    return pair if matches and is_fresh else None


def _save(stem: Path, pair: pki.KeyPair, *, durable: bool = False) -> pki.KeyPair:
    write_private(stem.with_suffix(".key"), pair.key, durable=durable)
    write_private(stem.with_suffix(".crt"), pair.certificate, durable=durable)
    return pair


def _token_key(path: Path) -> bytes:
    try:
        load_pem_private_key(key := path.read_bytes(), None)
    except (FileNotFoundError, ValueError, TypeError):
        write_private(path, key := pki.new_key(), durable=True)
    return key


def refresh_kubeconfig(path: Path, fresh: bytes, earlier: bytes | None = None) -> None:
    """Keeps what the user has done with `kubectl config`: other users, contexts and the default namespace."""
    with contextlib.suppress(FileNotFoundError, yaml.YAMLError, TypeError, KeyError, AttributeError):
        theirs, ours = yaml.safe_load(text := path.read_bytes() if earlier is None else earlier), yaml.safe_load(fresh)
        merged = theirs | {"current-context": theirs.get("current-context") or ours["current-context"]}
        for section in ("clusters", "users", "contexts"):
            entries, (entry,) = {entry["name"]: entry for entry in theirs[section] or ()}, ours[section]
            if section != "contexts" or entry["name"] not in entries:
                entries[entry["name"]] = entry
            merged[section] = list(entries.values())
        fresh = text if merged == theirs else yaml.safe_dump(merged, sort_keys=False).encode()
    write_private(path, fresh)


def main(arguments: Sequence[str]) -> None:
    """The supervisor runs this as a child, so that it need not keep the cryptography library in memory."""
    home = Home(Path(arguments[0]))
    server = Settings.load(home).server
    try:
        provision(home, home.credentials, server, server)
    except OSError as error:
        sys.exit(str(error))
