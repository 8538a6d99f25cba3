"""A rich, valid object of each network kind."""

from minik8s.api import resources as r
from tests.differential.kind_checks import Example, empty_is_absent, named

WEB = {"name": "web", "port": 80, "targetPort": "http", "appProtocol": "http"}
DNS = {"name": "dns", "port": 53, "protocol": "UDP"}
SELECTOR = {"matchLabels": {"app": "web"}, "matchExpressions": [{"key": "tier", "operator": "In", "values": ["a"]}]}
BALANCER = {"loadBalancer": {"ingress": [{"ip": "192.0.2.7"}, {"hostname": "lb.example.com"}]}}
BACKEND = {"service": {"name": "web", "port": {"number": 80}}}
CONDITION = {
    "type": "Ready",
    "status": "True",
    "reason": "Fine",
    "message": "",
    "lastTransitionTime": "2020-01-01T00:00:00Z",
}
EMPTY_SELECTOR = {
    r"Selector = {'match\w+': (\[\]|{})}": "the real server takes an empty selector's spelling for a change"
}
SAME_PORT_TWICE = {r"ports = .*'nodePort': 3000": "an update that repeats a node port is a 422 here, and a 500 there"}


def service(name="web", **spec):
    return named(name, spec={"selector": {"app": "web"}, "ports": [WEB]} | spec)


def ingress(**spec):
    return named("web", spec=spec)


def route(path="/", type_="Prefix", backend=BACKEND, host="example.com"):
    return {"host": host, "http": {"paths": [{"path": path, "pathType": type_, "backend": backend}]}}


EXAMPLES = [
    Example(r.SERVICES, service(ports=[WEB, DNS], sessionAffinity="ClientIP", externalIPs=["192.0.2.1"])),
    Example(r.SERVICES, service(clusterIP="None"), label="headless"),
    Example(r.SERVICES, named("web", spec={"clusterIP": "None"}), label="headless-without-selector"),
    Example(
        r.SERVICES,
        service(type="NodePort", ports=[WEB | {"nodePort": 30007}, DNS | {"nodePort": 30008}]),
        label="node-port",
        known=SAME_PORT_TWICE,
    ),
    Example(r.SERVICES, named("web", spec={"type": "ExternalName", "externalName": "example.com."}), label="external"),
    Example(
        r.SERVICES,
        service(
            type="LoadBalancer",
            ports=[WEB | {"nodePort": 30009}],
            externalTrafficPolicy="Local",
            loadBalancerSourceRanges=["192.0.2.0/24"],
            loadBalancerClass="example.com/lb",
        ),
        BALANCER,
        label="load-balancer",
        known=SAME_PORT_TWICE
        | {r"nodePort = ": "the real server's dry run picks the next number for the health check"},
    ),
    Example(
        r.ENDPOINTS,
        named(
            "web",
            subsets=[
                {
                    "addresses": [{"ip": "10.1.0.2", "hostname": "a", "nodeName": "n"}, {"ip": "2001:db8::1"}],
                    "notReadyAddresses": [{"ip": "10.1.0.3", "targetRef": {"kind": "Pod", "name": "a"}}],
                    "ports": [{"name": "web", "port": 80}, DNS],
                }
            ],
        ),
    ),
    Example(
        r.ENDPOINT_SLICES,
        named(
            "web",
            addressType="IPv4",
            endpoints=[
                {"addresses": ["10.1.0.2"], "conditions": {"ready": True}, "hints": {"forZones": [{"name": "a"}]}}
            ],
            ports=[{"port": 80}, DNS],
        ),
        known=empty_is_absent("endpoints", "ports")
        | {"deprecatedTopology": "the real server counts it as a change, then drops it"},
    ),
    Example(
        r.INGRESSES,
        ingress(
            ingressClassName="nginx",
            defaultBackend={"resource": {"apiGroup": "example.com", "kind": "Bucket", "name": "static"}},
            tls=[{"hosts": ["*.example.com"], "secretName": "tls"}],
            rules=[route(), route("", "ImplementationSpecific", {"service": {"name": "a", "port": {"name": "web"}}})],
        ),
        BALANCER,
    ),
    Example(
        r.INGRESS_CLASSES,
        named(
            "example",
            spec={"controller": "example.com/ingress", "parameters": {"apiGroup": "a.io", "kind": "K", "name": "n"}},
        ),
    ),
    Example(
        r.NETWORK_POLICIES,
        named(
            "web",
            spec={
                "podSelector": SELECTOR,
                "ingress": [{"from": [{"podSelector": {}, "namespaceSelector": {}}], "ports": [{"port": "http"}]}],
                "egress": [
                    {
                        "to": [{"ipBlock": {"cidr": "10.0.0.0/8", "except": ["10.1.0.0/16"]}}],
                        "ports": [{"port": 80, "endPort": 90, "protocol": "UDP"}],
                    }
                ],
            },
        ),
        known=EMPTY_SELECTOR,
    ),
    Example(
        r.IP_ADDRESSES,
        named("192.0.2.9", spec={"parentRef": {"group": "a.io", "resource": "gates", "namespace": "n", "name": "g"}}),
        known={"columns": "the real server sends an age that has no column"},
    ),
    Example(r.SERVICE_CIDRS, named("extra", spec={"cidrs": ["10.97.0.0/28"]})),
]
