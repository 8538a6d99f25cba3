"""The API server as a process: restarts, compaction, and the limits on what a client can cost it."""

import json
import socket
import sqlite3
import ssl
from itertools import islice, takewhile

import httpx
import pytest

from minik8s.api.objects import name_of, version_of
from minik8s.api.resources import CONFIG_MAPS, EVENTS, SECRETS
from minik8s.apiserver.codec.limits import LARGEST_BODY
from minik8s.runtime.kubeconfig import load_kubeconfig
from tests.harness.api import APPLY, JSON_PATCH, MERGE, Api
from tests.harness.stack import free_port

SHORT_HISTORY = ("--history-changes=5", "--history-duration=1ns")
PROTOBUF = "application/vnd.kubernetes.protobuf"


def make(api, name, **data):
    return api.create(CONFIG_MAPS, {"metadata": {"name": name}, "data": data})


def test_objects_and_watches_survive_a_kill(stack):
    stack.start_apiserver()
    first, kept = make(stack.api, "gone"), make(stack.api, "kept", k="v")
    stack.api.delete(CONFIG_MAPS, "gone")
    stack.restart_apiserver()
    assert stack.api.get(CONFIG_MAPS, "kept") == kept
    assert version_of(make(stack.api, "later")) > version_of(kept) + 1
    with stack.api.watch(CONFIG_MAPS, resourceVersion=version_of(first)) as events:
        seen = [(event["type"], name_of(event["object"])) for event in islice(events, 3)]
    assert seen == [("ADDED", "kept"), ("DELETED", "gone"), ("ADDED", "later")]


def test_a_compacted_version_gets_410_and_nothing_else(stack):
    stack.start_apiserver(*SHORT_HISTORY)
    first = make(stack.api, "a")
    make(stack.api, "b")
    token = stack.api.ok("GET", stack.api.path(CONFIG_MAPS), params={"limit": 1})["metadata"]["continue"]
    for index in range(20):
        last = stack.api.patch(CONFIG_MAPS, "a", {"data": {"n": str(index)}})
    for _ in ("before a restart", "and after"):
        with stack.api.watch(CONFIG_MAPS, resourceVersion=version_of(first)) as events:
            assert [(e["type"], e["object"]["code"], e["object"]["reason"]) for e in events] == [
                ("ERROR", 410, "Expired")
            ]
        assert stack.api.refused("GET", stack.api.path(CONFIG_MAPS), params={"continue": token})["code"] == 410
        assert stack.api.get(CONFIG_MAPS, "a") == last
        stack.restart_apiserver()


def test_events_expire_even_when_they_predate_compaction_and_a_restart(stack):
    stack.start_apiserver(*SHORT_HISTORY)
    stack.api.create(EVENTS, {"metadata": {"name": "e"}, "involvedObject": {"namespace": "default"}})
    for index in range(20):
        make(stack.api, f"c{index}")
    stack.stop("apiserver")
    stack.start_apiserver("--event-ttl=200ms")
    stack.api.wait_gone(EVENTS, "e")


def _refusal(stack, database):
    command = [*stack.processes["apiserver"].args, f"--secure-port={free_port()}", f"--database={database}"]
    stack.start("second", command)
    assert stack.processes["second"].wait() == 1
    return stack.log("second").splitlines()[-1]


def test_a_database_that_cannot_be_used_is_refused_and_left_alone(stack, tmp_path):
    stack.start_apiserver()
    assert "is in use by another API server" in _refusal(stack, tmp_path / "state.db")
    (tmp_path / "junk").write_bytes(b"not a database" * 100)
    with sqlite3.connect(tmp_path / "other") as other, sqlite3.connect(tmp_path / "newer") as newer:
        other.execute("CREATE TABLE t (x)")
        newer.executescript(
            f"CREATE TABLE t (x); PRAGMA application_id = {int.from_bytes(b'mk8s')}; PRAGMA user_version = 99"
        )
    for name, message in [
        ("junk", "is not a database"),
        ("other", "not a minik8s database"),
        ("newer", "has format 99"),
    ]:
        before = (tmp_path / name).read_bytes()
        assert message in _refusal(stack, tmp_path / name)
        assert (tmp_path / name).read_bytes() == before
    assert (tmp_path / "state.db").stat().st_mode & 0o777 == 0o600


def _alias_bomb():
    return "a0: &a0 [x]\n" + "".join(f"a{i + 1}: &a{i + 1} [{', '.join([f'*a{i}'] * 9)}]\n" for i in range(30))


ABUSES = {
    "large body": ("POST", "application/json", " " * (LARGEST_BODY + 1), 413),
    "large body in chunks": ("POST", "application/json", [b" " * 2**20] * 4, 413),
    "deep JSON": ("POST", "application/json", '{"a":' * 500 + "1" + "}" * 500, 400),
    "endless JSON": ("POST", "application/json", "[" * 10**6, 400),
    "deep YAML": ("POST", "application/yaml", "[" * 10**6, 400),
    "deep block YAML": ("PATCH", APPLY, "- " * 10**6, 400),
    "alias bomb": ("POST", "application/yaml", _alias_bomb(), 400),
    "alias of itself": ("PATCH", APPLY, "&a [*a]", 400),
    "Python tag": ("POST", "application/yaml", "!!python/object/apply:os.getcwd []", 400),
    "not UTF-8": ("POST", "application/json", b'{"metadata":{"name":"\xff"}}', 400),
    "protobuf cut short": ("POST", PROTOBUF, b"k8s\0\x12\x50abc", 400),
    "protobuf groups": ("POST", PROTOBUF, b"k8s\0" + b"\x0b" * 10**6, 400),
    "too many operations": ("PATCH", JSON_PATCH, json.dumps([{"op": "test", "path": ""}] * 10_001), 413),
    "doubling copies": (
        "PATCH",
        JSON_PATCH,
        json.dumps([{"op": "copy", "from": "", "path": f"/{i}"} for i in range(99)]),
        413,
    ),
    "deepening copies": (
        "PATCH",
        JSON_PATCH,
        json.dumps([{"op": "add", "path": "/a" * i, "value": {}} for i in range(1, 400)]),
        400,
    ),
    "deep merge": ("PATCH", MERGE, '{"a":' * 900 + "1" + "}" * 900, 400),
}


@pytest.mark.only_on("minik8s")
@pytest.mark.parametrize("abuse", ABUSES)
def test_input_past_a_limit_gets_a_status(bare, abuse):
    method, content_type, body, code = ABUSES[abuse]
    before = make(bare, "a")
    path = bare.path(CONFIG_MAPS, "a" if method == "PATCH" else "")
    options = {"headers": {"content-type": content_type}, "params": {"fieldManager": "m"}}
    status = bare.refused(method, path, content=iter(body) if isinstance(body, list) else body, **options)
    assert (status["kind"], status["code"]) == ("Status", code)
    assert bare.get(CONFIG_MAPS, "a") == before


@pytest.mark.only_on("minik8s")
def test_a_warning_cannot_break_out_of_its_header(bare):
    response = bare.http.post(bare.path(CONFIG_MAPS), json={"metadata": {"name": "a"}, 'x"\r\nevil: 1': 1})
    assert response.status_code == 201
    assert "evil" not in response.headers
    assert response.headers["warning"] == r'299 - "unknown field \"x\"  evil: 1\""'


def test_each_way_of_asking_gets_its_whole_reply_on_one_connection(server):
    body = json.dumps({"metadata": {"generateName": "continued-"}}).encode()
    url, tls = httpx.URL(server.server), load_kubeconfig(server.kubeconfig).tls
    with tls.wrap_socket(socket.create_connection((url.host, url.port), 30), server_hostname=url.host) as connection:
        replies = connection.makefile("rb")

        def head():
            lines = [line.lower() for line in takewhile(bytes.strip, replies)]
            sizes = (int(line.split()[1]) for line in lines if line.startswith(b"content-length"))
            return int(lines[0].split()[1]), next(sizes, 0)

        connection.sendall(b"HEAD /healthz HTTP/1.1\r\nHost: x\r\n\r\n")
        assert head() == (200, 2)
        create = b"POST /api/v1/namespaces/default/configmaps?dryRun=All HTTP/1.1\r\nHost: x\r\n"
        connection.sendall(create + b"Expect: 100-continue\r\nContent-Length: %d\r\n\r\n" % len(body))
        assert head() == (100, 0)
        connection.sendall(body + b"GET /healthz HTTP/1.1\r\nHost: x\r\nConnection: close\r\n\r\n")
        code, size = head()
        assert (code, json.loads(replies.read(size))["kind"]) == (201, "ConfigMap")
        assert (head(), replies.read()) == ((200, 2), b"ok")


def test_a_field_selector_sees_objects_that_were_written_under_a_watch_of_another_field(bare):
    def event(name, fields):
        bare.create(EVENTS, {"metadata": {"name": name}, "involvedObject": {"namespace": bare.namespace}} | fields)

    with bare.watch(EVENTS, fieldSelector="reason=Said") as said:
        event("a", {"reason": "Other", "type": "Warning"})
        event("b", {"reason": "Said", "type": "Normal"})
        assert name_of(next(said)["object"]) == "b"
        assert [name_of(e) for e in bare.list(EVENTS, fieldSelector="type=Warning")] == ["a"]


def test_a_watcher_that_does_not_read_holds_nobody_up_and_is_ended(stack):
    stack.start_apiserver(*SHORT_HISTORY)
    make(stack.api, "a")
    with socket.socket() as raw:
        raw.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 65536)
        raw.connect(("127.0.0.1", stack.port))
        with load_kubeconfig(stack.kubeconfig).tls.wrap_socket(raw, server_hostname="127.0.0.1") as idle:
            idle.sendall(
                f"GET {stack.api.path(CONFIG_MAPS)}?watch=1 HTTP/1.1\r\nHost: x\r\nConnection: close\r\n\r\n".encode()
            )
            assert idle.recv(12) == b"HTTP/1.1 200"
            for index in range(60):
                stack.api.patch(CONFIG_MAPS, "a", {"data": {"k": f"{index:x<900000}"}})
            received = idle.makefile("rb").read()
    assert b'"reason":"Expired"' in received[-300:]
    assert len(received) < 30 * 900_000


@pytest.mark.only_on("minik8s")
def test_history_tells_who_wrote_what_to_the_admin_alone(server, bare):
    version = version_of(make(bare, "start"))
    bare.ok("POST", bare.path(SECRETS), json={"metadata": {"name": "s"}}, headers={"user-agent": "kcm/v1 actor/mine"})
    bare.ok("DELETE", bare.path(SECRETS, "s"), headers={"user-agent": "kubectl/v1.34.3 (linux/amd64)"})
    changes = bare.ok("GET", "/admin/history", params={"after": version, "namespace": bare.namespace})["changes"]
    expected = [("ADDED", "secrets", "admin", "mine"), ("DELETED", "secrets", "admin", "kubectl")]
    assert [(c["type"], c["resource"], c["user"], c["actor"]) for c in changes] == expected
    assert Api.connect(server.kubeconfig_for("visitor")).refused("GET", "/admin/history")["code"] == 403
    assert bare.refused("GET", "/admin/history?after=x")["code"] == 400


@pytest.mark.only_on("minik8s")
def test_without_credentials_there_is_only_health_and_version(server):
    tls = ssl.create_default_context(cafile=server.folder / "ca.crt")
    with httpx.Client(base_url=server.server, verify=tls, trust_env=False) as nobody:
        assert [nobody.get(path).status_code for path in ("/readyz", "/livez", "/healthz", "/version")] == [200] * 4
        for path in ("/", "/api", "/apis", "/api/v1/secrets", "/openapi/v3", "/metrics", "/admin/history", "/nowhere"):
            assert nobody.get(path).json()["code"] in (401, 403)


def test_restoring_a_state_moves_the_revision_forward_and_ends_every_watch(stack):
    stack.start_apiserver()
    api = stack.api
    kept, changed, deleted = (make(api, name, k="before") for name in ("kept", "changed", "deleted"))
    saved = api.http.get("/admin/state").content
    api.patch(CONFIG_MAPS, "changed", {"data": {"k": "after"}})
    api.delete(CONFIG_MAPS, "deleted")
    latest = version_of(make(api, "added"))
    for damaged in (saved[:-9], b'{"format":2}', b'{"format":1,"objects":{"pods":{"a":1}}}'):
        assert api.refused("PUT", "/admin/state", content=damaged)["code"] == 400
    with api.watch(SECRETS, resourceVersion=latest) as events:
        api.ok("PUT", "/admin/state", content=saved)
        assert [event["object"]["code"] for event in events] == [410]
    stack.restart_apiserver()
    now = {name_of(obj): obj for obj in api.list(CONFIG_MAPS)}
    assert {name: (obj["metadata"]["uid"], obj["data"]) for name, obj in now.items()} == {
        name_of(obj): (obj["metadata"]["uid"], obj["data"]) for obj in (kept, changed, deleted)
    }
    assert min(version_of(now["changed"]), version_of(now["deleted"])) > latest


@pytest.mark.only_on("minik8s")
def test_faults_cannot_be_injected_into_an_ordinary_server(bare):
    assert bare.refused("PUT", "/admin/faults", json=[])["code"] == 404
