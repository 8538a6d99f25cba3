"""Damaged exec and port-forward conversations: each ends well, or with the one error that closes the connection."""

import asyncio
import base64
import contextlib
import zlib
from types import SimpleNamespace

import pytest
from wsproto import events
from wsproto.connection import CLIENT, SERVER, Connection

from minik8s.api.streams import ExecOptions
from minik8s.kubelet_fake.server import spdy
from minik8s.kubelet_fake.server.channels import V4, V5, SpdyChannels, WebSocketChannels
from minik8s.kubelet_fake.server.console import Console
from minik8s.kubelet_fake.server.portforward import TUNNEL, SpdyForwarder
from minik8s.kubelet_fake.server.spdy_dictionary import DICTIONARY
from minik8s.kubelet_fake.server.wire import WebSocket
from minik8s.kubelet_fake.system.streams import socket_pair
from tests.fuzz.damage import damaged

pytestmark = pytest.mark.fuzz

OPTIONS = ExecOptions(stdin=True, stdout=True, stderr=False, tty=True, command=["sh"])
SIZE = b'{"Width":80,"Height":24}\n'


class Recording:
    """A wire on which the client's bytes arrive in pieces of any size."""

    def __init__(self, chance, data, protocol=""):
        self.chance, self.data, self.protocol = chance, data, protocol

    async def messages(self):
        while self.data:
            size = self.chance.choice((1, 7, 100, 10_000))
            piece, self.data = self.data[:size], self.data[size:]
            yield piece
        await asyncio.sleep(0)

    async def send(self, data):
        pass


def sometimes(chance, data):
    return damaged(chance, data) if chance.random() < 0.05 else data


def over_spdy(chance, streams, data):
    """Damage may strike each layer: the headers before they are compressed, a frame, and the order of frames."""
    deflater, frames = zlib.compressobj(zdict=DICTIONARY), []
    for stream, headers in streams.items():
        texts = [sometimes(chance, text.encode()) for pair in headers.items() for text in pair]
        block = len(headers).to_bytes(4) + b"".join(len(text).to_bytes(4) + text for text in texts)
        compressed = deflater.compress(sometimes(chance, block)) + deflater.flush(zlib.Z_SYNC_FLUSH)
        frames.append(
            spdy.control_frame(spdy.SYN_STREAM, sometimes(chance, stream.to_bytes(4) + bytes(6)) + compressed)
        )
    frames += (spdy.data_frame(stream, sometimes(chance, payload)) for stream, payload in data)
    frames += spdy.control_frame(spdy.PING, bytes(4)), spdy.control_frame(spdy.RST_STREAM, (3).to_bytes(4) + bytes(4))
    if chance.random() < 0.2:
        frames = damaged(chance, frames, [[frame] for frame in frames])
    return b"".join(sometimes(chance, frame) for frame in frames)


def over_websocket(chance, protocol, messages):
    client, server = (Connection(side) for side in (CLIENT, SERVER))
    sent = [events.TextMessage(m) if isinstance(m, str) else events.BytesMessage(m) for m in messages]
    frames = (client.send(event) for event in (events.Ping(b"ping"), *sent, events.CloseConnection(1000)))
    return WebSocket(Recording(chance, b"".join(sometimes(chance, frame) for frame in frames), protocol), server)


def spdy_exec(chance):
    streams = {1: "error", 3: "stdin", 5: "stdout", 7: "resize"}
    headers = {stream: {"streamType": type_} for stream, type_ in streams.items()}
    return SpdyChannels(Recording(chance, over_spdy(chance, headers, [(7, SIZE), (3, b"ls\n"), (3, b"")])))


def websocket_exec(chance):
    messages = [sometimes(chance, message) for message in (b"\4" + SIZE, b"\0ls\n", b"\xff\0")]
    return WebSocketChannels(over_websocket(chance, chance.choice((V5, V4, "")), messages))


def base64_exec(chance):
    messages = [b"4" + base64.b64encode(SIZE), b"0" + base64.b64encode(b"ls\n")]
    texts = [sometimes(chance, message).decode("latin-1") for message in messages]
    return WebSocketChannels(over_websocket(chance, "v4.base64.channel.k8s.io", texts))


class Screen:
    def __init__(self):
        self.size, self.typed = None, b""

    async def type(self, data):
        self.typed += data


@pytest.mark.parametrize("connect", [spdy_exec, websocket_exec, base64_exec])
async def test_a_damaged_exec(rounds, connect):
    typed = set()
    for chance in rounds(500):
        channels = connect(chance)
        console = Console(channels, OPTIONS)
        console.terminal = Screen()
        console.connected.set()
        with contextlib.suppress(ConnectionError):
            await channels.open(OPTIONS)
            await console.listen()
            await channels.finish({"message": "the end"})
        typed.add(console.terminal.typed)
    assert typed > {b"", b"ls\n"}, "the damage is too slight or too heavy"


class Pod:
    """Accepts every connection."""

    pod = {"metadata": {"uid": "1"}}

    def __init__(self):
        self.interface, self.accepted = self, []

    async def connect(self, address, port):
        theirs, ours = socket_pair()
        self.accepted.append(ours)
        return SimpleNamespace(stream=theirs)


async def test_a_damaged_port_forward_leaves_no_connection_open(rounds):
    streams = {1: ("error", "0"), 3: ("data", "0"), 5: ("error", "1"), 7: ("data", "1")}
    headers = {
        stream: {"streamType": type_, "requestID": id_, "port": "80"} for stream, (type_, id_) in streams.items()
    }
    received = set()
    for chance in rounds(500):
        pod, data = Pod(), over_spdy(chance, headers, [(3, b"hello"), (7, b"hello"), (7, b"")])
        wire = chance.choice((Recording(chance, data), over_websocket(chance, TUNNEL, [data[:99], data[99:]])))
        with contextlib.suppress(ConnectionError):
            await SpdyForwarder(spdy.Session(wire), pod).run()
        for connection in pod.accepted:
            received.add(b"".join([piece async for piece in connection.chunks()]))
    assert received > {b"", b"hello"}, "the damage is too slight or too heavy"
