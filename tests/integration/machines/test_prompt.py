"""At a node's prompt the user's own programs run, and only as typed."""

import os
import pty
import re
import select
import subprocess

import pytest

from tests.harness.waiting import PATIENCE


class Person:
    def __init__(self, keyboard):
        self._keyboard = keyboard

    def type(self, line, until=rb"root@\w+:\S*# $"):
        os.write(self._keyboard, line.encode())
        seen = b""
        while not re.search(until, seen.replace(b"\x1b[?2004h", b"")):
            assert select.select([self._keyboard], [], [], PATIENCE)[0], seen
            seen += os.read(self._keyboard, 65536)
        return seen.decode().replace("\r", "").partition("\n")[2]

    def run(self, line):
        return self.type(f"{line}\n")


@pytest.fixture
def person(machines, tmp_path):
    (editor := tmp_path / "editor").write_text('#!/bin/sh\necho edited >> "$1"\n')
    editor.chmod(0o700)
    keyboard, terminal = pty.openpty()
    environment = machines.env | {"EDITOR": str(editor), "TERM": "dumb", "KUBECONFIG": "/nonexistent"}
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    with subprocess.Popen([*machines.command, "ssh", "node01"], env=environment, **streams) as process:
        try:
            (someone := Person(keyboard)).type("")
            yield someone
        finally:
            process.kill()
            os.close(keyboard)
            os.close(terminal)


def test_the_editor_works_on_a_copy(person, machines):
    person.run("sudo -i")
    assert "root@node02" in person.run("ssh node02")
    person.run("cd /opt; echo first > notes; sudo vi notes")
    assert "first\nedited\n" in person.run("cat not\t")
    assert "root@node01" in person.run("exit")
    assert machines.on("node02", "cat /opt/notes") == "first\nedited"


def test_kubectl_has_pipes_redirects_and_the_nodes_files(person, machines):
    person.run('export do="--dry-run=client -o yaml"; echo blue > colour')
    person.run("k create configmap paint --from-file=colour $do > ~/paint.yaml")
    assert "configmap/paint created" in person.run("kubectl apply -f /root/paint.yaml")
    assert "2\n" in person.run("kubectl get nodes | grep -c node0")
    assert "[blue]" in person.run("echo \"[$(kubectl get cm paint -o 'jsonpath={.data.colour}')]\"")
    assert "deleted" in person.run("kubectl get cm paint -o yaml | kubectl delete -f -")
    machines.on("node01", "mkdir a b; cp paint.yaml a; echo 'resources: [paint.yaml]' > a/kustomization.yaml")
    machines.on("node01", "echo '{resources: [../a], namePrefix: wet-}' > b/kustomization.yaml")
    assert "wet-paint created" in person.run("kubectl apply -k b")


def test_nothing_from_the_node_runs_a_program(person, machines):
    machines.on("node01", "echo 'kubectl create cm sly' > script; echo 'sly' > name")
    for line in ("bash script", ". ./script", "alias ls='kubectl create cm sly'; ls", "kubectl create cm $(cat name)"):
        assert "runs only as you typed it" in person.run(line)
    assert "only when you type it" in machines.fails_on("node01", "kubectl create cm sly")
    assert "only this cluster's own kubeconfig" in person.run("kubectl --kubeconfig=name get pods")
    assert "sly" not in machines.kubectl("get", "configmaps")
