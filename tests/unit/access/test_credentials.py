"""Credentials stop working on time, though what was learnt of them is cached."""

import pytest

from minik8s.api.errors import ApiError
from minik8s.api.objects import Key
from minik8s.api.resources import SECRETS, SERVICE_ACCOUNTS
from minik8s.api.tokens import TokenError
from minik8s.apiserver.auth.authentication import Authenticator, identify_token
from minik8s.apiserver.bootstrap import ensure
from minik8s.apiserver.http.request import parse_request
from minik8s.apiserver.kinds.access.service_account import Token
from minik8s.apiserver.registry.deletion import DeleteOptions, delete
from minik8s.runtime.serving import Peer

BOT = Key("default", "bot")


def new_token(registry, **spec):
    ensure(registry, SERVICE_ACCOUNTS, {"metadata": BOT._asdict()})
    body = Token.schema.decode({"spec": spec})[0]
    return Token().run(registry.own_call(SERVICE_ACCOUNTS, BOT), body)["status"]["token"]


def sender(registry, peer, headers=()):
    scope = {"method": "GET", "path": "/api", "query_string": b"", "headers": list(headers), "state": {"peer": peer}}
    return Authenticator(registry).authenticate(parse_request(scope)).name


async def test_a_certificate_expires_on_an_open_connection(registry, clock):
    peer = Peer("jane", (), b"certificate", clock.now + 10)
    bearer = [(b"authorization", f"Bearer {new_token(registry)}".encode())]
    assert sender(registry, peer) == sender(registry, peer, bearer) == "jane"
    clock.now += 11
    with pytest.raises(ApiError, match="Unauthorized"):
        sender(registry, peer)
    assert sender(registry, peer, bearer) == "system:serviceaccount:default:bot"


async def test_a_token_expires(registry, clock):
    token = new_token(registry, expirationSeconds=600)
    clock.now += 600
    assert identify_token(registry, token).user.name.endswith(":bot")
    clock.now += 71
    with pytest.raises(TokenError, match="has expired"):
        identify_token(registry, token)


async def test_a_finalizer_does_not_keep_a_token_alive(registry, clock):
    ensure(registry, SECRETS, {"metadata": BOT._asdict() | {"finalizers": ["example.com/hold"]}})
    token = new_token(registry, boundObjectRef={"apiVersion": "v1", "kind": "Secret", "name": "bot"})
    delete(registry.own_call(SECRETS, BOT), DeleteOptions())
    assert identify_token(registry, token).user.name.endswith(":bot")
    clock.now += 60
    with pytest.raises(TokenError, match="has been invalidated"):
        identify_token(registry, token)


@pytest.mark.parametrize("content", [b"", b"not a key"])
async def test_a_bad_key_file_is_named(registry, content):
    registry.settings.service_account_signing_key_file.write_bytes(content)
    with pytest.raises(ApiError, match="no usable --service-account-signing-key-file"):
        new_token(registry)
