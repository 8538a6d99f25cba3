"""Claims and volumes as the scheduler sees them, with its own choices laid over them until the caches show those."""

from collections.abc import Callable
from typing import NamedTuple

from minik8s.api.objects import Key, Object, annotations_of, key_of, name_of, version_of
from minik8s.api.resources import PERSISTENT_VOLUME_CLAIMS, PERSISTENT_VOLUMES, STORAGE_CLASSES, Resource
from minik8s.api.volumes import (
    BIND_COMPLETED,
    NO_PROVISIONER,
    SELECTED_NODE,
    best_volume,
    claimant_of,
    class_of,
    requested_size,
    reserved_for,
    waits_for_consumer,
)
from minik8s.runtime.informer import Cache

from .node_info import NodeInfo


class Choice(NamedTuple):
    """How a claim that waited for its first consumer is to be served."""

    claim: Key
    resource: Resource
    written: Object
    """The volume with its claimRef set, or else the claim with the node on which to provision one."""
    is_new: bool
    """False if it says so already, as when pods share the claim."""


def is_bound(claim: Object) -> bool:
    return bool(claim["spec"].get("volumeName")) and BIND_COMPLETED in annotations_of(claim)


def _by_offer(volume: Object) -> tuple[Key | str]:
    """A volume is on offer to the claim that it names, or else to its class."""
    return (claimant_of(volume) or class_of(volume),)


class Storage:
    def __init__(self, cache_of: Callable[[Resource], Cache]) -> None:
        self.claims, self.volumes = cache_of(PERSISTENT_VOLUME_CLAIMS), cache_of(PERSISTENT_VOLUMES)
        self.classes = cache_of(STORAGE_CLASSES)
        self._assumed: dict[Key, Object] = {}  # a claim's key has a namespace, so it is never a volume's

    def claim(self, key: Key) -> Object | None:
        cached = self.claims.get(key)
        return cached and self._as_assumed(cached)

    def volume(self, name: str) -> Object | None:
        cached = self.volumes.get(Key("", name))
        return cached and self._as_assumed(cached)

    def _as_assumed(self, cached: Object) -> Object:
        """A newer version is either our write, or one that makes ours fail."""
        assumed = self._assumed.get(key_of(cached))
        return assumed if assumed and version_of(assumed) == version_of(cached) else cached

    def volume_of(self, claim: Object) -> Object | None:
        return self.volume(claim["spec"]["volumeName"])

    def is_waiting(self, claim: Object) -> bool:
        """Whether it is up to the scheduler to say where the claim's volume shall be."""
        return not claim["spec"].get("volumeName") and waits_for_consumer(self._class(claim))

    def _class(self, claim: Object) -> Object | None:
        return self.classes.get(Key("", class_of(claim)))

    def choose(self, claims: list[Object], node: NodeInfo) -> list[Choice] | None:
        """A way to serve all the waiting claims on a node: a volume that exists if possible, or else a new one."""
        choices: list[Choice] = []
        for claim in sorted(claims, key=requested_size):  # so that a small claim takes the small volume
            taken = {name_of(choice.written) for choice in choices if choice.resource == PERSISTENT_VOLUMES}
            selected = annotations_of(claim).get(SELECTED_NODE)
            offers = [volume for volume in self._offers(claim) if name_of(volume) not in taken]
            if selected is None and (volume := best_volume(claim, offers, node.node)):
                reserved = reserved_for(volume, claim)
                choices.append(Choice(key_of(claim), PERSISTENT_VOLUMES, reserved, reserved != volume))
            elif selected in (None, node.name) and self._can_provision(claim, node):
                metadata = claim["metadata"] | {"annotations": {**annotations_of(claim), SELECTED_NODE: node.name}}
                annotated = claim | {"metadata": metadata}
                choices.append(Choice(key_of(claim), PERSISTENT_VOLUME_CLAIMS, annotated, selected is None))
            else:
                return None
        return choices

    def _offers(self, claim: Object) -> list[Object]:
        cached = self.volumes.find(_by_offer, key_of(claim)) + self.volumes.find(_by_offer, class_of(claim))
        return list(map(self._as_assumed, cached))

    def _can_provision(self, claim: Object, node: NodeInfo) -> bool:
        storage_class = self._class(claim)
        if not storage_class or storage_class["provisioner"] == NO_PROVISIONER:
            return False
        topologies = [term.get("matchLabelExpressions", ()) for term in storage_class.get("allowedTopologies", ())]
        return not topologies or any(
            term and all(node.labels.get(wanted["key"]) in wanted["values"] for wanted in term) for term in topologies
        )

    def assume(self, choices: list[Choice]) -> None:
        self._assumed.update((key_of(choice.written), choice.written) for choice in choices if choice.is_new)

    def forget(self, choices: list[Choice]) -> None:
        for choice in choices:
            if self._assumed.get(key := key_of(choice.written)) is choice.written:
                del self._assumed[key]
