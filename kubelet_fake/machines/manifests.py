"""The control plane's manifests, as kubeadm would write them."""

from collections.abc import Mapping
from typing import NamedTuple

from minik8s import KUBERNETES_VERSION
from minik8s.api.objects import Object

from ..nodes.machine import CONTROL_PLANE, Machine

ETCD, APISERVER = "etcd", "kube-apiserver"
ETCD_VERSION = "3.6.5"
_ADDRESS, _PKI = Machine(0).address, "/etc/kubernetes/pki"


class Program(NamedTuple):
    cpu: str
    health: tuple[int, str]
    mounts: dict[str, str]
    """Paths by the volume's name. Each is at the same place in the container as on the node."""
    flags: dict[str, str]


def _client_flags(name: str) -> dict[str, str]:
    files = ("authentication-kubeconfig", "authorization-kubeconfig", "kubeconfig")
    return dict.fromkeys(files, f"/etc/kubernetes/{name}.conf") | {"bind-address": "127.0.0.1", "leader-elect": "true"}


PROGRAMS = {
    ETCD: Program(
        "100m",
        (2381, "/livez"),
        {"etcd-certs": f"{_PKI}/etcd", "etcd-data": "/var/lib/etcd"},
        {
            "advertise-client-urls": f"https://{_ADDRESS}:2379",
            "cert-file": f"{_PKI}/etcd/server.crt",
            "client-cert-auth": "true",
            "data-dir": "/var/lib/etcd",
            "initial-advertise-peer-urls": f"https://{_ADDRESS}:2380",
            "initial-cluster": f"{CONTROL_PLANE}=https://{_ADDRESS}:2380",
            "key-file": f"{_PKI}/etcd/server.key",
            "listen-client-urls": f"https://127.0.0.1:2379,https://{_ADDRESS}:2379",
            "listen-metrics-urls": "http://127.0.0.1:2381",
            "listen-peer-urls": f"https://{_ADDRESS}:2380",
            "name": CONTROL_PLANE,
            "peer-cert-file": f"{_PKI}/etcd/peer.crt",
            "peer-client-cert-auth": "true",
            "peer-key-file": f"{_PKI}/etcd/peer.key",
            "peer-trusted-ca-file": f"{_PKI}/etcd/ca.crt",
            "snapshot-count": "10000",
            "trusted-ca-file": f"{_PKI}/etcd/ca.crt",
        },
    ),
    APISERVER: Program(
        "250m",
        (6443, "/livez"),
        {"k8s-certs": _PKI},
        {
            "advertise-address": _ADDRESS,
            "allow-privileged": "true",
            "authorization-mode": "Node,RBAC",
            "client-ca-file": f"{_PKI}/ca.crt",
            "enable-admission-plugins": "NodeRestriction",
            "enable-bootstrap-token-auth": "true",
            "etcd-cafile": f"{_PKI}/etcd/ca.crt",
            "etcd-certfile": f"{_PKI}/apiserver-etcd-client.crt",
            "etcd-keyfile": f"{_PKI}/apiserver-etcd-client.key",
            "etcd-servers": "https://127.0.0.1:2379",
            "kubelet-client-certificate": f"{_PKI}/apiserver-kubelet-client.crt",
            "kubelet-client-key": f"{_PKI}/apiserver-kubelet-client.key",
            "proxy-client-cert-file": f"{_PKI}/front-proxy-client.crt",
            "proxy-client-key-file": f"{_PKI}/front-proxy-client.key",
            "requestheader-client-ca-file": f"{_PKI}/front-proxy-ca.crt",
            "secure-port": "6443",
            "service-account-issuer": "https://kubernetes.default.svc.cluster.local",
            "service-account-key-file": f"{_PKI}/sa.pub",
            "service-account-signing-key-file": f"{_PKI}/sa.key",
            "service-cluster-ip-range": "10.96.0.0/16",
            "tls-cert-file": f"{_PKI}/apiserver.crt",
            "tls-private-key-file": f"{_PKI}/apiserver.key",
        },
    ),
    "kube-controller-manager": Program(
        "200m",
        (10257, "/healthz"),
        {"k8s-certs": _PKI, "kubeconfig": "/etc/kubernetes/controller-manager.conf"},
        _client_flags("controller-manager")
        | {
            "allocate-node-cidrs": "true",
            "client-ca-file": f"{_PKI}/ca.crt",
            "cluster-cidr": "10.244.0.0/16",
            "cluster-name": "kubernetes",
            "cluster-signing-cert-file": f"{_PKI}/ca.crt",
            "cluster-signing-key-file": f"{_PKI}/ca.key",
            "controllers": "*,bootstrapsigner,tokencleaner",
            "root-ca-file": f"{_PKI}/ca.crt",
            "service-account-private-key-file": f"{_PKI}/sa.key",
            "service-cluster-ip-range": "10.96.0.0/16",
            "use-service-account-credentials": "true",
        },
    ),
    "kube-scheduler": Program(
        "100m", (10259, "/livez"), {"kubeconfig": "/etc/kubernetes/scheduler.conf"}, _client_flags("scheduler")
    ),
}


def image_of(name: str, version: str = KUBERNETES_VERSION) -> str:
    return f"registry.k8s.io/{name}:{f'{ETCD_VERSION}-0' if name == ETCD else version}"


def manifest(name: str, given: Mapping[str, str]) -> Object:
    program = PROGRAMS[name]
    (port, path), scheme = program.health, "HTTP" if name == ETCD else "HTTPS"
    container = {
        "name": name,
        "image": image_of(name),
        "command": [name, *(f"--{flag}={value}" for flag, value in sorted({**program.flags, **given}.items()))],
        "livenessProbe": {"httpGet": {"host": "127.0.0.1", "path": path, "port": port, "scheme": scheme}},
        "resources": {"requests": {"cpu": program.cpu}},
        "volumeMounts": [
            {"name": volume, "mountPath": place} | ({} if name == ETCD else {"readOnly": True})
            for volume, place in program.mounts.items()
        ],
    }
    volumes = [
        {"name": volume, "hostPath": {"path": place, "type": f"{'File' if '.' in place else 'Directory'}OrCreate"}}
        for volume, place in program.mounts.items()
    ]
    spec = {"hostNetwork": True, "priorityClassName": "system-node-critical"}
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": name, "namespace": "kube-system", "labels": {"component": name, "tier": "control-plane"}},
        "spec": spec | {"containers": [container], "volumes": volumes},
    }
