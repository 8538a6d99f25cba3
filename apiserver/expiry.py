"""Events are removed some time after their last change."""

import asyncio

from minik8s.api.resources import EVENTS

from .registry.registry import Registry

REMOVALS_PER_TURN = 500


async def expire_events(registry: Registry) -> None:
    lifetime, call = registry.settings.event_ttl, registry.own_call(EVENTS)
    while True:
        deadline = registry.now() - lifetime
        expired = [record for record in registry.collection(EVENTS).records() if record.time <= deadline]
        for record in expired[:REMOVALS_PER_TURN]:
            registry.save(call, record.object(), deleted=True)
        await asyncio.sleep(0.1 if len(expired) > REMOVALS_PER_TURN else min(lifetime / 4, 60))
