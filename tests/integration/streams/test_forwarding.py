import random
import re
import socket
from concurrent.futures import ThreadPoolExecutor

import httpx
from kubernetes import client, config
from kubernetes.stream import portforward

from minik8s.api.resources import NODES, PODS, SERVICES
from tests.harness.waiting import PATIENCE, eventually

PAGE = "/usr/share/nginx/html"
PROBED = {"readinessProbe": {"tcpSocket": {"port": 80}, "periodSeconds": 1}}


def forward(spawn, target, port, env=None):
    process = spawn("port-forward", "--address=127.0.0.1", target, f":{port}", env=env)
    line = process.stdout.readline().decode()
    assert line, process.stderr.read()
    return process, int(re.search(r":(\d+) ->", line)[1])


def get(port, path="/"):
    return httpx.get(f"http://127.0.0.1:{port}{path}", trust_env=False, verify=False, timeout=PATIENCE)


def test_many_connections_and_large_bodies(kubectl, spawn, run_pod, protocol):
    run_pod("web", None, "nginx", **PROBED)
    content = random.Random(0).randbytes(500_000).hex()
    kubectl("exec", "-i", "web", "--", "sh", "-c", f"cat > {PAGE}/large", stdin=content)
    _, port = forward(spawn, "web", 80, protocol)
    with ThreadPoolExecutor(10) as pool:
        assert all(pool.map(lambda _: get(port, "/large").text == content, range(20)))


def test_to_a_service_and_a_deployment(kubectl, spawn):
    kubectl("create", "deployment", "web", "--image=nginx")
    kubectl("expose", "deployment", "web", "--port=8080", "--target-port=80")
    kubectl("rollout", "status", "deployment/web")
    eventually(lambda: "start worker" in kubectl("logs", "deployment/web"))
    for target, port in (("service/web", 8080), ("deployment/web", 80)):
        assert "nginx" in get(forward(spawn, target, port)[1]).text


def test_a_refused_port_ends_the_forwarding(spawn, run_pod):
    run_pod("a")
    process, port = forward(spawn, "a", 81)
    with socket.create_connection(("127.0.0.1", port), PATIENCE) as connection:
        assert connection.recv(1) == b""
    assert b"dial tcp4 127.0.0.1:81: connect: connection refused" in process.communicate(timeout=PATIENCE)[1]


def test_the_python_client(cluster, api, run_pod):
    run_pod("web", None, "nginx", **PROBED)
    with config.new_client_from_config(str(cluster.kubeconfig)) as connection:
        request = client.CoreV1Api(connection).connect_get_namespaced_pod_portforward
        session = portforward(request, "web", api.namespace, ports="80,81")
        session.socket(80).sendall(b"GET / HTTP/1.0\r\n\r\n")
        assert b"".join(iter(lambda: session.socket(80).recv(4096), b"")).startswith(b"HTTP/1.1 200 OK")
        assert "connection refused" in eventually(lambda: session.error(81))
        session.close()


def test_proxies(api, kubectl, run_pod):
    run_pod("web", None, "nginx", **PROBED)
    assert "nginx" in kubectl("get", "--raw", api.path(PODS, "web", "proxy/"))
    assert api.http.get(api.path(PODS, "web:80", "proxy/a b/c?d=e")).status_code == 404
    eventually(lambda: "GET /a%20b/c?d=e" in kubectl("logs", "web"))
    assert "connection refused" in api.refused("GET", api.path(PODS, "web:81", "proxy/"))["message"]
    api.create(SERVICES, {"metadata": {"name": "none"}, "spec": {"ports": [{"port": 80}]}})
    assert "no endpoints available" in api.refused("GET", api.path(SERVICES, "none", "proxy/"))["message"]
    kubectl("expose", "pod", "web", "--port=8080", "--target-port=80")
    eventually(lambda: "nginx" in api.http.get(api.path(SERVICES, "web:8080", "proxy/index.html")).text)
    assert kubectl("get", "--raw", NODES.path("", "node01", "proxy/healthz")) == "ok"
