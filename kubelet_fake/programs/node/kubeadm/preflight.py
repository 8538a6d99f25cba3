"""What several of kubeadm's commands do first."""

from ....machines import kubeconfigs
from ....machines.documents import FaultError
from ....machines.node import Node
from ...command import Command


async def reach_cluster(node: Node, kubeconfig: str = "admin.conf") -> None:
    """Only the control plane's node has the admin's kubeconfig."""
    if why := kubeconfigs.obstacle(node.files, f"/etc/kubernetes/{kubeconfig}", node.name):
        raise FaultError(why)
    await node.host.client.request("GET", "/version")


async def confirm(run: Command, topic: str) -> None:
    if not run.last("y", "f"):
        await run.write(f"[{topic}] Are you sure you want to proceed? [y/N]: ")
        if (await run.process.stdin.readline()).strip().lower() not in (b"y", b"yes"):
            raise FaultError("won't proceed; the user didn't answer (Y|y) in order to continue")
