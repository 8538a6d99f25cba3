"""The API server's flags."""

from argparse import Namespace
from dataclasses import dataclass, fields
from ipaddress import IPv4Network
from pathlib import Path

from minik8s.runtime.flags import Flags, boolean, duration, port_number, positive_count

from .store.store import Retention


@dataclass(frozen=True)
class Settings:
    bind_address: str
    secure_port: int
    service_cluster_ip_range: IPv4Network
    service_node_port_range: range
    service_account_issuer: str
    service_account_key_file: Path | None
    service_account_signing_key_file: Path | None
    enable_bootstrap_token_auth: bool
    client_ca_file: Path | None
    root_ca_file: Path | None
    kubelet_client_certificate: Path | None
    kubelet_client_key: Path | None
    kubelet_certificate_authority: Path | None
    event_ttl: float
    install_addons: bool

    @classmethod
    def of(cls, flags: Namespace) -> "Settings":
        return cls(**{field.name: getattr(flags, field.name) for field in fields(cls)})


def port_range(text: str) -> range:
    first, _, last = text.partition("-")
    if not (ports := range(port_number(first), port_number(last) + 1)):
        raise ValueError(f'"{text}" holds no port: write it as 30000-32767')
    return ports


def flag_parser() -> Flags:
    flags, keep = Flags("apiserver", "Serves the Kubernetes API from a SQLite file."), Retention()
    flags.add("--database", Path, None, "the SQLite file; it is created if it does not exist", required=True)
    flags.add_serving_flags(port=6443)
    flags.add("--service-cluster-ip-range", IPv4Network, "10.96.0.0/16", "the addresses for Services")
    flags.add("--service-node-port-range", port_range, "30000-32767", "the ports for NodePort Services")
    flags.add("--service-account-issuer", str, "https://kubernetes.default.svc.cluster.local", "the issuer in tokens")
    flags.add("--service-account-key-file", Path, None, "the key that verifies ServiceAccount tokens")
    flags.add("--service-account-signing-key-file", Path, None, "the key that signs them")
    flags.add("--enable-bootstrap-token-auth", boolean, "false", "accept the bootstrap tokens in kube-system's Secrets")
    flags.add("--root-ca-file", Path, None, "the authority that cluster-info publishes; by default the client CA")
    flags.add("--install-addons", boolean, "false", "give a new cluster CoreDNS, an ingress class and the Gateway API")
    flags.add("--kubelet-client-certificate", Path, None, "shown to kubelets; logs, exec and metrics need it")
    flags.add("--kubelet-client-key", Path, None, "that certificate's key")
    flags.add("--kubelet-certificate-authority", Path, None, "signs kubelets' certificates; by default the client CA")
    flags.add("--event-ttl", duration, "1h", "how long Events are kept")
    flags.add("--history-changes", positive_count, str(keep.changes), "how many changes watches can resume across")
    flags.add("--history-duration", duration, f"{keep.seconds}s", "how long any change is kept, however many there are")
    flags.add("--enable-fault-injection", boolean, "false", "let the admin make requests fail; for tests")
    return flags
