"""What stands for etcd: who may connect to it, its snapshots, and its data directories.

A snapshot holds the API server's objects. It is sealed with a key that is on no node's disk, so that whoever can
write a node's files can take the cluster back, but cannot make up objects.
"""

import hmac
import secrets
import zlib

import orjson

from minik8s.api.objects import Object

from ..nodes.machine import CONTROL_PLANE, Machine
from ..system.files import Files
from .documents import FaultError, put, text_of
from .node import Node

STATE_PATH = "/admin/state"
_MAGIC, _SEAL_SIZE = b"minik8s etcd snapshot 1\n", 32
_MEMBER, _DATABASE = "member/wal/0000000000000000-0000000000000000.wal", "member/snap/db"


def obstacle(endpoint: str, listening: str, authority: str, certificate: str) -> str:
    """Why a client with these certificates cannot connect, if it cannot. `listening` is etcd's flag."""
    from . import certificates

    scheme, _, address = endpoint.strip().rstrip("/").rpartition("://")
    host, _, port = address.rpartition(":")
    host = {"localhost": "127.0.0.1", "[127.0.0.1]": "127.0.0.1", CONTROL_PLANE: Machine(0).address}.get(host, host)
    served = {url.rpartition("://")[2] for url in listening.split(",")}
    if host not in ("127.0.0.1", Machine(0).address) or not served & {f"{host}:{port}", f"0.0.0.0:{port}"}:
        return f"transport: Error while dialing: dial tcp {address}: connect: connection refused"
    if scheme == "http" or not (scheme or authority):
        return "error reading server preface: EOF"
    if not certificates.is_authority(authority, "etcd/ca"):
        return "authentication handshake failed: tls: failed to verify certificate: x509: certificate signed by unknown authority"  # noqa: E501
    if not certificates.is_from(certificate, "etcd/ca"):
        return f"remote error: tls: {'unknown certificate authority' if certificate else 'certificate required'}"
    return ""


def seal(node: Node, state: Object) -> bytes:
    if not node.state.seal:
        node.state.seal = secrets.token_hex(32)
        node.save()
    body = zlib.compress(orjson.dumps(state), 1)
    return _MAGIC + _digest(node, body) + body


def unseal(node: Node, snapshot: bytes) -> Object:
    """Raises FaultError."""
    start = len(_MAGIC) + _SEAL_SIZE
    if not snapshot.startswith(_MAGIC):
        raise FaultError("invalid database: this is not a snapshot")
    if not node.state.seal or not hmac.compare_digest(snapshot[len(_MAGIC) : start], _digest(node, snapshot[start:])):
        raise FaultError("snapshot file integrity check failed: it is damaged, or from another cluster")
    state: Object = orjson.loads(zlib.decompress(snapshot[start:]))
    return state


def member_in(files: Files, folder: str) -> str:
    return text_of(files, f"{folder}/{_MEMBER}", "")[:64]


def write_member(files: Files, folder: str, member: str, snapshot: bytes) -> None:
    put(files, f"{folder}/{_DATABASE}", snapshot, 0o600)
    put(files, f"{folder}/{_MEMBER}", member, 0o600)


async def switch_to(node: Node, folder: str) -> None:
    """The objects go to the directory that etcd leaves, and come from the new one. Raises ApiError and FaultError."""
    files, state = node.files, node.state
    member, database = member_in(files, folder), f"{folder}/{_DATABASE}"
    if member != state.etcd_member:
        try:
            snapshot = files.read(database)
            objects = unseal(node, snapshot) if snapshot else None
            if member_in(files, state.etcd_folder) == state.etcd_member:
                left = seal(node, await node.request_as_admin("GET", STATE_PATH))
                write_member(files, state.etcd_folder, state.etcd_member, left)
        except OSError as error:
            raise FaultError(f"{error.filename or folder}: {error.strerror}") from error
        if objects:
            await node.request_as_admin("PUT", STATE_PATH, objects)
    state.etcd_member, state.etcd_folder = member, folder
    node.save()


def _digest(node: Node, body: bytes) -> bytes:
    return hmac.digest(node.state.seal.encode(), body, "sha256")
