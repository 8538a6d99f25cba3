"""etcdctl and etcdutl."""

import contextlib
import secrets
import zlib

import orjson

from minik8s.api.errors import ApiError

from ...machines import certificates, etcd
from ...machines.documents import FaultError, text_of
from ...machines.manifests import ETCD_VERSION
from ...machines.node import Node
from ...nodes.machine import CONTROL_PLANE, Machine
from ..command import Command, command
from ..options import CommandError
from .access import node_of

_OPTIONS = (
    "endpoints= cacert= cert= key= w|write-out= data-dir= name= initial-cluster= initial-cluster-token= "
    "initial-advertise-peer-urls= bump-revision= mark-compacted? skip-hash-check? cluster? dial-timeout= version"
)
_MEMBER_ID, _ADDRESS = "8e9e05c52164694d", Machine(0).address


@command(_OPTIONS)
async def etcdctl(run: Command) -> int:
    """Like those before 3.6, it also does what etcdutl does."""
    try:
        await _dispatch(run, run.process.argv[0].rpartition("/")[2])
    except FaultError as error:
        await run.write(f"Error: {error}\n", 2)
        return 1
    return 0


etcdutl = etcdctl


async def _dispatch(run: Command, name: str) -> None:
    is_client = name == "etcdctl"
    match ["version"] if "version" in run else run.operands:
        case ["version"]:
            await run.write(f"{name} version: {ETCD_VERSION}\nAPI version: {ETCD_VERSION[:3]}\n")
        case ["snapshot", "status", path]:
            snapshot = run.files.read(path)
            state = etcd.unseal(_master(run), snapshot)
            keys, size = sum(map(len, state["objects"].values())), f"{len(snapshot) // 1000} kB"
            facts = {"hash": f"{zlib.crc32(snapshot):x}", "revision": state["revision"], "total keys": keys}
            await _report(run, facts | {"total size": size})
        case ["snapshot", "restore", path]:
            await _restore(run, path, run.get("data-dir", "default.etcd"))
        case ["snapshot", "save", path] if is_client:
            await _save(run, path)
        case ["member", "list"] if is_client:
            _connect(run)
            urls = {"peer addrs": f"https://{_ADDRESS}:2380", "client addrs": f"https://{_ADDRESS}:2379"}
            await _report(
                run, {"id": _MEMBER_ID, "status": "started", "name": CONTROL_PLANE, **urls, "is learner": "false"}
            )
        case ["endpoint", "health"] if is_client:
            await run.write(f"{_connect(run)} is healthy: successfully committed proposal\n")
        case ["endpoint", "status"] if is_client:
            await _report(
                run, {"endpoint": _connect(run), "id": _MEMBER_ID, "version": ETCD_VERSION, "is leader": "true"}
            )
        case _:
            known = "snapshot save|status|restore FILE, member list, endpoint health|status and version"
            raise FaultError(f"minik8s simulates {known if is_client else 'snapshot status|restore FILE'}")


def _master(run: Command) -> Node:
    if not (own := node_of(run.process).fleet.control_plane):
        raise CommandError("this cluster has no etcd")
    return own.node


def _connect(run: Command) -> str:
    """Returns the endpoint."""

    def setting(name: str, default: str = "") -> str:
        return run.get(name, run.process.env.get(f"ETCDCTL_{name.upper()}", default))

    master, endpoint = _master(run), setting("endpoints", "127.0.0.1:2379").partition(",")[0]
    authority, certificate, key = (setting(n) and text_of(run.files, setting(n)) for n in ("cacert", "cert", "key"))
    if bool(certificate) != bool(key):
        raise FaultError("KeyFile and CertFile must both be present")
    if certificate and (fault := certificates.fault_of_pair(certificate, key)):
        raise FaultError(fault)
    listening = master.fleet.control_plane.etcd_urls if master.fleet.control_plane else ""
    if node_of(run.process) is not master and not any(name in endpoint for name in (_ADDRESS, CONTROL_PLANE)):
        listening = ""
    if why := etcd.obstacle(endpoint, listening, authority, certificate):
        raise FaultError(f"context deadline exceeded: {why}")
    return endpoint


async def _save(run: Command, path: str) -> None:
    _connect(run)
    try:
        state = await _master(run).request_as_admin("GET", etcd.STATE_PATH)
    except ApiError as error:
        raise FaultError(f"in minik8s a snapshot needs the API server: {error}") from error
    run.files.write(path, etcd.seal(_master(run), state))
    run.files.stat(path).mode = 0o600
    await run.write(f"Snapshot saved at {path}\n")


async def _restore(run: Command, path: str, folder: str) -> None:
    state = etcd.unseal(_master(run), snapshot := run.files.read(path))
    with contextlib.suppress(FileNotFoundError):
        if run.files.listing(folder):
            raise FaultError(f'data-dir "{folder}" not empty or could not be read')
    etcd.write_member(run.files, folder, secrets.token_hex(8), snapshot)
    facts = orjson.dumps({"path": ascii(path)[1:-1], "data-dir": ascii(folder)[1:-1], "revision": state["revision"]})
    await run.write(b"info\trestored snapshot\t" + facts + b"\n", 2)


async def _report(run: Command, facts: dict[str, object]) -> None:
    if run.get("w") == "json":
        return await run.write(orjson.dumps(facts) + b"\n")
    if run.get("w") != "table":
        return await run.write(", ".join(map(str, facts.values())) + "\n")
    widths = [max(len(title), len(str(value))) for title, value in facts.items()]
    rule = "+".join(["", *("-" * (width + 2) for width in widths), "\n"])
    titles = " | ".join(title.upper().center(width) for title, width in zip(facts, widths, strict=True))
    cells = " | ".join(str(value).rjust(width) for value, width in zip(facts.values(), widths, strict=True))
    return await run.write(f"{rule}| {titles} |\n{rule}| {cells} |\n{rule}")
