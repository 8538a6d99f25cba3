import pytest

from minik8s.api.resources import NETWORK_POLICIES, SERVICES
from tests.harness.network import COREFILE

pytestmark = pytest.mark.looptime


async def short(machine, *question):
    return (await machine.command("dig", "+short", "+search", *question)).stdout.splitlines()


async def test_records(lan):
    await lan.start_dns()
    a, b, c, client = (lan.pod(name) for name in ("a", "b", "c", "client"))
    lan.service("web", [a], clusterIP="10.96.0.7")
    lan.service("far", [], "other", clusterIP="10.96.0.8")
    lan.service("db", [(a, {"hostname": "db-0"}), b, (c, {"conditions": {"ready": False}})], clusterIP="None")
    lan.put(SERVICES, "alias", spec={"type": "ExternalName", "externalName": "web.default.svc.cluster.local"})
    dashed, domain = b.address.replace(".", "-"), "default.svc.cluster.local."
    for question, expected in {
        "web": ["10.96.0.7"],
        "WEB.default": ["10.96.0.7"],
        "web.default.svc.cluster.local.": ["10.96.0.7"],
        "web AAAA": [],
        "far": [],
        "far.other": ["10.96.0.8"],
        "db": [a.address, b.address],
        "db-0.db": [a.address],
        f"{dashed}.db": [b.address],
        f"{dashed}.default.pod": [b.address],
        "alias": [f"web.{domain}", "10.96.0.7"],
        "SRV _tcp._tcp.web": [f"0 100 80 web.{domain}"],
        "SRV db": [f"0 100 5678 db-0.db.{domain}", f"0 100 5678 {dashed}.db.{domain}"],
        "-x 10.96.0.7": [f"web.{domain}"],
        f"-x {b.address}": [f"{dashed}.db.{domain}"],
        "node01": ["172.30.1.3"],
        "elsewhere.invalid": [],
    }.items():
        assert await short(client, *question.split()) == expected, question


async def test_what_the_tools_print(lan):
    await lan.start_dns()
    lan.service("web", clusterIP="10.96.0.7")
    client, name = lan.pod("client", files={"/etc/hosts": "10.1.1.1 mine\n"}), "web.default.svc.cluster.local"
    server = "Server:\t\t10.96.0.10\nAddress:\t10.96.0.10:53\n\n"
    assert await client.command("nslookup", "web") == (f"{server}Name:\t{name}\nAddress: 10.96.0.7\n\n", "", 0)
    assert await client.command("nslookup", "no") == (f"{server}** server can't find no: NXDOMAIN\n\n", "", 1)
    assert f"service = 0 100 80 {name}" in (await client.command("nslookup", "-type=srv", "web")).stdout
    assert await client.command("host", "web") == (f"{name} has address 10.96.0.7\n", "", 0)
    assert await client.command("getent", "hosts", "web", "mine") == (
        f"10.96.0.7       {name}\n10.1.1.1        mine\n",
        "",
        0,
    )
    assert (await client.command("getent", "hosts", "no")).code == 2
    assert "status: NXDOMAIN" in (await client.command("dig", "web")).stdout
    assert f";; ANSWER SECTION:\n{name}.\t30\tIN\tA\t10.96.0.7\n" in (await client.command("dig", name)).stdout


async def test_dns_needs_its_pods_and_port_53(lan):
    _, coredns = await lan.start_dns()
    lan.service("web", [await lan.echo("web")])
    client = lan.pod("client")
    policy = lan.policy("p", egress=[{"ports": [{"port": 5678}]}])
    assert await client.command("wget", "-qO-", "web") == ("", "wget: bad address 'web'\n", 1)
    assert (await client.command("curl", "-m2", "web"))[1:] == (
        "curl: (28) Resolving timed out after 2000 milliseconds\n",
        28,
    )
    assert (await client.command("dig", "web")).code == 9
    lan.policy("dns", egress=[{"ports": [{"port": 53, "protocol": "UDP"}]}])
    assert (await client.command("wget", "-qO-", "web")).stdout == "web\n"
    lan.remove(NETWORK_POLICIES, policy)
    coredns.process.signal(15)
    assert await coredns.process.wait() == 0
    assert "no servers could be reached" in (await client.command("nslookup", "web")).stdout


async def test_the_corefile_counts(lan):
    pod, _ = await lan.start_dns()
    lan.service("web", clusterIP="10.96.0.7")
    client = lan.pod("client")
    more = "rewrite name shop.test web.default.svc.cluster.local\nhosts {\n10.9.9.9 old.test\nfallthrough\n}\nreload"
    pod.write("/Corefile", COREFILE.replace("reload", more))
    assert [await short(client, name) for name in ("shop.test", "old.test")] == [["10.96.0.7"], ["10.9.9.9"]]
    pod.write("/Corefile", COREFILE.replace("cluster.local", "other.local"))
    assert [await short(client, name) for name in ("web", "web.default.svc.other.local")] == [[], ["10.96.0.7"]]
    pod.write("/Corefile", COREFILE.replace("kubernetes", "kubernets"))
    assert await short(client, "web.default.svc.other.local") == ["10.96.0.7"]
    problem = "/Corefile:2 - Error during parsing: Unknown directive 'kubernets'\n"
    assert await pod.command("coredns", "-conf", "/Corefile") == ("", problem, 1)


async def test_an_address_with_a_zone_is_taken_for_a_name(lan):
    await lan.start_dns()
    assert "not found: 3(NXDOMAIN)" in (await lan.pod("box").command("host", "fe80::1%eth0")).stdout
