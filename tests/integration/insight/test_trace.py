"""`trace`, and the history that it reads."""

import base64
import re

import pytest

from minik8s.api.objects import controller_reference, name_of, uid_of, version_of
from minik8s.api.resources import CONFIG_MAPS, DEPLOYMENTS, LEASES, PODS, SECRETS
from minik8s.cli.trace import trace
from minik8s.cli.why import why
from minik8s.cluster.home import ClusterError
from minik8s.insight import study
from minik8s.insight.narration import is_rolled_out
from tests.harness.definitions import custom_resource
from tests.harness.manifests import workload
from tests.harness.waiting import eventually


@pytest.fixture
def told(home, api, capsys):
    def told(target):
        trace(home, target, api.namespace, everywhere=False, follow=False)
        return capsys.readouterr().out

    return told


def roll_out(api, name):
    api.create(DEPLOYMENTS, workload(name))
    api.wait(DEPLOYMENTS, name, is_rolled_out)


def test_the_story_outlives_its_objects_and_leaves_out_others(api, told):
    roll_out(api, "web")
    roll_out(api, "other")
    api.delete(DEPLOYMENTS, "web")
    eventually(lambda: not api.list(PODS, labelSelector="app=web"))
    story = told("deploy/web")
    lines = [
        r"you \S+ +created Deployment web: 1 replica of nginx:1.27",
        "deployment-controller +created ReplicaSet",
        "replicaset-controller +created Pod",
        "scheduler +bound Pod",
        r"kubelet on node0\d +reported that Pod \S+ is Ready",
        "removed Deployment web",
        "garbage-collector-controller +removed ReplicaSet",
        "removed Pod",
    ]
    assert re.search(".*".join(lines), story, re.DOTALL), story
    assert "other" not in story


def test_a_custom_kind_and_what_it_owns(api, told):
    with custom_resource(api) as widgets:
        widget = api.create(widgets, {"metadata": {"name": "w"}, "spec": {"size": 1}})
        api.create(CONFIG_MAPS, {"metadata": {"name": "part", "ownerReferences": [controller_reference(widget)]}})
        api.patch(widgets, "w", {"spec": {"size": 2}})
        story = told("widget/w")
    assert "created ConfigMap part for its Widget" in story
    assert "updated Widget w: changed spec.size from 1 to 2" in story


def test_secret_values_never_leave_the_server(running, api, told):
    for value in ("first-value", "second-value"):
        secret = f'{{"apiVersion":"v1","kind":"Secret","metadata":{{"name":"s"}},"stringData":{{"key":"{value}"}}}}'
        running.kubectl("apply", "-n", api.namespace, "-f-", stdin=secret)
    assert "updated Secret s: changed the key key" in told("secret/s")
    sent = api.http.get("/admin/history", params={"namespace": api.namespace}).text
    sent += api.http.get("/admin/objects", params={"resource": str(SECRETS)}).text
    assert "last-applied-configuration" in sent
    for value in (b"first-value", b"second-value"):
        assert value.decode() not in sent
        assert base64.b64encode(value).decode() not in sent


def test_heartbeats_are_hidden(api, told):
    leases = api.within("kube-node-lease")
    first = version_of(leases.get(LEASES, "node01"))
    leases.wait(LEASES, "node01", lambda lease: version_of(lease) > first)
    query = {"after": first, "namespace": leases.namespace}
    assert api.ok("GET", "/admin/history", params=query)["changes"]
    assert not api.ok("GET", "/admin/history", params=query | {"brief": True})["changes"]
    assert told("no/node01").count("Lease") == 1


def test_pages_join_without_gap_or_repeat(api):
    after = version_of(api.create(CONFIG_MAPS, {"metadata": {"name": "start"}}))
    names, seen = [f"page-{number}" for number in range(5)], []
    for name in names:
        api.create(CONFIG_MAPS, {"metadata": {"name": name}})
    while True:
        page = api.ok("GET", "/admin/history", params={"after": after, "namespace": api.namespace, "limit": 2})
        assert len(page["changes"]) <= 2
        after, seen = page["revision"], seen + [name_of(change["object"]) for change in page["changes"]]
        if not page["more"]:
            break
    assert [name for name in seen if name.startswith("page")] == names


def test_following_waits_for_the_object_and_prints_no_control_codes(running, api):
    process = running.popen("trace", "cm", "late", "-n", api.namespace, "-f")
    try:
        assert "Waiting for it" in process.stderr.readline()
        owner = api.create(CONFIG_MAPS, {"metadata": {"name": "late"}})
        assert "created ConfigMap late" in process.stdout.readline()
        reference = {"apiVersion": "v1", "kind": "ConfigMap", "name": "late", "uid": uid_of(owner)}
        api.create(CONFIG_MAPS, {"metadata": {"name": "child", "ownerReferences": [reference]}})
        assert "created ConfigMap child" in process.stdout.readline()
        api.patch(CONFIG_MAPS, "child", {"data": {"k": "\x1b[2J"}})
        assert r'set the key k to "\u001b[2J"' in process.stdout.readline()
    finally:
        process.kill()
        process.communicate()


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ("web", "Write TYPE/NAME"),
        ("deplyo/web", 'no resource type "deplyo". Did you mean deploy?'),
        ("no/node0", "Did you mean node01 or node02?"),
        ("svc/kubernetes", "add `-n default`"),
    ],
)
def test_mistakes(told, target, message):
    with pytest.raises(ClusterError, match=re.escape(message)):
        told(target)


def test_an_exam_switches_trace_and_why_off(home, told, monkeypatch):
    monkeypatch.setattr(study, "is_in_exam", lambda home: True)
    for command in (lambda: told("no/node01"), lambda: why(home, "no/node01", None, None)):
        with pytest.raises(ClusterError, match="is off during an exam"):
            command()


def test_a_cut_is_told_and_ownership_reaches_across_it(api, told):
    roll_out(api, "old")
    api.ok("PUT", "/admin/state", content=api.http.get("/admin/state").content)
    (victim,) = api.list(PODS)
    api.delete(PODS, name_of(victim))
    story = told("deployments.apps/old")
    assert "the story is cut" in story.splitlines()[0]
    assert f"asked Pod {name_of(victim)} to terminate" in story
    api.create(CONFIG_MAPS, {"metadata": {"name": "new"}})
    assert "cut" not in told("cm/new")
