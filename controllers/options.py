"""The controller manager's flags."""

import math
from argparse import Namespace
from dataclasses import dataclass, fields
from ipaddress import IPv4Network
from pathlib import Path

from minik8s.runtime.flags import Flags, boolean, duration, positive_count


@dataclass(frozen=True)
class Options:
    """What the controllers read from the command line. Durations are in simulated seconds."""

    node_monitor_period: float
    node_monitor_grace_period: float
    node_startup_grace_period: float
    pod_eviction_timeout: float
    node_eviction_rate: float
    secondary_node_eviction_rate: float
    large_cluster_size_threshold: int
    unhealthy_zone_threshold: float
    terminated_pod_gc_threshold: int
    allocate_node_cidrs: bool
    cluster_cidr: IPv4Network | None
    node_cidr_mask_size: int
    service_cluster_ip_range: IPv4Network | None
    load_balancer_ip_range: IPv4Network
    cluster_signing_cert_file: Path | None
    cluster_signing_key_file: Path | None
    root_ca_file: Path | None
    service_account_private_key_file: Path | None
    horizontal_pod_autoscaler_sync_period: float
    horizontal_pod_autoscaler_downscale_stabilization: float
    horizontal_pod_autoscaler_tolerance: float
    concurrent_deployment_syncs: int
    concurrent_replicaset_syncs: int
    concurrent_gc_syncs: int

    @classmethod
    def from_flags(cls, flags: Namespace) -> "Options":
        return cls(**{field.name: getattr(flags, field.name) for field in fields(cls)})


def add_controller_flags(flags: Flags) -> None:
    flags.add("--node-monitor-period", duration, "5s", "how often nodes' heartbeats are checked")
    flags.add("--node-monitor-grace-period", duration, "40s", "how long a node may be silent before it is Unknown")
    flags.add(
        "--pod-eviction-timeout", duration, "5m", "how long pods with the default tolerations stay on a lost node"
    )
    flags.add("--node-startup-grace-period", duration, "1m", "how long a new node may take to post its first status")
    flags.add("--node-eviction-rate", _not_negative, "0.1", "lost nodes per second and zone whose pods are evicted")
    flags.add("--secondary-node-eviction-rate", _not_negative, "0.01", "that rate in a large, unhealthy zone")
    flags.add(
        "--large-cluster-size-threshold", int, "50", "an unhealthy zone of at most this many nodes evicts nothing"
    )
    flags.add("--unhealthy-zone-threshold", _not_negative, "0.55", "the unready share that makes a zone unhealthy")
    flags.add("--terminated-pod-gc-threshold", int, "12500", "how many finished pods are kept; 0 keeps all")
    flags.add("--allocate-node-cidrs", boolean, "false", "give each node a range of pod addresses")
    flags.add("--cluster-cidr", IPv4Network, None, "the range from which nodes' ranges are taken")
    flags.add("--node-cidr-mask-size", positive_count, "24", "the prefix length of each node's range")
    flags.add("--service-cluster-ip-range", IPv4Network, None, "Service addresses, which no node's range may overlap")
    flags.add("--load-balancer-ip-range", IPv4Network, "198.51.100.0/24", "simulated addresses for LoadBalancers")
    flags.add("--cluster-signing-cert-file", Path, None, "the authority that signs approved certificate requests")
    flags.add("--cluster-signing-key-file", Path, None, "that authority's key")
    flags.add("--root-ca-file", Path, None, "the authority to publish in every namespace")
    flags.add("--service-account-private-key-file", Path, None, "the key that signs the tokens in Secrets")
    hpa = "--horizontal-pod-autoscaler"
    flags.add(f"{hpa}-sync-period", duration, "15s", "how often each autoscaler reads its metrics")
    flags.add(f"{hpa}-downscale-stabilization", duration, "5m", "how long a higher recommendation holds replicas up")
    flags.add(f"{hpa}-tolerance", _not_negative, "0.1", "how far from its target a metric may be without scaling")
    flags.add("--concurrent-deployment-syncs", positive_count, "5", "Deployments to reconcile at once")
    flags.add("--concurrent-replicaset-syncs", positive_count, "5", "ReplicaSets to reconcile at once")
    flags.add("--concurrent-gc-syncs", positive_count, "20", "objects to collect at once")


def _not_negative(text: str) -> float:
    if not 0 <= (number := float(text)) < math.inf:
        raise ValueError(f"{text} must be zero or more")
    return number
