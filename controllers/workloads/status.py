"""How workload controllers write their status."""

from collections.abc import Mapping

from minik8s.api.objects import EMPTY, Object
from minik8s.api.resources import Resource
from minik8s.api.times import parse_timestamp
from minik8s.runtime.actions import Patch, Plan
from minik8s.runtime.clock import Clock

from ..pacing import rest_for

MOST_RESTED_FOR = 10_000


def nonzero(**fields: object) -> Object:
    """The fields that the server would keep: it drops those that are zero or empty."""
    return {name: value for name, value in fields.items() if value}


def kept(obj: Object, *fields: str) -> Object:
    """Fields of the status that go on as they are, even if zero."""
    return {name: obj["status"][name] for name in fields if name in obj["status"]}


def patch_status(resource: Resource, obj: Object, status: Object, annotations: Mapping[str, str] = EMPTY) -> Plan:
    """Sends only what differs. Unlike an update, that cannot conflict with someone who changes the spec."""
    old = obj.get("status", {})
    changes = {field: status.get(field) for field in old.keys() | status.keys() if old.get(field) != status.get(field)}
    patch = nonzero(status=changes, metadata=nonzero(annotations=dict(annotations)))
    return [Patch(resource, obj, patch, "status")] if patch else []


def rest_after(report: Plan, pods: int) -> Plan:
    """A workload rests only while its status is changing, and for at most half a second."""
    return rest_for(min(pods, MOST_RESTED_FOR)) if report else []


def time_left(clock: Clock, since: str, simulated_seconds: float) -> float:
    """Real seconds until a deadline that runs from a timestamp.

    A timestamp is rounded down to a whole second, which at high speed is a long time. This allows for it,
    so that no deadline strikes more than one simulated second early.
    """
    return clock.remaining(parse_timestamp(since) + max(1 - clock.wall(1), 0), simulated_seconds)
