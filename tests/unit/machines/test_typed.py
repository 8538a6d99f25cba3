"""What the client of `minik8s ssh` takes to have been typed, and what it copies."""

import pytest

from minik8s.cli.ssh.commands import for_host
from minik8s.cli.ssh.copies import Copies
from minik8s.cli.ssh.errand import harmless
from minik8s.cli.ssh.typed import Typed
from minik8s.cluster.home import ClusterError
from minik8s.runtime.orders import Mailbox, Order


@pytest.mark.parametrize(
    ("line", "commands"),
    [
        ("k get po 2>&1 >out | grep kubectl", [["kubectl", "get", "po"]]),
        ("sudo vi 'a b' && helm list # kubectl", [["vi", "a b"], ["helm", "list"]]),
        ("n='a b'; kubectl $n \"$n\" '$n' ''", [["kubectl", "a", "b", "a b", "$n", ""]]),
        ("kubectl apply \\\n -f - <<'END'\nkubectl delete\nEND\n", [["kubectl", "apply", "-f", "-"]]),
        ("x=$(kubectl get ns)", [["kubectl", "get", "ns"]]),
        ("echo 'kubectl get ns'; watch kubectl", []),
    ],
)
def test_commands_are_found(line, commands):
    (typed := Typed()).read(line)
    assert typed.commands == commands


def test_a_command_runs_once():
    (typed := Typed()).read("vi notes")
    assert [typed.take(argv) for argv in (["vi", "other"], ["vi", "notes"], ["vi", "notes"])] == [
        None,
        ["vi", "notes"],
        None,
    ]


def test_dash_s_names_a_server_only_to_kubectl(tmp_path, monkeypatch):
    monkeypatch.setattr("shutil.which", lambda name: f"/bin/{name}")
    copies = Copies(tmp_path, "/", lambda path: {})
    assert for_host(["helm", "template", "-s", "a.yaml"], copies) == ["/bin/helm", "template", "-s", "a.yaml"]
    for words in (["-s", "other"], ["-s=other"], ["-sother"], ["--server=other"]):
        with pytest.raises(ClusterError, match="--server cannot be used"):
            for_host(["kubectl", "get", "pods", *words], copies)


def test_copies_stay_in_their_folder(tmp_path):
    copies = Copies(tmp_path, "../..", lambda path: {f"/../..{path}": "text"})
    assert copies.of("../../etc/a") == tmp_path / "etc/a"
    with pytest.raises(ClusterError, match="not asked for"):
        Copies(tmp_path, "/", lambda path: {"/other": "text"}).of("a")


@pytest.mark.parametrize(
    "text",
    ["resources: [../../..]", "Bases: [/etc]", "resources: ['x://y']", "generators: [a]", "patches: [{path: 'x://y'}]"],
)
def test_a_kustomization_stays_on_the_node(tmp_path, text):
    copies = Copies(tmp_path, "/", lambda path: {"/a": None, "/a/kustomization.yaml": text} if path == "/a" else {})
    with pytest.raises(ClusterError):
        copies.of_kustomization("a")


def test_output_cannot_make_the_terminal_answer():
    assert harmless(b"\x1b[1mbold\x1b[6n\x1b]52;c;?") == b"\x1b[1mbold?[6n?]52;c;?"


def test_only_allowed_flags_come_out_of_orders(tmp_path):
    flags = {"v": "2", "kubeconfig": "/x", "bind-address": "::", "leader-elect": "a\0b"}
    (mailbox := Mailbox(tmp_path)).give_orders(dict.fromkeys(("scheduler", "apiserver", "kubelet"), Order(flags=flags)))
    assert mailbox.orders() == {"scheduler": Order(flags={"v": "2"}), "apiserver": Order()}
