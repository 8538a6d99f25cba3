"""kubeadm, for a cluster that it has already set up."""

from minik8s.api.errors import ApiError

from ....machines.documents import FaultError
from ....machines.layout import version_of
from ...command import Command, command
from ..access import node_of
from . import certs, membership, tokens, upgrade

_OPTIONS = (
    "o|output= y|yes f|force v= print-join-command ttl= description= token= discovery-token= cri-socket= node-name= "
    "discovery-token-ca-cert-hash= discovery-token-unsafe-skip-ca-verification? ignore-preflight-errors= "
    "certificate-renewal? etcd-upgrade?"
)
_SIMULATED = "version, upgrade plan|apply|node, token create|list|delete|generate, join, reset and certs"


@command(_OPTIONS)
async def kubeadm(run: Command) -> int:
    try:
        await _dispatch(run)
    except (FaultError, ApiError) as error:
        await run.write(f"error: {error}\n", 2)
        return 1
    return 0


async def _dispatch(run: Command) -> None:
    node, own = node_of(run.process), version_of(run.files, "/usr/bin/kubeadm")
    match run.operands:
        case ["version"]:
            major, minor, _ = upgrade.numbers(own)
            info = f'Major:"{major}", Minor:"{minor}", GitVersion:"{own}", Platform:"linux/amd64"'
            await run.write(f"{own}\n" if run.get("o") == "short" else f"kubeadm version: &version.Info{{{info}}}\n")
        case ["upgrade", step, *target]:
            await upgrade.upgrade(run, node, own, step, target)
        case ["token", verb, *names]:
            await tokens.token(run, node, verb, names)
        case ["certs", verb, *names]:
            await certs.certs(run, verb, names)
        case ["join", endpoint]:
            await membership.join(run, node, endpoint)
        case ["reset"]:
            await membership.reset(run, node)
        case _:
            raise FaultError(f"minik8s simulates these commands of kubeadm: {_SIMULATED}")
