"""Ingresses and Gateways: the controller's verdicts, and the routing that follows from them."""

from collections import Counter

import pytest

from minik8s.api.conditions import find_condition
from minik8s.api.gateways import (
    GATEWAY_CLASSES,
    GATEWAY_CONTROLLER,
    GATEWAYS,
    GROUP,
    HTTP_ROUTES,
    INGRESS_ADDRESS,
    INGRESS_CONTROLLERS,
    REFERENCE_GRANTS,
)
from minik8s.api.objects import Key, key_of
from minik8s.api.resources import INGRESS_CLASSES, INGRESSES, NAMESPACES, SECRETS, SERVICES
from minik8s.controllers.network.gateway import Survey
from minik8s.kubelet_fake.network.http import Request, fetch, text
from minik8s.kubelet_fake.network.listening import Listeners

pytestmark = pytest.mark.looptime

GATEWAY_ADDRESS = "192.0.2.2"


@pytest.fixture
async def get(lan):
    """The Services a, b and c answer with their name and the path that they were asked for."""
    for name in "abc":

        async def respond(request, name=name):
            return text(f"{name} {request.target} {request.header('x-extra')}".strip())

        pod = lan.pod(name, {"app": name})
        Listeners(pod.start("pause").process).listen_http(5678, respond)
        lan.service(name, [pod])
    lan.service("empty")
    client = lan.pod("client").namespace.network

    async def get(address, url, method="GET", port=80, **headers):
        host, slash, path = url.partition("/")
        request = Request(method, slash + path, secure=port == 443, headers={"Host": host} | headers)
        response = await fetch(client, address, port, request)
        return response.body.decode() if response.status == 200 else response.header("location") or response.status

    return get


def backend(name, /, **port):
    return {"service": {"name": name, "port": port or {"number": 80}}}


def ingress(lan, name, host, *paths, annotations=None, **spec):
    lan.put(INGRESS_CLASSES, "nginx", "", spec={"controller": INGRESS_CONTROLLERS[0]})
    entries = [{"pathType": kind, "path": path, "backend": backend(service)} for kind, path, service in paths]
    rules = [{"http": {"paths": entries}} | ({"host": host} if host else {})] if paths else []
    annotations = {f"nginx.ingress.kubernetes.io/{key}": value for key, value in (annotations or {}).items()}
    lan.put(
        INGRESSES,
        name,
        metadata={"annotations": annotations},
        spec={"ingressClassName": "nginx", "rules": rules} | spec,
    )


async def test_ingress_routes_by_host_and_path(lan, get):
    paths = ("Prefix", "/api", "a"), ("Exact", "/api", "b"), ("Prefix", "/api/v2/", "c"), ("Prefix", "/down", "empty")
    ingress(lan, "shop", "shop.test", *paths, ("Prefix", "/gone", "gone"), ("ImplementationSpecific", "/im", "a"))
    ingress(lan, "wild", "*.wild.test", ("Prefix", "/x", "a"), defaultBackend=backend("b", name="tcp"))
    ingress(lan, "any", "", ("Prefix", "/any", "c"))
    ingress(lan, "other", "other.test", ("Prefix", "/", "a"), ingressClassName="traefik")
    ingress(lan, "cut", "cut.test", ("Prefix", "/app(/|$)(.*)", "a"), annotations={"rewrite-target": "/$2"})
    ingress(lan, "safe", "safe.test", ("Prefix", "/", "a"), tls=[{"hosts": ["safe.test"]}])
    for url, expected in {
        "shop.test/api": "b /api",
        "shop.test:80/api/x?y=1": "a /api/x?y=1",
        "shop.test/api/v2": "c /api/v2",
        "shop.test/apis": 404,
        "shop.test/images": "a /images",
        "shop.test/any": 404,
        "shop.test/down": 503,
        "shop.test/gone": 503,
        "one.wild.test/x": "a /x",
        "one.wild.test/y": "b /y",
        "one.two.wild.test/x": 404,
        "unknown.test/any": "c /any",
        "other.test/": 404,
        "cut.test/app/deep?q": "a /deep?q",
        "safe.test/x": "https://safe.test/x",
    }.items():
        assert await get(INGRESS_ADDRESS, url) == expected, url
    assert await get(INGRESS_ADDRESS, "safe.test/x", port=443) == "a /x"


async def test_policies_see_the_ingress_proxy_as_a_pod(lan, get):
    ingress(lan, "all", "", defaultBackend=backend("a"))
    lan.policy("p", ingress=[{"from": [{"podSelector": {}}]}])
    assert await get(INGRESS_ADDRESS, "x/") == 504
    selector = {"matchLabels": {"kubernetes.io/metadata.name": "ingress-nginx"}}
    lan.policy("p", ingress=[{"from": [{"namespaceSelector": selector}]}])
    assert await get(INGRESS_ADDRESS, "x/") == "a /"


def put(lan, resource, name, namespace="default", **spec):
    lan.put(resource, name, namespace, {"generation": 1}, spec=spec)


def gateway(lan, name="edge", *listeners, **spec):
    put(lan, GATEWAY_CLASSES, "nginx", "", controllerName=GATEWAY_CONTROLLER)
    listeners = [{"name": "http", "port": 80, "protocol": "HTTP"} | listener for listener in listeners or [{}]]
    put(lan, GATEWAYS, name, **({"gatewayClassName": "nginx", "listeners": listeners} | spec))


def route(lan, name, *rules, namespace="default", parent=None, **spec):
    parents = [{"name": "edge", "namespace": "default"} | (parent or {})]
    put(lan, HTTP_ROUTES, name, namespace, parentRefs=parents, rules=list(rules), **spec)


def to(*names, **rule):
    return {"backendRefs": [{"name": name, "port": 80} for name in names]} | rule


def settle(lan):
    """Carries out the controller's plan, after which it must have nothing more to do."""
    kinds = GATEWAY_CLASSES, GATEWAYS, HTTP_ROUTES, REFERENCE_GRANTS, NAMESPACES, SECRETS, SERVICES
    caches = {kind: lan.caches.get(kind) for kind in kinds}
    for write in list(Survey(caches, 0).plan()):
        caches[write.resource].store(key_of(write.obj), write.obj)
    assert list(Survey(caches, 100).plan()) == []


def status(lan, resource, name, namespace="default"):
    return lan.caches.get(resource).get(Key(namespace, name)).get("status")


async def test_routes_match_by_precedence(lan, get):
    gateway(lan)
    prefix = {"path": {"type": "PathPrefix", "value": "/app"}}
    rewrite = {"urlRewrite": {"path": {"replacePrefixMatch": "/"}}}
    extra = {"requestHeaderModifier": {"set": [{"name": "X-Extra", "value": "set"}]}}
    route(
        lan,
        "shop",
        to("a", matches=[prefix]),
        to("b", matches=[prefix | {"headers": [{"name": "Version", "value": "two"}]}]),
        to("c", matches=[prefix | {"method": "POST"}, prefix | {"queryParams": [{"name": "to", "value": "c"}]}]),
        to("c", matches=[{"path": {"type": "RegularExpression", "value": "/[0-9]+"}}]),
        to("b", matches=[{"path": {"value": "/cut"}}], filters=[rewrite, extra]),
        to(matches=[{"path": {"value": "/moved"}}], filters=[{"requestRedirect": {"scheme": "https"}}]),
        to("empty", matches=[{"path": {"type": "Exact", "value": "/down"}}]),
        to("gone", matches=[{"path": {"type": "Exact", "value": "/gone"}}]),
        hostnames=["shop.test"],
    )
    route(lan, "wild", to("b", matches=[{"path": {"value": "/app/longer"}}]), hostnames=["*.test"])
    settle(lan)
    for url, expected in {
        "shop.test/app/longer": "a /app/longer",
        "deep.er.test/app/longer": "b /app/longer",
        "shop.test/apps": 404,
        "shop.example/app": 404,
        "shop.test/app?to=c": "c /app?to=c",
        "shop.test/42": "c /42",
        "shop.test/cut/x": "b /x set",
        "shop.test/moved/x": "https://shop.test/moved/x",
        "shop.test/down": 503,
        "shop.test/gone": 500,
    }.items():
        assert await get(GATEWAY_ADDRESS, url) == expected, url
    assert await get(GATEWAY_ADDRESS, "shop.test/app", version="two") == "b /app"
    assert await get(GATEWAY_ADDRESS, "shop.test/app", "POST", version="two") == "c /app"


async def test_weights(lan, get):
    gateway(lan)
    route(
        lan, "split", {"backendRefs": [{"name": n, "port": 80, "weight": w} for n, w in (("a", 4), ("b", 1), ("c", 0))]}
    )
    settle(lan)
    shares = Counter([await get(GATEWAY_ADDRESS, "x/") for _ in range(200)])
    assert shares["a /"] > shares["b /"] > shares["c /"] == 0


async def test_a_route_says_why_it_is_not_in_force(lan, get):
    def reasons():
        settle(lan)
        (parent,) = status(lan, HTTP_ROUTES, "r", "far")["parents"]
        return [condition["reason"] for condition in parent["conditions"]]

    rule = {"backendRefs": [{"name": "a", "namespace": "default", "port": 80}]}
    gateway(lan)
    route(lan, "r", rule, namespace="far", parent={"sectionName": "https"})
    assert reasons() == ["NoMatchingParent", "RefNotPermitted"]
    route(lan, "r", rule, namespace="far", hostnames=["a.test"])
    assert (reasons()[0], await get(GATEWAY_ADDRESS, "a.test/")) == ("NotAllowedByListeners", 404)
    everyone = {"allowedRoutes": {"namespaces": {"from": "All"}}}
    gateway(lan, "edge", everyone | {"hostname": "b.test"})
    assert reasons()[0] == "NoMatchingListenerHostname"
    gateway(lan, "edge", everyone | {"hostname": "*.test"})
    assert (reasons(), await get(GATEWAY_ADDRESS, "a.test/")) == (["Accepted", "RefNotPermitted"], 500)
    grant = {"from": [{"group": GROUP, "kind": "HTTPRoute", "namespace": "far"}], "to": [{"kind": "Service"}]}
    put(lan, REFERENCE_GRANTS, "g", **grant)
    assert (reasons(), await get(GATEWAY_ADDRESS, "a.test/")) == (["Accepted", "ResolvedRefs"], "a /")
    assert status(lan, GATEWAYS, "edge")["listeners"][0]["attachedRoutes"] == 1


async def test_addresses_and_listeners(lan, get):
    gateway(lan, "edge", {"protocol": "HTTPS", "port": 443, "tls": {"certificateRefs": [{"name": "tls"}]}})
    gateway(lan, "second")
    gateway(lan, "greedy", addresses=[{"value": GATEWAY_ADDRESS}])
    gateway(lan, "foreign", gatewayClassName="istio")
    route(lan, "r", to("a"))
    settle(lan)
    assert [status(lan, GATEWAYS, name)["addresses"][0]["value"] for name in ("edge", "second")] == [
        "192.0.2.2",
        "192.0.2.3",
    ]
    assert find_condition(status(lan, GATEWAYS, "greedy")["conditions"], "Programmed")["status"] == "False"
    assert status(lan, GATEWAYS, "foreign") is None
    with pytest.raises(ConnectionRefusedError):
        await get(GATEWAY_ADDRESS, "x/", port=443)
    lan.put(SECRETS, "tls")
    settle(lan)
    assert await get(GATEWAY_ADDRESS, "x/", port=443) == "a /"
