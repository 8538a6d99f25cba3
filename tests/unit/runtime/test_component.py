"""Health and metrics over real TLS, and the wait for the API server."""

import asyncio
import socket
import ssl

import httpx
import pytest
from starlette.responses import PlainTextResponse

from minik8s.api import errors
from minik8s.runtime.component import component_flags, serving_diagnostics, wait_for_apiserver
from minik8s.runtime.kubeconfig import load_kubeconfig
from minik8s.runtime.process import FatalError
from minik8s.runtime.serving import listen, server_tls


def flags_for(stack, *flags):
    return component_flags("scheduler", "").parse_args(["--kubeconfig=x", *stack.serving_flags(stack.port), *flags])


@pytest.mark.parametrize(
    ("groups", "codes"),
    [
        (None, [200, 401, 401]),
        (["developers"], [200, 403, 403]),
        (["system:monitoring"], [200, 200, 403]),
        (["system:masters"], [200, 200, 200]),
    ],
)
async def test_who_may_see_what(stack, groups, codes):
    anonymous = ssl.create_default_context(cafile=stack.folder / "ca.crt")
    tls = load_kubeconfig(stack.kubeconfig_for("jane", groups)).tls if groups else anonymous
    async with (
        serving_diagnostics(flags_for(stack), PlainTextResponse("for admins")),
        httpx.AsyncClient(base_url=stack.server, verify=tls, trust_env=False) as http,
    ):
        assert [(await http.get(path)).status_code for path in ("/healthz", "/metrics", "/admin/x")] == codes


def test_a_taken_port_and_a_missing_certificate_are_explained(stack):
    with socket.create_server(("127.0.0.1", stack.port)), pytest.raises(FatalError, match="already in use"):
        listen(flags_for(stack))
    with pytest.raises(FatalError, match="cannot load absent"):
        server_tls(flags_for(stack, "--tls-cert-file=absent"))


@pytest.mark.looptime
async def test_it_waits_for_the_server_and_complains_once(fake, background, caplog):
    def refuse(request):
        raise httpx.ConnectError("refused")

    fake.interfere = refuse
    waiting = background(wait_for_apiserver(fake.client()))
    await asyncio.sleep(100)
    assert (waiting.done(), len(caplog.records)) == (False, 1)
    fake.interfere = lambda request: None
    await asyncio.wait_for(waiting, 1.1)


async def test_refused_credentials_are_fatal(fake):
    def refuse(request):
        raise errors.unauthorized()

    fake.interfere = refuse
    with pytest.raises(FatalError, match="does not accept the credentials"):
        await wait_for_apiserver(fake.client())
