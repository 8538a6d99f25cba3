"""Lists that use an index must give what a look at every object gives."""

import asyncio

import pytest

from minik8s.api.objects import name_of
from minik8s.api.resources import SECRETS
from minik8s.apiserver.registry import listing
from minik8s.apiserver.store.store import Author
from tests.harness.api import MERGE

pytestmark = pytest.mark.fuzz


async def test_an_index_follows_commits_rollbacks_and_compaction(local, rounds, monkeypatch):
    monkeypatch.setattr(listing, "WORTH_AN_INDEX", 0)
    store = local.registry.store

    def listed(path, **query):
        page = local.send("GET", path, **query)[1]
        token = page["metadata"].get("continue")
        return page["items"] + (listed(path, **query | {"continue": token}) if token else [])

    for chance in rounds(600):
        namespace, name = chance.choice(["default", "kube-public"]), chance.choice("abcdefgh")
        path, labels = SECRETS.path(namespace), {"labels": {"tier": chance.choice(["x", "y", None])}}
        match chance.randrange(9):
            case 0 | 1 | 2:
                local.send("POST", path, {"metadata": {"name": name}, "type": chance.choice("pq")})
            case 3 | 4:
                local.send("PATCH", f"{path}/{name}", {"metadata": labels}, MERGE)
            case 5:
                local.send("DELETE", f"{path}/{name}")
            case 6:
                await store.durable()
            case 7:
                store.undo_after(store.committed)
            case _:
                if chance.random() < 0.3:
                    store.cut_history(Author("me", "test"))
                await asyncio.sleep(0)
        path, limit = chance.choice([path, SECRETS.path()]), chance.choice([0, 1, 3])
        every = listed(path)
        labelled = [obj for obj in every if obj["metadata"].get("labels") == {"tier": "x"}]
        assert listed(path, labelSelector="tier=x", limit=limit) == labelled
        assert listed(path, fieldSelector="type=p", limit=limit) == [obj for obj in every if obj["type"] == "p"]
        assert listed(path, fieldSelector="metadata.name=a") == [obj for obj in every if name_of(obj) == "a"]
