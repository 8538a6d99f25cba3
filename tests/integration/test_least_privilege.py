"""Each component does all of its work under its own identity, and may do little else."""

import re

import pytest

from minik8s.api.resources import DEPLOYMENTS, JOBS, NAMESPACES, PODS
from tests.harness.access import acting_as, review
from tests.harness.manifests import workload
from tests.harness.programs import HAS_REFERENCE
from tests.harness.supervised import Supervised
from tests.harness.waiting import eventually

MANAGER, SCHEDULER = ["system:kube-controller-manager"], ["system:kube-scheduler"]
KUBELET = ["system:kubelet:default", "system:kubelets"]
MANIFESTS = """
{apiVersion: v1, kind: ResourceQuota, metadata: {name: quota}, spec: {hard: {pods: 50}}}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {type: LoadBalancer, selector: {app: web}, ports: [{port: 80}]}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web}
spec: {minAvailable: 1, selector: {matchLabels: {app: web}}}
---
apiVersion: v1
kind: Secret
metadata: {name: token, annotations: {kubernetes.io/service-account.name: default}}
type: kubernetes.io/service-account-token
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
      - name: web
        image: nginx
        volumeMounts: [{name: data, mountPath: /data}, {name: token, mountPath: /token}]
        envFrom: [{configMapRef: {name: kube-root-ca.crt, optional: true}}]
      volumes: [{name: token, secret: {secretName: token}}]
  volumeClaimTemplates:
  - {metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: once}
spec: {template: {spec: {restartPolicy: Never, containers: [{name: once, image: busybox, command: ["true"]}]}}}
"""


def refusals(cluster):
    """The API server's own count of the requests that it forbade."""
    return re.findall(r'^apiserver_request_total\{.*code="403".*', cluster.api.http.get("/metrics").text, re.MULTILINE)


def may(cluster, identity, verb, resource, group="", namespace="default"):
    asked = {"verb": verb, "resource": resource, "group": group, "namespace": namespace}
    api = acting_as(cluster.api, *identity)
    return api.create(review("SelfSubjectAccessReview"), {"spec": {"resourceAttributes": asked}})["status"]["allowed"]


def test_no_component_is_refused_anything(tmp_path):
    with Supervised.owned(tmp_path, speed=20) as cluster:
        cluster.kubectl("create", "namespace", "shop")
        api = cluster.api.within("shop")
        api.create(DEPLOYMENTS, workload("front", replicas=2))
        api.wait(DEPLOYMENTS, "front", lambda deployment: deployment["status"].get("readyReplicas") == 2)
        cluster.kubectl("apply", "--namespace=shop", "-f", "-", stdin=MANIFESTS)
        api.wait(PODS, "web-0", lambda pod: pod["status"]["phase"] == "Running")
        api.wait(JOBS, "once", lambda job: job["status"].get("ready") or job["status"].get("succeeded"))
        cluster.kubectl("delete", "namespace", "shop", "--wait=false")
        api.wait_gone(NAMESPACES, "shop")

        for name in ("controller-manager", "scheduler", "kubelet"):
            assert not re.findall(
                r".*(?:cannot \w+ (?:resource|path)|not permitted|not currently held).*", cluster.log(name)
            )
        # Admission refuses a few pods, until the namespace has its account and the quota is counted.
        assert [line for line in refusals(cluster) if not re.search('verb="(POST|create)"', line)] == []

        assert not may(cluster, SCHEDULER, "get", "secrets")
        assert not may(cluster, SCHEDULER, "create", "pods")
        assert not may(cluster, KUBELET, "patch", "pods")  # it creates only to mirror static pods
        assert not may(cluster, KUBELET, "patch", "leases", "coordination.k8s.io", "kube-system")
        assert not may(cluster, MANAGER, "impersonate", "users")
        assert not may(cluster, MANAGER, "create", "clusterrolebindings", "rbac.authorization.k8s.io")


@pytest.mark.skipif(not HAS_REFERENCE, reason="the real control plane runs on Linux alone")
def test_the_real_controllers_and_scheduler_run_under_their_own_identities(stack):
    stack.start_apiserver()
    manager, scheduler = (f"--kubeconfig={stack.kubeconfig_for(*user)}" for user in (MANAGER, SCHEDULER))
    stack.start_controller_manager(manager, "--use-service-account-credentials", "--leader-elect", real=True)
    stack.start_scheduler(scheduler, "--leader-elect", real=True)
    stack.start_kubelet(f"--kubeconfig={stack.kubeconfig_for(KUBELET[0], KUBELET[1:])}")
    stack.api.create(DEPLOYMENTS, workload("web", replicas=2))
    stack.api.wait(DEPLOYMENTS, "web", lambda deployment: deployment["status"].get("readyReplicas") == 2)
    stack.api.delete(DEPLOYMENTS, "web")
    eventually(lambda: not stack.api.list(PODS))
    for name in ("controller-manager", "scheduler", "kubelet"):
        assert not re.findall(r".*(?:cannot \w+ resource|Unauthorized).*", stack.log(name))
