"""The store against a model, with commits and compactions that fail."""

import asyncio
import random
import time

import pytest

from minik8s.apiserver.store.log import Log, LogError
from minik8s.apiserver.store.store import Author, Retention, Store


class FlakyLog(Log):
    appends_fail = compactions_fail = False

    def append(self, rows):
        if self.appends_fail:
            raise LogError("database or disk is full")
        super().append(rows)

    def compact(self, up_to, obsolete):
        if self.compactions_fail:
            raise LogError("database is locked")
        super().compact(up_to, obsolete)


def open_store(path, changes=8):
    disk = FlakyLog(path)
    return disk, Store(disk, Retention(changes, seconds=0), time.time)


def put(store, key, data, deleted=False):
    return store.write(store.collection("things"), key, data, {}, Author("me", "test"), deleted=deleted)


def contents(records):
    return [(record.key, record.data) for record in records]


@pytest.mark.parametrize("seed", range(8))
async def test_the_store_agrees_with_a_dictionary(tmp_path, seed):
    rng, model, past = random.Random(seed), {}, {}
    disk, store = open_store(tmp_path / "db")
    for step in range(150):
        tentative, before = dict(model), store.revision
        for _ in range(rng.randint(1, 3)):
            key = f"{rng.choice(['a', 'a-b'])}/{rng.choice('xyz')}"
            if key in tentative and rng.random() < 0.4:
                put(store, key, tentative.pop(key), deleted=True)
            else:
                tentative[key] = put(store, key, b"%d" % step).data
        disk.appends_fail, disk.compactions_fail = rng.random() < 0.1, rng.random() < 0.3
        if rng.random() < 0.1:
            store.undo_after(before)
            await asyncio.sleep(0)
        elif disk.appends_fail:
            with pytest.raises(LogError):
                await store.durable()
        else:
            await store.durable()
            assert store.committed > max(past, default=0)
            model = past[store.committed] = tentative
        if rng.random() < 0.1:
            disk.close()
            disk, store = open_store(tmp_path / "db")
        things = store.collection("things")
        assert store.revision == max(past, default=0)
        assert contents(things.records()) == sorted(model.items())
        assert contents(things.records("a")) == sorted(item for item in model.items() if item[0].startswith("a/"))
        for revision in (revision for revision in past if revision >= things.compacted):
            assert contents(things.records_at(revision)) == sorted(past[revision].items())
    disk.close()


async def test_watchers_wake_only_once_a_write_is_on_disk(tmp_path):
    disk, store = open_store(tmp_path / "db")
    store.collection("things").subscribe(woken := asyncio.Event())
    put(store, "a", b"1")
    assert (woken.is_set(), store.committed) == (False, 0)
    await store.durable()
    assert (woken.is_set(), store.committed, len(disk.read()[1])) == (True, 1, 1)
    disk.close()


async def test_disk_use_comes_back_down_after_a_failed_compaction(tmp_path):
    path = tmp_path / "db"
    disk, store = open_store(path)
    for disk.compactions_fail, size in ((True, 200_000), (False, 10)):
        for _ in range(40):
            put(store, "a", b"x" * size)
            await store.durable()
        if disk.compactions_fail:
            assert path.stat().st_size > 3_000_000
    disk.close()
    assert path.stat().st_size < 100_000


async def test_a_write_that_outlives_the_log_is_refused(tmp_path):
    disk, store = open_store(tmp_path / "db")
    put(store, "a/late", b"1")
    disk.close()
    with pytest.raises(LogError, match="shutting down"):
        await store.durable()
    assert store.collection("things").get("a/late") is None
