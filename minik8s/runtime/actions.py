"""What a controller can decide to do. A decision is plain data, so a test can read it without a cluster."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any

from minik8s.api.errors import ApiError, UnreachableError
from minik8s.api.objects import Object, key_of, uid_of, version_of
from minik8s.api.resources import Resource

from .client import MERGE_PATCH, Client
from .context import Context
from .events import Source
from .expectations import Expectations


@dataclass
class Execution:
    """One run through a plan: whom it acts as, and what it leaves to wait for."""

    context: Context
    client: Client
    source: Source
    expectations: Expectations
    requeues: list[float] = field(default_factory=list)
    rest: float = 0

    async def run(self, plan: "Plan") -> None:
        for action in plan:
            await action.run(self)


class Action(ABC):
    @abstractmethod
    async def run(self, execution: Execution) -> None: ...


Plan = Sequence[Action]
"""Actions run in order. The first that fails ends the plan, and its key is tried again."""


@dataclass(frozen=True)
class Requeue(Action):
    """Looks at the object again after some real seconds, even if nothing changes."""

    after: float

    async def run(self, execution: Execution) -> None:
        execution.requeues.append(self.after)


@dataclass(frozen=True)
class Rest(Action):
    """Holds the key, but no worker, for some real seconds, so that the next pass takes in many changes at once."""

    seconds: float

    async def run(self, execution: Execution) -> None:
        execution.rest = max(execution.rest, self.seconds)


@dataclass(frozen=True)
class Event(Action):
    regarding: Object = field(repr=False)
    reason: str
    message: str
    _: KW_ONLY
    warning: bool = False
    field_path: str = ""

    async def run(self, execution: Execution) -> None:
        what = execution.client, execution.source, self.regarding, self.reason, self.message
        execution.context.events.record(*what, warning=self.warning, field_path=self.field_path)


@dataclass(frozen=True)
class Write(Action):
    """In the message of `on_success`, `{name}` stands for the written object's; in `on_failure`, `{error}`."""

    resource: Resource
    obj: Object
    _: KW_ONLY
    on_success: Event | None = None
    on_failure: Event | None = None

    @abstractmethod
    async def send(self, client: Client) -> Object: ...

    async def run(self, execution: Execution) -> None:
        execution.context.lull.interrupt()
        try:
            result = await self.send(execution.client)
        except UnreachableError:
            execution.expectations.expect_anything(self.resource)
            raise
        except ApiError as error:
            if self.on_failure and not error.has_cause("NamespaceTerminating"):
                await _filled(self.on_failure, "{error}", error.message).run(execution)
            raise
        self.expect(execution.expectations, result)
        if self.on_success:
            name = self.obj["metadata"].get("name") or result["metadata"]["name"]
            await _filled(self.on_success, "{name}", name).run(execution)

    def expect(self, expectations: Expectations, result: Object) -> None:
        if "resourceVersion" in result.get("metadata", ()):
            expectations.expect_version(self.resource, version_of(result))


def _filled(event: Event, placeholder: str, text: str) -> Event:
    return replace(event, message=event.message.replace(placeholder, text))


@dataclass(frozen=True)
class Create(Write):
    subresource: str = ""

    async def send(self, client: Client) -> Object:
        return await client.create(self.resource, self.obj, self.subresource)


@dataclass(frozen=True)
class Update(Write):
    """Replaces the object. It fails with a conflict if someone changed it since it was read."""

    subresource: str = ""

    async def send(self, client: Client) -> Object:
        return await client.update(self.resource, self.obj, self.subresource)


@dataclass(frozen=True)
class Patch(Write):
    """Changes some fields of `obj`, whatever else has changed, but never those of a successor with its name."""

    patch: dict[str, Any]
    subresource: str = ""
    content_type: str = MERGE_PATCH

    async def send(self, client: Client) -> Object:
        patch = self.patch | {"metadata": self.patch.get("metadata", {}) | {"uid": uid_of(self.obj)}}
        return await client.patch(self.resource, key_of(self.obj), patch, self.subresource, self.content_type)


@dataclass(frozen=True)
class Delete(Write):
    """Deletes `obj`, but never a successor with its name. One that is gone already counts as deleted."""

    _: KW_ONLY
    grace_period: int | None = None
    propagation: str | None = None
    if_unchanged: bool = False

    async def send(self, client: Client) -> Object:
        same = ("uid", "resourceVersion") if self.if_unchanged else ("uid",)
        options = {
            "preconditions": {name: self.obj["metadata"][name] for name in same},
            "gracePeriodSeconds": self.grace_period,
            "propagationPolicy": self.propagation,
        }
        try:
            return await client.delete(self.resource, key_of(self.obj), options)
        except ApiError as error:
            if error.code != 404:
                raise
            return {}

    def expect(self, expectations: Expectations, result: Object) -> None:
        super().expect(expectations, result)
        expectations.expect_deletion(self.resource, self.obj)


@dataclass(frozen=True)
class Together(Action):
    """Runs actions at once. With `slow_start` it tries one, then two, four and so on, and stops at a failure,
    so that a quota or a bad template costs one refused request and not hundreds.
    """

    actions: Plan
    slow_start: bool = False

    async def run(self, execution: Execution) -> None:
        done, size = 0, 1 if self.slow_start else len(self.actions)
        while batch := self.actions[done : done + size]:
            results = await asyncio.gather(*(action.run(execution) for action in batch), return_exceptions=True)
            if failures := [result for result in results if result is not None]:
                del results[:], failures[1:]  # the traceback holds this frame, which must not hold the errors in turn
                raise failures.pop()
            done, size = done + size, size * 2


@dataclass(frozen=True)
class InOrder(Action):
    """Makes one action of a plan, so that it keeps its order inside a `Together`."""

    actions: Plan

    async def run(self, execution: Execution) -> None:
        await execution.run(self.actions)


def update_status(resource: Resource, obj: Object, status: Object) -> Plan:
    """Writes the status, unless it is that already. So `status` must leave out what the server leaves out."""
    return [] if status == obj.get("status") else [Update(resource, obj | {"status": status}, "status")]
