"""The four components, and who each is to the API server."""

import importlib
import sys
from collections.abc import Sequence
from typing import NamedTuple

from .home import ClusterError

APISERVER, CONTROLLER_MANAGER, SCHEDULER, KUBELET = "apiserver", "controller-manager", "scheduler", "kubelet"
SUPERVISOR = "supervisor"
ADMIN = "kubernetes-admin"
"""The user in the admin's kubeconfig."""


class Component(NamedTuple):
    module: str
    summary: str
    user: str = ""
    groups: tuple[str, ...] = ()
    health_path: str = "/healthz"


COMPONENTS = {
    APISERVER: Component("minik8s.apiserver.main", "the API server", health_path="/readyz"),
    CONTROLLER_MANAGER: Component("minik8s.controllers.manager", "the controllers", "system:kube-controller-manager"),
    SCHEDULER: Component("minik8s.scheduler.main", "the scheduler", "system:kube-scheduler"),
    KUBELET: Component("minik8s.kubelet_fake.main", "simulated nodes", "system:kubelet:default", ("system:kubelets",)),
}


def component_named(text: str, *others: str) -> str:
    """Takes upstream's program names too, such as `kube-scheduler`. `others` are further valid answers."""
    if (name := text.removeprefix("kube-")) in (*COMPONENTS, *others):
        return name
    raise ClusterError(f'there is no component "{text}". Choose from: {", ".join((*COMPONENTS, *others))}.')


def keep_httpx_small() -> None:
    """Unless told that its own command line is missing, httpx imports it, and with it Rich and Pygments."""
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]


def run_main(module: str, arguments: Sequence[str]) -> None:
    keep_httpx_small()
    importlib.import_module(module).main(arguments)
