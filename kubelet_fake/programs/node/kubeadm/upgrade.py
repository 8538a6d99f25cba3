"""kubeadm upgrade. The cluster's version, to kubeadm, is the tag in the API server's manifest."""

import re

from minik8s.api.objects import dig, name_of
from minik8s.api.resources import NODES
from minik8s.api.tables import table

from ....machines import layout
from ....machines.documents import FaultError, text_of
from ....machines.manifests import APISERVER, ETCD, PROGRAMS, image_of
from ....machines.node import Node
from ....machines.state import MANIFESTS
from ....nodes.machine import CONTROL_PLANE
from ...command import Command
from ..packages import LAST_PATCHES
from .certs import NAMES
from .preflight import confirm, reach_cluster

_VERSIONED = [name for name in PROGRAMS if name != ETCD]


def numbers(version: str) -> tuple[int, ...]:
    if not (parts := re.fullmatch(r"v?([0-9]{1,3})\.([0-9]{1,3})\.([0-9]{1,3})", version)):
        raise FaultError(f'unable to parse the version "{version}": it must look like v1.34.4')
    return tuple(map(int, parts.groups()))


async def upgrade(run: Command, node: Node, own: str, step: str, target: list[str]) -> None:
    await reach_cluster(node, "kubelet.conf" if step == "node" else "admin.conf")
    current = _cluster_version(node)
    await run.write(f"[upgrade/versions] Cluster version: {current}\n[upgrade/versions] kubeadm version: {own}\n")
    if step == "plan":
        await run.write(await _plan(node, current, f"v{target[0].removeprefix('v')}" if target else own))
    elif step == "apply" and len(target) == 1:
        await _apply(run, own, current, f"v{target[0].removeprefix('v')}")
    elif step == "node":
        record = f"kubeadm[{run.process.pid}]: upgraded the configuration with kubeadm {own}, for cluster {current}"
        node.note("kubeadm", record)
        await run.write("[upgrade/kubelet-config] The kubelet configuration for this node was successfully upgraded!\n")
    else:
        raise FaultError("use upgrade plan, upgrade apply VERSION or upgrade node")


def _cluster_version(node: Node) -> str:
    master = node.fleet.get(CONTROL_PLANE) or node
    if not (found := re.search(rf"/{APISERVER}:(v[0-9.]+)", text_of(master.files, f"{MANIFESTS}/{APISERVER}.yaml"))):
        raise FaultError("the API server's manifest names no version")
    return found[1]


async def _plan(node: Node, current: str, target: str) -> str:
    major, minor, _ = numbers(current)
    newest = f"v{major}.{minor}.{LAST_PATCHES.get(f'{major}.{minor}', 0)}"
    if numbers(target) <= numbers(current):
        advice = f"To upgrade to {newest}, first install that version of kubeadm." if newest > current else ""
        return f"[upgrade/versions] Latest version in the v{major}.{minor} series: {newest}\n\n{advice}\n"
    nodes, titles = (await node.host.client.list_all(NODES))[0], ["COMPONENT", "NODE", "CURRENT", "TARGET"]
    kubelets = [["kubelet", name_of(n), str(dig(n, "status", "nodeInfo", "kubeletVersion")), target] for n in nodes]
    own = [[name, CONTROL_PLANE, current, target] for name in _VERSIONED]
    return (
        f"\nComponents to upgrade by hand, after the control plane:\n{table([titles, *kubelets])}\n"
        f"Components that kubeadm upgrades:\n{table([titles, *own])}\nTo upgrade:\n\n\tkubeadm upgrade apply {target}\n"
    )


async def _apply(run: Command, own: str, current: str, target: str) -> None:
    major, minor, patch = numbers(target)
    if patch > LAST_PATCHES.get(f"{major}.{minor}", -1):
        raise FaultError(f"[ERROR ImagePull]: failed to pull image {image_of(APISERVER, target)}: not found")
    if abs(minor - numbers(current)[1]) > 1:
        raise FaultError(f'Specified version to upgrade to "{target}" is too far: go one minor version at a time')
    if numbers(target) > numbers(own) and (minor > numbers(own)[1] or "f" not in run):
        why = f'Specified version to upgrade to "{target}" is higher than the kubeadm version "{own}"'
        raise FaultError(f"{why}. Upgrade kubeadm first using the tool you used to install kubeadm")
    texts = {name: text_of(run.files, f"{MANIFESTS}/{name}.yaml") for name in _VERSIONED}
    await confirm(run, "upgrade")
    for stem in [] if run.get("certificate-renewal") == "false" else NAMES.values():
        layout.renew(run.files, stem)
    for name, text in texts.items():
        run.files.write(f"{MANIFESTS}/{name}.yaml", re.sub(rf"(/{name}):v[0-9.]+", rf"\1:{target}", text).encode())
        await run.write(f'[upgrade/staticpods] Component "{name}" upgraded successfully!\n')
    await run.write(f'\n[upgrade] SUCCESS! A control plane node of your cluster was upgraded to "{target}".\n')
    await run.write("[upgrade] Now upgrade each node's kubelet, and restart it.\n")
