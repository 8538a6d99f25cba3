import asyncio

import pytest

from minik8s.api.resources import PODS, SERVICES
from minik8s.kubelet_fake.network.http import Request, fetch
from tests.harness.network import NODES

pytestmark = pytest.mark.looptime


async def reach(machine, address, port=80):
    """The name of the pod that answers, or why none does."""
    try:
        return (await fetch(machine.namespace.network, address, port, Request())).body.decode().strip()
    except OSError as error:
        return error.strerror


async def answers(machine, address, port=80):
    return {await reach(machine, address, port) for _ in range(40)}


def ip(service):
    return service["spec"]["clusterIP"]


async def test_localhost_is_the_pods_own(lan):
    web, client = lan.pod("web"), lan.pod("client")
    await lan.serve(web, "http-echo", "-text=private", "-listen=127.0.0.1:80")
    assert await reach(web, "127.0.0.1") == "private"
    assert await reach(client, "127.0.0.1") == await reach(client, web.address) == "Connection refused"


async def test_a_port_is_held_until_its_process_ends(lan):
    web = lan.pod("web")
    await lan.serve(web, "pause")
    first = await lan.serve(web, "http-echo", "-text=first")
    assert "Address already in use" in (await web.command("http-echo", "-text=second")).stderr
    first.process.signal(9)
    await first.process.wait()
    await lan.serve(web, "http-echo", "-text=second")
    assert await reach(web, web.address, 5678) == "second"


async def test_a_service_spreads_over_its_ready_endpoints(lan):
    a, b, c, client = await lan.echo("a"), await lan.echo("b"), await lan.echo("c"), lan.pod("client")
    unready = {"conditions": {"ready": False}}
    draining = {"conditions": {"ready": False, "serving": True, "terminating": True}}
    assert await answers(client, ip(lan.service("s", [a, b, (c, draining)]))) == {"a", "b"}
    assert await answers(client, ip(lan.service("s", [(a, unready), (c, draining)]))) == {"c"}
    assert await reach(client, ip(lan.service("s", [(a, unready)]))) == "Connection refused"
    assert await reach(client, ip(lan.service("s", [a], target=1))) == "Connection refused"
    assert await reach(client, ip(lan.service("s", [a])), 81) == "Connection timed out"


async def test_session_affinity(lan):
    pods, client = [await lan.echo(name) for name in "abc"], lan.pod("client")
    address = ip(lan.service("s", pods, sessionAffinity="ClientIP"))
    (chosen,) = await answers(client, address)
    others = [pod for pod in pods if pod.namespace.hostname != chosen]
    lan.service("s", others, sessionAffinity="ClientIP", clusterIP=address)
    (successor,) = await answers(client, address)
    assert successor != chosen


async def test_the_doors_from_outside(lan):
    web, client = await lan.echo("web"), lan.pod("client")
    service = lan.service("s", [web], nodePort=30080, externalIPs=["203.0.113.5"])
    lan.put(SERVICES, "s", spec=service["spec"], status={"loadBalancer": {"ingress": [{"ip": "198.51.100.1"}]}})
    for source in (client, lan.nodes["node02"]):
        for where in ((NODES["node01"], 30080), (NODES["node02"], 30080), ("203.0.113.5", 80), ("198.51.100.1", 80)):
            assert await reach(source, *where) == "web"
    assert await reach(lan.nodes["node02"], "127.0.0.1", 30080) == "web"
    assert (
        await reach(client, "127.0.0.1", 30080) == await reach(client, NODES["node01"], 30081) == "Connection refused"
    )


async def test_local_traffic_policies(lan):
    near, far, client = await lan.echo("near"), await lan.echo("far", node="node02"), lan.pod("client")
    assert await answers(client, ip(lan.service("s", [near, far], internalTrafficPolicy="Local"))) == {"near"}
    assert await reach(client, ip(lan.service("s", [far], internalTrafficPolicy="Local"))) == "Connection timed out"
    lan.service("s", [near], nodePort=30080, externalTrafficPolicy="Local")
    assert await reach(lan.nodes["node02"], NODES["node01"], 30080) == "near"
    assert await reach(lan.nodes["node01"], NODES["node02"], 30080) == "Connection timed out"


async def test_host_ports_and_the_hosts_network(lan):
    web = await lan.echo("web", spec={"containers": [{"ports": [{"containerPort": 5678, "hostPort": 8080}]}]})
    await lan.serve(lan.nodes["node02"], "http-echo", "-text=agent")
    client = lan.pod("client")
    assert await reach(client, NODES["node01"], 8080) == "web"
    assert await reach(client, NODES["node02"], 5678) == "agent"
    agent = lan.network.attach({"spec": {"hostNetwork": True}}, NODES["node02"], "node02")
    assert agent is lan.nodes["node02"].namespace.network
    lan.network.detach(web.pod["metadata"]["uid"])
    assert await reach(client, NODES["node01"], 8080) == "Connection refused"
    assert await reach(client, web.address, 5678) == "No route to host"


async def test_policies_follow_labels_and_apply_behind_a_service(lan):
    web, client = await lan.echo("web", {"app": "web"}), lan.pod("client", {"role": "guest"})
    address = ip(lan.service("s", [web]))
    rule = {"from": [{"podSelector": {"matchLabels": {"role": "friend"}}}], "ports": [{"port": 5678}]}
    lan.policy("p", podSelector={"matchLabels": {"app": "web"}}, ingress=[rule])
    assert await reach(client, address) == await reach(lan.nodes["node02"], address) == "Connection timed out"
    assert await reach(lan.nodes["node01"], address) == "web"
    waiting = asyncio.create_task(reach(client, address))
    await asyncio.sleep(2)
    lan.put(PODS, "client", metadata={"labels": {"role": "friend"}}, spec=client.pod["spec"], status={})
    assert await waiting == "web"


async def test_where_the_simulation_ends(lan):
    client = lan.pod("client")
    lan.put(PODS, "abroad", spec={"nodeName": "node09"}, status={"podIP": "10.244.9.2"})
    assert "node09, which another kubelet process hosts" in await reach(client, "10.244.9.2")
    assert await reach(client, "2001:db8::1") == "Network is unreachable"
    api = ip(lan.service("kubernetes", port=443))
    refusal = await client.command("curl", "-sk", f"https://{api}/api/v1/pods")
    assert "cannot call the API server" in refusal.stdout
    assert (await client.command("curl", "-sk", f"https://{api}/healthz")).stdout == "ok"


async def test_a_node_needs_no_api_server_to_reach_itself(lan):
    lan.network.cluster.services.synced.clear()
    with pytest.raises(ConnectionRefusedError):
        async with asyncio.timeout(1):
            await lan.nodes["node01"].namespace.network.connect("127.0.0.1", 6443)
