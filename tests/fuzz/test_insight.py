"""`why`, `trace` and the dashboard have words for any object that the API server accepts, whoever wrote its status."""

from types import SimpleNamespace

import pytest

from minik8s.api.errors import ApiError, UnreachableError
from minik8s.api.objects import name_of
from minik8s.dashboard import cards
from minik8s.insight.history import Change
from minik8s.insight.reader import Reader
from minik8s.insight.why import inquire
from tests.fuzz.corpus import BUILT_IN, STATUSES
from tests.fuzz.damage import mutated, trying
from tests.harness.api import MERGE

pytestmark = pytest.mark.fuzz


class LocalReader(Reader):
    """Reads a cluster whose components all run, and whose kubelet and scheduler answer no questions."""

    def __init__(self, local):
        self.local = local
        self.settings = SimpleNamespace(runs_controller=lambda *names: True, speed=1)
        self.admin = SimpleNamespace(is_healthy=lambda name: True, request=self.refuse, text=self.refuse)

    def get(self, path, **query):
        code, reply = self.local.send("GET", path, **query)
        if code != 200:
            raise ApiError.from_status(reply)
        return reply

    def refuse(self, *arguments, **options):
        raise UnreachableError("no answer")


async def test_odd_objects_are_explained(local, rounds):
    reader, store = LocalReader(local), local.registry.store
    examples = [(resource, obj) for resource, obj in BUILT_IN if cards.is_shown(str(resource))]
    for chance in rounds(100):
        (resource, obj), before = chance.choice(examples), store.revision
        old, path = local.create(resource, obj), resource.path("default", name_of(obj))
        for _ in range(6):
            status = {"status": chance.choice(STATUSES.get(resource, [{}]))}
            target, patch = chance.choice(((path, obj), (f"{path}/status", status)))
            code, new = local.send("PATCH", target, mutated(chance, patch), MERGE)
            if code == 200:
                with trying(old, new):
                    assert name_of(new) in inquire(reader).explain(resource, new).summary
                    cards.step(Change("MODIFIED", str(resource), resource.kind, new, old))
                    assert cards.step(Change("ADDED", str(resource), resource.kind, new))["words"]
                old = new
        store.undo_after(before)
