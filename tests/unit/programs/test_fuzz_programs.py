"""Every program gets generated options, operands and input, and neither crashes nor hangs."""

import gzip
import re
import shlex
from types import SimpleNamespace

import pytest

from minik8s.api.errors import ApiError
from minik8s.kubelet_fake.machines.control_plane import ControlPlane
from minik8s.kubelet_fake.machines.login import log_in
from minik8s.kubelet_fake.machines.node import Fleet
from minik8s.kubelet_fake.nodes.hosts import Hosts
from minik8s.kubelet_fake.nodes.machine import CONTROL_PLANE, Machine
from minik8s.kubelet_fake.pods.sandbox import Sandboxes
from minik8s.kubelet_fake.programs import MODULES, NODE_MODULES
from minik8s.kubelet_fake.system.streams import Text
from minik8s.kubelet_fake.volumes.disks import Disks
from minik8s.kubelet_fake.volumes.storage import Storage
from minik8s.runtime.orders import Mailbox
from tests.harness.fuzzing import ODD_TEXTS
from tests.harness.machine import Capture, Running
from tests.unit.commands.test_behaviour import archive_of
from tests.unit.commands.test_transcripts import CASES, FILES

pytestmark = [pytest.mark.fuzz, pytest.mark.looptime]
_WORDS = """d d/link / . .. - -- new/ missing /dev/zero /dev/full /proc/self 0 1 2 -1 +2 1-2 2,1 1.5 1k 53 80 99999
    9999999999999999999 nan inf %s +%9 @1e99 [a- a{9999} {} a=b u+x bs=1 of=x seek=9 -name -size -perm localhost web
    localhost:80 web/%00%ff ::1 fe80::1%x 10.96.0.10 http:// https://web x://y file:///work/nums +short +time=x SRV
    @fruit ping hosts addr cat sleep root"""
WORDS = [*FILES, *ODD_TEXTS, *_WORDS.split()]
INPUTS = [*FILES.values(), b"\0\xff\r\n" * 9, b"no newline", b"\n\n", b"y\n", gzip.compress(b"a\n"), b"a" * 70_000]
PKI = "/etc/kubernetes/pki"
ETCD = f"etcdctl --cacert {PKI}/etcd/ca.crt --cert {PKI}/etcd/server.crt --key {PKI}/etcd/server.key"
NODE_COMMANDS = f"""crictl ps -a; crictl pods -q; crictl logs --tail 1 a; crictl inspect ''; crictl rm -f 1
    {ETCD} member list -w table; {ETCD} endpoint status -w json; {ETCD} snapshot save s; etcdutl snapshot restore s
    journalctl -u kubelet -n 3 --since -1h; sysctl -w vm.swappiness=1; sysctl --system; modprobe overlay; swapoff -a
    kubeadm token create --ttl 9999h --description a; kubeadm token list; kubeadm token delete abcdef; kubeadm version
    kubeadm upgrade plan v1.34.4; kubeadm upgrade apply -y v1.34.3; kubeadm certs check-expiration; kubeadm reset -f
    kubeadm join controlplane:6443 --token a --discovery-token-ca-cert-hash b; apt-get install -y kubelet=1.34.*
    apt-cache policy kubeadm; apt update; apt-mark hold kubectl; dpkg -l; sudo -i ls; su - -c id; ssh node01 id
    scp -r /etc/hosts node01:~/a; systemctl status kubelet -n 1; systemctl show containerd -p SubState
    systemctl disable --now kubelet; service kubelet restart; openssl x509 -in {PKI}/ca.crt -text -checkend 9
    openssl req -new -x509 -days 9 -key {PKI}/ca.key -subj /CN=a/O=b; openssl verify {PKI}/ca.crt; crictl images"""
NGINX = """events {} http { upstream u { server web:80; } log_format f '$uri $http_host'; error_page 404 /nums;
    server { listen 80 default_server; server_name *.a; root /work; access_log /tmp/log f; add_header A $host always;
    rewrite ^/r(.*) /$1 last; location / { try_files $uri $uri/ =404; } location = /t { return 301 $request_uri; }
    location /p { proxy_set_header B $args; proxy_pass http://u/; } location ~* ^/a { deny 10.0.0.0/8; }
    location /d/ { alias /work/d/; index a.txt; } } }"""
COREFILE = """.:53 {\n log\n health :8080\n hosts {\n 10.0.0.1 a\n fallthrough\n }\n rewrite name suffix .b .local
    kubernetes cluster.local in-addr.arpa\n forward . 127.0.0.1:53\n reload\n}\n"""
SERVERS = {
    "nginx": (
        NGINX,
        "nginx -c /c",
        80,
        [f"GET /{path}?q HTTP/1.1\nHost: b.a\n\n" for path in ("rnums", "t", "p", "d/", "a")],
    ),
    "httpd": (
        "Listen 80\nDocumentRoot /work",
        "httpd-foreground -f /c",
        80,
        ["POST /d HTTP/1.1\nContent-Length: 1\n\na"],
    ),
    "coredns": (COREFILE, "coredns -conf /c", 53, ["A web.default.svc.cluster.b\n", "PTR 1.0.96.10.in-addr.arpa\n"]),
    "redis": (
        "port 80\nmaxmemory 1mb",
        "redis-server /c",
        80,
        ["set a 1 ex 9\nincrby a 2\nttl a\nkeys *\nconfig get port\n"],
    ),
}


def arguments_for(fuzzer, usage):
    """Mostly options that the program takes, and a value for those that need one."""
    options, arguments = re.findall(r"(?m)^\t(-[^\s,]+).*?( VALUE)?$", usage), []
    for option, takes_value in fuzzer.choices(options, k=fuzzer.randrange(4)) if options else ():
        arguments += [option, fuzzer.choice(WORDS)] if takes_value else [option]
    return arguments + fuzzer.choices(WORDS, k=fuzzer.randrange(4))


@pytest.mark.parametrize("name", MODULES)
async def test_a_program_in_a_container(fuzzer, new_container, name):
    usage = (await fuzzer.survives(new_container().start(name, "--help"), name)).stdout
    for _ in fuzzer.rounds(15):
        argv, stdin = [name, *arguments_for(fuzzer, usage)], fuzzer.choice(INPUTS)
        await fuzzer.survives(new_container().start(*argv, stdin=stdin), (argv, stdin[:20]))


@pytest.mark.parametrize("name", ["sed", "awk", "grep", "find", "expr"])
async def test_a_damaged_script(fuzzer, new_container, name):
    commands = [shlex.split(script)[1:8] for script, _ in CASES.values() if script.startswith(name)]
    for _ in fuzzer.rounds(100):
        arguments, donor = list(fuzzer.choice(commands)), " ".join(fuzzer.choice(commands))
        (place,) = fuzzer.choices(range(len(arguments)), [len(word) + 1 for word in arguments])
        arguments[place] = fuzzer.damaged(arguments[place], donor)
        await fuzzer.survives(new_container().start(name, *arguments, stdin=FILES["fruit"]), arguments)


@pytest.mark.parametrize("packed", [bytes, gzip.compress])
async def test_a_damaged_archive(fuzzer, new_container, packed):
    whole = packed(archive_of({"a" * 150: b"content", "link": "a"})[:3072])
    for _ in fuzzer.rounds(50):
        data = bytearray(whole[: fuzzer.choice([None, fuzzer.randrange(1, len(whole))])])
        data[fuzzer.randrange(len(data))] = fuzzer.randrange(256)
        await fuzzer.survives(new_container().start("tar", "xv", stdin=bytes(data)), data)


@pytest.mark.parametrize("name", SERVERS)
async def test_a_server_with_a_damaged_configuration_or_request(fuzzer, new_container, name):
    (whole, command, port, requests), answers = SERVERS[name], 0
    for _ in fuzzer.rounds(60):
        machine, configuration, request = new_container(), whole, fuzzer.choice(requests)
        if fuzzer.random() < 0.5:
            configuration = fuzzer.damaged(configuration)
        else:
            request = fuzzer.damaged(request)
        machine.write("/c", configuration)
        running = machine.start("sh", "-c", f"{command} >&2 & sleep 1; nc localhost {port}", stdin=request)
        answers += bool((await fuzzer.survives(running, (configuration, request))).stdout)
    assert answers, "the server never ran, so the test shows nothing"


@pytest.fixture
def on_node(lan, tmp_path):
    """Starts a command on the control plane's node. Its API server is empty, and refuses every write."""

    async def request(method, *_, **__):
        if method != "GET":
            raise ApiError(503, "ServiceUnavailable", "read-only")
        return {"objects": {}, "revision": 1}

    async def list_all(*_, **__):
        return [], 1

    client = SimpleNamespace(request=request, list_all=list_all, acting_as=lambda _: client)
    fleet = Fleet(Hosts((Machine(0), Machine(1)), client), Storage(Disks(None)), Sandboxes(), lan.clock)
    fleet.network = lambda: lan.network
    fleet.control_plane = ControlPlane(node := fleet.get(CONTROL_PLANE), Mailbox(tmp_path))
    fleet.control_plane.reconcile()

    def start(argv):
        streams = {0: Text(b"y\n"), 1: Capture(), 2: Capture()}
        return Running(log_in(node, lambda process: process.execute(argv), argv, streams), streams[1], streams[2])

    return start


@pytest.mark.parametrize("name", NODE_MODULES)
async def test_a_program_on_a_node(fuzzer, on_node, name):
    usage = (await fuzzer.survives(on_node([name, "--help"]), name)).stdout
    commands = [argv for argv in map(shlex.split, re.split("[;\n]", NODE_COMMANDS)) if argv[0] == name]
    for _ in fuzzer.rounds(8 + 6 * len(commands)):
        argv = list(fuzzer.choice(commands or [[name]]))
        if len(argv) > 1 and fuzzer.random() < 0.7:
            place = fuzzer.randrange(1, len(argv))
            argv[place] = fuzzer.choice([fuzzer.damaged(argv[place]), fuzzer.choice(WORDS), argv[place]])
        else:
            argv += arguments_for(fuzzer, usage)
        await fuzzer.survives(on_node(argv), argv)
