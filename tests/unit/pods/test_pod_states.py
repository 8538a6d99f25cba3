"""A pod's fate, as it follows from its manifest."""

import pytest

from minik8s.api import resources as r
from minik8s.api.errors import ApiError
from minik8s.api.times import parse_timestamp
from tests.harness.kubelet import box
from tests.unit.pods.statuses import FOREVER, SERVER, condition, first, state

pytestmark = pytest.mark.looptime


async def test_a_server_costs_one_write_to_start_and_one_to_end(kubelet):
    status = await kubelet.run(SERVER, wait=5000)
    assert (status["phase"], condition(status, "Ready")["status"], len(kubelet.api.written)) == ("Running", "True", 1)
    assert first(status)["user"] == {"linux": {"uid": 65535, "gid": 65535, "supplementalGroups": [65535]}}
    kubelet.delete()
    assert await kubelet.after(0.1) is None
    assert [pod["status"]["phase"] for pod in kubelet.api.written] == ["Running", "Succeeded"]
    assert kubelet.reasons() == ["Pulling", "Pulled", "Created", "Started", "Killing"]
    assert list(kubelet.sandboxes) == []


async def test_an_image_is_pulled_once_per_node(kubelet):
    await kubelet.run(SERVER)
    await kubelet.run(SERVER, name="second")
    assert kubelet.reasons()[4:] == ["Pulled", "Created", "Started"]


@pytest.mark.parametrize(
    ("policy", "code", "phase", "shown", "restarts"),
    [
        ("Never", 0, "Succeeded", "Completed", 0),
        ("Never", 3, "Failed", "Error", 0),
        ("OnFailure", 0, "Succeeded", "Completed", 0),
        ("OnFailure", 3, "Running", "CrashLoopBackOff", 1),
        ("Always", 0, "Running", "CrashLoopBackOff", 1),
    ],
)
async def test_restart_policies(kubelet, policy, code, phase, shown, restarts):
    status = await kubelet.run(box(f"exit {code}"), restartPolicy=policy, wait=5)
    assert (status["phase"], state(status), first(status)["restartCount"]) == (phase, shown, restarts)
    assert condition(status, "Ready")["status"] == "False"


async def test_a_containers_own_policy_and_rules_come_first(kubelet):
    rules = [{"action": "Restart", "exitCodes": {"operator": "In", "values": [42]}}]
    once, again = (box(f"exit {n}", f"c{n}", restartPolicy="Never", restartPolicyRules=rules) for n in (1, 42))
    assert [s["restartCount"] for s in (await kubelet.run(once, again))["containerStatuses"]] == [0, 1]


async def test_the_back_off_doubles_up_to_five_minutes(kubelet):
    status = await kubelet.run(box("echo oops; exit 1"), wait=1000)
    ends = (first(pod["status"])["state"].get("terminated") for pod in kubelet.api.written)
    starts = sorted({parse_timestamp(end["startedAt"]) for end in ends if end})
    assert [round(start - starts[0]) for start in starts] == [0, 10, 30, 70, 150, 310, 610, 910]
    message = "back-off 5m0s restarting failed container=main pod=web_default(uid-3)"
    assert first(status)["state"] == {"waiting": {"reason": "CrashLoopBackOff", "message": message}}
    assert first(status)["lastState"]["terminated"]["exitCode"] == 1
    assert kubelet.log() == kubelet.log(previous=True) == "oops\n"


async def test_ten_good_minutes_end_the_back_off(kubelet):
    status = await kubelet.run(box("sleep 700"), wait=2101)
    assert (state(status), first(status)["restartCount"]) == ("running", 3)


@pytest.mark.parametrize(
    ("container", "code", "reason", "message"),
    [
        (box(command=["sleeep"]), 128, "StartError", 'exec: "sleeep": executable file not found in $PATH'),
        (box(command=["/bin/bash"]), 128, "StartError", "stat /bin/bash: no such file or directory"),
        (box(command=["/etc/passwd"]), 128, "StartError", "permission denied"),
        (box("bash"), 127, "Error", ""),
        (box(), 0, "Completed", ""),
        (
            box(image="perl", command=["perl"], terminationMessagePolicy="FallbackToLogsOnError"),
            126,
            "Error",
            "not simu",
        ),
        (box("echo bye > /dev/termination-log"), 0, "Completed", "bye\n"),
        (box("echo bye > /a/b; exit 2", terminationMessagePath="/a/b"), 2, "Error", "bye\n"),
    ],
)
async def test_endings(kubelet, container, code, reason, message):
    ending = first(await kubelet.run(container, restartPolicy="Never"))["state"]["terminated"]
    assert (ending["exitCode"], ending["reason"]) == (code, reason)
    assert message in ending.get("message", "")


async def test_a_container_over_its_memory_limit_is_killed(kubelet):
    await kubelet.run(box(FOREVER, resources={"limits": {"memory": "10Mi"}}), restartPolicy="Never")
    kubelet.container().running.process.use_memory(11 * 2**20)
    ending = first(await kubelet.after(1))["state"]["terminated"]
    assert (ending["exitCode"], ending["reason"]) == (137, "OOMKilled")


async def test_init_containers_run_in_turn_and_a_sidecar_until_it_has_started(kubelet):
    probe = {"exec": {"command": ["cat", "/up"]}, "periodSeconds": 1, "failureThreshold": 99}
    sidecar = box(f"sleep 10; touch /up; {FOREVER}", "proxy", restartPolicy="Always", startupProbe=probe)
    status = await kubelet.run(SERVER, initContainers=[box("sleep 10", "z"), sidecar, box("sleep 10", "a")], wait=15)
    assert [next(iter(s["state"])) for s in status["initContainerStatuses"]] == ["terminated", "running", "waiting"]
    assert (status["phase"], state(status)) == ("Pending", "PodInitializing")
    assert condition(status, "Initialized")["message"] == "containers with incomplete status: [proxy a]"
    with pytest.raises(ApiError, match='container "main" in pod "web" is waiting to start: PodInitializing'):
        kubelet.log()
    assert (await kubelet.after(14))["phase"] == "Pending"
    assert condition(await kubelet.after(3), "Ready")["status"] == "True"


@pytest.mark.parametrize(("policy", "phase", "restarts"), [("Never", "Failed", 0), ("Always", "Pending", 2)])
async def test_a_failing_init_container_holds_the_pod_back(kubelet, policy, phase, restarts):
    status = await kubelet.run(SERVER, initContainers=[box("false", "setup")], restartPolicy=policy, wait=15)
    assert (status["phase"], status["initContainerStatuses"][0]["restartCount"]) == (phase, restarts)
    assert state(status) == "PodInitializing"


async def test_bytes_that_are_not_text_do_not_reach_the_api(kubelet):
    kubelet.api.put(r.SECRETS, {"metadata": {"name": "key"}, "data": {"A": "/w=="}})
    status = await kubelet.run(box(command=["$(A)"], envFrom=[{"secretRef": {"name": "key"}}]), restartPolicy="Never")
    assert 'exec: "?"' in first(status)["state"]["terminated"]["message"]
    assert 'exec: "?"' in kubelet.messages("Failed")[0]


async def test_a_bad_image_backs_off_until_it_is_mended(kubelet):
    assert state(await kubelet.run(box(image="ngnix"))) == "ErrImagePull"
    status = await kubelet.after(74)
    assert (status["phase"], state(status)) == ("Pending", "ImagePullBackOff")
    assert next(event["count"] for event in kubelet.api.events if event["reason"] == "Pulling") == 4
    assert kubelet.messages("Failed")[1:] == ["Error: ErrImagePull", "Error: ImagePullBackOff"]
    kubelet.change(spec={"containers": [SERVER]})
    status = await kubelet.after(1)
    assert (state(status), first(status)["restartCount"]) == ("running", 0)


@pytest.mark.parametrize(
    ("container", "reason", "message"),
    [
        (box(image="NGINX"), "InvalidImageName", "must be lowercase"),
        (box(imagePullPolicy="Never"), "ErrImageNeverPull", "is not present with pull policy of Never"),
        (box(securityContext={"runAsNonRoot": True}), "CreateContainerConfigError", "image will run as root"),
        (box(securityContext={"runAsNonRoot": True, "runAsUser": 0}), "CreateContainerConfigError", "breaks non-root"),
        (box(image="curlimages/curl", securityContext={"runAsNonRoot": True}), "CreateContainerConfigError", "numeric"),
    ],
)
async def test_what_keeps_a_container_waiting(kubelet, container, reason, message):
    waiting = first(await kubelet.run(container, wait=1000))["state"]["waiting"]
    assert (waiting["reason"], message in waiting["message"], len(kubelet.api.written)) == (reason, True, 1)
    kubelet.delete()
    assert await kubelet.after(1) is None


@pytest.mark.parametrize("command", [[], ["/app"], ["bash", "-c", "cd /tmp && exec /app"], ["sh", "-c", "/app -v"]])
async def test_an_unknown_image_serves_unless_it_is_a_task(kubelet, command):
    probes = {"startupProbe": {"exec": {"command": command or ["/check"]}}, "readinessProbe": {"httpGet": {"port": 81}}}
    unknown = box(image="example.com/app", command=command, **probes)
    status = await kubelet.run(unknown, initContainers=[box(None, "migrate", "example.com/app")])
    assert first(status)["ready"]
    assert "simulated" in kubelet.log()
    assert "simulated" in kubelet.log("migrate")


@pytest.mark.parametrize(("policy", "restarts"), [("NotRequired", 0), ("RestartContainer", 1)])
async def test_a_resize_restarts_the_container_if_its_policy_says_so(kubelet, policy, restarts):
    def sized(memory):
        resources = {"requests": {"memory": memory}, "limits": {"memory": memory}}
        return SERVER | {"resources": resources, "resizePolicy": [{"resourceName": "memory", "restartPolicy": policy}]}

    await kubelet.run(sized("1Gi"))
    kubelet.change(spec={"containers": [sized("2Gi")]}, metadata={"generation": 2})
    status = first(await kubelet.after(1))
    assert (status["restartCount"], status["allocatedResources"]) == (restarts, {"memory": "2Gi"})
    assert kubelet.container().running.namespace.memory_limit == 2**31


@pytest.mark.parametrize(
    ("container", "shown", "said"),
    [
        (box(image="nginx:1.25.3-alpine"), "running", "nginx/1.25.3"),
        (box(image="nginx", args=["sh", "-c", "echo instead"]), "Completed", "instead"),
        (box(image="nginx", securityContext={"runAsUser": 1000}), "Error", "Permission denied"),
        (box(image="nginxinc/nginx-unprivileged", securityContext={"runAsNonRoot": True}), "running", ""),
        (box(image="httpd"), "running", ""),
        (box(image="redis", args=["--port", "7000"]), "running", "Ready to accept"),
        (box(image="mysql"), "Error", "MYSQL_ROOT_PASSWORD"),
        (box(image="mariadb", env=[{"name": "MYSQL_ROOT_PASSWORD", "value": "x"}]), "running", ""),
        (box(image="postgres"), "Error", "POSTGRES_PASSWORD"),
        (box(image="postgres", env=[{"name": "POSTGRES_PASSWORD", "value": "x"}]), "running", ""),
        (box(image="hashicorp/http-echo", args=["-text=hi"]), "running", ""),
        (box(image="curlimages/curl", args=["localhost"]), "Error", "(7)"),
        (box(image="curlimages/curl", args=["sleep", "9"]), "running", ""),
        (box(image="registry.k8s.io/e2e-test-images/agnhost:2.39"), "running", ""),
        (box(image="registry.k8s.io/e2e-test-images/agnhost", args=["netexec", "--http-port=81"]), "running", "81/TCP"),
        (box(image="registry.k8s.io/e2e-test-images/agnhost", args=["liveness"]), "running", ""),
        (box(image="registry.k8s.io/liveness", args=["/server"]), "running", ""),
        (box(image="registry.k8s.io/hpa-example"), "running", ""),
        (box(image="ubuntu"), "Completed", ""),
        (box(image="ubuntu", stdin=True, tty=True), "running", "root@web"),
        (box(image="nicolaka/netshoot", stdin=True), "running", ""),
        (
            box("stress --vm 1 --vm-bytes 250M", image="polinux/stress", resources={"limits": {"memory": "100Mi"}}),
            "OOMKilled",
            "",
        ),
    ],
    ids=lambda value: value["image"] if isinstance(value, dict) else "",
)
async def test_images_do_what_the_real_ones_do(kubelet, container, shown, said):
    assert state(await kubelet.run(container, restartPolicy="Never")) == shown, kubelet.log()
    kubelet.container().log().end()
    assert said in kubelet.log()


async def test_an_ephemeral_container_sees_its_target_and_is_not_restarted(kubelet):
    await kubelet.run(SERVER)
    kubelet.change(spec={"ephemeralContainers": [box("cat /proc/1/comm", "debug", targetContainerName="main")]})
    status = await kubelet.after(60)
    assert (status["ephemeralContainerStatuses"][0]["restartCount"], state(status)) == (0, "running")
    assert kubelet.log("debug") == "pause\n"


async def test_a_restart_of_the_kubelet_disturbs_nothing(kubelet):
    settings = kubelet.api.put(r.CONFIG_MAPS, {"metadata": {"name": "settings"}})
    probed = box(
        f"sleep 15; touch /up; {FOREVER}",
        envFrom=[{"configMapRef": {"name": "settings"}}],
        **{key: {"exec": {"command": ["cat", "/up"]}} for key in ("startupProbe", "readinessProbe", "livenessProbe")},
    )
    await kubelet.run(probed, box("false", "crashing"), initContainers=[box("true", "setup")], wait=700)
    await kubelet.run(box("true"), name="done", restartPolicy="Never")
    kubelet.api.put(r.CONFIG_MAPS, settings, "DELETED")
    writes, events = len(kubelet.api.written), kubelet.reasons().count("Started")
    await kubelet.restart()
    await kubelet.after(100)
    assert (len(kubelet.api.written), kubelet.reasons().count("Started")) == (writes, events)
    assert (await kubelet.execute("cat", "/up")).code == 0
    assert kubelet.log(name="done").startswith("unable to retrieve container logs")


async def test_a_limit_beyond_any_machine_is_no_limit(kubelet):
    status = await kubelet.run(box(FOREVER, resources={"limits": {"cpu": "1e999"}, "requests": {"cpu": "0"}}))
    assert status["phase"] == "Running"
