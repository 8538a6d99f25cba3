import asyncio
import contextlib
import gc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from minik8s.kubelet_fake.programs.servers import redis
from minik8s.kubelet_fake.programs.servers.directives import ConfigurationError, parse
from minik8s.kubelet_fake.programs.servers.nginx_configuration import configuration_of
from minik8s.kubelet_fake.programs.servers.nginx_requests import Site
from minik8s.kubelet_fake.system.files import User
from minik8s.runtime.clock import Clock

pytestmark = pytest.mark.looptime

SITE = "/etc/nginx/conf.d/default.conf"
NGINX = ("nginx", "-g", "daemon off;")
FILES = {
    "/etc/nginx/nginx.conf": "events {}\nhttp { access_log /dev/stdout; include conf.d/*.conf; }",
    "/var/cache/nginx/.keep": "",
    "/run/.keep": "",
    "/www/index.html": "home",
    "/www/docs/a.txt": "text",
}


def nginx_pod(lan, site, **options):
    return lan.pod("web", files=FILES | {SITE: site}, **options)


async def get(machine, path, *flags):
    """The status and the body, unless that is an error page."""
    body, _, status = (await machine.command("curl", "-w", "|%{http_code}", *flags, path)).stdout.rpartition("|")
    return f"{status} {'' if body.startswith('<html>') else body}".strip()


async def test_nginx_follows_its_configuration(lan):
    await lan.start_dns()
    lan.service("backend", [await lan.echo("backend")])
    lan.service("empty")
    web = nginx_pod(
        lan,
        """upstream pool { server backend:80; }
        server {
          listen 8080; root /www;  # a comment
          location = /who { return 200 "$hostname sees $http_x_name\\n"; }
          location /old { return 301 /docs/a.txt; }
          location /files/ { alias /www/docs/; }
          location /app { try_files $uri /index.html; }
          location /api/ { proxy_pass http://pool/; }
          location ~* \\.(gif|png)$ { return 204; }
          rewrite ^/legacy/(.*)$ /docs/$1;
          location /short { rewrite ^/short/(.*) /files/$1.txt last; }
          location /spin { rewrite ^ /spin; }
          location /local { allow 127.0.0.0/8; deny all; try_files /index.html =404; }
          location /nobody { deny all; }
          location /down { proxy_pass http://empty; }
        }
        server { listen 8080; server_name other.test; return 418 tea; }""",
    )
    running = await lan.serve(web, *NGINX)
    for path, expected in {
        "/": "200 home",
        "/missing": "404",
        "/docs": "301",
        "/docs/": "403",
        "/../etc/resolv.conf": "404",
        "/files/a.txt": "200 text",
        "/app/deep": "200 home",
        "/api/x": "200 backend",
        "/legacy/a.txt": "200 text",
        "/short/a": "200 text",
        "/spin": "500",
        "/local": "200 home",
        "/nobody": "403",
        "/down": "502",
        "/down/a.PNG": "204",
    }.items():
        assert await get(web, f"localhost:8080{path}") == expected, path
    assert await get(web, "localhost:8080/who", "-H", "X-Name: me") == "200 web sees me"
    assert await get(web, "localhost:8080/old", "-L") == "200 text"
    assert await get(web, "localhost:8080", "-H", "Host: other.test") == "418 tea"
    assert '"GET /missing HTTP/1.1" 404' in running.stdout.text
    assert 'open() "/www/missing" failed (2: No such file or directory)' in running.stderr.text
    running.process.signal(3)
    assert await running.process.wait() == 0


@pytest.mark.parametrize(
    ("site", "problem"),
    [
        ("server { listn 80; }", f'unknown directive "listn" in {SITE}:1'),
        ("server {\nlisten 80\nroot /www; }", f'invalid parameter "root" in {SITE}:3'),
        ("server { listen 80; ", f'unexpected end of file, expecting "}}" in {SITE}:1'),
        ("server { listen 80 }", f'unexpected "}}" in {SITE}:1'),
        ("events {}", f'"events" directive is not allowed here in {SITE}:1'),
        ("server { location / { proxy_pass http://nobody; } }", f'host not found in upstream "nobody" in {SITE}:1'),
        ("include conf.d/*.conf;", f"the configuration is larger than minik8s can read in {SITE}:1"),
    ],
)
async def test_nginx_refuses_a_bad_configuration(lan, site, problem):
    for argv in (NGINX, ("nginx", "-t")):
        result = await nginx_pod(lan, site).command(*argv)
        assert f"nginx: [emerg] {problem}\n" in result.stderr
        assert result.code == 1


@pytest.mark.looptime(False)
@given(
    st.lists(st.sampled_from([*'{};"# \n$', "http", "server", "listen", "location", "80", "events", "return", "''"]))
)
def test_no_configuration_crashes_the_parser(words):
    with contextlib.suppress(ConfigurationError):
        assert "events" in configuration_of(parse("f", " ".join(words).encode())).everywhere


async def test_nginx_must_be_able_to_write(lan):
    denied = await nginx_pod(lan, "", user=User(1000, 1000)).command(*NGINX)
    assert 'mkdir() "/var/cache/nginx/client_temp" failed (13: Permission denied)' in denied.stderr
    web = nginx_pod(lan, "")
    mounts = web.namespace.files.mounts
    mounts["/"] = mounts["/"]._replace(read_only=True)
    assert "failed (30: Read-only file system)" in (await web.command(*NGINX)).stderr


async def test_nginx_reloads_and_keeps_the_last_good_configuration(lan):
    web = nginx_pod(lan, "server { return 200 old; }")
    await lan.serve(web, "pause")
    assert (await web.command("nginx")).code == 0
    web.write(SITE, "server { listen 81; return 200 new; }")
    assert await get(web, "localhost") == "200 old"
    assert int(web.read("/run/nginx.pid")) in web.namespace.processes
    assert f"# configuration file {SITE}:\nserver {{ listen 81;" in (await web.command("nginx", "-T")).stdout
    assert (await web.command("nginx", "-s", "reload")).code == 0
    web.write(SITE, "nonsense;")
    assert (await web.command("nginx", "-s", "reload")).code == 1
    assert [await get(web, where) for where in ("localhost", "localhost:81")] == ["000", "200 new"]


async def test_the_two_ends_must_agree_on_tls(lan):
    web = nginx_pod(
        lan, "server { listen 443 ssl; ssl_certificate /www/index.html; ssl_protocols TLSv1.3; root /www; }"
    )
    await lan.serve(web, *NGINX)
    flags = (["-k"], [], ["-k", "--tls-max", "1.2"])
    assert [(await web.command("curl", *some, "https://localhost")).code for some in flags] == [0, 60, 35]
    assert (await get(web, "localhost:443")).startswith("400 ")


async def test_a_proxy_loop_ends(lan):
    web = nginx_pod(lan, "server { location / { proxy_pass http://localhost; } }")
    await lan.serve(web, *NGINX)
    assert await get(web, "localhost") == "502"


async def test_apache(lan):
    web = lan.pod("web", files=FILES | {"/usr/local/apache2/conf/httpd.conf": 'Listen 81\nDocumentRoot "/www"'})
    await lan.serve(web, "httpd-foreground")
    assert [await get(web, f"localhost:81{path}") for path in ("/", "/no")] == ["200 home", "404"]


async def test_the_generic_server(lan):
    web = lan.pod("web", env={"MINIK8S_PORTS": "80/TCP,53/UDP"})
    running = await lan.serve(web, "generic-server")
    assert "simulated" in running.stdout.text
    assert (await get(web, "https://localhost:80/any", "-k")).startswith("200 Hello from web")
    assert (await web.command("nc", "-u", "localhost", "53", stdin="x")).stdout == "x"


async def test_redis(lan):
    db = lan.pod("db")
    await lan.serve(db, "redis-server", "--requirepass", "s3", "--maxmemory", "2mb")
    assert (await db.command("redis-cli", "ping")).stdout == "NOAUTH Authentication required.\n"
    script = "ping\nset a 'x y' ex 5\nget a\nincr a\nincr n\nincrby n 4\nkeys *\nconfig get maxmemory\nget\n"
    assert (await db.command("redis-cli", "-a", "s3", stdin=script)).stdout.splitlines() == [
        *("PONG", "OK", "x y", "ERR value is not an integer or out of range", "1", "5", "a", "n"),
        *("maxmemory", "2097152", "ERR wrong number of arguments for 'get' command"),
    ]
    await asyncio.sleep(6)
    assert (await db.command("redis-cli", "-a", "s3", "exists", "a", "n")).stdout == "1\n"
    assert (await db.command("nc", "localhost", "6379", stdin="AUTH s3\r\nGET n\r\n")).stdout == "+OK\r\n$1\r\n5\r\n"


@pytest.mark.parametrize(
    ("server", "variable", "check"),
    [
        ("mysqld", "MYSQL_ROOT_PASSWORD", ["mysqladmin", "ping", "-pX"]),
        ("postgres", "POSTGRES_PASSWORD", ["pg_isready"]),
    ],
)
async def test_a_database_needs_its_password_until_it_has_data(lan, server, variable, check):
    db = lan.pod("db")
    failed = await db.command(server)
    assert (variable in failed.stderr, failed.code) == (True, 1)
    assert (await db.command(*check)).code != 0
    for env in ({variable: "x"}, {variable: ""}):
        db.env |= env
        running = await lan.serve(db, server)
        assert (await db.command(*check)).code == 0
        running.process.signal(15)
        assert await running.process.wait() == 0


async def test_stress_declares_its_load(lan):
    box = lan.pod("box", memory_limit=100 * 2**20)
    running = await lan.serve(box, "stress", "--cpu", "2", "--timeout", "1m")
    assert box.namespace.cpu.steady == 2
    assert (await running.process.wait(), box.namespace.cpu.steady) == (0, 0)
    assert (await box.command("stress", "--vm", "1", "--vm-bytes", "150M", "--vm-hang", "1")).code == 137
    assert box.namespace.out_of_memory


async def test_requests_cost_the_server_cpu(lan):
    web = lan.pod("web")
    await lan.serve(web, "hpa-example")
    assert await get(lan.pod("client"), web.address) == "200 OK!"
    assert web.namespace.cpu.used >= 0.05


async def test_the_liveness_example_fails_after_ten_seconds(lan):
    web, client = lan.pod("web"), lan.pod("client")
    web.namespace.clock = Clock(now=asyncio.get_running_loop().time)
    await lan.serve(web, "liveness")
    ask = ("curl", "-so", "/dev/null", "-w", "%{http_code}", f"{web.address}:8080/healthz")
    assert (await client.command(*ask)).stdout == "200"
    await asyncio.sleep(10)
    assert (await client.command(*ask)).stdout == "500"


@pytest.mark.parametrize(("digits", "ending"), [(1, "3"), (5, "3.1416"), (1001, "66111959092164201989")])
async def test_perl_computes_pi_and_nothing_else(lan, digits, ending):
    box = lan.pod("pi")
    printed = (await box.command("perl", "-Mbignum=bpi", "-wle", f"print bpi({digits})")).stdout
    assert printed.endswith(f"{ending}\n")
    assert sum(map(str.isdigit, printed)) == digits
    assert (await box.command("perl", "-e", "print 1")).code == 126


async def test_nginx_keeps_its_old_configuration_if_a_new_port_is_taken(lan):
    box = lan.pod("box", files=FILES | {SITE: "server { return 200 old; }"})
    nginx = await lan.serve(box, *NGINX)
    await lan.serve(box, "nc", "-l", "-p", "81")
    box.write(SITE, "server { listen 81; }")
    assert (await box.run("nginx -s reload; sleep 1; wget -qO- localhost")).stdout == "old"
    assert "bind() to 0.0.0.0:81 failed" in nginx.stderr.text


async def test_nginx_forgets_the_configurations_that_it_has_replaced(lan):
    box = lan.pod("box", files=FILES | {SITE: "server {}"})
    await lan.serve(box, *NGINX)
    await box.run("for i in 1 2 3 4 5; do nginx -s reload; sleep 1; done")
    gc.collect()
    log = box.namespace.processes[1].fds[2]
    assert sum(isinstance(kept, Site) and log in kept.logs.values() for kept in gc.get_objects()) <= 2


async def test_redis_makes_room_by_dropping_what_has_expired(lan, monkeypatch):
    monkeypatch.setattr(redis, "MOST_KEYS", 1)
    await lan.serve(box := lan.pod("box"), "redis-server")
    result = await box.run("redis-cli set a 1 ex 5; redis-cli set b 1; sleep 6; redis-cli set b 1")
    assert [line[:3] for line in result.stdout.splitlines()] == ["OK", "OOM", "OK"]


async def test_ss_and_netstat_name_the_program_that_listens(lan):
    await lan.serve(box := lan.pod("box", files=FILES | {SITE: "server {}"}), *NGINX)
    ss, netstat = (await box.run("ss -Hltnp; netstat -ltnp | tail -1")).stdout.splitlines()
    assert (ss.split()[-1], netstat.split()[-1]) == ('users:(("nginx",pid=1,fd=3))', "1/nginx")
