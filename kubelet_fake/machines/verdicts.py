"""What would become of one of the control plane's programs, started from its manifest on this node.

Paths and addresses are only ever compared with the simulated node. None is passed on to a real component.
"""

import posixpath
import re
from typing import NamedTuple

from minik8s.api.objects import Object
from minik8s.api.quantity import milli
from minik8s.runtime.orders import ALLOWED_FLAGS, PLAIN_VALUE

from ..nodes.machine import CONTROL_PLANE, Machine
from ..system.files import Files
from ..system.inodes import File
from . import certificates, etcd, kubeconfigs
from .documents import FaultError, at, entries, text_of
from .flags import parse_flags
from .manifests import APISERVER, ETCD, PROGRAMS
from .member import CRASH, NO_IMAGE, NO_PROGRAM

_NAMES_A_FILE = re.compile(r".*(?<!log-)(file|kubeconfig|-certificate|client-key|-config)|config")
_PAIRS = (
    ("cert-file", "key-file"),
    ("peer-cert-file", "peer-key-file"),
    ("tls-cert-file", "tls-private-key-file"),
    ("etcd-certfile", "etcd-keyfile"),
    ("kubelet-client-certificate", "kubelet-client-key"),
    ("cluster-signing-cert-file", "cluster-signing-key-file"),
)
_REQUIRED = {
    ETCD: ("data-dir", "listen-client-urls", "cert-file", "trusted-ca-file"),
    APISERVER: ("etcd-servers", "service-account-issuer", "service-account-signing-key-file", "client-ca-file"),
}
_MODES = {"Node", "RBAC", "AlwaysAllow", "AlwaysDeny", "ABAC", "Webhook"}


class Verdict(NamedTuple):
    flags: dict[str, str]
    reason: str = ""
    """Why it does not run, as its pod's status has it."""
    message: str = ""
    data_folder: str = ""
    """etcd's, on the node."""


def judge(name: str, manifest: Object, files: Files, machine: Machine, storage: Verdict | None) -> Verdict:
    """`storage` is etcd's verdict, if it has a manifest."""
    container = entries(manifest, "spec", "containers")[0]
    if obstacle := _before_it_starts(name, container, machine):
        return Verdict({}, *obstacle)
    try:
        flags = parse_flags(name, command_of(container)[1:])
        mounts = _Mounts(files, manifest["spec"], container)
        _check_flags(name, flags, mounts)
        if name == ETCD:
            return Verdict(flags, data_folder=_data_folder(flags["data-dir"], mounts))
        if name == APISERVER:
            _check_server(flags, mounts, storage)
        elif why := kubeconfigs.obstacle(files, mounts.on_node(flags.get("kubeconfig", "")), CONTROL_PLANE):
            raise FaultError(f"error retrieving resource lock kube-system/{name}: {why}")
    except FaultError as error:
        return Verdict({}, CRASH, str(error))
    return Verdict(flags)


def command_of(container: Object) -> list[str]:
    parts = (container.get(part) for part in ("command", "args"))
    return [str(word) for part in parts if isinstance(part, list) for word in part]


class _Mounts:
    """A container sees only those of the node's files that its manifest mounts."""

    def __init__(self, files: Files, spec: Object, container: Object) -> None:
        volumes = {str(volume.get("name")): at(volume, "hostPath", "path") for volume in entries(spec, "volumes")}
        self.files, self._places = files, {}
        for mount in entries(container, "volumeMounts"):
            if (name := str(mount.get("name"))) not in volumes:
                raise FaultError(f'cannot find volume "{name}" to mount into the container')
            self._places[posixpath.normpath(str(mount.get("mountPath")))] = str(volumes[name] or "")

    def on_node(self, path: str) -> str:
        path = posixpath.normpath(path)
        point = max((p for p in self._places if f"{path}/".startswith(f"{p.rstrip('/')}/")), key=len, default="")
        return posixpath.normpath(f"{self._places[point]}/{path[len(point) :]}") if self._places.get(point) else ""

    def read(self, path: str) -> str:
        if not isinstance(self.files.find(self.on_node(path)), File):
            raise FaultError(f"open {path}: no such file or directory")
        return text_of(self.files, self.on_node(path))


def _before_it_starts(name: str, container: Object, machine: Machine) -> tuple[str, str] | None:
    for resource in ("cpu", "memory"):
        wanted = str(at(container, "resources", "requests", resource) or 0)
        try:
            if milli(wanted) > milli(machine.capacity[resource]):
                figures = f"requested: {wanted}, capacity: {machine.capacity[resource]}"
                return f"OutOf{resource}", f"Node didn't have enough resource: {resource}, {figures}"
        except ValueError as error:
            return "CreateContainerConfigError", f"resources.requests.{resource}: {error}"
    image = str(container.get("image"))
    tag = r"v?3\.[56]\.\d\d?(-\d)?" if name == ETCD else r"v1\.3[2-5]\.\d\d?"
    if not re.fullmatch(rf"registry\.k8s\.io/{name}:{tag}", image):
        return NO_IMAGE, f'Back-off pulling image "{image}": failed to resolve reference "{image}": not found'
    if (program := next(iter(command_of(container)), "")) not in (name, f"/usr/local/bin/{name}"):
        why = f'exec: "{program}": executable file not found in $PATH'
        return NO_PROGRAM, f"failed to create containerd task: unable to start container process: {why}"
    return None


def _check_flags(name: str, flags: dict[str, str], mounts: _Mounts) -> None:
    for flag in _REQUIRED.get(name, ("kubeconfig",)):
        if not flags.get(flag):
            raise FaultError(f"--{flag} must be specified")
    for flag, value in flags.items():
        if value and _NAMES_A_FILE.fullmatch(flag):
            mounts.read(value)
        if flag in ALLOWED_FLAGS.get(name.removeprefix("kube-"), ()) and not PLAIN_VALUE.fullmatch(value):
            raise FaultError(f'invalid argument "{value}" for "--{flag}" flag')
    for certificate, key in (pair for pair in _PAIRS if flags.get(pair[0])):
        if fault := certificates.fault_of_pair(mounts.read(flags[certificate]), mounts.read(flags.get(key, ""))):
            raise FaultError(f"--{certificate} and --{key}: {fault}")


def _data_folder(path: str, mounts: _Mounts) -> str:
    if not (folder := mounts.on_node(path)) or not etcd.member_in(mounts.files, folder):
        place = f"which is {folder} on the node" if folder else "which is on no hostPath volume"
        raise FaultError(f"no member in {path}, {place}. The real etcd would now start an empty cluster")
    return folder


def _check_server(flags: dict[str, str], mounts: _Mounts, storage: Verdict | None) -> None:
    if unknown := set(flags.get("authorization-mode", "RBAC").split(",")) - _MODES:
        raise FaultError(f'authorization-mode "{min(unknown)}" is not a valid mode')
    listening = storage.flags.get("listen-client-urls", "") if storage else ""
    pems = [mounts.read(flags[flag]) if flags.get(flag) else "" for flag in ("etcd-cafile", "etcd-certfile")]
    if all(faults := [etcd.obstacle(url, listening, *pems) for url in flags["etcd-servers"].split(",")]):
        raise FaultError(f"error creating storage factory: context deadline exceeded: {faults[0]}")
    if (port := flags.get("secure-port", "6443")) != PROGRAMS[APISERVER].flags["secure-port"]:
        raise FaultError(f"serving on port {port}, but probes and clients connect to {kubeconfigs.ENDPOINT}")
    if not certificates.is_authority(mounts.read(flags["client-ca-file"]), "ca"):
        raise FaultError("Unable to authenticate the request: x509: certificate signed by unknown authority")
