import asyncio

import httpx
import pytest

from minik8s.api import errors
from minik8s.api.objects import Key
from minik8s.api.resources import PODS
from minik8s.runtime.client import MOST_IN_FLIGHT, Client

pytestmark = pytest.mark.looptime
WEB = Key("default", "web")


def client_of(handler, token=""):
    return Client(httpx.MockTransport(handler), "https://server.invalid", "test", token)


async def hang(request):
    if request.url.path.endswith("web"):
        await asyncio.Event().wait()
    return httpx.Response(200, json={"answered": True})


async def test_a_list_follows_its_pages_and_restores_kinds():
    def pages(request):
        assert request.headers["authorization"] == "Bearer secret"
        last = "continue" in request.url.params
        metadata = {"resourceVersion": "7"} | ({} if last else {"continue": "more"})
        return httpx.Response(200, json={"metadata": metadata, "items": None if last else [{"n": 1}]})

    assert await client_of(pages, "secret").list_all(PODS) == ([{"apiVersion": "v1", "kind": "Pod", "n": 1}], 7)


@pytest.mark.parametrize(
    ("response", "code", "message"),
    [
        (httpx.Response(403, json=errors.forbidden(PODS, "web", "no").status()), 403, 'pods "web" is forbidden: no'),
        (httpx.Response(502, text="bad gateway\n"), 502, "bad gateway"),
        (httpx.Response(200, text='{"cut'), 503, "no answer from https://server.invalid"),
    ],
)
async def test_every_failure_is_an_api_error(response, code, message):
    with pytest.raises(errors.ApiError, match=message) as caught:
        await client_of(lambda request: response).find(PODS, WEB)
    assert caught.value.code == code


async def test_find_gives_none_for_what_does_not_exist(fake):
    assert await fake.client().find(PODS, WEB) is None


async def test_a_silent_server_is_unreachable():
    with pytest.raises(errors.UnreachableError, match="TimeoutError"):
        await client_of(hang).get(PODS, WEB)


async def test_unqueued_requests_pass_a_full_queue(background):
    client, other = client_of(hang), Key("default", "other")
    for _ in range(MOST_IN_FLIGHT):
        background(client.get(PODS, WEB))
    queued = background(client.get(PODS, other))
    await asyncio.sleep(1)
    assert await asyncio.wait_for(client.unqueued().get(PODS, other), 1) == {"answered": True}
    assert not queued.done()


@pytest.mark.parametrize("size", [1, 3, 8, 100])
async def test_a_watch_yields_whole_events_however_they_are_cut(size):
    stream = b'{"n":1}\n{"n":2}\n{"n":3}\n{"n":'

    async def chunks():
        for start in range(0, len(stream), size):
            yield stream[start : start + size]

    batches = client_of(lambda request: httpx.Response(200, content=chunks())).watch(PODS, 5)
    assert [event["n"] async for batch in batches for event in batch] == [1, 2, 3]


async def test_each_page_is_shrunk_before_the_next_is_asked_for():
    steps = []

    def pages(request):
        steps.append("page")
        token = {} if "continue" in request.url.params else {"continue": "more"}
        return httpx.Response(200, json={"metadata": {"resourceVersion": "7"} | token, "items": [{"n": len(steps)}]})

    items, _ = await client_of(pages).list_all(PODS, keep=lambda obj: steps.append("keep") or obj["n"])
    assert (items, steps) == ([1, 3], ["page", "keep", "page", "keep"])
