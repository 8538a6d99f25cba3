"""What a container finds in its files and its environment."""

import base64

import pytest

from minik8s.api import resources as r
from minik8s.api.volumes import HOSTPATH_PROVISIONER, PROVISIONED_BY
from minik8s.kubelet_fake.pods.environment import ConfigError, expand
from minik8s.kubelet_fake.pods.names import resolv_conf
from tests.harness.kubelet import Kubelet, box

pytestmark = pytest.mark.looptime

IDLE = box(command=["sleep", "99999"])


def mounting(container, path="/data", **fields):
    return container | {
        "volumeMounts": [*container.get("volumeMounts", ()), {"name": "v", "mountPath": path, **fields}]
    }


def volume(**source):
    return [{"name": "v", **source}]


def settings(kubelet, **data):
    return kubelet.api.put(r.CONFIG_MAPS, {"metadata": {"name": "settings", "uid": "1"}, "data": data})


def claim(kubelet, metadata=None, **spec):
    kubelet.api.put(r.PERSISTENT_VOLUME_CLAIMS, {"metadata": {"name": "claim"}, "spec": {"volumeName": "pv"}})
    spec = {"hostPath": {"path": "/tmp/pv"}, "claimRef": {"uid": "1"}} | spec
    return kubelet.api.put(r.PERSISTENT_VOLUMES, {"metadata": {"name": "pv"} | (metadata or {}), "spec": spec})


CLAIMED = volume(persistentVolumeClaim={"claimName": "claim"})
PROVISIONED = {"annotations": {PROVISIONED_BY: HOSTPATH_PROVISIONER}}


async def read(kubelet, path, **where):
    return (await kubelet.execute("cat", path, **where)).stdout


@pytest.mark.parametrize(
    ("text", "expanded"),
    [("$(A)-$(B)", "1-$(B)"), ("$$(A)", "$(A)"), ("$$$(A)", "$1"), ("$A $(A", "$A $(A"), ("$(SELF)", "$(A)")],
)
def test_references_to_variables(text, expanded):
    assert expand(text, {"A": "1", "SELF": "$(A)"}) == expanded


def test_references_cannot_grow_without_end():
    with pytest.raises(ConfigError, match="too long"):
        expand("$(A)" * 100, {"A": "x" * 10_000})


async def test_the_environment(kubelet):
    settings(kubelet, MODE="fast", LEVEL="1")
    kubelet.api.put(r.SECRETS, {"metadata": {"name": "key"}, "data": {"k": base64.b64encode(b"hush").decode()}})
    ports = [{"name": "http", "port": 80}]
    kubelet.api.put(r.SERVICES, {"metadata": {"name": "my-db"}, "spec": {"clusterIP": "10.96.0.7", "ports": ports}})
    sources = {
        "KEY": {"secretKeyRef": {"name": "key", "key": "k"}},
        "GONE": {"configMapKeyRef": {"name": "none", "key": "k", "optional": True}},
        "APP": {"fieldRef": {"fieldPath": "metadata.labels['app']"}},
        "IP": {"fieldRef": {"fieldPath": "status.podIP"}},
        "MEMORY": {"resourceFieldRef": {"resource": "limits.memory", "divisor": "1Mi"}},
        "CPU": {"resourceFieldRef": {"resource": "requests.cpu", "divisor": "0"}},
    }
    env = [{"name": name, "valueFrom": source} for name, source in sources.items()]
    env.append({"name": "X_LEVEL", "value": "$(X_LEVEL)$(KEY)@$(MY_DB_SERVICE_HOST)"})
    container = IDLE | {"env": env, "envFrom": [{"prefix": "X_", "configMapRef": {"name": "settings"}}]}
    status = await kubelet.run(
        container | {"resources": {"requests": {"cpu": "250m"}}}, metadata={"labels": {"app": "a"}}
    )
    wanted = {"KEY": "hush", "GONE": None, "APP": "a", "IP": status["podIP"], "MEMORY": "16384", "CPU": "1"}
    wanted |= {"X_MODE": "fast", "X_LEVEL": "1hush@10.96.0.7", "HOSTNAME": "web", "HOME": "/root"}
    wanted |= {"MY_DB_SERVICE_PORT_HTTP": "80", "MY_DB_PORT_80_TCP": "tcp://10.96.0.7:80"}
    assert {name: kubelet.container().running.env.get(name) for name in wanted} == wanted


async def test_a_container_waits_for_its_configuration(kubelet):
    def waiting(status):
        return status["containerStatuses"][0]["state"].get("waiting", {}).get("message")

    env = [{"name": "A", "valueFrom": {"configMapKeyRef": {"name": "settings", "key": "a"}}}]
    assert waiting(await kubelet.run(IDLE | {"env": env})) == 'configmap "settings" not found'
    settings(kubelet, b="2")
    assert waiting(await kubelet.after(1)) == "couldn't find key a in ConfigMap default/settings"
    settings(kubelet, a="1")
    assert (await kubelet.after(1))["phase"] == "Running"


@pytest.mark.parametrize(
    ("source", "complaint"),
    [
        ({"secret": {"secretName": "key"}}, 'secret "key" not found'),
        (
            {"configMap": {"name": "settings", "items": [{"key": "z", "path": "z"}]}},
            "configmap references non-existent config key: z",
        ),
        ({"hostPath": {"path": "/no", "type": "Directory"}}, "hostPath type check failed: /no is not a directory"),
        ({"hostPath": {"path": "/etc", "type": "File"}}, "hostPath type check failed: /etc is not a file"),
        ({"rbd": {}}, "minik8s does not simulate rbd volumes"),
    ],
)
async def test_a_volume_that_cannot_be_mounted_holds_the_pod_back(kubelet, source, complaint):
    settings(kubelet)
    status = await kubelet.run(mounting(IDLE), volumes=volume(**source), wait=100)
    assert (status["phase"], "podIP" in status, len(kubelet.api.written)) == ("Pending", False, 1)
    assert kubelet.messages("FailedMount") == [f'MountVolume.SetUp failed for volume "v" : {complaint}']


async def test_a_config_map_is_live_except_through_a_sub_path(kubelet):
    container = mounting(mounting(IDLE), "/etc/pinned", subPath="a")
    await kubelet.run(container, volumes=volume(configMap={"name": "settings"}))
    for data in ({"a": "1", "b": "1"}, {"a": "2"}):
        latest = settings(kubelet, **data)
        await kubelet.after(1)
    assert [await read(kubelet, path) for path in ("/data/a", "/data/b", "/etc/pinned")] == ["2", "", "1"]
    assert "Read-only file system" in (await kubelet.execute("touch", "/data/c")).stderr
    kubelet.api.put(r.CONFIG_MAPS, latest, "DELETED")
    assert ((await kubelet.after(1))["phase"], await read(kubelet, "/data/a")) == ("Running", "2")


async def test_a_projected_volume_follows_labels_and_renews_its_token(kubelet):
    labels = {"path": "meta/labels", "mode": 0o400, "fieldRef": {"fieldPath": "metadata.labels"}}
    sources = [{"downwardAPI": {"items": [labels]}}, {"serviceAccountToken": {"path": "t", "expirationSeconds": 1000}}]
    context = {"runAsUser": 5, "fsGroup": 7}
    await kubelet.run(mounting(IDLE), volumes=volume(projected={"sources": sources}), securityContext=context)
    kubelet.change(metadata={"labels": {"b": "2", "a": "1"}})
    await kubelet.after(900)
    assert [await read(kubelet, f"/data/{path}") for path in ("meta/labels", "t")] == ['a="1"\nb="2"', "token-2"]


async def test_the_usual_token_is_requested_only_when_a_command_could_read_it(kubelet):
    access = {"name": "kube-api-access-x", "projected": {"sources": [{"serviceAccountToken": {"path": "token"}}]}}
    mount = {"name": access["name"], "mountPath": "/var/run/secrets/kubernetes.io/serviceaccount"}
    await kubelet.run(box(image="tomcat", volumeMounts=[mount]), volumes=[access])
    assert kubelet.api.tokens == 0
    assert await read(kubelet, f"{mount['mountPath']}/token") == "token-1"
    for name, script in {"idle": "while true; do sleep 1d; done", "reader": "cat /run/sec*/*/*/token; sleep 9"}.items():
        await kubelet.run(box(script, volumeMounts=[mount]), name=name, volumes=[access])
    assert kubelet.api.tokens == 2
    kubelet.container(name="reader").log().end()
    assert kubelet.log(name="reader") == "token-2"


async def test_an_empty_dir_outlives_a_container_and_its_own_files_do_not(kubelet):
    await kubelet.run(mounting(box("echo x >> /data/f; echo x >> /f; cat /data/f /f")), volumes=volume(emptyDir={}))
    assert (kubelet.log(previous=True), kubelet.log()) == ("x\n" * 2, "x\n" * 3)


async def test_outgrowing_an_empty_dir_evicts_the_pod(kubelet):
    filler = box("head -c 2000000 /dev/zero > /data/f; sleep 9999")
    status = await kubelet.run(mounting(filler), volumes=volume(emptyDir={"sizeLimit": "1Mi"}), wait=40)
    assert (status["phase"], status["reason"]) == ("Failed", "Evicted")
    assert status["message"] == 'Usage of EmptyDir volume "v" exceeds the limit "1Mi". '


async def test_users_and_a_read_only_root(kubelet):
    container = mounting(IDLE | {"securityContext": {"readOnlyRootFilesystem": True, "runAsUser": 1000}})
    await kubelet.run(container, volumes=volume(emptyDir={}), securityContext={"runAsGroup": 3000, "fsGroup": 2000})
    assert "Read-only file system" in (await kubelet.execute("touch", "/tmp/f")).stderr
    await kubelet.execute("touch", "/data/f")
    assert (await kubelet.execute("stat", "-c", "%u:%g", "/data/f")).stdout == "1000:2000\n"


async def test_a_host_path_is_the_simulated_nodes_and_never_the_hosts(kubelet, tmp_path):
    (secret := tmp_path / "secret").write_text("of the host")
    for name, node in (("web", "node01"), ("near", "node01"), ("far", "node02")):
        await kubelet.run(mounting(IDLE), name=name, nodeName=node, volumes=volume(hostPath={"path": str(tmp_path)}))
    await kubelet.execute("sh", "-c", f"echo x > /data/f; ln -s {secret} /data/link")
    assert [await read(kubelet, "/data/f", name=name) for name in ("near", "far")] == ["x\n", ""]
    for path in (str(secret), "/data/secret", "/data/link", f"/data/../../../..{secret}", f"/proc/1/root{secret}"):
        assert await read(kubelet, path) == ""
    assert list(tmp_path.iterdir()) == [secret]


async def test_a_sub_path_expression_stays_in_its_volume(kubelet):
    container = mounting(IDLE | {"env": [{"name": "A", "value": "../.."}]}, subPathExpr="$(A)/etc")
    status = await kubelet.run(container, volumes=volume(emptyDir={}))
    assert status["containerStatuses"][0]["state"]["waiting"]["reason"] == "CreateContainerConfigError"


@pytest.mark.parametrize("metadata", [PROVISIONED, {}])
@pytest.mark.parametrize("policy", ["Delete", "Recycle"])
async def test_a_claims_files_outlive_the_pod_but_not_the_volume(kubelet, metadata, policy):
    async def append(name):
        writer = mounting(box("echo x >> /data/f; cat /data/f"))
        await kubelet.run(writer, name=name, volumes=CLAIMED, restartPolicy="Never")
        return kubelet.log(name=name).count("x")

    bound = claim(kubelet, metadata, persistentVolumeReclaimPolicy=policy)
    assert [await append("a"), await append("b")] == [1, 2]
    if policy == "Delete":
        kubelet.api.put(r.PERSISTENT_VOLUMES, bound, "DELETED")
        claim(kubelet, metadata)
    else:
        kubelet.api.put(r.PERSISTENT_VOLUMES, bound | {"spec": bound["spec"] | {"claimRef": {}}})
    assert await append("c") == 1


async def test_volumes_outlast_the_kubelet_and_go_with_their_owners(tmp_path):
    async with Kubelet(tmp_path) as kubelet:
        bound = claim(kubelet, PROVISIONED)
        sources = {"scratch": {"emptyDir": {}}, "node": {"hostPath": {"path": "/mnt"}}, "claim": CLAIMED[0]}
        for name, source in sources.items():
            setup = mounting(box("mkdir /data/d; echo x >> /data/d/f; ln -s d/f /data/link", "setup"))
            await kubelet.run(mounting(IDLE), name=name, initContainers=[setup], volumes=[source | {"name": "v"}])
        await kubelet.restart()
        await kubelet.after(1)
        assert [await read(kubelet, "/data/link", name=name) for name in sources] == ["x\n"] * 3
        await kubelet.__aexit__()
        kubelet.api.put(r.PODS, kubelet.pod("scratch"), "DELETED")
        kubelet.api.put(r.PERSISTENT_VOLUMES, bound, "DELETED")
        await kubelet.__aenter__()
        await kubelet.after(1)
    assert [str(path.relative_to(tmp_path)) for path in tmp_path.glob("*/*")] == ["nodes/node01.tar"]


async def test_a_damaged_disk_is_named_and_left_alone(tmp_path):
    (tmp_path / "nodes").mkdir()
    (damaged := tmp_path / "nodes/node01.tar").write_text("junk")
    async with Kubelet(tmp_path) as kubelet:
        await kubelet.run(mounting(IDLE), volumes=volume(hostPath={"path": "/mnt"}))
    assert f"cannot read {damaged}" in kubelet.messages("FailedMount")[0]
    assert damaged.read_text() == "junk"


async def test_containers_that_share_processes_see_one_anothers_files_through_proc(kubelet):
    await kubelet.run(IDLE, box(None, "web", "nginx"), shareProcessNamespace=True)
    assert [await read(kubelet, f"/proc/{pid}/comm") for pid in (1, 2)] == ["pause\n", "sleep\n"]
    assert "listen" in await read(kubelet, "/proc/3/root/etc/nginx/conf.d/default.conf")
    assert (await kubelet.execute("find", "/", "-name", "passwd")).stdout == "/bin/passwd\n/etc/passwd\n"


async def test_a_pod_knows_its_names(kubelet):
    aliases = [{"ip": "10.1.2.3", "hostnames": ["a", "b"]}]
    status = await kubelet.run(IDLE, hostname="db-0", subdomain="db", hostAliases=aliases)
    lines = (await read(kubelet, "/etc/hosts")).splitlines()
    assert {f"{status['podIP']}\tdb-0.db.default.svc.cluster.local\tdb-0", "10.1.2.3\ta\tb"} <= set(lines)
    assert await read(kubelet, "/etc/hostname") == "db-0\n"


SEARCH = "search shop.svc.cluster.local svc.cluster.local cluster.local"


@pytest.mark.parametrize(
    ("spec", "lines"),
    [
        ({}, [SEARCH, "nameserver 10.96.0.10", "options ndots:5"]),
        ({"hostNetwork": True}, ["nameserver 172.30.0.1"]),
        ({"dnsPolicy": "None", "dnsConfig": {"nameservers": ["10.0.0.2"]}}, ["nameserver 10.0.0.2"]),
        (
            {"dnsConfig": {"searches": ["a.b"], "options": [{"name": "ndots", "value": "2"}, {"name": "edns0"}]}},
            [f"{SEARCH} a.b", "nameserver 10.96.0.10", "options ndots:2 edns0"],
        ),
    ],
)
def test_resolv_conf(spec, lines):
    assert resolv_conf({"metadata": {"namespace": "shop"}, "spec": spec}, "10.96.0.10").splitlines() == lines


async def test_mount_and_proc_mounts_agree(kubelet):
    mounts, volumes = [{"name": "data", "mountPath": "/data"}], [{"name": "data", "emptyDir": {}}]
    await kubelet.run(box("sleep 60", volumeMounts=mounts), volumes=volumes)
    listed = (await kubelet.execute("sh", "-c", "mount | tr -d '()' | awk '{print $1, $3, $5, $6, 0, 0}'")).stdout
    assert "/dev/vda1 /data ext4 rw,relatime 0 0\n" in listed
    assert (await kubelet.execute("cat", "/proc/mounts")).stdout == listed
