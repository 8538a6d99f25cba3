"""Nothing that was acknowledged is lost, and all clients see one history."""

import contextlib
import itertools
import json
import random
import resource
import threading
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor, wait
from typing import NamedTuple

import httpx
import pytest

from minik8s.api.objects import name_of, version_of
from minik8s.api.pods import is_active, is_ready
from minik8s.api.resources import CONFIG_MAPS, DEPLOYMENTS, PODS, SERVICE_ACCOUNTS
from tests.harness.api import MERGE, Api
from tests.harness.manifests import workload
from tests.harness.waiting import eventually

COMPONENTS = ("apiserver", "controller-manager", "scheduler", "kubelet")
KEYS = ("k0", "k1", "k2")


class Operation(NamedTuple):
    """`value` and `version` are what a successful reply showed, and `expected` is the version that an update named."""

    began: float
    ended: float
    verb: str
    key: str
    code: int
    value: str | None
    version: int | None
    expected: int | None


class Clients:
    """Writers, readers and a watcher that run through any outage, and record all that they are told."""

    def __init__(self, stack, seed, writers=3):
        self.stack, self.seed, self.writers = stack, seed, writers
        self.operations, self.events, self.stopping, self.stopped = [], [], threading.Event(), threading.Event()
        self.position = int(stack.api.ok("GET", stack.api.path(CONFIG_MAPS))["metadata"]["resourceVersion"])

    @contextlib.contextmanager
    def running(self):
        with ThreadPoolExecutor(self.writers + 1) as pool:
            jobs = [pool.submit(self.watch), *(pool.submit(self.work, number) for number in range(self.writers))]
            try:
                yield
            finally:
                self.stopping.set()
                wait(jobs[1:])
                self.stopped.set()
            for job in jobs:
                job.result()

    def wait_for(self, count):
        wanted = len(self.operations) + count
        eventually(lambda: len(self.operations) >= wanted)

    def work(self, number):
        api, rng, known = Api.connect(self.stack.kubeconfig), random.Random(f"{self.seed}/{number}"), {}
        for count in itertools.takewhile(lambda _: not self.stopping.wait(0.002), itertools.count()):
            key, verb = rng.choice(KEYS), rng.choice(["GET", "GET", "POST", "PUT", "PUT", "PATCH", "PATCH", "DELETE"])
            expected = known.get(key, 1) if verb == "PUT" else None
            metadata = {"name": key, "labels": {"model": "yes"}, "resourceVersion": expected and str(expected)}
            body = (
                None
                if verb in ("GET", "DELETE")
                else json.dumps({"metadata": metadata, "data": {"v": f"{number}/{count}"}})
            )
            headers, began = {"content-type": MERGE if verb == "PATCH" else "application/json"}, time.monotonic()
            try:
                response = api.http.request(
                    verb, api.path(CONFIG_MAPS, "" if verb == "POST" else key), content=body, headers=headers
                )
            except httpx.TransportError:
                self.stopping.wait(0.05)
                continue
            obj = response.json() if response.is_success and verb != "DELETE" else None
            seen = (obj["data"]["v"], version_of(obj)) if obj else (None, None)
            known[key] = seen[1] or 1
            self.operations.append(Operation(began, time.monotonic(), verb, key, response.status_code, *seen, expected))

    def watch(self):
        """Resumes from the last event or bookmark, until a whole watch after the last write brings nothing."""
        api = Api.connect(self.stack.kubeconfig)
        params = {"labelSelector": "model=yes", "allowWatchBookmarks": "true", "timeoutSeconds": 1}
        while True:
            was_stopping, before = self.stopped.is_set(), len(self.events)
            try:
                with api.watch(CONFIG_MAPS, resourceVersion=self.position, **params) as events:
                    for event in events:
                        self.position = version_of(event["object"])
                        self.events += [] if event["type"] == "BOOKMARK" else [event]
            except httpx.TransportError:
                time.sleep(0.05)
            if was_stopping and len(self.events) == before:
                return

    def check(self):
        """The watch gives the order. Every reply must fit it, at a moment between its request and itself."""
        versions = [version_of(event["object"]) for event in self.events]
        assert versions == sorted(set(versions)), "a revision was repeated or out of order"
        states = defaultdict(lambda: [(0, None)])  # per key: the revisions, and the value from each on
        for event, version in zip(self.events, versions, strict=True):
            past = states[name_of(event["object"])]
            assert (event["type"] == "ADDED") == (past[-1][1] is None), f"the watch has a gap before {version}"
            past.append((version, None if event["type"] == "DELETED" else event["object"]["data"]["v"]))
        stored = {name_of(obj): obj["data"]["v"] for obj in self.stack.api.list(CONFIG_MAPS, labelSelector="model=yes")}
        assert stored == {key: past[-1][1] for key, past in states.items() if past[-1][1]}
        for key, past in states.items():
            _check_key([operation for operation in self.operations if operation.key == key], past)


def _check_key(operations, past):
    """Takes the operations as they began, each at the earliest state that those which had ended allow."""
    index_of, floor, placed = {state: index for index, state in enumerate(past)}, 0, []
    deletions = set()
    for operation in sorted(operations):
        floor = max([floor, *(index for ended, index in placed if ended < operation.began)])
        placed = [entry for entry in placed if entry[0] >= operation.began]
        if operation.version:
            index = index_of.get((operation.version, operation.value))
            assert index is not None, f"lost: {operation}"
            assert index >= floor + (operation.verb != "GET"), f"stale: {operation}"
            assert operation.verb != "PUT" or past[index - 1][0] == operation.expected, f"overwrote: {operation}"
        else:
            assert operation.code in (200, 404, 409), operation
            is_deletion, exists = operation.code == 200, operation.code == 409
            fits = (i for i in range(floor + is_deletion, len(past)) if (past[i][1] is not None) == exists)
            index = next((i for i in fits if not exists or past[i][0] != operation.expected), None)
            assert index is not None, f"no state explains {operation}"
            deletions |= {operation} if is_deletion else set()
        placed.append((operation.ended, index))
    assert len(deletions) <= sum(value is None for _, value in past[1:])


@pytest.mark.sampled(1)
@pytest.mark.parametrize("seed", range(3))
def test_concurrent_histories_are_linearizable(stack, seed):
    stack.start_apiserver()
    clients = Clients(stack, seed, writers=6)
    with clients.running():
        clients.wait_for(1500)
    clients.check()
    assert {(o.verb, o.code) for o in clients.operations} >= {
        ("PUT", 200),
        ("PUT", 409),
        ("POST", 409),
        ("DELETE", 200),
    }


@pytest.mark.parametrize("kills", [5, pytest.param(200, marks=[pytest.mark.long, pytest.mark.timeout(1500)])])
def test_killing_processes_under_load_loses_nothing(stack, kills):
    stack.start_apiserver("--history-changes=1000000")
    stack.start_controller_manager("--node-monitor-grace-period=1h")
    stack.start_scheduler()
    stack.start_kubelet("--nodes=2", f"--root-dir={stack.folder}/kubelet")
    stack.api.wait(SERVICE_ACCOUNTS, "default")
    stack.api.create(DEPLOYMENTS, workload("web"))
    clients, rng = Clients(stack, kills), random.Random(kills)
    with clients.running():
        for victims in itertools.islice(itertools.cycle([COMPONENTS, *zip(COMPONENTS)]), kills):
            replicas = rng.randint(1, 12)
            stack.api.patch(DEPLOYMENTS, "web", {"spec": {"replicas": replicas}})
            clients.wait_for(rng.randint(1, 120))
            for name in victims:
                stack.stop(name)
            for name in victims:
                stack.start(name)
            stack.wait_ready()
            assert stack.api.get(DEPLOYMENTS, "web")["spec"]["replicas"] == replicas
    clients.check()
    eventually(lambda: [is_ready(pod) and is_active(pod) for pod in stack.api.list(PODS)] == [True] * replicas)


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux to limit another process")
def test_a_full_disk_gives_an_error_and_no_phantom_and_recovers(stack):
    stack.start_apiserver()
    api, pid, unlimited = stack.api, stack.processes["apiserver"].pid, resource.RLIM_INFINITY
    version = version_of(api.create(CONFIG_MAPS, {"metadata": {"name": "before"}}))
    resource.prlimit(pid, resource.RLIMIT_FSIZE, ((stack.folder / "state.db-wal").stat().st_size + 4096, unlimited))
    with api.watch(CONFIG_MAPS, resourceVersion=version) as events:
        status = api.refused(
            "POST", api.path(CONFIG_MAPS), json={"metadata": {"name": "phantom"}, "data": {"k": "v" * 900_000}}
        )
        assert (status["code"], "the database could not be written" in status["message"]) == (500, True)
        assert list(map(name_of, api.list(CONFIG_MAPS))) == ["before"]
        resource.prlimit(pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))
        api.create(CONFIG_MAPS, {"metadata": {"name": "after"}})
        assert name_of(next(events)["object"]) == "after"
    stack.stop("apiserver")
    stack.start_apiserver()
    assert list(map(name_of, api.list(CONFIG_MAPS))) == ["after", "before"]
