import asyncio
import shlex

import pytest

pytestmark = pytest.mark.looptime

WEB, SHY = "10.244.0.20", "10.244.0.21"


@pytest.fixture
async def client(lan):
    web = lan.pod("web", files={"/www/index.html": "home\n", "/www/sub/index.html": "below\n"})
    lan.pod("shy", {"app": "shy"})
    lan.policy("p", podSelector={"matchLabels": {"app": "shy"}}, ingress=[])
    web.start("httpd", "-f", "-h", "/www")
    await asyncio.sleep(0)
    return lan.pod("client", files={"/own": "mine\n"})


CANNOT_CONNECT = f"Failed to connect to {WEB} port 81 after 0 ms: Could not connect to server"


@pytest.mark.parametrize(
    ("line", "stdout", "stderr", "code", "seconds"),
    [
        (f"wget -qO- {WEB}", "home\n", "", 0, 0),
        (f"wget -q -O - http://{WEB}/sub", "below\n", "", 0, 0),
        (f"wget --spider {WEB}", "", f"Connecting to {WEB} ({WEB}:80)\nremote file exists\n", 0, 0),
        (f"wget -q {WEB}/no", "", "wget: server returned error: HTTP/1.1 404 Not Found\n", 1, 0),
        (f"wget -q {WEB}:81", "", f"wget: can't connect to remote host ({WEB}): Connection refused\n", 1, 0),
        (f"wget -q -T 3 {SHY}", "", "wget: download timed out\n", 1, 3),
        (f"wget -q {SHY}", "", f"wget: can't connect to remote host ({SHY}): Connection timed out\n", 1, 127),
        ("wget -q no:81", "", "wget: bad address 'no:81'\n", 1, 0),
        ("wget file:///own", "", "wget: not an http or ftp url: file:///own\n", 1, 0),
        (f"curl -s {WEB}/../../etc/resolv.conf -o /dev/null -w %{{http_code}}", "404", "", 0, 0),
        (f"curl -sL {WEB}/sub", "below\n", "", 0, 0),
        (f"curl -fsS {WEB}/no", "", "curl: (22) The requested URL returned error: 404\n", 22, 0),
        (f"curl {WEB}:81", "", f"curl: (7) {CANNOT_CONNECT}\n", 7, 0),
        (f"curl -s --retry 2 --retry-connrefused {WEB}:81", "", "", 7, 3),
        (f"curl -m 2 {SHY}", "", "curl: (28) Connection timed out after 2000 milliseconds\n", 28, 2),
        (f"curl -s --connect-timeout 1.5 -w %{{http_code}} {SHY}", "000", "", 28, 1.5),
        ("curl no", "", "curl: (6) Could not resolve host: no\n", 6, 0),
        (f"curl --resolve shop.test:80:{WEB} shop.test", "home\n", "", 0, 0),
        (f"curl -s https://{WEB}:80", "", "", 35, 0),
        ("curl -s http://[bad", "", "", 3, 0),
        ("curl file:///own", "mine\n", "", 0, 0),
        (f"nc -zv {WEB} 80", "", f"{WEB} ({WEB}:80) open\n", 0, 0),
        (f"nc -z {WEB} 81", "", "", 1, 0),
        (f"nc -zv -w 2 {SHY} 80", "", f"nc: {SHY} ({SHY}:80): Connection timed out\n", 1, 2),
        ("nc no 80", "", "nc: bad address 'no'\n", 1, 0),
        (f"telnet {WEB} 80", f"Connected to {WEB}\nConnection closed by foreign host\n", "", 1, 0),
        ("ip route", "default via 10.244.0.1 dev eth0\n10.244.0.0/24 dev eth0 scope link  src 10.244.0.22\n", "", 0, 0),
        ("ip -o -4 addr show eth0", "2: eth0    inet 10.244.0.22/24 scope global eth0\n", "", 0, 0),
    ],
)
async def test_outcomes(client, lan, line, stdout, stderr, code, seconds):
    began = lan.clock.now()
    assert await client.command(*shlex.split(line)) == (stdout, stderr, code)
    assert lan.clock.now() - began == pytest.approx(seconds, abs=0.1)


async def test_wget_saves_once(client):
    assert (await client.command("wget", WEB)).stderr.endswith("'index.html' saved\n")
    assert client.read("/index.html") == "home\n"
    assert (await client.command("wget", "-q", WEB)).stderr == "wget: can't open 'index.html': File exists\n"


async def test_nc_listens_and_shows_what_curl_sends(client, lan):
    server = lan.pod("server")
    listening = server.start("nc", "-l", "-p", "80", stdin="HTTP/1.1 201 Created\n\nhi")
    await asyncio.sleep(1)
    assert "0.0.0.0:80 " in (await server.command("netstat", "-tln")).stdout
    assert "0.0.0.0:80 " in (await server.command("ss", "-tlnp")).stdout
    assert (await client.command("curl", "-d", "a=1", "-H", "host: shop", f"{server.address}/x")).stdout == "hi"
    heard = (await listening.result()).stdout.split("\r\n")
    assert {"POST /x HTTP/1.1", "host: shop", "a=1"} <= set(heard)
    assert not any(line.startswith("Host") for line in heard)


async def test_ping(client, lan):
    answered = await client.command("ping", "-c", "2", WEB)
    assert (answered.stdout.count(f"64 bytes from {WEB}"), answered.code) == (2, 0)
    for silent in (SHY, lan.service("s")["spec"]["clusterIP"]):
        lost = await client.command("ping", "-c1", "-W1", silent)
        assert (lost.stdout.endswith("0 packets received, 100% packet loss\n"), lost.code) == (True, 1)
    endless = client.start("ping", WEB)
    await asyncio.sleep(2.5)
    endless.process.signal(2)
    assert "3 packets transmitted, 3 packets received" in (await endless.result()).stdout
