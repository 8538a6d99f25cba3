"""Clients that do not read, or do not keep to the protocol."""

import contextlib
import random
import socket
import ssl
import subprocess
from urllib.parse import urlsplit

import pytest

from minik8s.api.resources import PODS
from minik8s.runtime.kubeconfig import load_kubeconfig
from tests.harness.waiting import PATIENCE, eventually

WEBSOCKET = "upgrade: websocket\r\nsec-websocket-version: 13\r\nsec-websocket-key: AAAAAAAAAAAAAAAAAAAAAA==\r\n"
UPGRADES = {
    "exec?stdin=1&stdout=1&command=cat": [
        f"{WEBSOCKET}sec-websocket-protocol: v5.channel.k8s.io",
        f"{WEBSOCKET}sec-websocket-protocol: v4.base64.channel.k8s.io",
        "upgrade: SPDY/3.1\r\nx-stream-protocol-version: v4.channel.k8s.io",
    ],
    "exec?stdin=1&stdout=1&tty=1&command=cat": [f"{WEBSOCKET}sec-websocket-protocol: v5.channel.k8s.io"],
    "portforward?ports=80": [
        f"{WEBSOCKET}sec-websocket-protocol: SPDY/3.1+portforward.k8s.io",
        f"{WEBSOCKET}sec-websocket-protocol: v4.channel.k8s.io",
    ],
}


@pytest.fixture
def upgrade(cluster, api):
    """Asks for an upgrade to the pod `a`, and gives the status code and the connection."""
    address, tls = urlsplit(cluster.server), load_kubeconfig(cluster.kubeconfig).tls

    @contextlib.contextmanager
    def connect(target, headers):
        plain = socket.create_connection((address.hostname, address.port), PATIENCE)
        with tls.wrap_socket(plain, server_hostname=address.hostname) as connection:
            line = f"GET {api.path(PODS, 'a', target)} HTTP/1.1"
            connection.sendall(f"{line}\r\nhost: x\r\nconnection: upgrade\r\n{headers}\r\n\r\n".encode())
            yield int(connection.recv(12)[9:]), connection

    return connect


def message(data):
    return bytes([0x82, 0x80 | len(data), 0, 0, 0, 0]) + data


def rest_of(connection):
    received = b""
    with contextlib.suppress(ConnectionError, ssl.SSLError):
        while data := connection.recv(65536):
            received += data
    return received


def test_a_refused_upgrade_leaves_no_way_to_the_kubelet(run_pod, upgrade):
    run_pod("a")
    for headers, expected in [
        ("upgrade: other", 400),
        ("upgrade: websocket", 400),
        (f"{WEBSOCKET}sec-websocket-protocol: other", 403),
    ]:
        with upgrade("exec?stdout=1", headers) as (code, connection):
            with contextlib.suppress(ConnectionError, ssl.SSLError):
                connection.sendall(b"GET /nodes/usage HTTP/1.1\r\n\r\n")
            assert (code, b"HTTP/1.1" in rest_of(connection)) == (expected, False)


@pytest.mark.fuzz
def test_nonsense_harms_nothing_but_its_own_connection(kubectl, run_pod, upgrade):
    run_pod("a")
    chance = random.Random(0)
    for target, headers in [(target, headers) for target, each in UPGRADES.items() for headers in each] * 3:
        with upgrade(target, headers) as (code, connection), contextlib.suppress(ConnectionError, ssl.SSLError):
            assert code == 101
            for _ in range(20):
                channel = chance.choice([b"\0", b"\1", b"\4", b"\xff", b"\x80\3\0\1\0\0\0\x0c", b"0"])
                connection.sendall(message(channel + chance.randbytes(chance.randrange(30))))
            connection.sendall(chance.randbytes(100))
    eventually(lambda: "cat" not in kubectl("exec", "a", "--", "ps"))


@pytest.mark.long
def test_a_client_that_does_not_read_or_is_not_read_costs_little(cluster, kubectl, run_pod, upgrade):
    def kibibytes():
        pids = ",".join(str(cluster.pids()[name]) for name in ("apiserver", "kubelet"))
        return sum(map(int, subprocess.check_output(["ps", "-o", "rss=", "-p", pids]).split()))

    run_pod("a")
    kubectl("exec", "a", "--", "true")
    before, headers = kibibytes(), f"{WEBSOCKET}sec-websocket-protocol: v5.channel.k8s.io"
    script = "yes+|+tee+/dev/stderr"
    with upgrade(f"exec?stdin=1&stdout=1&stderr=1&command=sh&command=-c&command={script}", headers) as (_, connection):
        connection.settimeout(3)
        with pytest.raises(TimeoutError):
            connection.sendall((b"\x82\xfe\xff\xff" + bytes(4 + 0xFFFF)) * 1500)
        assert kibibytes() - before < 30_000
    eventually(lambda: "tee" not in kubectl("exec", "a", "--", "ps"))
