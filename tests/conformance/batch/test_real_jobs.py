"""Jobs whose pods really run, through kubectl."""

import json

from minik8s.api.resources import JOBS, PODS
from tests.harness.kubelet import box


def apply_job(kubectl, *containers, pod=None, **spec):
    template = {"spec": {"restartPolicy": "Never", "containers": containers} | (pod or {})}
    job = {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "work"}, "spec": {"template": template} | spec}
    kubectl("apply", "-f", "-", stdin=json.dumps(job))


def wait_for(kubectl, condition):
    kubectl("wait", f"--for=condition={condition}", "job/work", "--timeout=60s")


def endings(api):
    return [pod["status"]["containerStatuses"][0]["state"]["terminated"] for pod in api.list(PODS)]


def test_a_job_completes(kubectl):
    kubectl("create", "job", "work", "--image=busybox", "--", "echo", "done")
    wait_for(kubectl, "Complete")
    assert kubectl("get", "pods", "--no-headers").split()[1:4] == ["0/1", "Completed", "0"]


def test_each_pod_of_an_indexed_job_gets_its_index_and_its_configuration(api, kubectl):
    kubectl("create", "configmap", "tasks", "--from-literal=0=wash", "--from-literal=1=dry")
    kubectl("create", "secret", "generic", "key", "--from-literal=KEY=hush")
    account = "/var/run/secrets/kubernetes.io/serviceaccount"
    worker = box(
        f"test -s {account}/token -a -s {account}/ca.crt && "
        f"echo $(cat /tasks/$JOB_COMPLETION_INDEX) $KEY $(cat {account}/namespace) > /dev/termination-log",
        envFrom=[{"secretRef": {"name": "key"}}],
        volumeMounts=[{"name": "tasks", "mountPath": "/tasks"}],
    )
    pod = {"volumes": [{"name": "tasks", "configMap": {"name": "tasks"}}]}
    pod["initContainers"] = [box(None, "cache", "redis", restartPolicy="Always")]
    apply_job(kubectl, worker, pod=pod, completions=2, parallelism=2, completionMode="Indexed")
    wait_for(kubectl, "Complete")
    assert [end["message"] for end in endings(api)] == [f"{task} hush {api.namespace}\n" for task in ("wash", "dry")]


def test_a_job_fails_by_its_pods_exit_code(api, kubectl):
    rules = [{"action": "FailJob", "onExitCodes": {"operator": "In", "values": [42]}}]
    apply_job(kubectl, box("exit 42"), podFailurePolicy={"rules": rules})
    wait_for(kubectl, "Failed")
    assert [(end["exitCode"], end["reason"]) for end in endings(api)] == [(42, "Error")]


def test_restarts_in_place_count_against_the_backoff_limit(api, kubectl):
    apply_job(kubectl, box("false"), pod={"restartPolicy": "OnFailure"}, backoffLimit=1)
    wait_for(kubectl, "Failed")
    assert api.get(JOBS, "work")["status"]["conditions"][-1]["reason"] == "BackoffLimitExceeded"
