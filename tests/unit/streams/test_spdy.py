import contextlib
import zlib
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from minik8s.kubelet_fake.server import spdy
from minik8s.kubelet_fake.server.spdy import Data, Opened, Parser, control_frame, data_frame
from minik8s.kubelet_fake.server.spdy_dictionary import DICTIONARY
from minik8s.kubelet_fake.server.wire import BrokenProtocolError


def opening(stream, block):
    deflater = zlib.compressobj(zdict=DICTIONARY)
    compressed = deflater.compress(block) + deflater.flush(zlib.Z_SYNC_FLUSH)
    return control_frame(spdy.SYN_STREAM, stream.to_bytes(4) + bytes(6) + compressed)


CONVERSATION = b"".join(
    [
        opening(1, b"\0\0\0\1\0\0\0\4Port\0\0\0\00280"),
        data_frame(1, b"hello"),
        control_frame(spdy.PING, b"\0\0\0\7"),
        control_frame(99, b"unknown"),
        data_frame(1, b""),
        control_frame(spdy.RST_STREAM, b"\0\0\0\1\0\0\0\5"),
    ]
)


def test_the_dictionary_has_the_checksum_that_clients_name():
    assert zlib.adler32(DICTIONARY) == 0xE3C6A7C2


@pytest.mark.fuzz
@given(st.lists(st.integers(0, len(CONVERSATION))))
def test_frames_do_not_depend_on_how_the_bytes_arrive(cuts):
    parser, edges = Parser(), [0, *sorted(cuts), len(CONVERSATION)]
    frames = [f for start, end in pairwise(edges) for f in parser.feed(CONVERSATION[start:end])]
    assert frames == [Opened(1, {"port": "80"}), Data(1, b"hello"), spdy.Ping(b"\0\0\0\7"), Data(1, b""), spdy.Reset(1)]


def damaged(edits):
    return bytes(edits.get(at, byte) for at, byte in enumerate(CONVERSATION))


@pytest.mark.fuzz
@given(
    st.binary()
    | st.builds(control_frame, st.integers(0, 10), st.binary())
    | st.builds(opening, st.just(1), st.binary())
    | st.builds(damaged, st.dictionaries(st.integers(0, len(CONVERSATION)), st.integers(0, 255), max_size=4))
)
def test_any_bytes_give_frames_or_the_one_error(data):
    with contextlib.suppress(BrokenProtocolError):
        assert len(list(Parser().feed(data))) <= len(data) // 4


@pytest.mark.parametrize("block", [bytes(10**7), (8000).to_bytes(4) + bytes(64000)], ids=["large", "many"])
def test_headers_are_bounded(block):
    with pytest.raises(BrokenProtocolError):
        list(Parser().feed(opening(1, block)))
