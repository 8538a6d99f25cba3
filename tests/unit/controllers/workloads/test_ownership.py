from types import SimpleNamespace

import httpx
import pytest

from minik8s.api.errors import ApiError
from minik8s.api.objects import controller_of, owners_of
from minik8s.api.resources import PODS, REPLICA_SETS
from minik8s.controllers.workloads.ownership import ConfirmOwner, Ownership
from minik8s.runtime.client import Client
from tests.unit.controllers.objects import after, pod, steps, workload

RULES = Ownership(REPLICA_SETS, PODS)
OWNER = workload("ReplicaSet")
DELETED_OWNER = workload("ReplicaSet", metadata={"deleting": True})


def test_a_matching_orphan_is_adopted_only_after_a_live_read():
    other = {"kind": "ConfigMap", "name": "other", "uid": "other"}
    orphan = pod("a", ownerReferences=[other])
    changes = RULES.claim(OWNER, [], [orphan]).changes
    assert changes[0] == ConfirmOwner(REPLICA_SETS, OWNER)
    assert [owner["uid"] for owner in owners_of(after(changes, orphan))] == ["other", "uid-web"]


def test_a_pod_that_stops_matching_is_released():
    stays, strays = pod("a", owner=OWNER), pod("b", owner=OWNER, labels={"app": "debug"})
    owned, changes = RULES.claim(OWNER, [stays, strays], [])
    assert (owned, steps(changes)) == ([stays], ["Patch b"])
    assert controller_of(after(changes, strays)) is None


@pytest.mark.parametrize(
    ("owner", "controlled", "orphans"),
    [
        (OWNER, [], [pod("a", labels={"app": "other"})]),
        (OWNER, [], [pod("a", deleting=True)]),
        (DELETED_OWNER, [], [pod("a")]),
        (DELETED_OWNER, [pod("a", owner=OWNER, labels={})], []),
    ],
)
def test_what_is_left_alone(owner, controlled, orphans):
    assert RULES.claim(owner, controlled, orphans) == ([], [])


def test_a_replication_controller_selects_by_a_plain_map():
    owner = workload("ReplicationController", selector={"app": "web"})
    assert steps(RULES.claim(owner, [], [pod("a"), pod("b", labels={})]).changes) == ["Patch a"]


@pytest.mark.parametrize("live", [DELETED_OWNER, workload("ReplicaSet", metadata={"uid": "successor"})])
async def test_an_owner_that_the_server_no_longer_has_may_not_adopt(live):
    client = Client(httpx.MockTransport(lambda _: httpx.Response(200, json=live)), "https://server", "test")
    with pytest.raises(ApiError, match="may not adopt"):
        await ConfirmOwner(REPLICA_SETS, OWNER).run(SimpleNamespace(client=client))
