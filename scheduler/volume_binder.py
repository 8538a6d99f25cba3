"""Before a pod is bound, has its waiting claims served on the chosen node."""

import asyncio

from minik8s.api.errors import ApiError
from minik8s.api.objects import annotations_of, name_of
from minik8s.api.resources import PERSISTENT_VOLUMES
from minik8s.api.volumes import SELECTED_NODE, claimant_of, is_reachable_from
from minik8s.runtime.actions import Execution, Update
from minik8s.runtime.informer import Cache

from .cache import Cluster
from .storage import Choice, is_bound

PATIENCE = 600


class VolumeBindingError(Exception):
    def __str__(self) -> str:
        return f'running PreBind plugin "VolumeBinding": binding volumes: {self.args[0]}'


class VolumeBinder:
    def __init__(self, cluster: Cluster, nodes: Cache) -> None:
        self._cluster, self._storage = cluster, cluster.storage
        self._changed = asyncio.Event()
        for cache in (self._storage.claims, self._storage.volumes, nodes):
            cache.subscribe(lambda old, new: self._wake())

    def release(self, choices: list[Choice]) -> None:
        """Ends the assumption that the choices will be written. Another pod may have relied on them."""
        self._storage.forget(choices)
        self._wake()

    def _wake(self) -> None:
        self._changed.set()
        self._changed.clear()

    async def bind(self, choices: list[Choice], node: str, execution: Execution) -> None:
        """Writes the choices, and waits for the volume controller or a provisioner to complete them."""
        try:
            await execution.run([Update(c.resource, c.written) for c in choices if c.is_new])
            await execution.expectations.met()
            async with asyncio.timeout(execution.context.clock.wall(PATIENCE)):
                while choices := [choice for choice in choices if not self._is_complete(choice, node)]:
                    await self._changed.wait()
        except ApiError as error:
            raise VolumeBindingError(error.message) from error
        except TimeoutError as error:
            raise VolumeBindingError("context deadline exceeded") from error

    def _is_complete(self, choice: Choice, node_name: str) -> bool:
        claim, name = self._storage.claim(choice.claim), choice.claim.name
        if not (node := self._cluster.nodes.get(node_name)):
            raise VolumeBindingError(f'failed to get node "{node_name}": node "{node_name}" not found')
        if not claim:
            raise VolumeBindingError(f'failed to check binding: could not find PersistentVolumeClaim "{choice.claim}"')
        if is_bound(claim) and (volume := self._storage.volume_of(claim)):
            if not is_reachable_from(volume, node.node):
                volume_name = claim["spec"]["volumeName"]
                raise VolumeBindingError(f'pv "{volume_name}" node affinity doesn\'t match node "{node_name}"')
            return True
        if choice.resource == PERSISTENT_VOLUMES:
            if not (volume := self._storage.volume(name_of(choice.written))) or claimant_of(volume) != choice.claim:
                raise VolumeBindingError(f'ClaimRef got reset for pv "{name_of(choice.written)}"')
        elif annotations_of(claim).get(SELECTED_NODE) != node_name:  # a provisioner's way to ask for another node
            raise VolumeBindingError(f'provisioning failed for PVC "{name}"')
        return False
