"""Whether a cluster whose processes run is ready for use."""

import time
from collections.abc import Iterable

from minik8s.api.conditions import is_true
from minik8s.api.errors import ApiError
from minik8s.api.nodes import TAINT_NOT_READY, TAINT_UNREACHABLE, taints_of
from minik8s.api.objects import Object, name_of
from minik8s.api.resources import NODES, SERVICE_ACCOUNTS

from .admin import Admin
from .components import APISERVER, KUBELET
from .settings import Settings

PATIENCE = 30
"""Seconds to wait while nothing improves."""


def wait_until_usable(admin: Admin, settings: Settings, last_start: float) -> list[str]:
    """Returns what was still missing when it gave up. Nothing is awaited from a part that the user has stopped,
    nor from processes that started long ago: what they have not done by now, they will not.
    """
    fewest, deadline = None, time.monotonic() + PATIENCE - (time.time() - last_start)
    while APISERVER not in settings.stopped:
        began = time.monotonic()
        try:
            missing = _missing(admin, settings)
        except ApiError as error:
            missing = [error.message]
        now = time.monotonic()
        if fewest is not None and len(missing) < fewest:
            deadline = now + PATIENCE
        fewest = min(len(missing), fewest or len(missing))
        if not missing or now > deadline:
            return missing
        time.sleep(min(max(0.01, now - began), 1))  # a long list of nodes is asked for less often
    return []


def _missing(admin: Admin, settings: Settings) -> list[str]:
    missing = []
    if KUBELET not in settings.stopped:
        switched_on = [name for name, running in admin.hosted_nodes().items() if running]
        taints_are_lifted = settings.runs_controller("node-lifecycle-controller", "nodelifecycle")
        missing += unready_nodes(switched_on, admin.request("GET", NODES.path())["items"], taints_are_lifted)
    if settings.runs_controller("serviceaccount-controller", "serviceaccount"):
        query = "?fieldSelector=metadata.name%3Ddefault"
        if not admin.request("GET", SERVICE_ACCOUNTS.path("default") + query)["items"]:
            missing.append("the namespace default has no ServiceAccount, so no pod can be created in it")
    return missing


def unready_nodes(names: Iterable[str], nodes: Iterable[Object], taints_are_lifted: bool) -> list[str]:
    """A cordon, or a taint of the user's own, is no reason to wait."""
    by_name, problems = {name_of(node): node for node in nodes}, []
    for name in names:
        if (node := by_name.get(name)) is None:
            problems.append(f"the node {name} has not registered")
        elif not is_true(node, "Ready"):
            problems.append(f"the node {name} is not Ready")
        elif taints_are_lifted and any(t["key"] in (TAINT_NOT_READY, TAINT_UNREACHABLE) for t in taints_of(node)):
            problems.append(f"the node {name} is still tainted as not ready")
    return problems
