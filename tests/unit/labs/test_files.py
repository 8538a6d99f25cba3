import codecs
from collections import Counter

import pytest

from minik8s.cluster.home import ClusterError
from minik8s.labs.fields import manifests_in
from minik8s.labs.format import ToolLine
from minik8s.labs.library import BUILT_IN, find_lab, lab_files, load
from minik8s.labs.steps import as_typed

LAB = """\
title: Café
domain: workloads
level: beginner
namespace: shop
task: |
  Scale it.
  Then rest.
setup:
  - wait: {object: pod/web}
checks:
  - name: scaled
    object: deployment/web
    expect: self.spec.replicas == 3
hints: [Count.]
solution:
  why: It counts.
  steps:
    - kubectl scale deployment web --replicas=3
"""
OURS = {path.stem: load(path) for path in BUILT_IN.rglob("*.yaml")}


@pytest.fixture
def read(tmp_path):
    def read(content):
        (path := tmp_path / "mine.yaml").write_bytes(content if isinstance(content, bytes) else content.encode())
        return load(path)

    return read


@pytest.mark.parametrize(
    "content", [LAB.replace("\n", "\r\n").encode(), codecs.BOM_UTF8 + LAB.encode(), LAB.encode("utf-16")]
)
def test_a_file_saved_on_windows_reads_the_same(read, content):
    assert read(content) == read(LAB)
    assert read(content).task == "Scale it.\nThen rest."


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("title: Café\n", "", "mine.yaml: title: this field is required"),
        ("level: beginner", "level: hard", "mine.yaml: level: Input should be 'beginner'"),
        ("    expect:", "    expects:", "mine.yaml: checks[0].expects: there is no such field"),
        ("== 3", "== ", "mine.yaml: checks[0].expect: "),
        ("== 3", "== three()", "checks[0].expect: undeclared reference to 'three'"),
        ("object: deployment/web", "object: web", "checks[0].object: write TYPE/NAME"),
        ("object: deployment/web", "thing: web", "checks[0]: a check needs one of these fields"),
        ("    expect:", "    guard: true\n    expect:", "at least one must not be a guard"),
        ("{object: pod/web}", "{objects: pods, count: few}", "setup[0].wait.count: Input should be a valid integer"),
        ("wait: {object: pod/web}", "apply: 'kind: Pod'", "setup[0].apply: each manifest needs apiVersion"),
        ("kubectl scale", "rm -r", "solution.steps[0]: a command starts with kubectl or helm"),
        ("    expect:", "    expect: 'true'\n    expect:", "mine.yaml, line 14: expect is given twice"),
        ("[Count.]", "[Count.", "mine.yaml, line 15: "),
        ("  why:", "\twhy:", "\n  '\\twhy: It counts.'"),
        ("hints:", "  - {name: scaled, object: pod/web}\nhints:", 'two have the name "scaled"'),
        (LAB, "", "mine.yaml: the file: this must be a mapping"),
    ],
)
def test_a_mistake_names_the_file_and_the_field(read, old, new, message):
    with pytest.raises(ClusterError) as raised:
        read(LAB.replace(old, new))
    assert message in str(raised.value)


def test_a_date_is_text(read):
    manifest = "{apiVersion: v1, kind: A, metadata: {name: a}, day: 2025-01-31}"
    steps = f"{{patch: cm/a, with: {manifest}}}\n  - apply: '{manifest}'"
    patch, apply = read(LAB.replace("wait: {object: pod/web}", steps)).setup
    assert patch.changes["day"] == manifests_in(apply.apply)[0]["day"] == "2025-01-31"


def test_another_encoding_is_refused(read):
    with pytest.raises(ClusterError, match="not YAML in UTF-8"):
        read(LAB.encode("latin-1"))


def test_a_teachers_folder_adds_labs(read, tmp_path, monkeypatch):
    read(LAB)
    monkeypatch.setenv("MINIK8S_LABS", str(tmp_path))
    assert lab_files().keys() == {*OURS, "mine"}
    assert find_lab("mine") == tmp_path / "mine.yaml"
    with pytest.raises(ClusterError, match="Did you mean first-deployment"):
        find_lab("first-deploiment")


def test_a_solution_is_shown_as_a_student_would_type_it(read):
    steps = """\
    - {command: kubectl get pods -o name, save: POD}
    - {node: node01, run: "echo ${POD} $HOME > /opt/pod"}
    - {node: node01, run: cat > /opt/log, input: kubectl logs web}
    - {patch: deployment/web, with: {spec: {paused: true}}}
"""
    lab = read(LAB.replace("    - kubectl scale deployment web --replicas=3\n", steps))
    assert as_typed(lab.solution.steps, lab.namespace).splitlines() == [
        "POD=$(kubectl get pods -o name)",
        """minik8s ssh node01 -- 'echo '"${POD}"' $HOME > /opt/pod'""",
        "kubectl logs web | minik8s ssh node01 -- 'cat > /opt/log'",
        """kubectl -n shop patch deployment/web -p '{"spec": {"paused": true}}'""",
    ]


def test_our_labs_have_names_and_namespaces_of_their_own():
    assert len(OURS) == len(list(BUILT_IN.rglob("*.yaml")))
    shared = {name for name, count in Counter(lab.namespace for lab in OURS.values()).items() if count > 1}
    assert shared <= {"default", "kube-system"}


def test_each_of_our_labs_has_a_wrong_answer_and_starts_without_kubectl():
    for name, lab in OURS.items():
        assert lab.wrong, name
        lines = [step.command if isinstance(step, ToolLine) else getattr(step, "input", None) for step in lab.setup]
        assert not [line for line in lines if line and line.startswith("kubectl")], name
