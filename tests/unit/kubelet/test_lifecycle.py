import pytest

from minik8s.api.conditions import conditions_of, find_condition
from minik8s.kubelet_fake.images.names import resolve
from minik8s.kubelet_fake.pods import lifecycle
from minik8s.kubelet_fake.pods.containers import Containers
from minik8s.kubelet_fake.pods.lifecycle import Sandbox
from minik8s.runtime.actions import Event, Update
from tests.harness.manifests import pod_spec
from tests.harness.scheduling import container

SANDBOX = Sandbox("172.30.1.3", "10.244.1.2")


def new_pod(**spec):
    metadata = {"name": "web", "uid": "1", "generation": 1}
    return {"metadata": metadata, "spec": pod_spec(**spec), "status": {"phase": "Pending"}}


def run(pod, now=0, sandbox=SANDBOX, images=None):
    return lifecycle.run(Containers(pod, now, set() if images is None else images), sandbox)


def written(plan):
    (update,) = (action for action in plan if isinstance(action, Update))
    return update.obj


def reasons(plan):
    return [action.reason for action in plan if isinstance(action, Event)]


@pytest.mark.parametrize("sandbox", [SANDBOX, Sandbox("172.30.1.3", None)])
@pytest.mark.parametrize(
    "spec",
    [
        {},
        {"initContainers": [container("z"), container("a", cpu="1") | {"restartPolicy": "Always"}]},
        {"ephemeralContainers": [container("debug")], "readinessGates": [{"conditionType": "a.b/c"}]},
    ],
)
def test_a_settled_pod_needs_no_write(spec, sandbox):
    assert run(written(run(new_pod(**spec), sandbox=sandbox)), now=1000, sandbox=sandbox) == []


def test_readiness_is_restored_and_nothing_else_moves():
    running = written(run(new_pod()))
    marked = [c | {"status": "False"} if c["type"] == "Ready" else c for c in conditions_of(running)]
    plan = run(running | {"status": running["status"] | {"conditions": marked}}, now=60)
    assert reasons(plan) == []
    changed = [c for c in conditions_of(written(plan)) if c not in conditions_of(running)]
    assert [(c["type"], c["status"], c["lastTransitionTime"]) for c in changed] == [
        ("Ready", "True", "1970-01-01T00:01:00Z")
    ]


def test_an_image_is_pulled_once_per_node():
    images = set()
    assert reasons(run(new_pod(), images=images)) == ["Pulling", "Pulled", "Created", "Started"]
    assert reasons(run(new_pod(), images=images)) == ["Pulled", "Created", "Started"]


@pytest.mark.parametrize(("policy", "restarts"), [("NotRequired", 0), ("RestartContainer", 1)])
def test_a_resize_restarts_the_container_if_its_policy_says_so(policy, restarts):
    rules = {"resizePolicy": [{"resourceName": "memory", "restartPolicy": policy}]}
    running = written(run(new_pod(containers=[container(memory="1Gi") | rules])))
    resized = written(run(running | {"spec": {"containers": [container(memory="2Gi") | rules]}}))
    (status,) = resized["status"]["containerStatuses"]
    assert (status["restartCount"], status["allocatedResources"]) == (restarts, {"memory": "2Gi"})


@pytest.mark.parametrize(("policy", "phase", "exit_code"), [("Always", "Succeeded", 0), ("Never", "Failed", 143)])
def test_a_server_ends_cleanly_and_an_interrupted_task_fails(policy, phase, exit_code):
    ended = written(lifecycle.end(Containers(written(run(new_pod(restartPolicy=policy))), 5, set())))
    assert ended["status"]["phase"] == phase
    assert ended["status"]["containerStatuses"][0]["state"]["terminated"]["exitCode"] == exit_code
    assert find_condition(conditions_of(ended), "Ready")["status"] == "False"


def test_a_pod_that_never_started_ends_as_failed():
    assert written(lifecycle.end(Containers(new_pod(), 0, set())))["status"]["phase"] == "Failed"


@pytest.mark.parametrize(
    ("reference", "name"),
    [
        ("nginx", "docker.io/library/nginx:latest"),
        ("docker.io/nginx:1", "docker.io/library/nginx:1"),
        ("bitnami/redis:7", "docker.io/bitnami/redis:7"),
        ("localhost:5000/app", "localhost:5000/app:latest"),
        ("registry.k8s.io/pause@sha256:ab", "registry.k8s.io/pause@sha256:ab"),
    ],
)
def test_image_names(reference, name):
    assert resolve(reference).name == name
