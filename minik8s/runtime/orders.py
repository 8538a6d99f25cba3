"""How the control plane's manifests, which are files on a simulated node, reach the real components: as data.

The kubelet and whoever runs the components share a folder. The kubelet writes `orders.json`. The other side writes
`choices.json`, with what the user asked of `minik8s`, and what a component thinks of the flags that it was ordered.
"""

import contextlib
import json
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

_COMMON_FLAGS = (
    "v",
    "leader-elect",
    "leader-elect-lease-duration",
    "leader-elect-renew-deadline",
    "leader-elect-retry-period",
)
ALLOWED_FLAGS = {
    "scheduler": _COMMON_FLAGS,
    "controller-manager": (
        *_COMMON_FLAGS,
        "controllers",
        "node-monitor-period",
        "node-monitor-grace-period",
        "pod-eviction-timeout",
        "node-startup-grace-period",
        "node-eviction-rate",
        "secondary-node-eviction-rate",
        "large-cluster-size-threshold",
        "unhealthy-zone-threshold",
        "terminated-pod-gc-threshold",
        "allocate-node-cidrs",
        "cluster-cidr",
        "node-cidr-mask-size",
        "service-cluster-ip-range",
        "load-balancer-ip-range",
        "concurrent-deployment-syncs",
        "concurrent-replicaset-syncs",
        "concurrent-gc-syncs",
    ),
}
"""What a user may pass on. None names a file or a place to connect to, so none can reach the host."""

ORDERED = ("apiserver", "controller-manager", "scheduler")
PLAIN_VALUE = re.compile(r"[\w*,./: -]{0,2000}", re.ASCII)


@dataclass(frozen=True)
class Order:
    """How a manifest differs from what the component would do anyway."""

    down: str = ""
    """Why it must not run."""
    flags: Mapping[str, str | None] = field(default_factory=dict)
    """None takes a flag away."""

    def applied_to(self, arguments: Sequence[str]) -> list[str]:
        kept = [word for word in arguments if word.partition("=")[0].removeprefix("--") not in self.flags]
        return kept + [f"--{name}={value}" for name, value in self.flags.items() if value is not None]


class Choices(NamedTuple):
    stopped: list[str]
    flags: dict[str, dict[str, str]]


@dataclass(frozen=True)
class Mailbox:
    folder: Path

    @property
    def bell(self) -> Path:
        """A named pipe, if someone listens for new orders."""
        return self.folder / "bell"

    def orders(self) -> dict[str, Order]:
        """Whatever the file holds, only flags that are allowed come out."""
        found = {}
        for name, order in self._read("orders").items():
            if name in ORDERED and isinstance(order, dict) and isinstance(flags := order.get("flags"), dict):
                allowed = {flag: flags[flag] for flag in ALLOWED_FLAGS.get(name, ()) if flag in flags}
                plain = {k: v for k, v in allowed.items() if v is None or (type(v) is str and PLAIN_VALUE.fullmatch(v))}
                found[name] = Order(str(order.get("down") or ""), plain)
        return found

    def give_orders(self, orders: Mapping[str, Order]) -> None:
        if self._write("orders", {name: asdict(order) for name, order in orders.items() if order != Order()}):
            with contextlib.suppress(OSError), os.fdopen(os.open(self.bell, os.O_WRONLY | os.O_NONBLOCK), "wb") as bell:
                bell.write(b"\0")

    def choices(self) -> Choices:
        stored = self._read("choices")
        return Choices(stored.get("stopped", []), stored.get("flags", {}))

    def tell_choices(self, choices: Choices) -> None:
        self._write("choices", choices._asdict())

    def verdict(self, component: str, order: Order) -> str | None:
        """Why it refuses these flags: nothing if it takes them, and None until it has said."""
        stored = self._read(component)
        return str(stored["refusal"]) if stored.get("flags") == order.flags else None

    def give_verdict(self, component: str, order: Order, refusal: str) -> None:
        self._write(component, {"flags": order.flags, "refusal": refusal})

    def acknowledge(self, component: str, order: Order) -> None:
        """No process that was started under an earlier order is left."""
        with contextlib.suppress(OSError):
            self._write(f"{component}-obeys", {} if order == Order() else asdict(order))

    def is_obeyed(self) -> bool:
        """The API server is left out: under Compose it may not write here."""
        orders = self._read("orders")
        return all(self._read(f"{name}-obeys") == orders.get(name, {}) for name in ALLOWED_FLAGS)

    def _read(self, name: str) -> dict[str, Any]:
        try:
            return dict(json.loads((self.folder / f"{name}.json").read_bytes()))
        except (OSError, ValueError, TypeError):
            return {}

    def _write(self, name: str, content: Mapping[str, Any]) -> bool:
        """Whether that was a change."""
        if content == self._read(name):
            return False
        self.folder.mkdir(0o700, parents=True, exist_ok=True)
        (draft := self.folder / f".{name}").write_text(json.dumps(content))
        draft.replace(self.folder / f"{name}.json")
        return True
