"""The cluster network, as a user meets it through kubectl."""

import select
import socket

import pytest
import yaml

from minik8s.api.conditions import is_true
from minik8s.api.gateways import GATEWAYS, HTTP_ROUTES
from minik8s.api.objects import dig
from minik8s.api.resources import DEPLOYMENTS, INGRESSES, NODES, PODS, SERVICES
from tests.harness.waiting import eventually

pytestmark = pytest.mark.only_on("minik8s")

WELCOME = "Welcome to nginx!"
QUICK_TO_END = '--overrides={"spec":{"terminationGracePeriodSeconds":0}}'


@pytest.fixture
def sh(cluster, api, kubectl):
    """Runs a script in a busybox pod, beside the pod and Service `web`. Returns all that it prints."""
    kubectl("run", "web", "--image=nginx", "--port=80", "--expose")
    kubectl("run", "client", "--image=busybox", QUICK_TO_END, "--", "sleep", "1d")
    for name in ("web", "client"):
        ready(api, name)

    def sh(script, pod="client"):
        done = cluster.run("kubectl", "exec", f"--namespace={api.namespace}", pod, "--", "sh", "-c", script)
        return (done.stdout + done.stderr).partition("command terminated with exit code")[0].strip()

    eventually(lambda: WELCOME in sh("wget -qO- web"))
    return sh


def ready(api, name):
    return api.wait(PODS, name, lambda pod: is_true(pod, "Ready"))


def apply(kubectl, api_version, kind, name, **spec):
    manifest = {"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, "spec": spec}
    kubectl("apply", "-f-", stdin=yaml.safe_dump(manifest))


def test_localhost_and_pod_addresses(api, kubectl, sh):
    fetcher = {
        "name": "fetcher",
        "image": "busybox",
        "args": ["sh", "-c", "until wget -qO- localhost; do sleep 0.1; done"],
    }
    apply(kubectl, "v1", "Pod", "pair", restartPolicy="Never", containers=[fetcher, {"name": "web", "image": "nginx"}])
    address = api.wait(PODS, "pair", lambda pod: "terminated" in str(pod["status"]))["status"]["podIP"]
    assert WELCOME in kubectl("logs", "pair", "-c", "fetcher")
    assert WELCOME in sh(f"wget -qO- {address}")
    assert api.get(PODS, "client")["status"]["podIP"] in kubectl("logs", "pair", "-c", "web")
    assert sh("wget -qO- localhost") == "wget: can't connect to remote host (127.0.0.1): Connection refused"


def test_every_type_of_service(api, kubectl, sh):
    kubectl("expose", "pod", "web", "--name=public", "--type=LoadBalancer")
    kubectl("expose", "pod", "web", "--name=headless", "--cluster-ip=None")
    kubectl("create", "service", "externalname", "alias", f"--external-name=web.{api.namespace}.svc.cluster.local")
    public = api.wait(SERVICES, "public", lambda service: dig(service, "status", "loadBalancer", "ingress"))
    node = api.get(NODES, "node02")["status"]["addresses"][0]["address"]
    node_port = public["spec"]["ports"][0]["nodePort"]
    for where in (public["status"]["loadBalancer"]["ingress"][0]["ip"], f"{node}:{node_port}", "headless", "alias"):
        eventually(lambda where=where: WELCOME in sh(f"wget -qO- -T1 {where}"))
    assert f"Address: {api.get(PODS, 'web')['status']['podIP']}" in sh("nslookup headless")
    assert sh("wget -qO- nobody") == "wget: bad address 'nobody'"
    kubectl("label", "pod", "web", "run-")
    eventually(lambda: "Connection refused" in sh("wget -qO- web"))


def test_network_policies(api, kubectl, sh):
    def policy(**spec):
        apply(kubectl, "networking.k8s.io/v1", "NetworkPolicy", "policy", **spec)

    policy(podSelector={}, ingress=[{"from": [{"podSelector": {"matchLabels": {"access": "yes"}}}]}])
    eventually(lambda: sh("wget -qO- -T1 web") == "wget: download timed out")
    kubectl("label", "pod", "client", "access=yes")
    eventually(lambda: WELCOME in sh("wget -qO- -T1 web"))
    to_web = {"to": [{"podSelector": {"matchLabels": {"run": "web"}}}]}
    policy(podSelector={}, policyTypes=["Egress"], egress=[to_web])
    eventually(lambda: "no servers could be reached" in sh("nslookup -timeout=1 -retry=1 web"))
    assert WELCOME in sh(f"wget -qO- {api.get(SERVICES, 'web')['spec']['clusterIP']}")
    policy(podSelector={}, policyTypes=["Egress"], egress=[to_web, {"ports": [{"protocol": "UDP", "port": 53}]}])
    assert WELCOME in sh("wget -qO- web")


def test_dns_fails_without_coredns(api, sh):
    system = api.within("kube-system")
    try:
        system.patch(DEPLOYMENTS, "coredns", {"spec": {"replicas": 0}})
        eventually(lambda: sh("wget -qO- web") == "wget: bad address 'web'")
    finally:
        system.patch(DEPLOYMENTS, "coredns", {"spec": {"replicas": 2}})
    eventually(lambda: WELCOME in sh("wget -qO- web"))


def test_ingress(api, kubectl, sh):
    host = f"{api.namespace}.test"
    kubectl("create", "ingress", "web", f"--rule={host}/index.html=web:80", f"--rule={host}/gone*=gone:80")
    status = api.wait(INGRESSES, "web", lambda ingress: dig(ingress, "status", "loadBalancer", "ingress"))["status"]
    get = f"wget -qO- --header 'Host: {host}' {status['loadBalancer']['ingress'][0]['ip']}"
    eventually(lambda: WELCOME in sh(f"{get}/index.html"))
    assert "404 Not Found" in sh(f"{get}/")
    assert "503 Service" in sh(f"{get}/gone/deeper")


def test_gateway(api, kubectl, sh):
    version, listener = GATEWAYS.api_version, {"name": "http", "protocol": "HTTP", "port": 80}
    apply(kubectl, version, "Gateway", "edge", gatewayClassName="nginx", listeners=[listener])
    rules = [{"backendRefs": [{"name": "web", "port": 80}]}]
    apply(kubectl, version, "HTTPRoute", "web", parentRefs=[{"name": "edge"}], hostnames=["shop.test"], rules=rules)
    kubectl("wait", "--for=condition=Programmed", "gateway/edge")
    _, _, address, programmed, _ = kubectl("get", "gateway", "edge", "--no-headers").split()
    eventually(lambda: WELCOME in sh(f"wget -qO- --header 'Host: shop.test' {address}"))
    assert "404 Not Found" in sh(f"wget -qO- {address}")
    (parent,) = api.wait(HTTP_ROUTES, "web", lambda route: route.get("status"))["status"]["parents"]
    assert [programmed, *(condition["status"] for condition in parent["conditions"])] == ["True"] * 3


def test_nothing_reaches_the_host(api, kubectl, sh, tmp_path):
    (secret := tmp_path / "secret").write_text("of the host")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        kubectl("create", "service", "externalname", "out", "--external-name=localhost")
        probe = {"httpGet": {"host": "127.0.0.1", "port": port}}
        container = {"name": "web", "image": "httpd", "readinessProbe": probe}
        apply(kubectl, "v1", "Pod", "on-node", hostNetwork=True, containers=[container])
        eventually(lambda: "refused" in kubectl("events", "--for=pod/on-node"))
        for host in ("localhost", "127.0.0.1", "0.0.0.0", "out"):
            assert sh(f"wget -q {host}:{port} 2>/dev/null || nc -z {host} {port} 2>/dev/null || echo no") == "no"
            assert sh(f"curl -sL {host}:{port} || echo no", "web") == "no"
        assert sh(f"curl -s file://{secret}; echo $?; curl -sd @{secret} localhost || echo no", "web").startswith(
            "37\nno"
        )
        assert sh(f"nslookup -port={port} -retry=1 web 127.0.0.1 >/dev/null 2>&1; echo $?") == "1"
        assert "cannot call the API server" in sh("curl -sk https://kubernetes.default/api", "web")
        assert select.select([listener], [], [], 0)[0] == []
