"""Every check of the Pod Security Standards, at the versions where one changes."""

import pytest

from minik8s.api.resources import CRON_JOBS, DEPLOYMENTS, NAMESPACES, PODS
from tests.harness.access import agree
from tests.harness.differential import creating, patching, same
from tests.harness.manifests import pod, pod_spec, workload
from tests.harness.waiting import eventually

HARDENED = {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}}
CONFINED = {"runAsNonRoot": True, "seccompProfile": {"type": "RuntimeDefault"}}
UNCONFINED = {"type": "Unconfined"}
SYSCTLS = ["kernel.msgmax", "net.ipv4.tcp_rmem", "net.ipv4.tcp_fin_timeout", "net.ipv4.ip_local_reserved_ports"]


def container(name="web", fields=None, **context):
    return {"name": name, "image": "nginx:1.27", "securityContext": HARDENED | context, **(fields or {})}


def secure(*containers, context=None, annotations=None, **spec):
    spec = {"containers": list(containers or [container()]), "securityContext": CONFINED | (context or {}), **spec}
    return {"metadata": {"name": "web", "annotations": annotations}, "spec": spec}


def ports(*numbers):
    return {"ports": [{"containerPort": number, "hostPort": number} for number in numbers]}


PODS_TO_JUDGE = [
    secure(),
    pod("web"),
    pod("web", initContainers=[{"name": "init", "image": "busybox"}], os={"name": "windows"}),
    secure(hostNetwork=True, hostPID=True, hostIPC=True),
    secure(container(privileged=True, allowPrivilegeEscalation=True), container("b", allowPrivilegeEscalation=None)),
    secure(container(capabilities={"add": ["SYS_ADMIN", "CHOWN", "NET_ADMIN"]}), container("b", capabilities={})),
    secure(container(capabilities={"add": ["NET_BIND_SERVICE"], "drop": ["ALL"]})),
    secure(volumes=[{"name": "a", "hostPath": {"path": "/"}}, {"name": "b", "nfs": {"server": "a", "path": "/"}}]),
    secure(volumes=[{"name": "a", "hostPath": {"path": "/"}}, {"name": "b"}]),
    secure(container(fields=ports(80))),
    secure(container(fields=ports(9, 80)), container("b", ports(443))),
    secure(container(fields={"livenessProbe": {"httpGet": {"host": "a.example", "port": 80}}})),
    secure(*(container(n, {"lifecycle": {"preStop": {"httpGet": {"host": n, "port": 80}}}}) for n in "ba")),
    secure(container(procMount="Unmasked"), hostUsers=False),
    secure(context={"seLinuxOptions": {"type": "container_engine_t", "level": "s0"}}),
    secure(container(seLinuxOptions={"type": "spc_t", "role": "r"}), context={"seLinuxOptions": {"user": "u"}}),
    secure(container(seccompProfile=UNCONFINED), context={"seccompProfile": UNCONFINED}),
    secure(container(**CONFINED), container("b"), securityContext={}),
    secure(container(appArmorProfile=UNCONFINED), context={"appArmorProfile": UNCONFINED}),
    secure(annotations={"container.apparmor.security.beta.kubernetes.io/web": "unconfined"}),
    secure(context={"seccompProfile": None}, annotations={"seccomp.security.alpha.kubernetes.io/pod": "unconfined"}),
    secure(context={"sysctls": [{"name": name, "value": "1"} for name in [*SYSCTLS, "kernel.shm_rmid_forced"]]}),
    secure(context={"windowsOptions": {"hostProcess": True}}, hostNetwork=True),
    secure(container(runAsNonRoot=False, runAsUser=0), context={"runAsNonRoot": False, "runAsUser": 0}),
]


def labelling(api, **labels):
    labels = {f"pod-security.kubernetes.io/{name.replace('_', '-')}": value for name, value in labels.items()}
    return patching(NAMESPACES, api.namespace, {"metadata": {"labels": labels}})


def label(pair, **labels):
    """Returns once the real server acts on the labels."""
    same(pair, labelling(pair[0], **labels), messages=True)
    probe = creating(DEPLOYMENTS, workload("probe", {"hostPID": True}), dryRun="All")
    eventually(lambda: "PodSecurity" in probe(pair[1]).headers.get("warning", ""))


def verdict(response):
    warnings = [warning for warning in response.headers.get_list("warning") if "PodSecurity" in warning]
    return response.status_code, response.json().get("message"), warnings


def same_verdict(pair, send):
    ours, real = (verdict(send(api)) for api in pair)
    assert ours == real
    assert ours[0] != 422
    return ours


@pytest.mark.parametrize("level", ["baseline", "restricted"])
def test_the_latest_standards(pair, level):
    label(pair, enforce=level)
    codes = {same_verdict(pair, creating(PODS, obj, dryRun="All"))[0] for obj in PODS_TO_JUDGE}
    assert codes == {201, 403}


@pytest.mark.sampled(3)
@pytest.mark.parametrize("level", ["baseline", "restricted"])
@pytest.mark.parametrize("minor", [0, 7, 8, 18, 19, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32, 33, 34, 99])
def test_earlier_standards(pair, level, minor):
    label(pair, enforce=level, enforce_version=f"v1.{minor}")
    for obj in PODS_TO_JUDGE:
        same_verdict(pair, creating(PODS, obj, dryRun="All"))


@pytest.mark.parametrize(
    "labels",
    [
        {"warn": "restricted"},
        {"enforce": "baseline", "warn": "restricted", "warn_version": "v1.20"},
        {"enforce": "restricted", "enforce_version": "v1.20"},
    ],
)
def test_warnings(pair, labels):
    label(pair, **labels)
    job = {"spec": {"template": {"spec": pod_spec(restartPolicy="Never")}}}
    cron_job = {"metadata": {"name": "web"}, "spec": {"schedule": "@daily", "jobTemplate": job}}
    three = pod("web", containers=[{"name": name * 60, "image": "nginx"} for name in "abc"])
    for resource, obj in ((PODS, pod("web")), (PODS, three), (DEPLOYMENTS, workload("web")), (CRON_JOBS, cron_job)):
        code, _, warnings = same_verdict(pair, creating(resource, obj, dryRun="All"))
        assert code == 403 or warnings


def test_pods_that_are_older_than_the_policy(pair, both):
    for name in "abcde":
        both(PODS, pod(name, hostPID=name in "bde"))
    both(PODS, secure(hostIPC=True))
    label(pair, enforce="restricted")
    debugger = {"ephemeralContainers": [{"name": "debug", "image": "busybox"}]}
    for patch, subresource, code in [
        ({"metadata": {"labels": {"a": "b"}}}, "", 200),
        ({"spec": {"activeDeadlineSeconds": 5}}, "", 200),
        ({"status": {"message": "still here"}}, "status", 200),
        ({"spec": debugger}, "ephemeralcontainers", 403),
    ]:
        assert same_verdict(pair, patching(PODS, "a", patch, subresource))[0] == code
    image = [{"op": "replace", "path": "/spec/containers/0/image", "value": "nginx:1.28"}]
    assert same_verdict(pair, patching(PODS, "a", image, content_type="application/json-patch+json"))[0] == 403
    for labels in ({"enforce": "baseline"}, {"enforce_version": "v1.30"}, {"warn": "restricted"}):
        same(pair, labelling(pair[0], **labels), messages=True)


@pytest.mark.parametrize("labels", [{"enforce": "strict"}, {"audit": "", "warn_version": "1.34"}])
def test_bad_labels(pair, labels):
    agree(pair, labelling(pair[0], **labels), 422)
