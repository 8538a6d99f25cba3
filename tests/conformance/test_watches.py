"""Lists and watches, on our API server and on the real one."""

from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import pytest

from minik8s.api.objects import name_of, version_of
from minik8s.api.resources import CONFIG_MAPS, NAMESPACES


def make(api, name, **labels):
    return api.create(CONFIG_MAPS, {"metadata": {"name": name, "labels": labels}})


def page(api, **params):
    return api.ok("GET", api.path(CONFIG_MAPS), params=params)


def summary(events, count):
    return [(event["type"], name_of(event["object"])) for event in islice(events, count)]


def test_a_watch_from_a_list_misses_nothing_and_repeats_nothing(bare):
    make(bare, "before")
    version = page(bare)["metadata"]["resourceVersion"]
    make(bare, "a")
    bare.patch(CONFIG_MAPS, "a", {"data": {"k": "v"}})
    with bare.watch(CONFIG_MAPS, resourceVersion=version) as events:
        bare.delete(CONFIG_MAPS, "a")
        assert summary(events, 3) == [("ADDED", "a"), ("MODIFIED", "a"), ("DELETED", "a")]


@pytest.mark.only_on("minik8s")  # the reference's etcd cannot tell its cache what is most recent
def test_a_watch_without_a_version_starts_with_what_exists(bare):
    make(bare, "a")
    bare.patch(CONFIG_MAPS, "a", {"data": {"k": "v"}})
    with bare.watch(CONFIG_MAPS) as events:
        assert next(events)["object"]["data"] == {"k": "v"}
        make(bare, "b")
        assert summary(events, 1) == [("ADDED", "b")]


def test_objects_enter_and_leave_a_selector(bare):
    with bare.watch(CONFIG_MAPS, labelSelector="tier=web", resourceVersion=version_of(make(bare, "a"))) as events:
        bare.patch(CONFIG_MAPS, "a", {"metadata": {"labels": {"tier": "web"}}})
        left = bare.patch(CONFIG_MAPS, "a", {"metadata": {"labels": {"tier": "db"}}})
        added, deleted = islice(events, 2)
    assert (added["type"], deleted["type"]) == ("ADDED", "DELETED")
    assert deleted["object"]["metadata"]["labels"] == {"tier": "web"}
    assert version_of(deleted["object"]) == version_of(left)


def test_an_update_that_changes_nothing_writes_nothing(bare):
    created = make(bare, "a", k="v")
    with bare.watch(CONFIG_MAPS, resourceVersion=version_of(created)) as events:
        assert bare.update(CONFIG_MAPS, created) == created
        assert bare.patch(CONFIG_MAPS, "a", {"metadata": {"labels": {"k": "v"}}}, fieldManager="other") == created
        bare.create(CONFIG_MAPS, {"metadata": {"name": "dry"}}, dryRun="All")
        make(bare, "b")
        assert summary(events, 1) == [("ADDED", "b")]


def test_pages_come_from_one_revision(bare):
    for name in "abcde":
        make(bare, name, odd=str(name in "ace"))
    first = page(bare, limit=2)
    assert first["metadata"]["remainingItemCount"] == 3
    bare.delete(CONFIG_MAPS, "c")
    bare.patch(CONFIG_MAPS, "d", {"data": {"k": "late"}})
    make(bare, "cc")
    rest = page(bare, limit=5, **{"continue": first["metadata"]["continue"]})
    assert [name_of(item) for item in first["items"] + rest["items"]] == list("abcde")
    assert not any("data" in item for item in rest["items"])
    assert rest["metadata"] == {"resourceVersion": first["metadata"]["resourceVersion"]}
    exact = page(bare, resourceVersion=first["metadata"]["resourceVersion"], resourceVersionMatch="Exact")
    assert [name_of(item) for item in exact["items"]] == list("abcde")


def test_the_limit_counts_matches(bare):
    for name in "abcde":
        make(bare, name, odd=str(name in "ace"))
    found = page(bare, limit=2, labelSelector="odd=True")
    assert [name_of(item) for item in found["items"]] == ["a", "c"]
    assert "continue" in found["metadata"]
    assert "remainingItemCount" not in found["metadata"]


def test_a_namespace_does_not_see_one_whose_name_it_begins(bare):
    bare.create(NAMESPACES, {"metadata": {"name": f"{bare.namespace}-x"}})
    with bare.watch(CONFIG_MAPS, resourceVersion=0) as events:
        make(bare.within(f"{bare.namespace}-x"), "theirs")
        make(bare, "ours")
        assert summary(events, 1) == [("ADDED", "ours")]
    assert [name_of(item) for item in bare.list(CONFIG_MAPS)] == ["ours"]


def test_generated_names_differ(bare):
    names = {name_of(bare.create(CONFIG_MAPS, {"metadata": {"generateName": "x" * 70}})) for _ in range(5)}
    assert len(names) == 5
    assert {len(name) for name in names} == {63}


def test_concurrent_updates_lose_nothing(bare):
    created = bare.create(CONFIG_MAPS, {"metadata": {"name": "counter"}, "data": {"n": "0"}})

    def increment(_):
        while True:
            current = bare.get(CONFIG_MAPS, "counter")
            current["data"]["n"] = str(int(current["data"]["n"]) + 1)
            if (code := bare.http.put(bare.path(CONFIG_MAPS, "counter"), json=current).status_code) != 409:
                return code

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(increment, range(40))) == {200}
    with bare.watch(CONFIG_MAPS, resourceVersion=version_of(created)) as events:
        assert [int(event["object"]["data"]["n"]) for event in islice(events, 40)] == list(range(1, 41))


@pytest.mark.only_on("minik8s")  # the reference's etcd is too old for it
def test_a_streaming_list_ends_with_a_bookmark(bare):
    make(bare, "a")
    last = make(bare, "b")
    params = {"sendInitialEvents": "true", "resourceVersionMatch": "NotOlderThan", "allowWatchBookmarks": "true"}
    with bare.watch(CONFIG_MAPS, resourceVersion="1", **params) as events:
        assert summary(events, 2) == [("ADDED", "a"), ("ADDED", "b")]
        bookmark = next(events)
        make(bare, "c")
        assert summary(events, 1) == [("ADDED", "c")]
    assert bookmark["type"] == "BOOKMARK"
    assert bookmark["object"]["metadata"]["annotations"] == {"k8s.io/initial-events-end": "true"}
    assert version_of(bookmark["object"]) >= version_of(last)


@pytest.mark.only_on("minik8s")  # the real server times its bookmarks differently
def test_resuming_from_bookmarks_under_writes_gives_each_change_once(bare):
    version, seen = version_of(make(bare, "start")), []
    with ThreadPoolExecutor(3) as pool:
        written = pool.map(lambda i: version_of(make(bare, f"c{i}")), range(150))
        while len(seen) < 150:
            with bare.watch(
                CONFIG_MAPS, resourceVersion=version, allowWatchBookmarks="true", timeoutSeconds=1
            ) as events:
                *changes, bookmark = events
            assert bookmark["type"] == "BOOKMARK"
            seen += [version_of(change["object"]) for change in changes]
            version = version_of(bookmark["object"])
    assert seen == sorted(written)
