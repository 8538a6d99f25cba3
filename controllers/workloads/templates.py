"""Names for the versions of a pod template."""

import zlib

import orjson

from minik8s.api.objects import Object, name_of
from minik8s.api.resources import Resource
from minik8s.runtime.actions import Plan

from .status import patch_status

_SAFE_DIGITS = str.maketrans("0123456789", "456789bcdf")


def template_hash(owner: Object) -> str:
    """Up to ten characters that stand for the owner's template. Raising its collisionCount gives others."""
    text = orjson.dumps(owner["spec"]["template"], option=orjson.OPT_SORT_KEYS)
    return str(zlib.crc32(text, collisions_of(owner))).translate(_SAFE_DIGITS)


def collisions_of(owner: Object) -> int:
    collisions: int = owner["status"].get("collisionCount", 0)
    return collisions


def hashed_name(owner: Object) -> str:
    """The name of the ReplicaSet or ControllerRevision that holds the owner's template."""
    suffix = f"-{template_hash(owner)}"
    return name_of(owner)[: 253 - len(suffix)].rstrip(".") + suffix


def note_collision(resource: Resource, owner: Object) -> Plan:
    """For when something else has that name: the next pass will come to another."""
    return patch_status(resource, owner, owner["status"] | {"collisionCount": collisions_of(owner) + 1})
