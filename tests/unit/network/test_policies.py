import pytest
from hypothesis import given
from hypothesis import strategies as st

from minik8s.api.network_policy import Flow, Peer, decide
from minik8s.api.objects import name_of


def peer(address, namespace, app, node="node01"):
    ports = [{"name": "web", "containerPort": 8080}]
    pod = {"metadata": {"namespace": namespace, "labels": {"app": app}}, "spec": {"containers": [{"ports": ports}]}}
    return Peer(address, node, pod, {"team": namespace})


def policy(name="p", namespace="a", **spec):
    types = [direction for direction in ("Ingress", "Egress") if direction.lower() in spec]
    return {"metadata": {"name": name, "namespace": namespace}, "spec": {"policyTypes": types} | spec}


def app(name):
    return {"matchLabels": {"app": name}}


DB, API, STRANGER = peer("10.0.0.1", "a", "db"), peer("10.0.0.2", "a", "api"), peer("10.0.1.3", "b", "api", "node02")
OWN_NODE, OTHER_NODE = Peer("172.30.1.3", "node01"), Peer("172.30.1.4", "node02")
TEAM_B = {"matchLabels": {"team": "b"}}


@pytest.mark.parametrize(
    ("rules", "allowed"),
    [
        ([], []),
        ([{}], [API, STRANGER, OTHER_NODE]),
        ([{"from": [{"podSelector": app("api")}]}], [API]),
        ([{"from": [{"namespaceSelector": {}}]}], [API, STRANGER]),
        ([{"from": [{"namespaceSelector": TEAM_B, "podSelector": app("api")}]}], [STRANGER]),
        ([{"from": [{"namespaceSelector": TEAM_B, "podSelector": app("web")}]}], []),
        ([{"from": [{"namespaceSelector": TEAM_B}, {"podSelector": app("api")}]}], [API, STRANGER]),
        ([{"from": [{"ipBlock": {"cidr": "0.0.0.0/0", "except": ["10.0.1.0/24"]}}]}], [API, OTHER_NODE]),
        ([{"from": [{"ipBlock": {"cidr": "::/0"}}]}], []),
    ],
)
def test_who_may_enter(rules, allowed):
    policies = [policy(podSelector=app("db"), ingress=rules)]
    sources = [API, STRANGER, OTHER_NODE, OWN_NODE, DB]
    assert [s for s in sources if decide(Flow(s, DB, 80), policies).allowed] == [*allowed, OWN_NODE, DB]


@pytest.mark.parametrize(
    ("port", "allowed"),
    [
        ({"port": 80}, [(80, "TCP")]),
        ({"port": 80, "endPort": 90}, [(80, "TCP"), (90, "TCP")]),
        ({"port": "web"}, [(8080, "TCP")]),
        ({"port": "other"}, []),
        ({"protocol": "UDP"}, [(80, "UDP")]),
    ],
)
@pytest.mark.parametrize("direction", ["ingress", "egress"])
def test_ports(direction, port, allowed):
    policies = [policy(**{direction: [{"ports": [port]}]})]
    tried = [(80, "TCP"), (90, "TCP"), (8080, "TCP"), (80, "UDP"), (0, "ICMP")]
    assert [entry for entry in tried if decide(Flow(API, DB, *entry), policies).allowed] == allowed


def test_the_verdict_names_the_policies_that_decide():
    closed, opened = policy("closed", ingress=[]), policy("opened", ingress=[{"ports": [{"port": 80}]}])

    def verdict(port, *policies):
        allowed, direction, deciding = decide(Flow(API, DB, port), policies)
        return allowed, direction, [name_of(entry) for entry in deciding]

    assert verdict(80, closed, opened) == (True, "Ingress", ["opened"])
    assert verdict(81, closed, opened) == (False, "Ingress", ["closed", "opened"])
    assert verdict(80, opened, policy("mute", egress=[])) == (False, "Egress", ["mute"])
    assert verdict(80, policy(namespace="b", ingress=[]))[::2] == (True, [])


_PEERS = st.sampled_from(
    [{"podSelector": app("api")}, {"namespaceSelector": TEAM_B}, {"ipBlock": {"cidr": "10.0.0.0/24"}}]
)
_PORTS = st.sampled_from([{"port": 80}, {"port": "web"}])
_RULES = st.lists(st.fixed_dictionaries({"from": st.lists(_PEERS), "ports": st.lists(_PORTS)}), max_size=2)


@given(_RULES, _RULES, st.sampled_from([API, STRANGER, OTHER_NODE]), st.sampled_from([80, 8080]))
def test_policies_add_up(first, second, source, port):
    def allows(*rule_lists):
        return decide(Flow(source, DB, port), [policy(ingress=rules) for rules in rule_lists]).allowed

    assert allows(first, second) == (allows(first) or allows(second))
