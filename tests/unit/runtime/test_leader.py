"""Time is the event loop's fake one, so each sleep here is instant."""

import asyncio
import random

import httpx
import pytest

from minik8s.api.objects import Key
from minik8s.api.resources import LEASES
from minik8s.runtime.leader import Candidacy, Election
from minik8s.runtime.process import FatalError

pytestmark = pytest.mark.looptime
LEASE = Key("default", "lock")


@pytest.fixture
def leaders():
    return []


@pytest.fixture
def stand(fake, background, leaders):
    async def candidate(name):
        async with Election(fake.client().acting_as(name), Candidacy(LEASE, name)).lead():
            leaders.append(name)
            try:
                await asyncio.Event().wait()
            finally:
                leaders.remove(name)

    return lambda name: background(candidate(name))


def spec(fake):
    return fake.all(LEASES)[0]["spec"]


def cut_off(*names):
    def interfere(request):
        if request.headers["user-agent"].rpartition("/")[2] in names:
            raise httpx.ConnectError("no route")

    return interfere


async def test_the_first_candidate_leads_and_renews(fake, stand, leaders):
    stand("a")
    await asyncio.sleep(0.1)
    stand("b")
    await asyncio.sleep(61)
    assert leaders == ["a"]
    assert len(fake.changes) == 31
    assert spec(fake).items() >= {"holderIdentity": "a", "leaseDurationSeconds": 15, "leaseTransitions": 0}.items()


async def test_a_released_lease_is_taken_at_the_next_try(fake, stand, leaders):
    first = stand("a")
    await asyncio.sleep(0.1)
    stand("b")
    await asyncio.sleep(5)
    first.cancel()
    await asyncio.sleep(2.1)
    assert leaders == ["b"]
    assert spec(fake)["leaseTransitions"] == 1


async def test_a_leader_that_is_cut_off_stops_before_another_starts(fake, stand, leaders):
    first = stand("a")
    await asyncio.sleep(0.1)
    stand("b")
    fake.interfere = cut_off("a")
    await asyncio.sleep(9.5)
    assert leaders == ["a"]
    await asyncio.sleep(1)
    assert leaders == []
    assert "lost the lease default/lock: not renewed in 10s" in repr(first.exception())
    await asyncio.sleep(4)
    assert leaders == []
    await asyncio.sleep(3)
    assert leaders == ["b"]


@pytest.mark.parametrize("renewed", ["1999-01-01T00:00:00.000000Z", "2999-01-01T00:00:00.000000Z"])
async def test_another_holders_clock_is_not_trusted_but_its_duration_is(fake, stand, leaders, renewed):
    fake.put(LEASES, "lock", spec={"holderIdentity": "go", "leaseDurationSeconds": 30, "renewTime": renewed})
    stand("a")
    await asyncio.sleep(29)
    assert leaders == []
    await asyncio.sleep(4)
    assert leaders == ["a"]


async def test_a_successor_of_the_same_name_does_not_wait(fake, stand, leaders):
    fake.put(LEASES, "lock", spec={"holderIdentity": "a", "leaseDurationSeconds": 15, "leaseTransitions": 3})
    stand("a")
    await asyncio.sleep(0.1)
    assert leaders == ["a"]
    assert spec(fake)["leaseTransitions"] == 3


@pytest.mark.parametrize("usurper", [{"holderIdentity": "b"}, {"acquireTime": "2001-01-01T00:00:00.000000Z"}])
async def test_a_leader_yields_to_whoever_took_its_lease(fake, stand, leaders, usurper):
    first = stand("a")
    await asyncio.sleep(0.1)
    taken = fake.put(LEASES, "lock", spec=spec(fake) | usurper)
    await asyncio.sleep(2.1)
    assert leaders == []
    assert "lost the lease default/lock to" in repr(first.exception())
    assert fake.all(LEASES) == [taken]


async def test_a_leader_outlasts_a_label_a_deletion_and_a_short_outage(fake, stand, leaders):
    stand("a")
    await asyncio.sleep(0.1)
    fake.put(LEASES, "lock", metadata={"labels": {"a": "b"}}, spec=spec(fake))
    await asyncio.sleep(20)
    assert fake.all(LEASES)[0]["metadata"]["labels"] == {"a": "b"}
    fake.remove(LEASES, "lock")
    await asyncio.sleep(20)
    fake.interfere = cut_off("a")
    await asyncio.sleep(6)
    fake.interfere = cut_off()
    await asyncio.sleep(20)
    assert leaders == ["a"] == [spec(fake)["holderIdentity"]]


@pytest.mark.parametrize("seed", range(5))
async def test_there_are_never_two_leaders(fake, stand, leaders, seed):
    chance, tasks, have_led = random.Random(seed), {name: stand(name) for name in "abc"}, set()
    for _ in range(30):
        fake.interfere = cut_off(*chance.sample("abc", chance.randint(0, 2)))
        for _ in range(chance.randint(1, 50)):
            await asyncio.sleep(0.5)
            assert len(leaders) <= 1
            have_led.update(leaders)
            tasks = {name: stand(name) if task.done() else task for name, task in tasks.items()}
    assert len(have_led) > 1


@pytest.mark.parametrize(("timings", "flag"), [((10, 10, 2), "lease-duration"), ((15, 2.2, 2), "renew-deadline")])
def test_timings_that_allow_two_leaders_are_refused(timings, flag):
    with pytest.raises(FatalError, match=f"^--leader-elect-{flag} must be greater"):
        Candidacy(LEASE, "a", *timings)
