"""Tells the API server where this kubelet listens, and which nodes it hosts."""

import asyncio
import logging

from minik8s.api.epochs import epoch_in
from minik8s.api.errors import ApiError, UnreachableError
from minik8s.api.streams import REGISTRATION_PATH
from minik8s.runtime.client import Client
from minik8s.runtime.component import wait_for_apiserver

from ..nodes.hosts import Hosts

log = logging.getLogger(__name__)

RETRY_SECONDS = 60


async def stay_registered(client: Client, hosts: Hosts, port: int) -> None:
    """The server holds each request open for a long while, so one that restarts is told again at once."""
    client, registration = client.unqueued(), {"port": port, "nodes": [host.name for host in hosts]}
    while port:
        try:
            await client.request("PUT", REGISTRATION_PATH, registration)
        except UnreachableError:
            await wait_for_apiserver(client)
        except ApiError as error:
            if not epoch_in(error):
                log.warning("no logs, exec or metrics: the API server refuses to register this kubelet: %s", error)
            await asyncio.sleep(RETRY_SECONDS if error.code in (403, 404) else 1)
