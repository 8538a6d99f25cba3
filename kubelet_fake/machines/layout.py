"""The files of a node that kubeadm has set up. They are made when the node is first looked at."""

from functools import cache
from pathlib import Path
from typing import Any

import yaml

from minik8s import KUBERNETES_VERSION

from ..images.devices import DEVICES
from ..nodes.machine import Machine
from ..programs import MODULES, NODE_MODULES
from ..system.files import Files, Mount
from ..system.inodes import Device, Directory, File, Link
from . import certificates
from .documents import put
from .kubeconfigs import inline, kubeconfig

KUBERNETES, PKI = "/etc/kubernetes", "/etc/kubernetes/pki"
PACKAGES = ("kubeadm", "kubectl", "kubelet")
"""Their programs are on the node's own disk, and hold their versions."""
_INSTALLED = dict.fromkeys(PACKAGES, KUBERNETES_VERSION) | {"containerd": "v2.1.4"}


@cache
def template() -> dict[str, Any]:
    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    return dict(yaml.load(Path(__file__).with_suffix(".yaml").read_bytes(), loader))


@cache
def shared_mounts() -> dict[str, Mount]:
    """One copy serves all nodes, and none of it is stored."""
    servers = (name for name, module in MODULES.items() if ".servers." in module)
    tools = {*MODULES, *NODE_MODULES} - {*servers, *_INSTALLED}
    return {
        "/bin": Mount(Directory({name: File(program=name, mode=0o755) for name in tools}), read_only=True),
        "/dev": Mount(Directory({name: Device(opener) for name, opener in DEVICES.items()}), read_only=True),
    }


def furnish(files: Files, machine: Machine) -> None:
    for path in template()["directories"].split():
        files.make_directories(path)
    files.stat("/tmp").mode = files.stat("/var/tmp").mode = 0o1777
    for path, target in template()["links"].items():
        files.create(path, Link(target))
    for path, text in template()["files"].items():
        put(files, path, text)
    for name, version in _INSTALLED.items():
        install(files, name, version)
    known = {Machine(number).name: Machine(number).address for number in (0, 1, 2, machine.number)}
    put(files, "/etc/hosts", "127.0.0.1 localhost\n" + "".join(f"{ip} {name}\n" for name, ip in known.items()))
    put(files, "/etc/hostname", f"{machine.name}\n")
    join(files, machine)
    if not machine.number:
        _initialize(files)


def install(files: Files, name: str, version: str) -> None:
    if files.find(path := f"/usr/bin/{name}", follow=False):
        files.remove(path)
    files.create(path, File(version.encode(), name, mode=0o755))


def version_of(files: Files, path: str) -> str:
    """Of an installed program; nothing if it is none."""
    file = files.find(path)
    return bytes(file.data[:20]).decode(errors="replace") if isinstance(file, File) and file.program else ""


def join(files: Files, machine: Machine) -> None:
    name, pki = machine.name, "/var/lib/kubelet/pki"
    for path, text in template()["joined"].items():
        put(files, path, text)
    client = certificates.issue(certificates.Identity(f"system:node:{name}", group="system:nodes"), name)
    put(files, both := f"{pki}/kubelet-client-current.pem", client + certificates.key_pem(name), 0o600)
    serving = certificates.issue(certificates.Identity(name, hosts=(name,), is_client=False), f"serving {name}")
    put(files, f"{pki}/kubelet.crt", serving)
    put(files, f"{pki}/kubelet.key", certificates.key_pem(f"serving {name}"), 0o600)
    put(files, f"{PKI}/ca.crt", certificates.authority_pem("ca"))
    credentials = {"client-certificate": both, "client-key": both}
    put(files, f"{KUBERNETES}/kubelet.conf", kubeconfig(f"system:node:{name}", credentials), 0o600)


def renew(files: Files, name: str) -> None:
    """Writes one of the control plane's certificates, or the kubeconfig that holds it."""
    identity = certificates.PAIRS.get(name) or certificates.KUBECONFIGS[name]
    certificate, key = certificates.issue(identity, name), certificates.key_pem(name)
    if name in certificates.PAIRS:
        put(files, f"{PKI}/{name}.crt", certificate)
        put(files, f"{PKI}/{name}.key", key, 0o600)
    else:
        credentials = {"client-certificate-data": inline(certificate), "client-key-data": inline(key)}
        put(files, f"{KUBERNETES}/{name}", kubeconfig(identity.name, credentials), 0o600)


def _initialize(files: Files) -> None:
    for stem in certificates.AUTHORITIES:
        put(files, f"{PKI}/{stem}.crt", certificates.authority_pem(stem))
    for stem in (*certificates.AUTHORITIES, "sa"):
        put(files, f"{PKI}/{stem}.key", certificates.key_pem(stem), 0o600)
    put(files, f"{PKI}/sa.pub", certificates.public_key_pem("sa"), 0o600)
    for name in (*certificates.PAIRS, *certificates.KUBECONFIGS):
        renew(files, name)
    put(files, "/root/.kube/config", files.read(f"{KUBERNETES}/admin.conf"), 0o600)
