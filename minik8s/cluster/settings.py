"""The desired state of a cluster's processes. Commands write it, and the supervisor makes it so."""

import ipaddress
import json
from dataclasses import asdict, dataclass, field, replace
from typing import Self

from minik8s.runtime.orders import ALLOWED_FLAGS, Choices, Mailbox

from .components import APISERVER, CONTROLLER_MANAGER, KUBELET, SCHEDULER
from .home import ClusterError, Home, write_private

LOOPBACK = "127.0.0.1"
SERVICE_RANGE = "10.96.0.0/16"
MOST_NODES = 5000


@dataclass(frozen=True)
class Settings:
    nodes: int = 2
    """Workers. The node `controlplane` is extra."""
    speed: float = 1.0
    ports: dict[str, int] = field(default_factory=dict)
    port_is_fixed: bool = False
    """Whether the user chose the API server's port. If not, it may move when something else has taken it."""
    pod_range: str = "10.244.0.0/16"
    flags: dict[str, dict[str, str]] = field(default_factory=dict)
    stopped: list[str] = field(default_factory=list)
    identity: str = ""
    """The name under which this cluster's components hold their leases."""
    compose: bool = False
    """Whether Docker Compose runs the processes, in place of the supervisor."""
    generation: int = 0
    """Rises with each change, so that a command can tell when the supervisor has caught up."""

    def __post_init__(self) -> None:
        for component, flags in self.flags.items():
            allowed = ALLOWED_FLAGS.get(component, ())
            if refused := [name for name in flags if name not in allowed]:
                choices = ", ".join(f"--{name}" for name in allowed)
                raise ClusterError(f"--{refused[0]} cannot be passed to the {component}. These can: {choices}.")

    @classmethod
    def load(cls, home: Home) -> Self:
        try:
            stored, defaults = json.loads(home.settings.read_bytes()), asdict(cls())
            for name, value in stored.items():
                if type(value) is not type(defaults.get(name)) and (name, type(value)) != ("speed", int):
                    raise ValueError(f"{name} cannot be {json.dumps(value)}")
            settings = cls(**stored)
            ipaddress.IPv4Network(settings.pod_range)
            if not all(type(port) is int and 0 <= port <= 65535 for port in settings.ports.values()):
                raise ValueError(f"ports cannot be {json.dumps(settings.ports)}")
            return settings
        except FileNotFoundError:
            return cls()
        except (ValueError, TypeError, AttributeError) as error:
            advice = "Remove it, and `minik8s up` starts from the default flags with all objects kept"
            raise ClusterError(f"{home.settings} is damaged: {error}. {advice}.") from error

    def in_force(self, home: Home) -> Self:
        """With what the control plane's manifests change. This is never saved."""
        orders, flags = mailbox_of(home).orders(), dict(self.flags)
        for name, order in orders.items():
            flags[name] = {k: v for k, v in {**flags.get(name, {}), **order.flags}.items() if v is not None}
        return replace(self, flags=flags, stopped=sorted({*self.stopped, *kept_down(home)}))

    @property
    def choices(self) -> Choices:
        """What the manifests should show."""
        own = {"cluster-cidr": self.pod_range} | self.flags.get(CONTROLLER_MANAGER, {})
        return Choices(self.stopped, self.flags | {CONTROLLER_MANAGER: own})

    def save(self, home: Home) -> None:
        write_private(home.settings, json.dumps(asdict(self), indent=2).encode() + b"\n", durable=True)

    @property
    def server(self) -> str:
        return f"https://{LOOPBACK}:{self.ports[APISERVER]}"

    def with_flags(self, component: str, typed: list[str]) -> Self:
        """Adds flags as the user typed them: `--NAME=VALUE`, with or without the dashes. `NAME-` forgets one."""
        flags = dict(self.flags.get(component, {}))
        for text in typed:
            name, equals, value = text.lstrip("-").partition("=")
            if not equals and name.endswith("-") and name[:-1] in ALLOWED_FLAGS[component]:
                flags.pop(name[:-1], None)
            else:
                flags[name] = value if equals else "true"
        return replace(self, flags={name: its for name, its in (self.flags | {component: flags}).items() if its})

    def with_room_for_nodes(self) -> Self:
        """Widens the pod range until each node can have its share. It never narrows: nodes keep what they got."""
        mask = self.flags.get(CONTROLLER_MANAGER, {}).get("node-cidr-mask-size", "24")
        pod_range = ipaddress.IPv4Network(self.pod_range)
        # One bit wider than 10.128.0.0/9 would take in the Services' range.
        while mask.isdecimal() and pod_range.prefixlen > max(int(mask) - self.nodes.bit_length(), 9):
            pod_range = pod_range.supernet()
        return replace(self, pod_range=str(pod_range))

    def runs_controller(self, *names: str) -> bool:
        """Whether a controller that is on by default, and has these names, is at work."""
        words = [word.strip() for word in self.flags.get(CONTROLLER_MANAGER, {}).get("controllers", "*").split(",")]
        first_mention = next((word for word in words if word.removeprefix("-") in names), None)
        return CONTROLLER_MANAGER not in self.stopped and (first_mention in names if first_mention else "*" in words)

    def arguments(self, home: Home, component: str) -> list[str]:
        """The command line of a component."""
        own = home.credentials / component
        flags: dict[str, object] = {
            "bind-address": LOOPBACK,
            "secure-port": self.ports[component],
            "tls-cert-file": own / "tls.crt",
            "tls-private-key-file": own / "tls.key",
            "client-ca-file": own / "ca.crt",
        }
        if component == APISERVER:
            flags |= {
                "database": home.data / APISERVER / "state.db",
                "root-ca-file": own / "ca.crt",
                "service-cluster-ip-range": SERVICE_RANGE,
                "service-account-issuer": "https://kubernetes.default.svc.cluster.local",
                "service-account-key-file": own / "sa.key",
                "service-account-signing-key-file": own / "sa.key",
                "enable-bootstrap-token-auth": "true",
                "install-addons": "true",
                "kubelet-client-certificate": own / "kubelet-client.crt",
                "kubelet-client-key": own / "kubelet-client.key",
            }
        else:
            flags |= {"kubeconfig": own / "kubeconfig", "speed": self.speed}
        if component == KUBELET:
            flags |= {"nodes": self.nodes, "root-dir": home.data / KUBELET, "image-dir": home.root / "images"}
            flags["control-plane-dir"] = mailbox_of(home).folder
        if component in (CONTROLLER_MANAGER, SCHEDULER):
            # The pid file admits one process at a time, so whoever held the lease under this name is dead.
            flags["leader-elect-identity"] = self.identity
        if component == CONTROLLER_MANAGER:
            flags |= {
                "controllers": "*,bootstrapsigner,tokencleaner",
                "allocate-node-cidrs": "true",
                "cluster-cidr": self.pod_range,
                "service-cluster-ip-range": SERVICE_RANGE,
                "root-ca-file": own / "ca.crt",
                "cluster-signing-cert-file": own / "ca.crt",
                "cluster-signing-key-file": own / "ca.key",
                "service-account-private-key-file": own / "sa.key",
            }
        return [f"--{name}={value}" for name, value in (flags | self.flags.get(component, {})).items()]


def mailbox_of(home: Home) -> Mailbox:
    return Mailbox(home.data / "control-plane")


def kept_down(home: Home) -> dict[str, str]:
    """The components that their manifests keep from running, and why."""
    mailbox = mailbox_of(home)
    reasons = {name: order.down or mailbox.verdict(name, order) for name, order in mailbox.orders().items()}
    return {name: f"{why}. See `minik8s ssh controlplane`" for name, why in reasons.items() if why}
