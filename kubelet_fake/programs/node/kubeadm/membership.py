"""kubeadm join and reset."""

from ....machines import layout, services
from ....machines.certificates import authority_hash
from ....machines.documents import FaultError
from ....machines.kubeconfigs import API_PORT, ENDPOINT
from ....machines.node import Node
from ....machines.startup import no_runtime
from ....nodes.machine import CONTROL_PLANE
from ...command import Command
from .preflight import confirm
from .tokens import tokens_of

_LEFT_BY_JOIN = ("/etc/kubernetes/kubelet.conf", "/etc/kubernetes/pki/ca.crt")
_WIPE = "rm -rf /etc/kubernetes/manifests/* /etc/kubernetes/pki/* /etc/kubernetes/*.conf /var/lib/kubelet/*"


async def reset(run: Command, node: Node) -> None:
    if node.name == CONTROL_PLANE:
        raise FaultError("minik8s does not reset the control plane, as it has no `kubeadm init` to bring it back")
    await confirm(run, "reset")
    await run.write("[reset] Stopping the kubelet service\n[reset] Deleting the files of the kubelet and of kubeadm\n")
    services.stop(node, "kubelet")
    await run.process.spawn(["/bin/sh", "-c", _WIPE]).wait()
    await run.write("\nThe Node object stays until you delete it.\n")


async def join(run: Command, node: Node, endpoint: str) -> None:
    await run.write("[preflight] Running pre-flight checks\n")
    problems = [f"[ERROR FileAvailable]: {path} already exists" for path in _LEFT_BY_JOIN if run.files.find(path)]
    problems += [] if node.state.services["containerd"].is_up else [f"[ERROR CRI]: {no_runtime()}"]
    if problems:
        raise FaultError("\n\t".join(["[preflight] Some fatal errors occurred:", *problems]))
    if run.get("node-name", node.name) != node.name:
        raise FaultError(f"in minik8s this machine can join only as {node.name}")
    if why := await _discovery_fault(run, node, endpoint):
        raise FaultError(f"couldn't validate the identity of the API Server: {why}")
    layout.join(run.files, node.host.machine)
    await run.write("[kubelet-start] Writing the kubelet's configuration\n[kubelet-start] Starting the kubelet\n")
    services.start(node, "kubelet", again=True)
    if not node.host.running:
        raise FaultError("the kubelet is not healthy. See `journalctl -u kubelet`")
    await run.write("\nThis node has joined the cluster.\n")


async def _discovery_fault(run: Command, node: Node, endpoint: str) -> str:
    token, pins = run.get("token", run.get("discovery-token")), run.all("discovery-token-ca-cert-hash")
    if not pins and "discovery-token-unsafe-skip-ca-verification" not in run:
        return "give --discovery-token-ca-cert-hash, or --discovery-token-unsafe-skip-ca-verification"
    if endpoint not in (ENDPOINT, f"{CONTROL_PLANE}:{API_PORT}"):
        return f"dial tcp {endpoint}: connect: connection refused"
    if token not in await tokens_of(node):
        return f'could not find a JWS signature in the cluster-info ConfigMap for token ID "{token[:6]}"'
    if pins and authority_hash() not in pins:
        return f'cluster CA found in cluster-info ConfigMap is invalid: none of the public keys "{pins[0]}" are pinned'
    return ""
