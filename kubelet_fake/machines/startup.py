"""What the kubelet and containerd check as they start, and how they fail."""

import tomllib
from typing import NamedTuple

from minik8s.api.objects import Object

from ..system.files import Files
from . import certificates, kubeconfigs
from .documents import FaultError, at, from_yaml, text_of
from .flags import parse_flags
from .state import State

SOCKETS = tuple(f"{start}/run/containerd/containerd.sock" for start in ("unix://", "unix:///var", "", "/var"))
_KIND = "kubelet.config.k8s.io/v1beta1", "KubeletConfiguration"
_TYPES = {"maxPods": int, "staticPodPath": str, "clusterDNS": list, "authentication": dict, "failSwapOn": bool}


class Kubelet(NamedTuple):
    static_pod_path: str
    max_pods: int
    obstacle: str


def start_containerd(files: Files) -> None:
    try:
        tomllib.loads(text_of(files, "/etc/containerd/config.toml", ""))
    except (ValueError, RecursionError) as error:
        raise FaultError(f"containerd: failed to load TOML: /etc/containerd/config.toml: {error}") from error


def start_kubelet(files: Files, node: str, arguments: list[str], state: State) -> Kubelet:
    """Raises FaultError if it exits. A flag wins over the configuration file."""
    try:
        flags = parse_flags("kubelet", arguments)
    except FaultError as error:
        raise FaultError(f"failed to parse kubelet flag: {error}") from error
    config = _configuration(files, flags["config"]) if "config" in flags else {}
    if authority := flags.get("client-ca-file") or at(config, "authentication", "x509", "clientCAFile"):
        _check_authority(files, str(authority))
    try:
        obstacle = "No API server defined - no node status update will be sent"
        if "kubeconfig" in flags:
            obstacle = kubeconfigs.obstacle(files, flags["kubeconfig"], node)
        if state.swap and flags.get("fail-swap-on") != "false" and config.get("failSwapOn") is not False:
            raise FaultError("running with swap on is not supported, please disable swap or set --fail-swap-on=false")
        endpoint = flags.get("container-runtime-endpoint") or config.get("containerRuntimeEndpoint") or SOCKETS[0]
        if endpoint not in SOCKETS or not state.services["containerd"].is_up:
            raise FaultError(f"validate service connection: {no_runtime(str(endpoint))}")
    except FaultError as error:
        raise FaultError(f"failed to run Kubelet: {error}") from error
    most = flags.get("max-pods", str(config.get("maxPods") or 0))
    if not most.isdecimal() or len(most) > 9:
        raise FaultError(f"invalid configuration: maxPods (--max-pods) {most} must be a number, and not negative")
    return Kubelet(flags.get("pod-manifest-path") or config.get("staticPodPath") or "", int(most), obstacle)


def no_runtime(endpoint: str = SOCKETS[0]) -> str:
    dial = f"dial unix {endpoint.removeprefix('unix://')}: connect: no such file or directory"
    return f'validate CRI v1 runtime API for endpoint "{endpoint}": rpc error: code = Unavailable desc = {dial}'


def _configuration(files: Files, path: str) -> Object:
    try:
        config = from_yaml(text_of(files, path))
        if (kind := (config.get("apiVersion"), config.get("kind"))) != _KIND:
            raise FaultError(f'failed to decode: no kind "{kind[1]}" is registered for version "{kind[0]}"')
        for name, type_ in _TYPES.items():
            if type(config.get(name)) not in (type_, type(None)):
                raise FaultError(f"failed to decode: cannot unmarshal into Go struct field {_KIND[1]}.{name}")
    except FaultError as error:
        raise FaultError(f"failed to load kubelet config file, path: {path}, error: {error}") from error
    return config


def _check_authority(files: Files, path: str) -> None:
    try:
        if not certificates.parse(text_of(files, path)):
            raise FaultError("data does not contain any valid RSA or ECDSA certificates")
    except FaultError as error:
        why = f"unable to load client CA file {path}: {error}"
        raise FaultError(f"failed to construct kubelet dependencies: {why}") from error
